package train

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/wardcast/wardcast/forecast/internal/score"
	"github.com/wardcast/wardcast/internal/learn"
)

// carryOn turns what the stays alone taught of a target into a blend of three:
// the first model's score, that score with a linear correction, and the local one.
// Cross-validation shares it out. The blend keeps the first score's level, which the hazards adapt.
func (j *job) carryOn(l *lesson, t target, f *fitted) {
	const evenAt = 30 // events at which the local score is expected to earn half of what it will with many
	task := taskOf(t.Loss(), l.samples, t.label, f.offsets)
	carried := make([]float64, len(l.samples))
	for i, scores := range l.carried {
		carried[i] = scores[t.Target]
	}
	asGiven := task
	asGiven.Offset = plus(carried, f.offsets)
	unit := weightOfEvent(task, t.events, len(j.stays))
	if t.Target == score.Death {
		unit = weightOfFate(l.samples)
	}
	level, line := asGiven.Constant(), rescale(asGiven, carried, unit)

	rescaled := task
	rescaled.Offset = make([]float64, len(carried))
	for i := range carried {
		rescaled.Offset[i] = asGiven.Offset[i] - carried[i] + line.Score(carried[i:i+1])
	}
	local := 0.5 * float64(t.events) / float64(t.events+evenAt)
	trials := []trial{
		{expected: (1 - local) / 2, scores: rescaled.Offset},
		j.tryLinear(l, l.terms, rescaled, (1-local)/2, addLinear),
		{expected: local, scores: plus(f.scores, f.offsets)},
	}
	shares, blended := blend(l.byMedian(task), t.events, trials)
	for i := range blended {
		f.scores[i] = blended[i] - level - (asGiven.Offset[i] - carried[i])
	}
	for fold := range f.heads {
		h := &f.heads[fold]
		scaleHead(h, shares[2])
		if shares[1] > 0 {
			trials[1].join(h, fold, shares[1])
		}
		h.Carry = rounded((shares[0] + shares[1]) * line.Weights[0])
		h.Network = sum(h.Shares.Network, h.Network, 0, h.Network)
		h.Network.Bias, h.Shares.Network = rounded(h.Network.Bias+(shares[0]+shares[1])*line.Bias-level), 1
	}
	if shares[2] == 0 {
		clear(f.importance)
	}
}

// rescale fits a straight line to the first model's scores, which are in the task's offsets. Its slope is drawn towards 1, and is never negative.
// So much weight as unit tells as much as one event.
func rescale(task learn.Task, carried []float64, unit float64) learn.Linear {
	const doubt = 10 // the inverse of the slope's prior variance
	terms := make([][]float64, len(carried))
	for i := range carried {
		terms[i] = carried[i : i+1]
	}
	line := learn.FitLinear(learn.Terms(terms), task, doubt*unit)
	line.Weights[0]++
	if line.Weights[0] < 0 {
		task.Offset = floats.SubTo(make([]float64, len(carried)), task.Offset, carried)
		return learn.Linear{Bias: task.Constant(), Weights: []float64{0}}
	}
	return line
}

// scaleHead multiplies a head's score, and drops the learners that are left with no share.
func scaleHead(h *score.Head, by float64) {
	s := h.Shares
	h.Shares = score.Shares{Network: rounded(by * s.Network), Linear: rounded(by * s.Linear), Boosted: rounded(by * s.Boosted), Forest: rounded(by * s.Forest)}
	if by == 0 {
		h.Linear, h.Boosted, h.Forest = nil, nil, nil
	}
}

// addLinear adds a share of a model to a head's linear one.
func addLinear(h *score.Head, model learn.Linear, share float64) {
	if h.Linear != nil {
		model, share = sum(h.Shares.Linear, *h.Linear, share, model), 1
	}
	h.Linear, h.Shares.Linear = &model, share
}

// sum is a weighted sum of two models of the same terms.
func sum(timesA float64, a learn.Linear, timesB float64, b learn.Linear) learn.Linear {
	weights := floats.ScaleTo(make([]float64, len(a.Weights)), timesA, a.Weights)
	floats.AddScaled(weights, timesB, b.Weights)
	roundAll(weights)
	return learn.Linear{Bias: rounded(timesA*a.Bias + timesB*b.Bias), Weights: weights}
}

// plus returns scores with their offsets, which may be nil.
func plus(scores, offsets []float64) []float64 {
	scores = slices.Clone(scores)
	if offsets != nil {
		floats.Add(scores, offsets)
	}
	return scores
}

// adoptScores counts as learnt each target that only the first model has a score for.
func (j *job) adoptScores() {
	for t, learnt := range j.first.learnt {
		if !learnt || j.fitted[t] != nil {
			continue
		}
		f := &fitted{samples: j.samples, importance: make([]float64, j.layout.Width())}
		for _, row := range j.rows {
			f.scores = append(f.scores, row[j.column(t)])
			if t == score.Setback {
				f.offsets = append(f.offsets, j.layout.Offsets(row).Odds)
			}
		}
		j.fitted[t] = f
	}
}
