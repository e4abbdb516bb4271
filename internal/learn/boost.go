package learn

import (
	"cmp"
	"math"

	"github.com/wardcast/wardcast/internal/parallel"
)

// Boosting holds the settings of gradient boosting. A zero takes the default,
// which suits noisy clinical tables.
type Boosting struct {
	Rounds      int       // the number of trees, or with early stopping the most; 1000
	Rate        float64   // 0.05
	Leaves      int       // 12
	Depth       int       // 6
	MinLeaf     int       // rows in a leaf; 30
	Penalty     float64   // L2, on the leaves' scores; 10
	RowShare    float64   // drawn for each tree; 0.8
	ColumnShare float64   // drawn for each tree; 0.3, but at least 6 columns, so that they can interact
	Patience    int       // rounds without progress that stop [CrossBoost]; 30
	Columns     []int     // those that may be used; nil: all
	Extra       bool      // try one random cut of each column, which smooths the model
	Signs       []float64 // by column: 1 or -1 if the score may only rise or fall with it, else 0; not for [Quantile]
	Seed        uint64
}

func (o Boosting) withDefaults(data *Binned) Boosting {
	o.Rounds, o.Rate, o.Patience = cmp.Or(o.Rounds, 1000), cmp.Or(o.Rate, 0.05), cmp.Or(o.Patience, 30)
	o.Leaves, o.Depth, o.MinLeaf = cmp.Or(o.Leaves, 12), min(maxDepth, cmp.Or(o.Depth, 6)), cmp.Or(o.MinLeaf, 30)
	o.Penalty, o.RowShare = cmp.Or(o.Penalty, 10), cmp.Or(o.RowShare, 0.8)
	if o.Columns == nil {
		o.Columns = upTo(len(data.columns))
	}
	o.ColumnShare = cmp.Or(o.ColumnShare, min(1, max(0.3, 6/float64(len(o.Columns)))))
	return o
}

// Boost fits o.Rounds histogram-boosted trees (Friedman 2001; Ke et al. 2017).
func Boost(data *Binned, task Task, o Boosting) *Trees {
	o = o.withDefaults(data)
	b := newBooster(data, task, nil, o)
	trees := make([]tree, o.Rounds)
	for i := range trees {
		trees[i] = b.round()
	}
	return newTrees(b.base, trees, b.gain)
}

// Trial is how a learner fared in cross-validation.
type Trial struct {
	// Scores has, for each row that took part, its offset plus the score of the
	// model that did not see it.
	Scores []float64
	// Loss is the mean loss of Scores.
	Loss float64
}

// BoostTrial is the result of [CrossBoost].
type BoostTrial struct {
	Trial
	Best       Boosting  // the settings with the best number of rounds, for [Boost]
	Importance []float64 // each column's share of the gain, over all folds
	Folds      []*Trees  // by fold: the model that did not see it
}

// CrossBoost boosts all folds in step, until their held-out loss stops falling.
func CrossBoost(data *Binned, task Task, folds Folds, o Boosting) BoostTrial {
	const stride = 5 // rounds between looks at the loss
	o = o.withDefaults(data)
	task.Rows = task.rows()
	boosters := parallel.Map(folds.Count, func(fold int) *booster {
		fit, held := folds.Split(fold, task.Rows)
		own := o
		own.Seed = mix(o.Seed) + uint64(fold)
		return newBooster(data, task.On(fit), held, own)
	})
	best := BoostTrial{Trial: Trial{Scores: make([]float64, data.rows), Loss: math.Inf(1)}, Best: o}
	grown := make([][]tree, folds.Count)
	scores, gains := make([]float64, data.rows), make([][]float64, folds.Count)
	for done, bestAt := 0, 0; done < o.Rounds && done-bestAt < o.Patience; {
		rounds := min(stride, o.Rounds-done)
		parallel.For(folds.Count, func(fold int) {
			b := boosters[fold]
			for range rounds {
				grown[fold] = append(grown[fold], b.round())
			}
			for _, row := range b.held {
				scores[row] = b.scores[row]
			}
			gains[fold] = b.gain
		})
		done += rounds
		if loss := task.MeanLoss(scores); bestAt == 0 || loss < best.Loss*(1-1e-5) {
			bestAt, best.Best.Rounds, best.Loss, best.Importance = done, done, loss, shares(gains...)
			copy(best.Scores, scores)
		}
	}
	for fold, b := range boosters {
		best.Folds = append(best.Folds, newTrees(b.base, grown[fold][:best.Best.Rounds], nil))
	}
	return best
}

type booster struct {
	*grower
	task      Task
	options   Boosting
	held      []int // rows that are scored and not learned from
	base      float64
	scores    []float64
	residuals []weighted
}

func newBooster(data *Binned, task Task, held []int, o Boosting) *booster {
	task.Rows = task.rows()
	columns := int(math.Ceil(o.ColumnShare * float64(len(o.Columns))))
	b := &booster{
		grower: newGrower(data, o.Columns, shape{o.Leaves, o.Depth, o.MinLeaf, o.Penalty, columns, false, o.Extra, o.Signs}, o.Seed),
		task:   task, options: o, held: held, base: short(task.Constant()), scores: make([]float64, data.rows),
	}
	for row := range b.scores {
		b.scores[row] = task.offset(row) + b.base
	}
	b.sample, b.riders = make([]int32, len(task.Rows)), make([]int32, len(task.Rows)+len(held))
	return b
}

// round grows the next tree and adds it to the scores.
func (b *booster) round() tree {
	b.drawRows()
	for _, row := range b.sample {
		g, h := b.task.Loss.derivatives(b.scores[row], b.task.Y[row])
		w := b.task.weight(int(row))
		b.gradient[row], b.curve[row] = w*g, w*h
	}
	return b.grow(func(l *leaf) float64 {
		value := short(b.options.Rate * max(l.low, min(l.high, b.step(l))))
		for _, row := range l.sample {
			b.scores[row] += value
		}
		for _, row := range l.riders {
			b.scores[row] += value
		}
		return value
	})
}

func (b *booster) drawRows() {
	sample, riders := b.sample[:cap(b.sample)], b.riders[:cap(b.riders)]
	n, salt, limit := 0, b.random.Uint64(), uint64(b.options.RowShare*(1<<32))
	for i, row := range b.task.Rows {
		sample[n], riders[i-n] = int32(row), int32(row)
		n += one(mix(salt+uint64(row))>>32 < limit)
	}
	b.sample, b.riders = sample[:n], riders[:len(b.task.Rows)-n]
	for _, row := range b.held {
		b.riders = append(b.riders, int32(row))
	}
}

func (b *booster) step(l *leaf) float64 {
	if b.task.Loss.kind != quantile {
		return b.newton(l)
	}
	b.residuals = b.residuals[:0]
	for _, row := range l.sample {
		b.residuals = append(b.residuals, weighted{b.task.Y[row] - b.scores[row], b.curve[row]})
	}
	return weightedQuantile(b.residuals, b.task.Loss.level)
}
