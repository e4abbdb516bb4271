package train

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/wardcast/wardcast/forecast/internal/score"
	"github.com/wardcast/wardcast/internal/learn"
	"github.com/wardcast/wardcast/internal/parallel"
)

// fitted is what was learnt of one target.
type fitted struct {
	heads      []score.Head // by fold, each learnt without it; and last, the one learnt from all
	samples    []sample
	scores     []float64 // by sample: out of fold, and without the offsets
	offsets    []float64
	importance []float64 // by column
}

// trial is a learner after cross-validation.
type trial struct {
	expected float64   // the share of the score that suits it in most cohorts
	scores   []float64 // out of fold, with the offsets
	// join puts the learner in a head: the one learnt without a fold or, past the last fold, from all.
	join func(head *score.Head, fold int, share float64)
}

// fitHeads cross-validates each learner on a target, and shares the score among
// them. It returns nil if the samples outside some fold all have the same label.
func (j *job) fitHeads(l *lesson, t target) *fitted {
	f := &fitted{heads: make([]score.Head, j.folds+1), samples: l.samples}
	task, isRisk := taskOf(t.Loss(), l.samples, t.label, nil), l.guarded && t.Loss() == learn.Logistic
	for fold := range j.folds {
		if fit, _ := l.folds.Split(fold, task.Rows); !hasBothClasses(task.On(fit)) {
			return nil
		}
	}
	if isRisk {
		f.offsets, task.Offset = l.offsets, j.scoreLevels(l.view, t).added(l.samples, l.offsets)
	}
	var trials []trial
	if j.Stage != Learner {
		trials = append(trials, j.tryLinear(l, l.nodeTerms, task, 0.35, func(h *score.Head, model learn.Linear, share float64) {
			h.Network, h.Shares.Network = model, share
		}))
	}
	if j.Stage == Hybrid || j.Stage == Learner {
		trials = append(trials, j.tryBoosting(l, t, task, f), j.tryLinear(l, l.terms, task, 0.3, func(h *score.Head, model learn.Linear, share float64) {
			h.Linear, h.Shares.Linear = &model, share
		}))
		if t.Target == score.Stay && j.forestTrees > 0 {
			trials = append(trials, j.tryForest(l, task))
		}
	}
	var shares []float64
	shares, f.scores = blend(l.byMedian(task), t.events, trials)
	if isRisk {
		floats.Sub(f.scores, task.Offset)
	}
	for fold := range f.heads {
		f.heads[fold].Network.Weights = make([]float64, l.scorer.Parents.Len())
	}
	parallel.For(len(trials), func(i int) {
		for fold := 0; fold <= j.folds && shares[i] > 0; fold++ {
			trials[i].join(&f.heads[fold], fold, shares[i])
		}
	})
	if f.importance == nil {
		f.importance = j.nodeImportance(&l.scorer.Parents, f.heads[j.folds].Network)
	}
	if isRisk && j.burdenShare > 0 {
		j.leanOnBurden(l, task, f, j.burdenShare)
	}
	return f
}

// tryLinear chooses a linear model's penalty. More samples than linearSize would teach it little, so it takes a part.
func (j *job) tryLinear(l *lesson, data *learn.Scaled, task learn.Task, expected float64, put func(*score.Head, learn.Linear, float64)) trial {
	part := task.On(thin(task.Rows, j.linearSize))
	tried := learn.CrossLinear(data, part, l.folds)
	scores := make([]float64, len(l.samples))
	copy(scores, task.Offset)
	for fold, model := range tried.Folds {
		_, held := l.folds.Split(fold, nil)
		scoreOf := data.Scorer(model)
		for _, row := range held {
			scores[row] += scoreOf(row)
		}
	}
	return trial{expected, scores, func(h *score.Head, fold int, share float64) {
		if fold < j.folds {
			put(h, tried.Folds[fold], share)
		} else {
			put(h, learn.FitLinear(data, part, tried.Penalty), share)
		}
	}}
}

// tryBoosting chooses the number of trees, and records their importance in f.
func (j *job) tryBoosting(l *lesson, t target, task learn.Task, f *fitted) trial {
	task = l.byMedian(task)
	tried := learn.CrossBoost(l.binned, task, l.folds, j.boosting(l, t, task))
	f.importance = tried.Importance
	for row, s := range l.samples {
		if task.Weight[row] == 0 { // it took no part, but a later window's label may need its score
			tried.Scores[row] = tried.Folds[s.fold].ScoreBinned(l.binned, row)
			if task.Offset != nil {
				tried.Scores[row] += task.Offset[row]
			}
		}
	}
	return trial{0.35, tried.Scores, func(h *score.Head, fold int, share float64) {
		h.Shares.Boosted = share
		if fold < j.folds {
			h.Boosted = tried.Folds[fold]
		} else {
			h.Boosted = learn.Boost(l.binned, task, tried.Best)
		}
	}}
}

