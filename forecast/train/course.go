package train

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast/internal/course"
	"github.com/wardcast/wardcast/forecast/internal/inputs"
	"github.com/wardcast/wardcast/forecast/internal/score"
	"github.com/wardcast/wardcast/internal/learn"
	"github.com/wardcast/wardcast/internal/parallel"
)

// spanStarts are the days ahead at which rates may change.
var spanStarts = []float64{0, 0.25, 0.5, 1, 2, 3, 4, 5, 7, 10, 14, 21, 28, 42, 70}

// fitCourse fits the fate and the hazards to the out-of-fold scores.
func (j *job) fitCourse() error {
	m, length := &j.parts.Course, len(j.rows[0])
	m.Starts = spanStarts
	m.Scaler.Curves = []learn.Curve{
		j.line(score.Death.Column(length), 1), j.line(score.Crash.Column(length), 2.5),
		j.line(score.Stay.Column(length), 8), j.line(score.Dying.Column(length), 3),
		j.line(inputs.InICU, 1), j.line(inputs.Coverage, 2), j.logDays(inputs.Elapsed, 0.5), j.logDays(inputs.Quiet, 0.5),
		j.curve(inputs.Elapsed, func(days float64) float64 { return 2 * math.Exp(-days) }, 0, 0.25, 0.5, 1, 1.5, 2, 3, 5),
	}
	terms := j.termsOf(m.Scaler.Append)
	m.Fate = j.fitFate(terms)

	hazards := []*course.Hazard{&m.Discharge, &m.Death, &m.Escalate, &m.StepDown}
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
	fate := learn.FitLinear(learn.Terms(kept), task, 40*j.repeats())
	fate.Weights[score.Death] = rounded(fate.Weights[score.Death] + 1)
	return fate
}

// transition is a way for a patient's state to change.
type transition int

const (
	discharge transition = iota
	death
	escalation
	stepDown
)

// had reports whether a stay was seen to make the transition.
func (t transition) had(s *stay) bool {
	if t == stepDown {
		moves := s.chart.Moves()
		first := slices.IndexFunc(moves, inICU)
		return first >= 0 && slices.ContainsFunc(moves[first:], func(m clinical.Move) bool { return !inICU(m) })
	}
	return [...]func(*stay) bool{survived, died, escalated}[t](s)
}

func inICU(m clinical.Move) bool { return m.Level == clinical.ICU }

// exposure is time at risk of a transition, within one span after a sample.
type exposure struct {
	span         int
	shifted      bool // see [course.Rate]
	days, events float64
}

// exposures follows a stay from a sample for as long as it was seen.
func (t transition) exposures(s sample) []exposure {
	if t == discharge && s.died || t == death && !s.died {
		return nil
	}
	var found []exposure
	moves := s.chart.Moves()
	for i, move := range moves {
		from, to, event := max(s.days(move.Time), s.at), s.seen, s.ended && t <= death
		if i+1 < len(moves) {
			to, event = s.days(moves[i+1].Time), t > death && inICU(move) != inICU(moves[i+1])
		}
		if to <= s.at || t == escalation && inICU(move) || t == stepDown && !inICU(move) {
			continue
		}
		shifted := t <= death && inICU(move) || t > death && s.died
		for span, start := range spanStarts {
			end := math.Inf(1)
			if span+1 < len(spanStarts) {
				end = spanStarts[span+1]
			}
			if end <= from-s.at || start >= to-s.at {
				continue
			}
			if n := len(found); n == 0 || found[n-1].span != span || found[n-1].shifted != shifted {
				found = append(found, exposure{span: span, shifted: shifted})
			}
			last := &found[len(found)-1]
			last.days += min(end, to-s.at) - max(start, from-s.at)
			last.events += flag(event && to-s.at <= end)
		}
	}
	return found
}

// fades gives the shapes through which an effect may change with the time ahead, at the middle of a span.
func fades(span int) []float64 {
	days := 1.5 * spanStarts[span]
	if span+1 < len(spanStarts) {
		days = (spanStarts[span] + spanStarts[span+1]) / 2
	}
	return []float64{0.4, 0.7 * math.Exp(-days/0.8), math.Exp(-days / 3), math.Exp(-days / 12)}
}

// fitHazard is a Poisson regression on time at risk. Its terms are each of the
// course's terms, the shift and a constant, all times each fade; and a flag for each span.
func (j *job) fitHazard(t transition, terms [][]float64) course.Hazard {
	if !slices.ContainsFunc(j.stays, t.had) {
		return nil
	}
	const mostSamples, shiftSpread, constantSpread = 12000, 4, 4
	used := make([]float64, len(terms[0]))
	if j.learnable(t.had) {
		floats.AddConst(1, used)
		used[score.Dying], used[score.Stay] = flag(t == death), flag(t != death)
	}
	atRisk := j.where(func(s sample) bool { return len(t.exposures(s)) > 0 })
	if len(atRisk) == 0 {
		return nil
	}
	var x [][]float64
	task := learn.Task{Loss: learn.Poisson}
	for _, i := range thin(atRisk, mostSamples) {
		for _, e := range t.exposures(j.samples[i]) {
			effects := append(floats.MulTo(make([]float64, len(used)), used, terms[i]), shiftSpread*flag(e.shifted), constantSpread)
			x = append(x, hazardTerms(e.span, effects))
			task.Y, task.Offset = append(task.Y, e.events), append(task.Offset, math.Log(max(e.days, 1e-3)))
		}
	}
	kept := float64(min(len(atRisk), mostSamples)) / float64(len(atRisk))
	fitted := learn.FitLinear(learn.Terms(x), task, 5*max(j.repeats()*kept, 1))

	hazard := make(course.Hazard, len(spanStarts))
	for span := range hazard {
		effects := make([]float64, len(used)+2)
		for k, fade := range fades(span) {
			floats.AddScaled(effects, fade, fitted.Weights[len(spanStarts)+k*len(effects):][:len(effects)])
		}
		roundAll(effects)
		bias := fitted.Bias + fitted.Weights[span] + constantSpread*effects[len(used)+1]
		hazard[span] = course.Rate{
			Linear: learn.Linear{Bias: rounded(bias), Weights: effects[:len(used)]},
			Shift:  shiftSpread * effects[len(used)],
		}
	}
	return hazard
}

func hazardTerms(span int, effects []float64) []float64 {
	shapes := fades(span)
	terms := make([]float64, len(spanStarts)+len(shapes)*len(effects))
	terms[span] = 1
	for k, fade := range shapes {
		floats.ScaleTo(terms[len(spanStarts)+k*len(effects):][:len(effects)], fade, effects)
	}
	return terms
}

// flatHazard is one event in all the time that the stays were seen for.
func (j *job) flatHazard(terms int) course.Hazard {
	days := 0.0
	for _, s := range j.stays {
		days += s.seen
	}
	rate := course.Rate{Linear: learn.Linear{Bias: rounded(-math.Log(days + 1)), Weights: make([]float64, terms)}}
	return slices.Repeat(course.Hazard{rate}, len(spanStarts))
}

// plot calls visit, concurrently, with the out-of-fold course of each of the given samples.
func (j *job) plot(rows []int, visit func(n int, s sample, c *course.Course)) {
	parallel.For(len(rows), func(n int) {
		var c course.Course
		row := j.rows[rows[n]]
		j.parts.Course.Plot(&c, row, row[inputs.InICU] == 1, course.Forever)
		visit(n, j.samples[rows[n]], &c)
	})
}
