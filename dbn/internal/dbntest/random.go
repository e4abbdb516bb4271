// Package dbntest makes random networks for tests, and answers queries on them
// by brute force.
package dbntest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/wardcast/wardcast/dbn"
)

// Must returns value, and panics on an error in a test's own setup.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Rand returns a generator of the given seed.
func Rand(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

// A Shape says what kind of network to make.
type Shape struct {
	Discrete, Continuous int     // nodes
	Zeros                float64 // the share of a table's cells that are zero
	Logits               bool    // discrete nodes may have continuous parents
}

// Network returns a random network, whose nodes stand in no special order.
func (s Shape) Network(rng *rand.Rand) *dbn.Network {
	return Must(dbn.New(s.nodes(s.variables(rng), false, rng)))
}

// Template returns a random template.
func (s Shape) Template(rng *rand.Rand) *dbn.Template {
	vars := s.variables(rng)
	return Must(dbn.NewTemplate(s.nodes(vars, false, rng), s.nodes(vars, true, rng)))
}

func (s Shape) variables(rng *rand.Rand) (vars []dbn.Variable) {
	for i, k := range rng.Perm(s.Discrete + s.Continuous) {
		vars = append(vars, dbn.Variable{Name: fmt.Sprint("v", i)})
		if k < s.Discrete {
			vars[i].States = []string{"a", "b", "c"}[:2+rng.IntN(2)]
		}
	}
	return vars
}

func (s Shape) nodes(vars []dbn.Variable, lagged bool, rng *rand.Rand) []dbn.Node {
	nodes, order := make([]dbn.Node, len(vars)), rng.Perm(len(vars))
	for k, i := range order {
		n, candidates := dbn.Node{Variable: vars[i]}, slices.Clone(order[:k])
		for p := 0; lagged && p < len(vars); p++ {
			candidates = append(candidates, len(vars)+p)
		}
		for _, at := range rng.Perm(len(candidates))[:min(rng.IntN(4), len(candidates))] {
			if p := candidates[at]; s.Logits || !n.Discrete() || vars[p%len(vars)].Discrete() {
				n.Parents = append(n.Parents, p)
			}
		}
		f := dbn.NewFamily(vars, n.Parents)
		switch {
		case !n.Discrete():
			for range f.Configs {
				n.Gaussian = append(n.Gaussian, regression(len(f.Continuous), 0.3+rng.Float64(), rng))
			}
		case len(f.Continuous) > 0 || s.Logits && rng.IntN(3) == 0:
			for range len(n.States) - 1 {
				n.Logit = append(n.Logit, regression(f.Inputs, 0, rng))
			}
		default:
			for range f.Configs {
				n.Table = append(n.Table, s.chances(len(n.States), rng)...)
			}
		}
		nodes[i] = n
	}
	return nodes
}

func regression(inputs int, variance float64, rng *rand.Rand) dbn.Regression {
	r := dbn.Regression{Intercept: rng.NormFloat64(), Variance: variance}
	for range inputs {
		r.Weights = append(r.Weights, (0.3+rng.Float64()/2)*float64(2*rng.IntN(2)-1))
	}
	return r
}

func (s Shape) chances(states int, rng *rand.Rand) []float64 {
	row := make([]float64, states)
	for k := range row {
		if rng.Float64() >= s.Zeros {
			row[k] = 0.05 + rng.Float64()
		}
	}
	row[rng.IntN(states)] += 0.5
	floats.Scale(1/floats.Sum(row), row)
	return row
}

// Hide makes each value of row unknown with the given chance, and returns row.
func Hide(row []float64, chance float64, rng *rand.Rand) []float64 {
	for i := range row {
		if rng.Float64() < chance {
			row[i] = math.NaN()
		}
	}
	return row
}

// Case draws one row from the network, with gaps.
func Case(net *dbn.Network, gaps float64, rng *rand.Rand) []float64 {
	row := make([]float64, net.Len())
	net.Sample(row, rng)
	return Hide(row, gaps, rng)
}

// Table draws rows from the network, with gaps.
func Table(net *dbn.Network, rows int, gaps float64, rng *rand.Rand) *dbn.Table {
	return Sequences(net.Repeat(), 1, rows, gaps, rng)
}

// Sequences draws sequences from the template, with gaps.
func Sequences(template *dbn.Template, count, steps int, gaps float64, rng *rand.Rand) *dbn.Table {
	table := dbn.NewTable(template.Variables())
	for range count {
		table.Begin()
		for _, row := range template.Sample(steps, rng) {
			Must(0, table.Append(Hide(row, gaps, rng)))
		}
	}
	return table
}

// Chain returns a template of n continuous nodes, each following itself and
// most of them the node before, and an alarm that follows itself and the first.
func Chain(n int) *dbn.Template {
	var first, next []dbn.Node
	for i := range n {
		v := dbn.Variable{Name: fmt.Sprint("x", i)}
		first = append(first, dbn.Node{Variable: v, Gaussian: []dbn.Regression{{Variance: 1}}})
		node := dbn.Node{Variable: v, Parents: []int{n + 1 + i}, Gaussian: []dbn.Regression{{Weights: []float64{0.6}, Variance: 0.4}}}
		if i%4 > 0 {
			node.Parents, node.Gaussian[0].Weights = []int{i - 1, n + 1 + i}, []float64{0.5, 0.6}
		}
		next = append(next, node)
	}
	alarm := dbn.Variable{Name: "alarm", States: []string{"off", "on"}}
	first = append(first, dbn.Node{Variable: alarm, Table: []float64{0.7, 0.3}})
	next = append(next, dbn.Node{Variable: alarm, Parents: []int{0, 2*n + 1}, Logit: dbn.Logit{{Intercept: -2, Weights: []float64{1.5, 3}}}})
	return Must(dbn.NewTemplate(first, next))
}
