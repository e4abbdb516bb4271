package train

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/wardcast/wardcast/forecast/internal/inputs"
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
	j.card.Predictors = map[string][]string{"death": j.predictors(score.Death), "stay": j.predictors(score.Stay)}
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
	if *r = j.recipeFor(t); r.outcomes == 0 {
		return
	}
	trial := learn.CrossLinear(j.search.parents, r.task, j.folding)
	r.networkPenalty = trial.Penalty
	for _, i := range r.task.Rows {
		j.rows[i][t.Column(len(j.rows[i]))] = trial.Scores[i]
	}
}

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
	boosted := learn.CrossBoost(s.binned, r.task, j.folding, learn.Boosting{
		Rounds: j.rounds, Rate: j.rate, Leaves: 12, Depth: 5, MinLeaf: int(6 * j.repeats()), Penalty: 6 * j.repeats(),
		RowShare: 0.4, ColumnShare: 0.15, Patience: 20, Columns: s.columns, Extra: true, Seed: j.Seed + uint64(t),
	})
	r.linearPenalty, r.boosting, r.importance = linear.Penalty, boosted.Best, boosted.Importance

	network := make([]float64, len(j.rows))
	for i, row := range j.rows {
		network[i] = row[t.Column(length)]
	}
	trials := [][]float64{network, linear.Scores, boosted.Scores, linear.Scores}
	if j.Stage == Learner {
		trials[0] = linear.Scores
	}
	r.bagging = learn.Bagging{
		Trees: j.forestTrees, Depth: 8, MinLeaf: int(2 * j.repeats()), ColumnShare: 0.15, Columns: s.columns, Extra: true, Seed: j.Seed,
	}
	if r.bagging.Trees > 0 {
		trials[3] = j.crossForest(r)
	}
	shares := j.share(r, trials)
	r.shares = score.Shares{Network: shares[0], Linear: shares[1], Boosted: shares[2], Forest: shares[3]}
	for i, blended := range learn.Mix(shares, trials...) {
		j.rows[i][t.Column(length)] = blended
	}
}

// forest selects the columns that a small forest finds important, and grows a full one on them.
func (j *job) forest(task learn.Task, o learn.Bagging) *learn.Trees {
	selected := 96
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

// share weighs the network, the linear model, the boosted trees and the forest.
// With few outcomes cross-validation is itself noisy, so its choice is drawn
// towards an even blend.
func (j *job) share(r *recipe, trials [][]float64) []float64 {
	doubt := 60.0 // outcomes at which the two count alike
	even := []float64{0.35, 0.3, 0.35, 0}
	trust := float64(r.outcomes) / (float64(r.outcomes) + doubt)
	shares := learn.Blend(r.task.On(thin(r.task.Rows, 10000)), trials...)
	floats.Scale(trust, shares)
	floats.AddScaled(shares, 1-trust, even)
	if shares[3] < 0.1 { // not worth its time in every forecast
		shares[2], shares[3] = shares[2]+shares[3], 0
	}
	if j.Stage == Learner { // the linear model stood in for the network
		shares[0], shares[1] = 0, shares[0]+shares[1]
	}
	roundAll(shares)
	return shares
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
			head.Boosted = learn.Boost(s.binned, task, r.boosting)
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

// predictors ranks the variables by their weight in a target's node, or their importance to its trees.
func (j *job) predictors(t score.Target) []string {
	const shown = 10
	l, scorer := j.layout, &j.parts.Scores
	strength := make([]float64, len(l.Variables))
	add := func(column int, x float64) {
		if first := l.Column(0, 0); column >= first && column < l.Width() {
			strength[(column-first)/int(inputs.Statistics)] += x
		}
	}
	if importance := j.search.recipes[t].importance; importance != nil {
		for column, x := range importance {
			add(column, x)
		}
	} else {
		for term, weight := range scorer.Heads[t].Network.Weights {
			add(scorer.Parents.Column(term), math.Abs(weight))
		}
	}
	codes := []string{}
	for _, v := range learn.Strongest(strength, shown) {
		codes = append(codes, l.Variables[v].Code)
	}
	return codes
}
