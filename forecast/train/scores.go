package train

import (
	"math"
	"slices"

	"github.com/wardcast/wardcast/forecast/internal/score"
	"github.com/wardcast/wardcast/internal/learn"
	"github.com/wardcast/wardcast/internal/parallel"
)

// search holds the samples as the learners take them, and what cross-validation chose for each target.
type search struct {
	scorer             score.Scorer // without its heads
	parents, summaries *learn.Scaled
	binned             *learn.Binned
	columns            []int // that trees may use
	recipes            [score.Targets]recipe
}

// recipe is how to fit one target's head.
type recipe struct {
	task     learn.Task
	outcomes int // stays that it has to learn from; zero for a base rate
	shares   score.Shares

	networkPenalty, linearPenalty float64
	boosting                      learn.Boosting
	bagging                       learn.Bagging
	importance                    []float64 // by column
}

// crashWithin is the days ahead that [score.Crash] looks.
const crashWithin = 2

// fitScores chooses and fits the learners. It leaves out-of-fold scores in the rows.
func (j *job) fitScores() error {
	s := &search{scorer: score.Scorer{Parents: j.parents()}}
	j.search, s.parents = s, learn.Terms(j.termsOf(s.scorer.Parents.Append))
	j.completeOpenStays()
	parallel.For(int(score.Targets), func(t int) { j.tryNetwork(score.Target(t)) })

	if j.Stage == Hybrid || j.Stage == Learner {
		j.prepareSecondStage()
		for t := range score.Targets {
			done := searchFrom + (searchTo-searchFrom)*float64(t)/float64(score.Targets+1)
			if err := j.report("searching learners for "+t.String(), done); err != nil {
				return err
			}
			j.trySecondStage(t)
		}
	}
	j.parts.Scores = j.fitHeads(func(sample) bool { return true })
	j.scoreTheRest()
	return nil
}

// recipeFor sets out a target's task.
func (j *job) recipeFor(t score.Target) recipe {
	r := recipe{task: learn.Task{Loss: t.Loss(), Rows: j.where(func(sample) bool { return true })}, shares: score.Shares{Network: 1}}
	logDays := func(s sample) float64 { return math.Log1p(s.length - s.at) }
	switch t {
	case score.Death:
		r.task.Y = j.labels(func(s sample) float64 { return flag(s.died) })
		r.outcomes = min(j.count(died), j.count(survived))
	case score.Crash:
		r.task.Y = j.labels(func(s sample) float64 { return flag(s.deteriorates(s.at, s.at+crashWithin)) })
		r.outcomes = j.count(deteriorated)
	case score.Stay:
		r.task.Y, r.task.Rows = j.labels(logDays), j.where(func(s sample) bool { return !s.died })
		r.outcomes = j.count(survived)
	default:
		r.task.Y, r.task.Rows = j.labels(logDays), j.where(func(s sample) bool { return s.died })
		r.outcomes = j.count(died)
	}
	if len(j.stays) < leastStays || r.outcomes < leastOutcomes || !j.spansFolds(r.task.Rows) {
		r.outcomes = 0
	}
	return r
}

func (j *job) spansFolds(rows []int) bool {
	return slices.ContainsFunc(rows, func(i int) bool { return j.samples[i].fold != j.samples[rows[0]].fold })
}

// tryNetwork cross-validates a target's node in the network.
func (j *job) tryNetwork(t score.Target) {
	r := &j.search.recipes[t]
	*r = j.recipeFor(t)
	if r.outcomes == 0 {
		return
	}
	trial := learn.CrossLinear(j.search.parents, r.task, j.folding)
	r.networkPenalty = trial.Penalty
	for _, i := range r.task.Rows {
		j.rows[i][t.Column(len(j.rows[i]))] = trial.Scores[i]
	}
}

// fitHeads follows the recipes, on the samples that pass a test.
func (j *job) fitHeads(test func(sample) bool) score.Scorer {
	s := j.search
	scorer := s.scorer
	parallel.For(int(score.Targets), func(t int) {
		r, head := &s.recipes[t], &scorer.Heads[t]
		*head = score.Head{Target: score.Target(t).String(), Shares: r.shares}
		task := r.task.On(slices.DeleteFunc(slices.Clone(r.task.Rows), func(i int) bool { return !test(j.samples[i]) }))
		if r.outcomes == 0 || len(task.Rows) == 0 {
			head.Network.Weights = make([]float64, scorer.Parents.Len())
			return
		}
		head.Network = learn.FitLinear(s.parents, task, r.networkPenalty)
		if r.shares.Linear > 0 {
			head.Linear = new(learn.FitLinear(s.summaries, task, r.linearPenalty))
		}
		if r.shares.Boosted > 0 {
			head.Boosted = learn.Boost(s.binned, byMedian(task), r.boosting)
		}
		if r.shares.Forest > 0 {
			head.Forest = j.forest(task, r.bagging)
		}
	})
	return scorer
}

// scoreTheRest gives each sample the score of time that it took no part in: a
// survivor's days to death, or the reverse.
func (j *job) scoreTheRest() {
	parallel.For(len(j.rows), func(i int) {
		row, t := j.rows[i], score.Dying
		if j.samples[i].died {
			t = score.Stay
		}
		scored := slices.Clone(row)
		j.parts.Scores.Fill(scored, nil)
		row[t.Column(len(row))] = scored[t.Column(len(row))]
	})
}
