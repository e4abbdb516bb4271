package train

import (
	"slices"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast/internal/inputs"
	"github.com/wardcast/wardcast/forecast/internal/knowledge"
	"github.com/wardcast/wardcast/internal/learn"
	"github.com/wardcast/wardcast/internal/parallel"
)

const (
	// priorOdds is the log odds that a point of a sign adds while the stays say nothing of it.
	priorOdds = 0.8
	// priorStays is how many stays must show a grade for the learners to take over half of its prior.
	priorStays = 20
	// leastPrior is the share of its prior that a sign always keeps, so that a worse reading always counts.
	leastPrior = 0.08
)

// chooseSigns takes the known signs whose units and words are those of the stays, and sets their priors.
func (j *job) chooseSigns() []knowledge.System {
	systems := knowledge.Systems()
	// A stay tells less of a sign where deteriorations are rare.
	telling := min(10*float64(j.count(deteriorated))/float64(len(j.stays)), 1) * flag(j.learnable(deteriorated))
	parallel.For(len(systems), func(i int) {
		system := &systems[i]
		system.Signs = slices.DeleteFunc(system.Signs, func(s knowledge.Sign) bool { return !j.suits(&s) })
		credit := 1.0
		for k := range system.Signs {
			credit = min(credit, j.setPrior(&system.Signs[k], telling))
		}
		system.Credit = rounded(system.Credit * credit)
	})
	return systems
}

// suits reports whether the stays hold a sign's variable as the standard catalogue does, or not at all.
func (j *job) suits(s *knowledge.Sign) bool {
	i := j.layout.Find(s.Code)
	if i < 0 {
		return true
	}
	v, standard := &j.layout.Variables[i], clinical.Standard().Find(s.Code)
	return (len(v.Words) > 0) == (len(s.Words) > 0) && (standard == nil || v.Unit == "" || v.Unit == standard.Unit)
}

// setPrior leaves a sign the part of each grade's prior that the stays are too few to replace.
// It returns the share that is left to a normal reading.
func (j *job) setPrior(s *knowledge.Sign, telling float64) float64 {
	if len(j.Variables) > 0 && !slices.Contains(j.Variables, s.Code) {
		return 0 // outside the panel, only the floor applies
	}
	var measured, grades float64
	var showing [knowledge.Utmost]float64 // stays that got halfway from each grade to the next
	for _, stay := range j.stays {
		series, worst, sum := stay.chart.Observed(s.Code), 0.0, 0.0
		for i := range series.Len() {
			_, value := series.Point(i)
			grade, _ := s.Grade(value)
			worst, sum = max(worst, grade), sum+grade
		}
		measured, grades = measured+flag(series.Len() > 0), grades+sum/float64(max(series.Len(), 1))
		for grade := range showing {
			showing[grade] += flag(worst >= float64(grade)+0.5)
		}
	}
	kept := func(stays float64) float64 {
		return max(priorStays/(priorStays+stays*telling*flag(j.layout.Find(s.Code) >= 0)), leastPrior)
	}
	s.Typical = rounded(grades / max(measured, 1))
	for grade, stays := range showing {
		s.Prior[grade+1] = rounded(s.Prior[grade] + kept(stays)*priorOdds*s.Weight*(knowledge.Shares[grade+1]-knowledge.Shares[grade]))
	}
	return kept(measured)
}

// knownWords returns the words that a sign gives a variable, if any does.
func knownWords(code string) []string {
	for _, system := range knowledge.Systems() {
		if i := slices.IndexFunc(system.Signs, func(s knowledge.Sign) bool { return s.Code == code }); i >= 0 {
			return system.Signs[i].Words
		}
	}
	return nil
}

// leanOnBurden gives a share of a risk's score to a regression on the burden alone. The burden ranks patients
// nearly as well wherever it is used, and however few their tests; what the learners find does not.
func (j *job) leanOnBurden(l *lesson, task learn.Task, f *fitted, share float64) {
	term := slices.IndexFunc(l.scorer.Parents.Curves, func(c learn.Curve) bool { return c.Column == inputs.Burden })
	pick := learn.Linear{Weights: make([]float64, l.scorer.Parents.Len())}
	pick.Weights[term] = 1
	burdenOf, burdens := l.nodeTerms.Scorer(pick), make([][]float64, len(l.samples))
	for i := range burdens {
		burdens[i] = []float64{burdenOf(i)}
	}
	data := learn.Terms(burdens)
	data.Signs = []float64{1}
	for fold := range f.heads {
		fit, held := l.folds.Split(fold, nil)
		line := learn.FitLinear(data, task.On(slices.DeleteFunc(fit, func(row int) bool { return task.Weight[row] == 0 })), j.repeats(l.samples))
		for _, row := range held {
			f.scores[row] += share * (line.Score(burdens[row]) - f.scores[row])
		}
		h := &f.heads[fold]
		pick.Bias, pick.Weights[term] = line.Bias, line.Weights[0]
		scaleHead(h, 1-share)
		h.Network, h.Shares.Network = sum(h.Shares.Network, h.Network, share, pick), 1
	}
}
