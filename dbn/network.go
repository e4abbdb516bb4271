package dbn

import (
	"fmt"
	"slices"
)

// A Slice is a checked set of nodes: all of a [Network], or one time step of a
// [Template]. What its methods return is shared, and must not be changed.
type Slice struct {
	nodes    []Node
	vars     []Variable
	families []Family
	order    []int
	index    map[string]int
}

// A Network is a static Bayesian network.
type Network struct{ Slice }

// New checks the nodes and returns a network of copies of them. A table's row
// that sums to within about 1% of 1 is scaled to 1.
func New(nodes []Node) (*Network, error) {
	s, err := newSlice(nodes, len(nodes))
	if err != nil {
		return nil, err
	}
	return &Network{*s}, nil
}

// newSlice checks nodes whose parents are positions below width.
func newSlice(nodes []Node, width int) (*Slice, error) {
	if len(nodes) == 0 {
		return nil, fmt.Errorf("%w: it has no nodes", ErrInvalid)
	}
	s := &Slice{nodes: make([]Node, len(nodes)), vars: make([]Variable, len(nodes))}
	for i, n := range nodes {
		s.nodes[i] = n.clone()
		s.vars[i] = s.nodes[i].Variable
	}
	var err error
	s.index, err = indexVariables(s.vars)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	s.order, err = s.Graph().Check(s.vars, width > len(nodes))
	if err != nil {
		return nil, err
	}
	for i := range s.nodes {
		n := &s.nodes[i]
		s.families = append(s.families, NewFamily(s.vars, n.Parents))
		if err := n.check(s.families[i]); err != nil {
			return nil, fmt.Errorf("%w: node %s: %w", ErrInvalid, n.Name, err)
		}
	}
	return s, nil
}

// Len returns the number of nodes.
func (s *Slice) Len() int { return len(s.nodes) }

// Nodes returns the nodes.
func (s *Slice) Nodes() []Node { return s.nodes }

// Variables returns each node's variable.
func (s *Slice) Variables() []Variable { return s.vars }

// Family returns node i's parents by kind.
func (s *Slice) Family(i int) *Family { return &s.families[i] }

// Order returns the nodes' positions, each after its parents.
func (s *Slice) Order() []int { return s.order }

// Discrete reports whether every node is discrete.
func (s *Slice) Discrete() bool {
	return !slices.ContainsFunc(s.vars, func(v Variable) bool { return !v.Discrete() })
}

// Find returns the position of the named node.
func (s *Slice) Find(name string) (int, error) {
	i, ok := s.index[name]
	if !ok {
		return 0, fmt.Errorf("%w: the network has no variable %q", ErrUnknown, name)
	}
	return i, nil
}

// Evidence returns the row in which the named nodes have the given values, as
// [Variable.Parse] reads them, and the rest are unknown.
func (s *Slice) Evidence(values map[string]string) ([]float64, error) {
	row := Unobserved(s.Len())
	for name, text := range values {
		i, err := s.Find(name)
		if err != nil {
			return nil, err
		}
		row[i], err = s.vars[i].Parse(text)
		if err != nil {
			return nil, err
		}
	}
	return row, nil
}

// Graph returns the structure.
func (s *Slice) Graph() Graph {
	g := make(Graph, len(s.nodes))
	for i, n := range s.nodes {
		g[i] = n.Parents
	}
	return g
}

// Arcs returns the structure by name.
func (s *Slice) Arcs() []Arc { return s.Graph().Arcs(s.vars) }
