// Package infer answers queries on any static Bayesian network, for any
// evidence on any nodes, and exactly wherever it can.
//
//   - A discrete network uses its junction tree.
//   - A network with continuous nodes is an exact mixture of Gaussians, one for
//     each joint state of the unobserved discrete nodes, if those are few and
//     every continuous parent of a logit is observed.
//   - Anything else is estimated by likelihood weighting with resampling, from a
//     fixed seed, and each answer carries its standard error.
//
// Unroll a template to ask about several slices at once.
package infer

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/wardcast/wardcast/dbn"
	"github.com/wardcast/wardcast/dbn/junction"
	"github.com/wardcast/wardcast/dbn/kalman"
)

// Options tune the sampling. The zero value suits most uses.
type Options struct {
	Samples int // for each query; the default is 20,000
	Seed    uint64
	// Approximate samples a discrete network that is too large for a junction
	// tree. Without it, Compile returns [dbn.ErrTooLarge].
	Approximate bool
}

// An Engine is a compiled network. It is safe for concurrent use.
type Engine struct {
	net     *dbn.Network
	options Options
	tree    *junction.Tree
	filter  *kalman.Filter // of the continuous nodes, with the discrete ones as inputs
}

// Compile prepares a network for queries.
func Compile(net *dbn.Network, o Options) (*Engine, error) {
	o.Samples = cmp.Or(o.Samples, 20_000)
	if o.Samples < runs {
		return nil, fmt.Errorf("%w: %d samples are too few", dbn.ErrData, o.Samples)
	}
	e := &Engine{net: net, options: o}
	var err error
	if net.Discrete() {
		e.tree, err = junction.Compile(net)
	} else {
		e.filter, err = kalman.Compile(net.Repeat())
	}
	if err != nil && (!errors.Is(err, dbn.ErrTooLarge) || net.Discrete() && !o.Approximate) {
		return nil, err
	}
	if !e.Exact() && e.particles() > maxValues/net.Len() {
		return nil, fmt.Errorf("%w: %d nodes take at most %d samples", dbn.ErrTooLarge, net.Len(), maxValues/net.Len()*runs)
	}
	return e, nil
}

func (e *Engine) particles() int { return e.options.Samples / runs }

// Network returns what e was compiled from.
func (e *Engine) Network() *dbn.Network { return e.net }

// Exact reports whether every query will be answered exactly.
func (e *Engine) Exact() bool {
	return e.tree != nil || e.enumerable(dbn.Unobserved(e.net.Len()))
}

// A Marginal is the answer for one node.
type Marginal struct {
	Chances        []float64 // of each state of a discrete node
	Mean, Variance float64   // of a continuous node
	// Error is the standard error of the mean, or the greatest of the chances.
	// It is zero for an exact answer.
	Error float64
}

// A Query is the workspace and the answer of one question at a time. It does
// not allocate after it is made, and is not safe for concurrent use.
type Query struct {
	// Marginals has the answer for each node. The next Run overwrites it.
	Marginals []Marginal
	// LogLikelihood is the log of the chance, or density, of the evidence.
	LogLikelihood float64
	// Sampled reports that the answers are estimates.
	Sampled bool

	engine *Engine
	tree   *junction.Query
	mix    *mixture
}

// Query returns a new workspace.
func (e *Engine) Query() *Query {
	q := &Query{engine: e, Marginals: make([]Marginal, e.net.Len())}
	if e.tree == nil {
		q.mix = newMixture(e, q.Marginals)
		return q
	}
	q.tree = e.tree.Query()
	for i := range q.Marginals {
		q.Marginals[i].Chances = q.tree.Marginal(i)
	}
	return q
}

// Run finds every node's marginal given the evidence: a value or NaN for each
// node, or nil for none. It returns [dbn.ErrImpossible] if the evidence has no
// chance, or too little for the samples to find. After an error the answers
// mean nothing.
func (q *Query) Run(evidence []float64) error {
	if q.tree != nil {
		err := q.tree.Run(evidence)
		q.LogLikelihood = q.tree.LogLikelihood()
		return err
	}
	if evidence == nil {
		evidence = q.mix.nothing
	}
	if err := dbn.CheckRow(q.engine.net.Variables(), evidence); err != nil {
		return err
	}
	var err error
	q.LogLikelihood, q.Sampled, err = q.mix.run(evidence)
	return err
}
