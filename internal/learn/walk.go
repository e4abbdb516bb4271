package learn

import "math"

// together is how many trees are walked at once. Each step waits for the one before
// it in its tree, so the processor has time for the steps of several trees.
const together = 8

// A stop is a node as it is walked. A split leads to next[1] if sign × input > value, which a
// missing input never is. A leaf has a sign of 0 and its score as its value, and leads to itself.
type stop struct {
	value  float64
	column uint32
	sign   int32
	next   [2]*stop
}

func (s *stop) step(x []float64) *stop { return s.next[one(float64(s.sign)*x[s.column] > s.value)] }

// layOut returns the roots of some trees, with empty ones to fill the last group. Each level follows the one above in memory.
func layOut(trees []tree) [][together]stop {
	type placed struct {
		*stop
		tree
		at int
	}
	roots, count := make([][together]stop, (len(trees)+together-1)/together), 0
	var queue []placed
	for i := range len(roots) * together {
		nodes := tree{{}}
		if i < len(trees) {
			nodes = trees[i]
		}
		queue, count = append(queue, placed{&roots[i/together][i%together], nodes, 0}), count+len(nodes)-1
	}
	for free := make([]stop, count); len(queue) > 0; queue = queue[1:] {
		p, n := queue[0], queue[0].tree[queue[0].at]
		if n.isLeaf() {
			*p.stop = stop{value: n.value, next: [2]*stop{p.stop, p.stop}}
			continue
		}
		*p.stop, free = stop{n.value, uint32(n.column), 1, [2]*stop{&free[0], &free[1]}}, free[2:]
		if !n.missingLeft { // x ≤ cut is the same as -x > the number just below -cut
			p.sign, p.value, n.left, n.right = -1, math.Nextafter(-n.value, math.Inf(-1)), n.right, n.left
		}
		queue = append(queue, placed{p.next[0], p.tree, n.left}, placed{p.next[1], p.tree, n.right})
	}
	return roots
}

// addLeaves adds to a sum, in order, the leaves that x reaches from some roots.
func addLeaves(sum float64, roots *[together]stop, x []float64) float64 {
	a, b, c, d, e, f, g, h := &roots[0], &roots[1], &roots[2], &roots[3], &roots[4], &roots[5], &roots[6], &roots[7]
	for a.sign|b.sign|c.sign|d.sign|e.sign|f.sign|g.sign|h.sign != 0 {
		a, b, c, d = a.step(x), b.step(x), c.step(x), d.step(x)
		e, f, g, h = e.step(x), f.step(x), g.step(x), h.step(x)
	}
	return sum + a.value + b.value + c.value + d.value + e.value + f.value + g.value + h.value
}
