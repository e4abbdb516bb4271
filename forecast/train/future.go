package train

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/wardcast/wardcast/forecast/internal/future"
	"github.com/wardcast/wardcast/forecast/internal/inputs"
	"github.com/wardcast/wardcast/forecast/internal/score"
	"github.com/wardcast/wardcast/internal/learn"
	"github.com/wardcast/wardcast/internal/parallel"
)

// spanStarts are the days ahead at which rates may change.
var spanStarts = []float64{0, 0.25, 0.5, 1, 2, 3, 4, 5, 7, 10, 14, 21, 28, 42, 70}

// fitFuture fits the fate and the hazards to the out-of-fold scores.
func (j *job) fitFuture() error {
	m := &j.parts.Future
	m.Starts = spanStarts
	m.Scaler.Curves = []learn.Curve{
		j.line(j.column(score.Death), 1), j.line(j.column(score.Crash), 2.5),
		j.line(j.column(score.Stay), 8), j.line(j.column(score.Dying), 3),
		j.line(inputs.InICU, 1), j.line(inputs.Coverage, 5), j.logDays(inputs.Quiet, 0, 0.7),
		j.logDays(inputs.Elapsed, 0, 1), j.logDays(inputs.Elapsed, 4, 1.5), j.logDays(inputs.Elapsed, 8, 1.5), j.logDays(inputs.Elapsed, 16, 1.5),
		j.curve(inputs.Elapsed, func(days float64) float64 { return 2 * math.Exp(-days) }, 0, 0.25, 0.5, 1, 1.5, 2, 3, 5),
	}
	// The death score is learnt from all moments, but means less at the start of a stay and as readings age.
	const quiet, early = 6, 11 // among the curves
	m.Products = [][2]int{{int(score.Death), quiet}, {int(score.Death), early}}
	j.first.shareTerms(m)
	terms := j.termsOf(m.Terms)
	m.Fate = j.fitFate(terms)

	hazards := []*future.Hazard{&m.Discharge, &m.Death, &m.Escalate, &m.StepDown}
	parallel.For(len(hazards), func(i int) { *hazards[i] = j.fitHazard(transition(i), terms) })
	for _, ending := range []*future.Hazard{&m.Discharge, &m.Death} {
		if len(*ending) == 0 { // none was seen: suppose that one comes after a stay of the usual length
			*ending = flatHazard(1/j.usualStay(), len(terms[0]))
		}
	}
	m.Rhythm = j.rhythm()
	return nil
}

// What is supposed of a hospital until a stay has ended there. They are round numbers for a general hospital.
const supposedStay, supposedDeaths = 7, 0.03 // days, and the share of stays

// usualStay is the mean of the days that the stays were seen for. Until one has ended alive, it is at least supposedStay.
func (j *job) usualStay() float64 {
	seen := 1.0
	for _, s := range j.stays {
		seen += s.seen
	}
	return max(seen/float64(len(j.stays)), supposedStay*flag(j.count(survived) == 0))
}

// deathRate is the smoothed share of the stays that end in death.
func (j *job) deathRate() float64 {
	if j.card.Data.Open == len(j.stays) {
		return supposedDeaths
	}
	return (float64(j.count(func(s *stay) bool { return s.died })) + 0.5) / (float64(len(j.stays)) + 1)
}

// The first terms of the course are the scores up to score.Dying, by target.
const scoreTerms = int(score.Dying) + 1

// fitFate calibrates the death score, which it leaves alone unless there is evidence against it.
func (j *job) fitFate(terms [][]float64) learn.Linear {
	offsets, meanOdds := make([]float64, len(terms)), 0.0
	for i, row := range j.rows {
		offsets[i] = j.layout.Offsets(row).Odds + terms[i][score.Death]
		meanOdds += math.Exp(offsets[i]) / float64(len(terms))
	}
	if j.fitted[score.Death] == nil {
		return learn.Linear{Bias: rounded(learn.Logit(j.deathRate()) - math.Log(meanOdds)), Weights: make([]float64, len(terms[0]))}
	}
	task := taskOf(learn.Logistic, j.samples, j.target(score.Death).label, offsets)
	task.Offset = j.fitCohortLevels(terms, task).added(j.samples, offsets)
	fit := func(keepSlope bool) learn.Linear {
		kept := make([][]float64, len(terms))
		for i, row := range terms {
			kept[i] = slices.Clone(row)
			clear(kept[i][score.Crash:scoreTerms])
			if keepSlope {
				kept[i][score.Death] = 0
				clear(kept[i][j.parts.Future.Scaler.Len():])
			}
		}
		fate := learn.FitLinear(learn.Terms(kept), task, 25*j.repeats(j.samples))
		fate.Weights[score.Death] = rounded(fate.Weights[score.Death] + 1)
		return fate
	}
	if fate := fit(false); j.leastSlope(fate) >= 0 {
		return fate
	}
	return fit(true)
}

// leastSlope is the least that a fate can rise with the death score, whatever the terms that multiply it.
func (j *job) leastSlope(fate learn.Linear) float64 {
	m, slope := &j.parts.Future, fate.Weights[score.Death]
	for i, pair := range m.Products {
		weight, other := fate.Weights[m.Scaler.Len()+i], m.Scaler.Curves[pair[1]].To
		slope += min(weight*slices.Min(other), weight*slices.Max(other))
	}
	return slope
}

// rhythm is the share of the endings in each part of the day, drawn towards an even spread.
func (j *job) rhythm() future.Rhythm {
	const even = 4 // endings supposed in each part
	rhythm := slices.Repeat(future.Rhythm{even}, future.RhythmSteps)
	for _, s := range j.stays {
		if end, ended := s.chart.Ended(); ended {
			rhythm[int(future.RhythmPlace(end))]++
		}
	}
	floats.Scale(1/floats.Sum(rhythm), rhythm)
	roundAll(rhythm)
	return rhythm
}

// plot calls visit, concurrently, with the out-of-fold course of each of the given samples.
func (j *job) plot(rows []int, visit func(n int, s sample, c *future.Distribution)) {
	parallel.For(len(rows), func(n int) {
		var c future.Distribution
		row := j.rows[rows[n]]
		j.parts.Future.Plot(&c, row, row[inputs.InICU] == 1, j.layout.Offsets(row), future.Forever)
		visit(n, j.samples[rows[n]], &c)
	})
}
