package triage

import (
	"cmp"
	"context"
	"slices"

	"github.com/wardcast/wardcast/internal/learn"
	"github.com/wardcast/wardcast/internal/parallel"
	"github.com/wardcast/wardcast/triage/crabns"
	"github.com/wardcast/wardcast/triage/table"
)

// answer is a held-out prediction of one outcome.
type answer struct {
	chances     []float64
	call, truth int
}

// trial is a model's answers on held-out rows.
type trial struct {
	outcomes []Field
	answers  [][]answer // by outcome
	graded   []crabns.Case
}

func (m *Model) try(held *table.Table) (trial, error) {
	truth, err := m.engine.Truth(held)
	if err != nil {
		return trial{}, err
	}
	p, err := m.predictAll(held)
	if err != nil {
		return trial{}, err
	}
	tr := trial{outcomes: m.engine.Outcomes(), answers: make([][]answer, len(truth))}
	for i, states := range truth {
		for _, row := range table.KnownRows(states) {
			chances := p.chances[p.of[row]][i]
			tr.answers[i] = append(tr.answers[i], answer{chances, m.call(chances), int(states[row])})
		}
	}
	return tr, nil
}

func (p problem) try(ctx context.Context, o Options, fitted, held *table.Table) (trial, error) {
	m, err := p.model(ctx, o.Method, fitted)
	if err != nil {
		return trial{}, err
	}
	tr, err := m.try(held)
	if network, ok := m.engine.(*crabns.Model); ok && err == nil {
		tr.graded, err = network.Cases(fitted, held, o.Seed)
	}
	return tr, cmp.Or(err, ctx.Err())
}

// crossValidate holds out each fold of the groups in turn, and pools the answers.
func (p problem) crossValidate(ctx context.Context, o Options, t *table.Table, groups []int, k int) (trial, error) {
	classes, err := p.classes(t)
	if err != nil {
		return trial{}, err
	}
	known := table.KnownRows(classes)
	folds := learn.GroupFolds(table.Pick(groups, known), table.Pick(classes, known), k, o.Seed)
	if k < 2 || k > 100 || folds.Count < k {
		return trial{}, t.Errorf("it cannot be cut into %d folds: they must be 2 to 100, and no more than its patients", k)
	}
	trials := make([]trial, k)
	if err := parallel.Try(k, func(fold int) (err error) {
		fitted, held := folds.Split(fold, nil)
		trials[fold], err = p.try(ctx, o, t.Select(table.Pick(known, fitted)), t.Select(table.Pick(known, held)))
		return err
	}); err != nil {
		return trial{}, err
	}
	pooled := trials[0]
	for _, tr := range trials[1:] {
		pooled.graded = append(pooled.graded, tr.graded...)
		for i, answers := range tr.answers {
			pooled.answers[i] = append(pooled.answers[i], answers...)
		}
	}
	return pooled, nil
}

// CrossValidate scores a method in k stratified folds, with each patient in one.
// Every step of fitting is repeated in each. If rows share their inputs, ISW is
// scored again with each set of such rows in one fold.
func CrossValidate(ctx context.Context, t *table.Table, o Options, k int) (*Report, error) {
	p, err := newProblem(t, o)
	if err != nil {
		return nil, err
	}
	tr, err := p.crossValidate(ctx, o, t, t.Patients(), k)
	if err != nil {
		return nil, err
	}
	r := tr.report(o)
	r.Folds = k
	if p.patterns == nil {
		return r, nil
	}
	patterns, err := p.patterns(t)
	if err != nil {
		return nil, err
	}
	if slices.Max(patterns)+1 == len(patterns) { // no duplicates
		r.Unseen = &r.Outcomes[0]
	} else if tr, err = p.crossValidate(ctx, o, t, patterns, k); err == nil {
		r.Unseen = &tr.report(o).Outcomes[0]
	} else {
		t.Notef("too few distinct rows for a figure without duplicates")
	}
	return r, ctx.Err()
}

// HeldOut fits a method to one table, and scores it on another.
func HeldOut(ctx context.Context, t, test *table.Table, o Options) (*Report, error) {
	p, err := newProblem(t, o)
	if err != nil {
		return nil, err
	}
	tr, err := p.try(ctx, o, t, test)
	if err != nil {
		return nil, err
	}
	if len(tr.answers[0]) == 0 {
		return nil, test.Errorf("no row has a known outcome")
	}
	r := tr.report(o)
	if p.patterns != nil {
		r.Unseen, err = p.unseen(t, test, tr)
	}
	return r, err
}

// Evaluate scores the model on a table.
func (m *Model) Evaluate(t *table.Table) (*Report, error) {
	tr, err := m.try(t)
	if err != nil {
		return nil, err
	}
	if len(tr.answers[0]) == 0 {
		return nil, t.Errorf("no row has a known outcome")
	}
	return tr.report(Options{Method: m.Method}), nil
}

// unseen scores the rows of test whose inputs are not those of any row of t.
func (p problem) unseen(t, test *table.Table, tr trial) (*Score, error) {
	patterns, err := p.patterns(t, test)
	classes, fault := p.classes(test)
	if err = cmp.Or(err, fault); err != nil {
		return nil, err
	}
	var fresh []answer
	seen := slices.Max(patterns[:t.Len()])
	for i, row := range table.KnownRows(classes) {
		if patterns[t.Len()+row] > seen {
			fresh = append(fresh, tr.answers[0][i])
		}
	}
	if fresh == nil {
		return nil, nil
	}
	return new(score(tr.outcomes[0], fresh)), nil
}
