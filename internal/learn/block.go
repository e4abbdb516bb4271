package learn

import "math"

const blockExits = 8

// A block is three full levels of a tree, which are walked without a branch. Its
// places count from 1: the split at i leads to 2i or 2i+1, and the exits follow the splits.
type block struct {
	// A split leads to 2i+1 if sign × input > cut, which a missing input never is.
	signs, cuts [blockExits]float64
	columns     [blockExits]uint32
	exits       [blockExits]exit
}

// An exit is a leaf's score, or the way to the next three levels.
type exit struct {
	score float64
	next  *block
}

func (b *block) step(place int, x []float64) int {
	return 2*place + one(b.signs[place]*x[b.columns[place]] > b.cuts[place])
}

// fill puts a node, and all that is under it, at a place.
func (b *block) fill(place int, nodes tree, at int) {
	switch n := nodes[at]; {
	case place >= blockExits && n.isLeaf():
		b.exits[place-blockExits].score = n.value
	case place >= blockExits:
		b.exits[place-blockExits].next = new(block)
		b.exits[place-blockExits].next.fill(1, nodes, at)
	case n.isLeaf():
		b.fill(2*place, nodes, at) // with a sign of 0, every input goes this way
	default:
		b.columns[place], b.signs[place], b.cuts[place] = uint32(n.column), 1, n.value
		if !n.missingLeft { // x ≤ cut is the same as -x > the number just below -cut
			b.signs[place], b.cuts[place] = -1, math.Nextafter(-n.value, math.Inf(-1))
			n.left, n.right = n.right, n.left
		}
		b.fill(2*place, nodes, n.left)
		b.fill(2*place+1, nodes, n.right)
	}
}
