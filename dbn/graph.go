package dbn

import (
	"fmt"
	"slices"
	"strings"
)

// A Graph lists each node's parents. In the graph of a template's later
// slices, a parent len(g)+i is node i of the slice before; methods that follow
// arcs stay within the slice.
type Graph [][]int

// An Arc names a parent and its child. A Lagged arc comes from the slice before.
type Arc struct {
	From   string `json:"from"`
	To     string `json:"to"`
	Lagged bool   `json:"lagged,omitempty"`
}

// NewGraph returns the graph of the given arcs among vars. A repeated arc counts once.
func NewGraph(vars []Variable, arcs []Arc) (Graph, error) {
	index, err := indexVariables(vars)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	g := make(Graph, len(vars))
	for _, arc := range arcs {
		for _, name := range []string{arc.From, arc.To} {
			if _, ok := index[name]; !ok {
				return nil, fmt.Errorf("%w: the arc from %s to %s: there is no variable %q", ErrUnknown, arc.From, arc.To, name)
			}
		}
		from, to := index[arc.From], index[arc.To]
		if arc.Lagged {
			from += len(vars)
		}
		if !slices.Contains(g[to], from) {
			g[to] = append(g[to], from)
		}
	}
	return g, nil
}

// Arcs returns g's arcs by the names of vars, ordered by child.
func (g Graph) Arcs(vars []Variable) []Arc {
	var arcs []Arc
	for i, parents := range g {
		for _, p := range parents {
			arcs = append(arcs, Arc{From: vars[p%len(g)].Name, To: vars[i].Name, Lagged: p >= len(g)})
		}
	}
	return arcs
}

// Clone returns a copy that shares nothing with g.
func (g Graph) Clone() Graph {
	clone := make(Graph, len(g))
	for i, parents := range g {
		clone[i] = slices.Clone(parents)
	}
	return clone
}

// Children lists each node's children.
func (g Graph) Children() [][]int {
	children := make([][]int, len(g))
	for i, parents := range g {
		for _, p := range parents {
			if p < len(g) {
				children[p] = append(children[p], i)
			}
		}
	}
	return children
}

// Check returns an error unless g is an acyclic graph on vars, with lagged
// arcs only if they are allowed. It returns the nodes, each after its parents.
func (g Graph) Check(vars []Variable, lagged bool) (order []int, err error) {
	if len(g) != len(vars) {
		return nil, fmt.Errorf("%w: a graph of %d nodes for %d variables", ErrInvalid, len(g), len(vars))
	}
	childOf := make([]int, 2*len(g))
	for i, parents := range g {
		for _, p := range parents {
			if p < 0 || p >= len(childOf) || p >= len(g) && !lagged || childOf[p] == i+1 {
				return nil, fmt.Errorf("%w: node %s has a parent that is repeated or not in its slice", ErrInvalid, vars[i].Name)
			}
			childOf[p] = i + 1
		}
	}
	order = g.Order()
	if len(order) < len(g) {
		return nil, fmt.Errorf("%w: %s", ErrCycle, g.cycle(vars, order))
	}
	return order, nil
}

// Order returns the nodes, each after its parents. It leaves out those on or
// below a cycle.
func (g Graph) Order() []int {
	children, waiting := g.Children(), make([]int, len(g))
	for _, cs := range children {
		for _, c := range cs {
			waiting[c]++
		}
	}
	order := make([]int, 0, len(g))
	for i, w := range waiting {
		if w == 0 {
			order = append(order, i)
		}
	}
	for next := 0; next < len(order); next++ {
		for _, c := range children[order[next]] {
			waiting[c]--
			if waiting[c] == 0 {
				order = append(order, c)
			}
		}
	}
	return order
}

// cycle spells out one cycle among the nodes that order lacks.
func (g Graph) cycle(vars []Variable, order []int) string {
	sorted := make([]bool, len(g))
	for _, i := range order {
		sorted[i] = true
	}
	var path []string
	at, step := slices.Index(sorted, false), make([]int, len(g))
	for step[at] == 0 {
		path = append(path, vars[at].Name)
		step[at] = len(path)
		at = g[at][slices.IndexFunc(g[at], func(p int) bool { return p < len(g) && !sorted[p] })]
	}
	path = append(path[step[at]-1:], vars[at].Name)
	slices.Reverse(path)
	return strings.Join(path, " → ")
}

// Blanket returns the Markov blanket of node i, in rising order: its parents,
// its children and their other parents.
func (g Graph) Blanket(i int) []int {
	blanket := slices.Clone(g[i])
	for c, parents := range g {
		if slices.Contains(parents, i) {
			blanket = append(append(blanket, c), parents...)
		}
	}
	slices.Sort(blanket)
	return slices.DeleteFunc(slices.Compact(blanket), func(j int) bool { return j == i })
}

// Separated reports whether nodes a and b are d-separated by the given ones.
func (g Graph) Separated(a, b int, given []int) bool { return !g.Connected(a, given)[b] }

// Connected reports, for each node, whether it is d-connected to node a by a
// trail that the given nodes leave open. A given node is connected to none.
// It is Shachter's Bayes ball (1998).
func (g Graph) Connected(a int, given []int) []bool {
	n := len(g)
	known, reached := make([]bool, n), make([]bool, n)
	for _, i := range given {
		known[i] = true
	}
	children, sentUp, sentDown := g.Children(), make([]bool, n), make([]bool, n)
	var visit func(i int, fromChild bool)
	visit = func(i int, fromChild bool) {
		reached[i] = !known[i]
		if fromChild != known[i] && !sentUp[i] {
			sentUp[i] = true
			for _, p := range g[i] {
				if p < n {
					visit(p, true)
				}
			}
		}
		if !known[i] && !sentDown[i] {
			sentDown[i] = true
			for _, c := range children[i] {
				visit(c, false)
			}
		}
	}
	visit(a, true)
	return reached
}

// Relevant returns, in rising order, the targets and those nodes that still
// bear on one of them when every other node but the targets is known. The rest
// are d-separated from the targets by these, and can be pruned.
func (g Graph) Relevant(targets ...int) []int {
	relevant := slices.Clone(targets)
	for _, target := range targets {
		relevant = append(relevant, g.Blanket(target)...)
	}
	slices.Sort(relevant)
	return slices.Compact(relevant)
}
