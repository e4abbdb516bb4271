// Package kalman filters, smooths and rolls out dynamic Bayesian networks.
//
// Compile a template once. The [Filter] is safe for concurrent use; each
// goroutine advances its own [Belief], which never allocates, and keeps it
// between calls as a compact [State].
//
// The discrete nodes act as inputs that choose each continuous node's
// regression. Where they are observed and have no unobserved parents, as in any
// purely Gaussian template, every answer is exact. Otherwise a belief is an
// approximation: one Gaussian with the mixture's mean, and independent chances
// for the discrete nodes, in which evidence on a discrete node informs its
// descendants but not its ancestors. For answers with a stated error, unroll
// the template and use package infer.
//
// The work follows the arcs, so a step costs about nodes × arcs, not nodes³.
package kalman

import (
	"fmt"
	"slices"
	"sync"

	"github.com/wardcast/wardcast/dbn"
)

// Limits of a template. Past them Compile returns [dbn.ErrTooLarge].
const (
	MaxContinuous = 2048    // continuous nodes in a slice
	MaxConfigs    = 1 << 16 // configurations of one node's discrete parents
)

// A Filter is a compiled template.
type Filter struct {
	template    *dbn.Template
	n, m        int   // nodes in a slice, and how many of them are continuous
	continuous  []int // the node in each slot of the Gaussian
	slot        []int // a continuous node's slot, or where a discrete node's chances begin
	states      int   // of all discrete nodes together
	first, next plan
	pool        sync.Pool
}

// A plan is one slice's continuous nodes as a system of linear equations.
type plan struct {
	*dbn.Slice
	equations []equation // each after its parents
	of        []int      // each continuous node's equation
	terms     int
	childless []bool // by node: it is no parent within its slice
}

type equation struct {
	slot    int
	parents []int // slots; from m on, of the slice before
	offset  int   // of its weights in a system
}

// A system holds the coefficients of a plan in one step, once the discrete
// parents have chosen them.
type system struct {
	intercept, variance []float64 // by slot
	weights             []float64
}

// Compile prepares a template for filtering.
func Compile(t *dbn.Template) (*Filter, error) {
	f := &Filter{template: t, n: t.Len(), slot: make([]int, t.Len())}
	for i, v := range t.Variables() {
		if v.Discrete() {
			f.slot[i] = f.states
			f.states += len(v.States)
		} else {
			f.slot[i], f.continuous = f.m, append(f.continuous, i)
			f.m++
		}
		if max(t.First().Family(i).Configs, t.Next().Family(i).Configs) > MaxConfigs {
			return nil, fmt.Errorf("%w: the parents of %s have over %d configurations", dbn.ErrTooLarge, v.Name, MaxConfigs)
		}
	}
	if f.m > MaxContinuous {
		return nil, fmt.Errorf("%w: %d continuous nodes, and the limit is %d", dbn.ErrTooLarge, f.m, MaxContinuous)
	}
	f.first, f.next = f.newPlan(t.At(0)), f.newPlan(t.At(1))
	f.pool.New = func() any { return f.newBelief() }
	return f, nil
}

// Template returns what f was compiled from.
func (f *Filter) Template() *dbn.Template { return f.template }

func (f *Filter) newPlan(s *dbn.Slice) plan {
	p := plan{Slice: s, of: make([]int, f.n), childless: slices.Repeat([]bool{true}, 2*f.n)}
	for _, i := range s.Order() {
		for _, parent := range s.Nodes()[i].Parents {
			p.childless[parent] = false
		}
		if s.Variables()[i].Discrete() {
			continue
		}
		e := equation{slot: f.slot[i], offset: p.terms}
		for _, parent := range s.Family(i).Continuous {
			e.parents = append(e.parents, f.slot[parent%f.n]+parent/f.n*f.m)
		}
		p.of[i], p.equations = len(p.equations), append(p.equations, e)
		p.terms += len(e.parents)
	}
	return p
}

func (f *Filter) plan(step int) *plan {
	if step == 0 {
		return &f.first
	}
	return &f.next
}

func (f *Filter) newSystem() system {
	return system{make([]float64, f.m), make([]float64, f.m), make([]float64, max(f.first.terms, f.next.terms))}
}