// boosting is set for noisy outcomes: trees with random cuts, whose leaves hold
// several stays. They are shallow unless many stays had the event.
func (j *job) boosting(l *lesson, t target, task learn.Task) learn.Boosting {
	repeats := j.repeats(l.samples)
	stays, penalty, columns, depth := 2.0, 1.5, 0.3, 3 // every stay has a length, so it bears finer leaves than rare events do
	if t.Loss() == learn.Logistic {
		rate := stat.Mean(task.Y, task.Weight)
		curvature := rate * (1 - rate) * float64(len(j.stays))
		stays, penalty, columns = 3.5, max(0.05*curvature, 1), 0.15
		if t.events >= 300 {
			depth = 6
		}
	}
	return learn.Boosting{
		Rounds: j.rounds, Rate: j.rate, Patience: 25, Seed: j.Seed + uint64(t.Target),
		Depth: depth, Leaves: 20, MinLeaf: int(stays * repeats), Penalty: penalty * repeats,
		RowShare: 0.5, ColumnShare: columns, Columns: l.columns, Signs: l.signs, Extra: true,
	}
}

// byMedian has the trees and the blend seek the median of a length, where the other
// learners seek its mean. Trees that seek a median cannot be held to signs.
func (l *lesson) byMedian(task learn.Task) learn.Task {
	if task.Loss == learn.Squared && !l.guarded {
		task.Loss = learn.Quantile(0.5)
	}
	return task
}

// blend shares a score among the trials, and returns the blended scores too. With
// few events cross-validation is itself noisy, so its choice is drawn towards
// the expected shares.
func blend(task learn.Task, events int, trials []trial) (shares, blended []float64) {
	const (
		doubt = 60  // events at which the two count alike
		least = 0.1 // a smaller share is not worth its time in every forecast
	)
	scores := make([][]float64, len(trials))
	for i, t := range trials {
		scores[i] = t.scores
	}
	shares = learn.Blend(task.On(thin(task.Rows, 20000)), scores...)
	trust := float64(events) / float64(events+doubt)
	for i, t := range trials {
		shares[i] = trust*shares[i] + (1-trust)*t.expected
		shares[i] *= flag(shares[i] >= least)
	}
	floats.Scale(1/floats.Sum(shares), shares)
	roundAll(shares)
	return shares, learn.Mix(shares, scores...)
}

// tryForest selects the forest's columns anew in each fold. One selection for all would flatter it.
func (j *job) tryForest(l *lesson, task learn.Task) trial {
	scores := make([]float64, len(l.samples))
	forests := parallel.Map(j.folds, func(fold int) *learn.Trees {
		fit, held := l.folds.Split(fold, task.Rows)
		forest := j.forest(l, task.On(fit))
		for _, row := range held {
			scores[row] = forest.ScoreBinned(l.binned, row)
		}
		return forest
	})
	return trial{0, scores, func(h *score.Head, fold int, share float64) {
		h.Shares.Forest = share
		if fold < j.folds {
			h.Forest = forests[fold]
		} else {
			h.Forest = j.forest(l, task)
		}
	}}
}

// forest selects the columns that a small forest finds important, and grows a full one on them.
func (j *job) forest(l *lesson, task learn.Task) *learn.Trees {
	const selected = 96
	o := learn.Bagging{
		Trees: j.forestTrees, Depth: 8, MinLeaf: int(2 * j.repeats(l.samples)), ColumnShare: 0.15, Columns: l.columns, Extra: true, Seed: j.Seed,
	}
	pilot := o
	pilot.Trees, pilot.Depth = o.Trees/4, 6
	if strongest := learn.Strongest(learn.Forest(l.binned, task, pilot).Importance(), selected); len(strongest) > 0 {
		o.Columns = strongest
	}
	return learn.Forest(l.binned, task, o)
}

// nodeImportance gives each column its share of the variance of a node's score over the kept rows.
func (j *job) nodeImportance(parents *learn.Scaler, node learn.Linear) []float64 {
	importance := make([]float64, j.layout.Width())
	for _, terms := range j.termsOf(parents.Append) {
		deviation := node.Score(terms) - node.Bias // the terms are centred
		for term, weight := range node.Weights {
			importance[parents.Column(term)] += weight * terms[term] * deviation
		}
	}
	return importance
}
