package dbn

import (
	"fmt"
	"math/rand/v2"
	"slices"
)

// A Template is a dynamic Bayesian network: a network for the first time
// slice, and one set of nodes that every later slice repeats.
type Template struct {
	first *Network
	next  *Slice
}

// NewTemplate checks and copies the nodes of the first and of the later
// slices, which must be the same variables in the same order.
func NewTemplate(first, next []Node) (*Template, error) {
	same := func(a, b Node) bool { return a.Name == b.Name && slices.Equal(a.States, b.States) }
	if !slices.EqualFunc(first, next, same) {
		return nil, fmt.Errorf("%w: the first and later slices differ in their variables", ErrInvalid)
	}
	var t Template
	var err error
	t.first, err = New(first)
	if err != nil {
		return nil, fmt.Errorf("first slice: %w", err)
	}
	t.next, err = newSlice(next, 2*len(next))
	if err != nil {
		return nil, fmt.Errorf("later slices: %w", err)
	}
	return &t, nil
}

// Repeat returns the template whose slices are independent copies of n.
func (n *Network) Repeat() *Template { return &Template{first: n, next: &n.Slice} }

// First returns the network of the first slice.
func (t *Template) First() *Network { return t.first }

// Next returns the nodes of each later slice.
func (t *Template) Next() *Slice { return t.next }

// At returns the nodes of the slice numbered step, from 0.
func (t *Template) At(step int) *Slice {
	if step == 0 {
		return &t.first.Slice
	}
	return t.next
}

// Len returns the number of nodes in a slice.
func (t *Template) Len() int { return t.next.Len() }

// Variables returns the variables of a slice.
func (t *Template) Variables() []Variable { return t.next.vars }

// Arcs returns the arcs into a later slice.
func (t *Template) Arcs() []Arc { return t.next.Arcs() }

// Unroll returns the static network of so many slices. Node i of slice s is at
// position s*t.Len()+i; its name, such as "pulse[2]", is only a label.
func (t *Template) Unroll(steps int) (*Network, error) {
	n := t.Len()
	if steps > MaxNodes/n {
		return nil, fmt.Errorf("%w: %d slices of %d nodes, and the limit is %d nodes", ErrTooLarge, steps, n, MaxNodes)
	}
	var nodes []Node
	for step := range steps {
		for _, node := range t.At(step).nodes {
			node.Name = fmt.Sprintf("%s[%d]", node.Name, step)
			node.Parents = slices.Clone(node.Parents)
			for j, p := range node.Parents {
				node.Parents[j] = (step-p/n)*n + p%n
			}
			nodes = append(nodes, node)
		}
	}
	return New(nodes)
}

// Sample draws one sequence of so many slices, a row for each.
func (t *Template) Sample(steps int, rng *rand.Rand) [][]float64 {
	n := t.Len()
	var rows [][]float64
	window := make([]float64, 2*n)
	for step := range steps {
		copy(window[n:], window[:n])
		t.At(step).Sample(window, rng)
		rows = append(rows, slices.Clone(window[:n]))
	}
	return rows
}
