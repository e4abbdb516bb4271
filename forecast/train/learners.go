package train

import (
	"gonum.org/v1/gonum/floats"

	"github.com/wardcast/wardcast/forecast/internal/score"
	"github.com/wardcast/wardcast/internal/learn"
	"github.com/wardcast/wardcast/internal/parallel"
)

// prepareSecondStage scales the samples for the linear models, and bins them for the trees.
func (j *job) prepareSecondStage() {
	s := j.search
	s.columns = j.informative()
	s.scorer.Summaries = j.summaries(s.columns)
	s.summaries, s.binned = learn.Terms(j.termsOf(s.scorer.Terms)), learn.Bin(j.rows)
}

// trySecondStage cross-validates each learner on a target, and shares the score among them.
func (j *job) trySecondStage(t score.Target) {
	s, length := j.search, len(j.rows[0])
	r := &s.recipes[t]
	if r.outcomes == 0 {
		return
	}
	linear := learn.CrossLinear(s.summaries, r.task, j.folding)
	boosted := learn.CrossBoost(s.binned, byMedian(r.task), j.folding, j.boosting(t))
	r.linearPenalty, r.boosting, r.importance = linear.Penalty, boosted.Best, boosted.Importance
	r.bagging = learn.Bagging{
		Trees: j.forestTrees, Depth: 8, MinLeaf: int(2 * j.repeats()), ColumnShare: 0.15, Columns: s.columns, Extra: true, Seed: j.Seed,
	}

	// Each trial starts from a share that suits most cohorts.
	trials := []trial{{&r.shares.Linear, 0.3, linear.Scores}, {&r.shares.Boosted, 0.35, boosted.Scores}}
	if j.Stage == Hybrid {
		network := make([]float64, len(j.rows))
		for i, row := range j.rows {
			network[i] = row[t.Column(length)]
		}
		trials = append(trials, trial{&r.shares.Network, 0.35, network})
	}
	if r.bagging.Trees > 0 {
		trials = append(trials, trial{&r.shares.Forest, 0, j.crossForest(r)})
	}
	r.shares = score.Shares{}
	for i, blended := range blend(r, trials) {
		j.rows[i][t.Column(length)] = blended
	}
}

// boosting is set for noisy outcomes: shallow trees with random cuts, whose leaves hold several stays.
func (j *job) boosting(t score.Target) learn.Boosting {
	stays, penalty, columns := 3.5, 4.0, 0.15
	if t.Loss() == learn.Squared { // every stay has a length, so it bears finer leaves than rare deaths do
		stays, penalty, columns = 2, 1.5, 0.3
	}
	return learn.Boosting{
		Rounds: j.rounds, Rate: j.rate, Patience: 25, Seed: j.Seed + uint64(t),
		Depth: 3, MinLeaf: int(stays * j.repeats()), Penalty: penalty * j.repeats(),
		RowShare: 0.5, ColumnShare: columns, Columns: j.search.columns, Extra: true,
	}
}

// byMedian has the trees and the blend seek the median of a length, where the other learners seek its mean.
func byMedian(task learn.Task) learn.Task {
	if task.Loss == learn.Squared {
		task.Loss = learn.Quantile(0.5)
	}
	return task
}

// trial is a learner's out-of-fold scores, with the share that it is expected to earn and where to put the one that it does.
type trial struct {
	share    *float64
	expected float64
	scores   []float64
}

// blend shares a score among the trials, and returns the blended scores. With
// few outcomes cross-validation is itself noisy, so its choice is drawn towards
// the expected shares.
func blend(r *recipe, trials []trial) []float64 {
	const (
		doubt = 60  // outcomes at which the two count alike
		least = 0.1 // a smaller share is not worth its time in every forecast
	)
	scores := make([][]float64, len(trials))
	for i, t := range trials {
		scores[i] = t.scores
	}
	shares := learn.Blend(byMedian(r.task).On(thin(r.task.Rows, 10000)), scores...)
	trust := float64(r.outcomes) / float64(r.outcomes+doubt)
	for i, t := range trials {
		shares[i] = trust*shares[i] + (1-trust)*t.expected
		shares[i] *= flag(shares[i] >= least)
	}
	floats.Scale(1/floats.Sum(shares), shares)
	for i, t := range trials {
		*t.share = rounded(shares[i])
	}
	return learn.Mix(shares, scores...)
}

// forest selects the columns that a small forest finds important, and grows a full one on them.
func (j *job) forest(task learn.Task, o learn.Bagging) *learn.Trees {
	const selected = 96
	pilot := o
	pilot.Trees, pilot.Depth = o.Trees/4, 6
	if strongest := learn.Strongest(learn.Forest(j.search.binned, task, pilot).Importance(), selected); len(strongest) > 0 {
		o.Columns = strongest
	}
	return learn.Forest(j.search.binned, task, o)
}

// crossForest selects anew in each fold. One selection for all would flatter the forest.
func (j *job) crossForest(r *recipe) []float64 {
	scores := make([]float64, len(j.rows))
	parallel.For(j.folding.Count, func(fold int) {
		fit, held := j.folding.Split(fold, r.task.Rows)
		forest := j.forest(r.task.On(fit), r.bagging)
		for _, i := range held {
			scores[i] = r.task.Loss.ForestScore(forest.Score(j.rows[i]))
		}
	})
	return scores
}
