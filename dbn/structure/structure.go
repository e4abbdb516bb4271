// Package structure learns the arcs of Bayesian networks from tables.
//
// Every method takes mixed columns, gaps and expert knowledge, and serves
// static networks and templates alike. With gaps it runs inside structural EM:
// see [fit.ChooseGraph]. The same data and options give the same result, on any
// number of cores.
package structure

import (
	"cmp"
	"context"
	"fmt"

	"github.com/wardcast/wardcast/dbn"
	"github.com/wardcast/wardcast/dbn/fit"
)

// MaxVariables is the most columns that a search takes.
const MaxVariables = 4096

// Options choose the method and what it must respect. The zero value is hill
// climbing on BIC.
type Options struct {
	Method Method
	Score  Score
	// SampleSize is BDeu's equivalent sample size; the default is 1.
	SampleSize float64
	// Alpha is the level of PC's tests; the default is 0.01.
	Alpha float64

	// Tabu is how many recent graphs hill climbing may not return to, and how
	// many steps it takes beyond a peak in search of a higher one.
	Tabu int
	// Restarts is how often hill climbing turns a random arc of its best graph
	// round, and climbs again. A few for each arc are usually enough.
	Restarts int
	// Target, if set, names a discrete column. Each restart then begins from a
	// random graph, and the one that best predicts the target wins: see [Rank].
	Target string
	// Folds is the number of folds for that; the default leaves out one row at a time.
	Folds int

	// Required arcs are always present and Forbidden ones never. A static
	// network, like a first slice, passes over those that are lagged.
	Required, Forbidden []dbn.Arc
	// Tiers order groups of variables: within a slice no arc leads to an
	// earlier tier. Variables in no tier are free.
	Tiers [][]string
	// MaxParents limits the parents of a node, unless more are required. Zero is no limit.
	MaxParents int

	// Fit holds the seed, and the options for EM and for the parameters.
	Fit fit.Options

	refine bool // set for a static network, where any arc may have the wrong direction
}

// Learn returns the structure of a static network, a node for each column.
func Learn(ctx context.Context, t *dbn.Table, o Options) (dbn.Graph, error) {
	if err := o.check(t); err != nil {
		return nil, err
	}
	if o.Target != "" {
		ranked, err := Rank(ctx, t, o)
		if err != nil {
			return nil, err
		}
		return ranked[0].Graph, nil
	}
	o.refine = true
	return fit.ChooseGraph(ctx, t, o.choose, o.Fit)
}

// Network learns a static network's structure, and then its parameters.
func Network(ctx context.Context, t *dbn.Table, o Options) (*dbn.Network, error) {
	g, err := Learn(ctx, t, o)
	if err != nil {
		return nil, err
	}
	return fit.Network(ctx, t, g, o.Fit)
}

// Dynamic learns a template from the table's sequences: its structure within
// and between slices, and its parameters. Each node has its own previous value
// as a parent, unless that arc is forbidden; a node that is constant or
// persists (see [fit.Options]) has no other.
func Dynamic(ctx context.Context, t *dbn.Table, o Options) (*dbn.Template, error) {
	if err := o.check(t); err != nil {
		return nil, err
	}
	if o.Target != "" {
		return nil, fmt.Errorf("%w: only a static network can be ranked by a target", dbn.ErrData)
	}
	return fit.ChooseTemplate(ctx, t, o.choose, o.Fit)
}

// Total returns the score of a static structure on a table without gaps.
func Total(ctx context.Context, t *dbn.Table, g dbn.Graph, o Options) (float64, error) {
	if err := cmp.Or(o.check(t), t.Check()); err != nil {
		return 0, err
	}
	if !t.Complete() {
		return 0, fmt.Errorf("%w: a score needs a table without gaps", dbn.ErrData)
	}
	if _, err := g.Check(t.Variables(), false); err != nil {
		return 0, err
	}
	sum := 0.0
	_, err := fit.ChooseGraph(ctx, t, func(_ context.Context, cases *fit.Cases, _ dbn.Graph) (dbn.Graph, error) {
		scorer := newScorer(cases, &rules{n: len(g), required: g}, o)
		for child, parents := range g {
			sum += scorer.local(child, parents)
			if sum == never {
				return nil, fmt.Errorf("%w: the parents of %s give it over %d cells", dbn.ErrTooLarge, t.Columns[child].Name, maxCells)
			}
		}
		return g, nil
	}, fit.Options{})
	return sum, err
}

func (o Options) check(t *dbn.Table) error {
	switch {
	case len(t.Columns) > MaxVariables:
		return fmt.Errorf("%w: %d variables, and the limit is %d", dbn.ErrTooLarge, len(t.Columns), MaxVariables)
	case o.Method < HillClimbing || o.Method > PC || o.Score < BIC || o.Score > K2Score:
		return fmt.Errorf("%w: no such method or score", dbn.ErrUnknown)
	case !(o.Alpha >= 0 && o.Alpha < 1):
		return fmt.Errorf("%w: the level of the tests must be between 0 and 1", dbn.ErrData)
	case !(o.SampleSize >= 0 && o.SampleSize < 1e12) || min(o.Tabu, o.Restarts, o.MaxParents) < 0:
		return fmt.Errorf("%w: the sample size, tabu length, restarts and parent limit cannot be negative", dbn.ErrData)
	}
	return nil
}

// choose is a [fit.Chooser].
func (o Options) choose(ctx context.Context, cases *fit.Cases, last dbn.Graph) (dbn.Graph, error) {
	rules, err := newRules(cases, o)
	if err != nil {
		return nil, err
	}
	s := &search{rules: rules, scorer: newScorer(cases, rules, o)}
	switch o.Method {
	case K2:
		return s.k2(ctx)
	case ChowLiu:
		return s.chowLiu(ctx)
	case PC:
		return s.pc(ctx, cmp.Or(o.Alpha, 0.01))
	}
	return s.hillClimb(ctx, last, o)
}
