package learn

import (
	"math"
	"slices"
)

// Trees is a sum of decision trees, from [Boost] or [Forest]. Its JSON is
// checked when read; after that, only [Trees.Width] remains to be compared with
// the inputs.
type Trees struct {
	base  float64
	trees []tree
	roots [][together]stop // the same trees, as they are scored
	width int
	gain  []float64
}

// tree has its root first.
type tree []node

// A node is a leaf, or leads left up to its cut and right above it.
type node struct {
	value       float64 // the cut, or a leaf's score
	column      int
	left, right int
	missingLeft bool
}

func (n *node) isLeaf() bool { return n.left == 0 }

func newTrees(base float64, trees []tree, gain []float64) *Trees {
	t := &Trees{base: base, trees: trees, roots: layOut(trees), width: 1, gain: gain}
	if columns := t.Columns(); len(columns) > 0 {
		t.width = slices.Max(columns) + 1
	}
	return t
}

// Score returns the sum of the trees at x, without any offset. It does not allocate.
func (t *Trees) Score(x []float64) float64 {
	sum := t.base
	for i := range t.roots {
		sum = addLeaves(sum, &t.roots[i], x)
	}
	return sum
}

// ScoreBinned is Score for a row of the data that the trees were grown on.
func (t *Trees) ScoreBinned(data *Binned, row int) float64 {
	sum := t.base
	for _, nodes := range t.trees {
		n := &nodes[0]
		for !n.isLeaf() {
			column := &data.columns[n.column]
			bin, next := column.bins[row], n.right
			if bin == 0 && n.missingLeft || bin > 0 && min(column.padded[bin-1], math.MaxFloat64) <= n.value {
				next = n.left
			}
			n = &nodes[next]
		}
		sum += n.value
	}
	return sum
}

// Len returns the number of trees.
func (t *Trees) Len() int { return len(t.trees) }

// Width returns the least length of an input row.
func (t *Trees) Width() int { return t.width }

// Columns returns the columns that the trees read, in order.
func (t *Trees) Columns() []int {
	var columns []int
	for _, n := range slices.Concat(t.trees...) {
		if !n.isLeaf() {
			columns = append(columns, n.column)
		}
	}
	slices.Sort(columns)
	return slices.Compact(columns)
}

// Moved returns the same trees for rows in which each column has gone to another.
func (t *Trees) Moved(to []int) *Trees {
	if t == nil {
		return nil
	}
	trees := make([]tree, len(t.trees))
	for i := range trees {
		trees[i] = slices.Clone(t.trees[i])
		for k, n := range trees[i] {
			trees[i][k].column = to[n.column]
		}
	}
	return newTrees(t.base, trees, nil)
}

// Importance returns each column's share of the gain of all splits. For a
// forest on two classes that is the Gini importance. It is not kept in JSON.
func (t *Trees) Importance() []float64 { return shares(t.gain) }

func shares(gains ...[]float64) []float64 {
	sums, total := make([]float64, len(gains[0])), math.SmallestNonzeroFloat64
	for _, gain := range gains {
		for column, g := range gain {
			sums[column] += g
			total += g
		}
	}
	for column := range sums {
		sums[column] /= total
	}
	return sums
}

// Strongest returns the at most n columns of greatest importance above zero, best first.
func Strongest(importance []float64, n int) []int {
	columns := slices.DeleteFunc(upTo(len(importance)), func(c int) bool { return importance[c] <= 0 })
	slices.SortStableFunc(columns, func(a, b int) int {
		return one(importance[a] < importance[b]) - one(importance[a] > importance[b])
	})
	return columns[:min(n, len(columns))]
}
