// Package junction is exact inference in discrete Bayesian networks.
//
// [Compile] builds a junction tree once. The [Tree] is safe for concurrent
// use; each goroutine runs its own [Query], which never allocates.
//
// Propagation is Hugin's (Jensen, Lauritzen and Olesen 1990), on sparse tables.
// A clique lists only its cells of non-zero chance, with a bitset of them for
// each state of each node. A query intersects the bitsets of the evidence and
// visits only the cells that are left, so more evidence makes it faster.
package junction

import (
	"fmt"
	"slices"
	"sync"

	"github.com/wardcast/wardcast/dbn"
)

// MaxBytes is the most memory that a tree and one query may need. Compile
// refuses more with [dbn.ErrTooLarge], before it takes any.
const MaxBytes = 1 << 30

// A Tree is a compiled network.
type Tree struct {
	net      *dbn.Network
	tables   [][]float64 // by node, with logits spelled out
	possible [][]int     // each node's states that its table does not rule out
	sizes    []int       // how many those are
	offsets  []int       // where each node's marginal begins, and their total
	cliques  []*clique   // each after its parent; the first has no nodes
	counting sync.Once   // makes the cliques' indexes into tables
}

// A clique is a table over some nodes, of which only the cells that are not
// zero are kept. The slices are by such cell.
type clique struct {
	nodes     []int
	separator []int // the nodes shared with the parent
	parent    *clique
	children  []int
	factors   []int // the nodes whose tables are multiplied in
	homes     []home

	cells    []int32 // its place in the full table
	values   []float64
	toParent []int32    // its place in the separator
	toChild  [][]int32  // its place in each child's separator
	toTable  [][]int32  // its place in each factor's table
	having   [][]uint64 // by node: for one state after another, the bitset of cells
}

// A home is where a node's marginal is read.
type home struct {
	node   int
	states []uint8 // by cell
}

// Compile builds the junction tree of a network whose nodes are all discrete.
func Compile(net *dbn.Network) (*Tree, error) {
	if !net.Discrete() {
		return nil, fmt.Errorf("%w: a junction tree takes only discrete nodes", dbn.ErrInvalid)
	}
	t := &Tree{net: net, offsets: []int{0}}
	if err := t.readTables(); err != nil {
		return nil, err
	}
	families := make([][]int, net.Len())
	for i, node := range net.Nodes() {
		t.offsets = append(t.offsets, t.offsets[i]+len(node.States))
		families[i] = slices.DeleteFunc(append(slices.Clone(node.Parents), i), func(v int) bool { return t.sizes[v] == 1 })
	}
	e := triangulate(families, t.sizes)
	if e == nil {
		return nil, fmt.Errorf("%w for exact inference: a clique would have over %d cells", dbn.ErrTooLarge, maxClique)
	}
	t.join(e, families)
	if need := t.bytes(); need > MaxBytes {
		return nil, fmt.Errorf("%w for exact inference: it would need %d MB, and the limit is %d", dbn.ErrTooLarge, need>>20, MaxBytes>>20)
	}
	t.fill()
	return t, nil
}

// Network returns what t was compiled from.
func (t *Tree) Network() *dbn.Network { return t.net }

// readTables finds each node's table, and the states that it can take.
func (t *Tree) readTables() error {
	n := t.net.Len()
	t.tables, t.possible, t.sizes = make([][]float64, n), make([][]int, n), make([]int, n)
	for _, i := range t.net.Order() {
		table, err := t.net.Tabulate(i)
		if err != nil {
			return err
		}
		t.tables[i] = table
		node := t.net.Nodes()[i]
		configs := t.places(nil, node.Parents, node.Parents, t.allStates)
		for state := range node.States {
			if slices.ContainsFunc(configs, func(c int32) bool { return table[int(c)*len(node.States)+state] > 0 }) {
				t.possible[i] = append(t.possible[i], state)
			}
		}
		t.sizes[i] = len(t.possible[i])
	}
	return nil
}

// join turns an elimination into a tree of cliques, and gives each node's
// table and marginal a clique.
func (t *Tree) join(e *elimination, families [][]int) {
	rank, own := make([]int, len(t.sizes)), make([]*clique, len(t.sizes))
	for k, v := range e.order {
		rank[v] = k
	}
	root := &clique{}
	// holder returns a clique with all of the nodes, which must be linked to each other.
	holder := func(nodes []int) *clique {
		if len(nodes) == 0 {
			return root
		}
		return own[slices.MinFunc(nodes, func(a, b int) int { return rank[a] - rank[b] })]
	}
	t.cliques = []*clique{root}
	for _, v := range slices.Backward(e.order) {
		around := e.cliques[v]
		c := holder(around)
		if len(c.nodes) > len(around) || c == root {
			c = &clique{nodes: slices.Clone(around), separator: around, parent: c}
			t.cliques = append(t.cliques, c)
		}
		c.nodes, own[v] = append(c.nodes, v), c
	}

	// Work on a clique grows with its children, so each gets the smallest possible parent.
	const lookBack = 256
	containing, homes := make([][]*clique, len(t.sizes)), make([]*clique, len(t.sizes))
	smallest := func(best *clique, nodes []int) *clique {
		if len(nodes) == 0 {
			return best
		}
		among := containing[nodes[0]]
		for _, c := range among[max(len(among)-lookBack, 0):] {
			lacks := func(v int) bool { return !slices.Contains(c.nodes, v) }
			if cellsOf(c.nodes, t.sizes) < cellsOf(best.nodes, t.sizes) && !slices.ContainsFunc(nodes, lacks) {
				best = c
			}
		}
		return best
	}
	for k, c := range t.cliques[1:] {
		c.parent = smallest(c.parent, c.separator)
		c.parent.children = append(c.parent.children, k+1)
		for _, v := range c.nodes {
			containing[v] = append(containing[v], c)
			if homes[v] == nil || cellsOf(c.nodes, t.sizes) < cellsOf(homes[v].nodes, t.sizes) {
				homes[v] = c
			}
		}
	}
	for v, family := range families {
		c := smallest(holder(family), family)
		c.factors = append(c.factors, v)
		if homes[v] != nil {
			homes[v].homes = append(homes[v].homes, home{node: v})
		}
	}
}

// bytes returns the memory needed if no cell is zero.
func (t *Tree) bytes() int {
	total := 0
	for _, c := range t.cliques {
		states := 0
		for _, v := range c.nodes {
			states += len(t.net.Variables()[v].States)
		}
		total += cellsOf(c.nodes, t.sizes)*(40+4*len(c.children)+len(c.homes)+states/8) + 16*cellsOf(c.separator, t.sizes)
	}
	return total
}
