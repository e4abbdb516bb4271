package triage

import (
	"context"
	"fmt"

	"github.com/wardcast/wardcast/triage/crabns"
	"github.com/wardcast/wardcast/triage/isw"
	"github.com/wardcast/wardcast/triage/madrid"
	"github.com/wardcast/wardcast/triage/table"
)

// Options says what to fit.
type Options struct {
	Method Method
	// Target is the column to foretell. Madrid's default is "died", and that of
	// CRABNs "grade"; ISW has none.
	Target   string
	Positive string   // the target's class of interest, if that is not plain
	Inputs   []string // if not nil, the only ones to use
	Seed     uint64

	Text      string        // ISW: a column of free text to read symptoms from
	Weighting isw.Weighting // ISW
	Balance   bool          // ISW: see [isw.Options]
	K2        bool          // CRABNs: see [crabns.Options]
}

// problem is a method, settled against a table so that all its folds ask and foretell the same.
type problem struct {
	fit     func(context.Context, *table.Table) (engine, error)
	classes func(*table.Table) ([]float64, error) // of the main outcome
	// patterns, if set, numbers the rows so that duplicates share a number.
	patterns func(...*table.Table) ([]int, error)
}

func newProblem(t *table.Table, o Options) (problem, error) {
	if o.Method != ISW && (o.Text != "" || o.Balance) || o.Method != CRABNs && o.K2 {
		return problem{}, fmt.Errorf("--text and --balance are for isw, and --k2 for crabns, but the method is %s", o.Method)
	}
	switch o.Method {
	case Madrid:
		p, err := madrid.NewProblem(t, madrid.Options{Death: o.Target, Positive: o.Positive, Inputs: o.Inputs, Seed: o.Seed})
		return problem{func(ctx context.Context, t *table.Table) (engine, error) { return p.Fit(ctx, t) }, p.Classes, nil}, err
	case CRABNs:
		p, err := crabns.NewProblem(t, crabns.Options{Grade: o.Target, Inputs: o.Inputs, K2: o.K2})
		return problem{func(ctx context.Context, t *table.Table) (engine, error) { return p.Fit(ctx, t) }, p.Classes, nil}, err
	case ISW:
		p, err := isw.NewProblem(t, isw.Options{
			Target: o.Target, Positive: o.Positive, Inputs: o.Inputs, Text: o.Text, Weighting: o.Weighting, Balance: o.Balance, Seed: o.Seed,
		})
		return problem{func(_ context.Context, t *table.Table) (engine, error) { return p.Fit(t) }, p.Classes, p.Patterns}, err
	}
	return problem{}, fmt.Errorf("there is no triage method %q", o.Method)
}

func (p problem) model(ctx context.Context, method Method, t *table.Table) (*Model, error) {
	classes, err := p.classes(t)
	if err != nil {
		return nil, err
	}
	e, err := p.fit(ctx, t)
	if err != nil {
		return nil, err
	}
	return newModel(method, len(table.KnownRows(classes)), e)
}

// Fit learns a model from a table. The same table and options give the same model.
func Fit(ctx context.Context, t *table.Table, o Options) (*Model, error) {
	p, err := newProblem(t, o)
	if err != nil {
		return nil, err
	}
	return p.model(ctx, o.Method, t)
}
