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
	nodes []node
	roots []int32
	steps []int32 // for each group of lanes trees, the greatest depth
	width int
	gain  []float64
}

// A node leads to next[0] up to its cut, to next[1] above it, and to next[2] if
// the input is missing. A leaf leads to itself, so that a walk needs no branch.
type node struct {
	value  float64 // the cut, or a leaf's score
	column int32
	next   [3]int32
}

// tree has its root first, and children after their parents.
type tree []node

func leafNode(self int, value float64) node {
	return node{value: value, next: [3]int32{int32(self), int32(self), int32(self)}}
}

func splitNode(column int, cut float64, left, right int, missingLeft bool) node {
	n := node{cut, int32(column), [3]int32{int32(left), int32(right), int32(right)}}
	if missingLeft {
		n.next[2] = int32(left)
	}
	return n
}

func (n *node) isLeaf() bool { return n.next[0] == n.next[1] }

func (n *node) step(x []float64) int32 {
	v := x[n.column]
	return n.next[one(v > n.value)+2*one(math.IsNaN(v))]
}

// lanes is how many trees are walked at once, to overlap their waits for memory.
const lanes = 4

func newTrees(base float64, trees []tree, gain []float64) *Trees {
	t := &Trees{base: base, gain: gain, steps: make([]int32, (len(trees)+lanes-1)/lanes)}
	for i, nodes := range trees {
		root, depths := int32(len(t.nodes)), make([]int32, len(nodes))
		for j, n := range nodes {
			if !n.isLeaf() {
				depths[n.next[0]], depths[n.next[1]] = depths[j]+1, depths[j]+1
				t.width = max(t.width, int(n.column)+1)
			}
			n.next = [3]int32{root + n.next[0], root + n.next[1], root + n.next[2]}
			t.nodes = append(t.nodes, n)
		}
		t.roots = append(t.roots, root)
		t.steps[i/lanes] = max(t.steps[i/lanes], slices.Max(depths))
	}
	return t
}

// Score returns the sum of the trees at x, without any offset. It does not allocate.
func (t *Trees) Score(x []float64) float64 {
	sum, nodes := t.base, t.nodes
	for group, steps := range t.steps {
		var roots [lanes]int32 // the last group may have idle lanes
		used := copy(roots[:], t.roots[group*lanes:])
		a, b, c, d := &nodes[roots[0]], &nodes[roots[1]], &nodes[roots[2]], &nodes[roots[3]]
		for range steps {
			a, b, c, d = &nodes[a.step(x)], &nodes[b.step(x)], &nodes[c.step(x)], &nodes[d.step(x)]
		}
		for _, value := range []float64{a.value, b.value, c.value, d.value}[:used] {
			sum += value
		}
	}
	return sum
}

// Len returns the number of trees.
func (t *Trees) Len() int { return len(t.roots) }

// Width returns the least length of an input row.
func (t *Trees) Width() int { return t.width }

// Columns returns the columns that the trees read, in order.
func (t *Trees) Columns() []int {
	var columns []int
	for _, n := range t.nodes {
		if !n.isLeaf() {
			columns = append(columns, int(n.column))
		}
	}
	slices.Sort(columns)
	return slices.Compact(columns)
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
