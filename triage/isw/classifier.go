package isw

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/wardcast/wardcast/internal/learn"
	"github.com/wardcast/wardcast/triage/table"
)

// Classifier blends boosted trees with a logistic regression. It holds no case.
type Classifier struct {
	Trees     *learn.Trees  `json:"trees"`
	TreeShare float64       `json:"tree_share"`
	Scaler    *learn.Scaler `json:"scaler"`
	Linear    learn.Linear  `json:"linear"`
}

// expand gives a choice among more than two states a column for each, and a bound a plain number.
func expand(fields []table.Field, row []float64) []float64 {
	x := make([]float64, 0, len(row))
	for i, f := range fields {
		if len(f.States) <= 2 {
			x = append(x, table.Inside(row[i]))
			continue
		}
		for state := range f.States {
			x = append(x, 1-math.Min(1, math.Abs(row[i]-float64(state)))) // NaN stays NaN
		}
	}
	return x
}

func (c *Classifier) chance(x []float64) float64 {
	return learn.Sigmoid(c.TreeShare*c.Trees.Score(x) + (1-c.TreeShare)*c.Linear.Score(c.Scaler.Append(nil, x)))
}

func (c *Classifier) check(width int) error {
	if c.Trees == nil || c.Scaler == nil || c.Trees.Width() > width || len(c.Linear.Weights) != c.Scaler.Len() || c.TreeShare < 0 || c.TreeShare > 1 {
		return errors.New("the classifier does not fit its inputs")
	}
	return c.Scaler.Check(width)
}

// fitClassifier learns from the cases, and from copies of them with findings
// hidden at random. So a finding that is not given counts as unknown, and not as
// normal, even if no case lacked it.
func fitClassifier(s *table.Sample, seed uint64) Classifier {
	const k, hiddenShare = 4, 0.3
	random := rand.New(rand.NewPCG(seed, 0x15f))
	copies := max(1, min(4, 1000/len(s.X)))
	var x [][]float64
	task, folds := learn.Task{Loss: learn.Logistic}, learn.Folds{Count: k}
	add := func(row []float64, y, weight float64, fold int) {
		x, folds.Of = append(x, expand(s.Fields, row)), append(folds.Of, fold)
		task.Y, task.Weight = append(task.Y, y), append(task.Weight, weight)
	}
	for _, p := range deal(s, k, random) {
		add(p.row, p.positives/p.count, (1-hiddenShare)*p.count, p.fold)
		// A common case gets more copies, so that a few random ones do not decide what a gap means.
		n := copies + int(min(30, math.Sqrt(p.count)/2))
		for range n {
			add(hide(p.row, random), p.positives/p.count, hiddenShare*p.count/float64(n), p.fold)
		}
	}
	bins, scaled := learn.Bin(x), learn.Scale(x, nil, learn.Ranks)
	boosting := learn.Boosting{Rounds: 400, Rate: 0.15, MinLeaf: 10, Penalty: 3, Patience: 15, Extra: true, Seed: seed}
	trees, linear := learn.CrossBoost(bins, task, folds, boosting), learn.CrossLinear(scaled, task, folds)
	return Classifier{
		Trees: learn.Boost(bins, task, trees.Best), TreeShare: learn.Blend(task, trees.Scores, linear.Scores)[0],
		Scaler: scaled.Scaler, Linear: learn.FitLinear(scaled, task, linear.Penalty),
	}
}

func hide(row []float64, random *rand.Rand) []float64 {
	row, share := slices.Clone(row), random.Float64()
	for i := range row {
		if random.Float64() < share {
			row[i] = math.NaN()
		}
	}
	return row
}

// portion is the patients in one fold who have the same inputs.
type portion struct {
	row              []float64
	fold             int
	count, positives float64
}

// deal assigns each class's patients to the folds in turn, so a common case is in every fold.
func deal(s *table.Sample, folds int, random *rand.Rand) []portion {
	pattern, patterns := table.Distinct(s.X)
	portions := make([]portion, patterns*folds)
	var next [2]int
	for _, i := range random.Perm(len(s.X)) {
		count, class := int(s.Count[i]), int(s.Y[i])
		for turn := range folds {
			fold, share := (next[class]+turn)%folds, float64((count+folds-1-turn)/folds)
			p := &portions[pattern[i]*folds+fold]
			*p = portion{s.X[i], fold, p.count + share, p.positives + share*s.Y[i]}
		}
		next[class] += count
	}
	return slices.DeleteFunc(portions, func(p portion) bool { return p.count == 0 })
}
