package train

import (
	"math"
	"slices"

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
	m, length := &j.parts.Future, len(j.rows[0])
	m.Starts = spanStarts
	m.Scaler.Curves = []learn.Curve{
		j.line(score.Death.Column(length), 1), j.line(score.Crash.Column(length), 2.5),
		j.line(score.Stay.Column(length), 8), j.line(score.Dying.Column(length), 3),
		j.line(inputs.InICU, 1), j.line(inputs.Coverage, 2), j.logDays(inputs.Quiet, 0, 0.7),
		j.logDays(inputs.Elapsed, 0, 1), j.logDays(inputs.Elapsed, 4, 1.5), j.logDays(inputs.Elapsed, 8, 1.5), j.logDays(inputs.Elapsed, 16, 1.5),
		j.curve(inputs.Elapsed, func(days float64) float64 { return 2 * math.Exp(-days) }, 0, 0.25, 0.5, 1, 1.5, 2, 3, 5),
	}
	// The death score is learnt from all moments, but means less at the start of a stay and as readings age.
	const quiet, early = 6, 11 // among the curves
	m.Products = [][2]int{{int(score.Death), quiet}, {int(score.Death), early}}
	terms := j.termsOf(m.Terms)
	m.Fate = j.fitFate(terms)

	hazards := []*future.Hazard{&m.Discharge, &m.Death, &m.Escalate, &m.StepDown}
	parallel.For(len(hazards), func(i int) { *hazards[i] = j.fitHazard(transition(i), terms) })
	if len(m.Discharge) == 0 {
		m.Discharge = m.Death
	}
	if len(m.Discharge) == 0 { // no stay has ended: suppose that one is about to
		m.Discharge = j.flatHazard(len(terms[0]))
	}
	if len(m.Death) == 0 {
		m.Death = m.Discharge
	}
	return nil
}

// The first terms of the course are the scores, by target.
const scoreTerms = int(score.Targets)

// fitFate calibrates the death score, which it leaves alone unless there is evidence against it.
func (j *job) fitFate(terms [][]float64) learn.Linear {
	r := &j.search.recipes[score.Death]
	if r.outcomes == 0 {
		deaths := float64(j.count(func(s *stay) bool { return s.died }))
		return learn.Linear{Bias: rounded(learn.Logit((deaths + 0.5) / (float64(len(j.stays)) + 1))), Weights: make([]float64, len(terms[0]))}
	}
	task, kept := r.task, make([][]float64, len(terms))
	for i, row := range terms {
		task.Offset = append(task.Offset, row[score.Death])
		kept[i] = slices.Clone(row)
		clear(kept[i][score.Crash:scoreTerms])
	}
	fate := learn.FitLinear(learn.Terms(kept), task, 25*j.repeats())
	fate.Weights[score.Death] = rounded(fate.Weights[score.Death] + 1)
	return fate
}

// plot calls visit, concurrently, with the out-of-fold course of each of the given samples.
func (j *job) plot(rows []int, visit func(n int, s sample, c *future.Distribution)) {
	parallel.For(len(rows), func(n int) {
		var c future.Distribution
		row := j.rows[rows[n]]
		j.parts.Future.Plot(&c, row, row[inputs.InICU] == 1, future.Forever)
		visit(n, j.samples[rows[n]], &c)
	})
}
