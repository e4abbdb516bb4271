package learn

import (
	"cmp"
	"math"

	"github.com/wardcast/wardcast/internal/parallel"
)

// Bagging holds the settings of a random forest. A zero takes the default.
type Bagging struct {
	Trees       int     // 100
	Depth       int     // 16
	MinLeaf     int     // rows in a leaf; 5
	ColumnShare float64 // drawn for each split; the square root of their number
	Columns     []int   // those that may be used; nil: all
	Extra       bool    // try one random cut of each column (Geurts et al. 2006)
	Seed        uint64
}

// Forest fits a random forest (Breiman 2001). Whatever the task's loss, its
// score is a mean of Y, so a probability for two classes; offsets play no part.
func Forest(data *Binned, task Task, o Bagging) *Trees {
	if o.Columns == nil {
		o.Columns = upTo(len(data.columns))
	}
	n := float64(len(o.Columns))
	limits := shape{
		depth: min(maxDepth, cmp.Or(o.Depth, 16)), minLeaf: cmp.Or(o.MinLeaf, 5),
		columns: int(math.Ceil(cmp.Or(o.ColumnShare*n, math.Sqrt(n)))), redraw: true, extra: o.Extra,
	}
	task = Task{Y: task.Y, Weight: task.Weight, Rows: task.rows()}
	mean := short(task.Constant())

	const batches = 8 // fixed, so that the core count does not matter
	trees := make([]tree, cmp.Or(o.Trees, 100))
	gains := parallel.Map(batches, func(batch int) []float64 {
		g := newGrower(data, o.Columns, limits, mix(o.Seed)+uint64(batch))
		for i := batch; i < len(trees); i += batches {
			g.bootstrap(task, mean)
			trees[i] = g.grow(func(l *leaf) float64 { return short(g.newton(l) / float64(len(trees))) })
		}
		return g.gain
	})
	return newTrees(mean, trees, shares(gains...))
}

// bootstrap draws the sample with replacement, as weights.
func (g *grower) bootstrap(task Task, mean float64) {
	clear(g.curve)
	for range task.Rows {
		row := task.Rows[g.random.IntN(len(task.Rows))]
		g.curve[row] += task.weight(row)
	}
	g.sample = g.sample[:0]
	for _, row := range task.Rows {
		if g.curve[row] > 0 {
			g.sample, g.gradient[row] = append(g.sample, int32(row)), g.curve[row]*(mean-task.Y[row])
		}
	}
}

// ForestScore puts a forest's mean on the scale of the loss, where it can be
// blended with other scores: log-odds, kept within ±5.3, for [Logistic].
func (l Loss) ForestScore(mean float64) float64 {
	if l.kind == logistic {
		return Logit(0.005 + 0.99*mean)
	}
	return mean
}
