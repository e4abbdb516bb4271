package crabns

import (
	"cmp"
	"context"
	"slices"

	"github.com/wardcast/wardcast/dbn"
	"github.com/wardcast/wardcast/dbn/structure"
	"github.com/wardcast/wardcast/triage/internal/banded"
	"github.com/wardcast/wardcast/triage/table"
)

const (
	leastKnown = 10 // values of a factor or group, for it to be learned
	leastCases = 20
)

// Options says how to fit the network.
type Options struct {
	Grade  string   // the column of grades, "grade" if empty
	Inputs []string // if not nil, the only factors to use
	// K2 keeps only those arcs of the paper's graph that the K2 algorithm chooses.
	K2 bool
}

// Problem is the factors that a table holds, settled once for it and all its parts.
type Problem struct {
	options Options
	blank   Model
}

// NewProblem finds which of the factors and group scores a table holds.
func NewProblem(t *table.Table, o Options) (*Problem, error) {
	t = withPaperNames(t)
	m := Model{Grade: cmp.Or(o.Grade, table.Grade)}
	grades, _, err := m.grades(t)
	if err != nil {
		return nil, err
	}
	if n := len(table.KnownRows(grades)); n < leastCases {
		return nil, t.Errorf("too few rows: %d are graded, and %d are needed", n, leastCases)
	} else if !banded.Learnable(grades, 0) {
		return nil, t.Errorf("column %q holds a single class; two or more grades are needed", m.Grade)
	}
	m.Source = sourceOf(t, grades)
	factors, groups, grade := defined()
	if m.Inputs, err = banded.Held(t, factors, o.Inputs, leastKnown); err != nil {
		return nil, err
	}
	for _, group := range groups {
		scores, err := group.Read(t)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(m.Inputs, func(f banded.Factor) bool { return f.Group == group.Label }) {
			m.Results, m.Scored = append(m.Results, group), append(m.Scored, banded.Learnable(scores, leastKnown))
		}
	}
	m.Results = append(m.Results, grade)
	return &Problem{o, m}, nil
}

// Classes returns each row's grade, or NaN.
func (p *Problem) Classes(t *table.Table) ([]float64, error) {
	grades, _, err := p.blank.grades(t.Quiet())
	return grades, err
}

// Fit learns from the problem's table, or from some of its rows. A group with
// no scores is a hidden node, learned by EM.
func (p *Problem) Fit(ctx context.Context, t *table.Table) (*Model, error) {
	m := p.blank
	data, err := m.graded(withPaperNames(t.Quiet()))
	if err != nil {
		return nil, err
	}
	graph := m.paperGraph()
	if p.options.K2 {
		if err := m.prune(ctx, graph, data); err != nil {
			return nil, err
		}
	}
	if m.Net, err = fitTables(ctx, data, graph); err != nil {
		return nil, err
	}
	return &m, m.Compile()
}

// graded returns the state of each node, in the rows that have a grade.
func (m *Model) graded(t *table.Table) (*dbn.Table, error) {
	data := &dbn.Table{}
	for i, f := range slices.Concat(m.Inputs, m.Results[:len(m.Scored)]) {
		states, err := f.Read(t)
		if err != nil {
			return nil, err
		}
		if group := i - len(m.Inputs); group >= 0 && !m.Scored[group] {
			states = dbn.Unobserved(t.Len())
		}
		data.Columns = append(data.Columns, f.Column(states))
	}
	grades, _, err := m.grades(t)
	if err != nil {
		return nil, err
	}
	data.Columns = append(data.Columns, m.Results[len(m.Scored)].Column(grades))
	return data.Select(table.KnownRows(grades)), nil
}

// paperGraph leads each factor to its group, and each group to the grade.
func (m *Model) paperGraph() dbn.Graph {
	graph := make(dbn.Graph, len(m.Inputs)+len(m.Results))
	for g, group := range m.Results[:len(m.Scored)] {
		node := len(m.Inputs) + g
		for i, f := range m.Inputs {
			if f.Group == group.Label {
				graph[node] = append(graph[node], i)
			}
		}
		graph[len(graph)-1] = append(graph[len(graph)-1], node)
	}
	return graph
}

// prune keeps the arcs that K2 chooses. A group with no scores has nothing to
// choose by, so the grade stands in for it; it is cut off if it gets no parent.
func (m *Model) prune(ctx context.Context, graph dbn.Graph, data *dbn.Table) (err error) {
	grade := len(graph) - 1
	for g, scored := range m.Scored {
		node, child := len(m.Inputs)+g, grade
		if scored {
			child = node
		}
		if graph[node], err = k2(ctx, data, graph[node], child); err != nil {
			return err
		}
		if len(graph[node]) == 0 && !scored {
			graph[grade] = slices.DeleteFunc(graph[grade], func(parent int) bool { return parent == node })
		}
	}
	if !slices.Contains(m.Scored, false) {
		graph[grade], err = k2(ctx, data, graph[grade], grade)
	}
	return err
}

// k2 returns the best parents for a child, among the candidates.
func k2(ctx context.Context, data *dbn.Table, candidates []int, child int) ([]int, error) {
	family := &dbn.Table{Columns: append(table.Pick(data.Columns, candidates), data.Columns[child])}
	graph, err := structure.Learn(ctx, family, structure.Options{Method: structure.K2, Score: structure.K2Score})
	if err != nil {
		return nil, err
	}
	return slices.Sorted(slices.Values(table.Pick(candidates, graph[len(candidates)]))), nil
}
