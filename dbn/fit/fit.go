// Package fit learns the parameters of Bayesian networks from tables.
//
// A continuous column becomes a conditional linear Gaussian. A discrete one
// becomes a table or, if it has a continuous parent, a logit. Complete data
// gives maximum likelihood, or with [Options.Prior] Dirichlet smoothing. Gaps
// and hidden nodes, which are columns of nothing but gaps, are handled by EM:
// exactly in a static discrete network that has a junction tree, and otherwise
// by seeded stochastic EM, which draws the missing values in each round.
//
// The same data and options give the same result, on any number of cores.
package fit

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/wardcast/wardcast/dbn"
)

// Options tune the fitting. The zero value gives maximum likelihood.
type Options struct {
	// Prior is an imaginary count added to every cell of a table: 1 is Laplace smoothing.
	Prior float64
	// Iterations bounds the rounds of EM. The default is 8 for templates and for
	// choosing a structure, 30 for a network, 50 with hidden nodes, and 200 for
	// exact EM, which stops once it converges.
	Iterations int
	Seed       uint64

	// Noise, if set, holds for each column the variance of its measurement
	// error. A continuous node then stands for the true value.
	Noise []float64

	// The rest apply to templates.

	// Constant names the variables that do not change within a sequence.
	Constant []string
	// MinTransitions is how often a variable must be seen again within a
	// sequence for its dynamics to be learned; the default is 20. With fewer it
	// persists: it keeps its value, with an uncertainty that grows in each step.
	MinTransitions int
	// Drift is that growth, as a share of the variable's variance, or for a
	// discrete one the chance of being drawn afresh. The default is 0.1.
	Drift float64
	// Stable shrinks lagged weights, if need be, until a rollout no longer
	// grows exponentially.
	Stable bool
}

func (o Options) check(t *dbn.Table) error {
	if err := t.Check(); err != nil {
		return err
	}
	bad := func(x float64) bool { return !(x >= 0) || math.IsInf(x, 0) }
	if bad(o.Prior) || bad(o.Drift) || o.Drift > 1 || o.Iterations < 0 || o.MinTransitions < 0 {
		return fmt.Errorf("%w: the prior, drift, iterations or transitions are out of range", dbn.ErrData)
	}
	if o.Noise != nil && (len(o.Noise) != len(t.Columns) || slices.ContainsFunc(o.Noise, bad)) {
		return fmt.Errorf("%w: noise needs a variance for each column", dbn.ErrData)
	}
	for _, name := range o.Constant {
		if _, err := t.Find(name); err != nil {
			return err
		}
	}
	return nil
}

// A Chooser picks the structure of one slice from a round's completed data.
// It is given the structure of the round before, which at first is nil.
type Chooser func(ctx context.Context, cases *Cases, last dbn.Graph) (dbn.Graph, error)

// Network fits a network of structure g to the table, a node for each column.
func Network(ctx context.Context, t *dbn.Table, g dbn.Graph, o Options) (*dbn.Network, error) {
	if err := o.check(t); err != nil {
		return nil, err
	}
	if _, err := g.Check(t.Variables(), false); err != nil {
		return nil, err
	}
	if !t.Complete() && !slices.ContainsFunc(t.Columns, func(c dbn.Column) bool { return !c.Discrete() }) {
		if net, err := exactEM(ctx, t, g, o); !errors.Is(err, dbn.ErrTooLarge) {
			return net, err
		}
	}
	model, err := newLearner(t, false, o).run(ctx, []dbn.Graph{g}, nil)
	if err != nil {
		return nil, err
	}
	return model.First(), nil
}

// Template fits a template to the table's sequences, given the structure of
// the first slice and of the later ones.
func Template(ctx context.Context, t *dbn.Table, first, next dbn.Graph, o Options) (*dbn.Template, error) {
	if err := o.check(t); err != nil {
		return nil, err
	}
	graphs := []dbn.Graph{first, next}
	for step, g := range graphs {
		if _, err := g.Check(t.Variables(), step > 0); err != nil {
			return nil, err
		}
	}
	return newLearner(t, true, o).run(ctx, graphs, nil)
}

// ChooseGraph is structural EM (Friedman 1997) for a static network: each
// round completes the data under the last round's network, and chooses anew.
// Complete data needs one round, and no parameters.
func ChooseGraph(ctx context.Context, t *dbn.Table, choose Chooser, o Options) (dbn.Graph, error) {
	if err := o.check(t); err != nil {
		return nil, err
	}
	if t.Complete() && o.Noise == nil {
		return choose(ctx, newCases(t.Columns, t.Columns, 1), nil)
	}
	model, err := newLearner(t, false, o).run(ctx, make([]dbn.Graph, 1), choose)
	if err != nil {
		return nil, err
	}
	return model.First().Graph(), nil
}

// ChooseTemplate is structural EM for a template.
func ChooseTemplate(ctx context.Context, t *dbn.Table, choose Chooser, o Options) (*dbn.Template, error) {
	if err := o.check(t); err != nil {
		return nil, err
	}
	return newLearner(t, true, o).run(ctx, make([]dbn.Graph, 2), choose)
}
