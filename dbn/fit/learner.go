package fit

import (
	"cmp"
	"context"
	"slices"

	"github.com/wardcast/wardcast/dbn"
	"github.com/wardcast/wardcast/dbn/internal/spread"
)

// A learner runs stochastic EM. It treats a static table as sequences of one row.
type learner struct {
	Options
	dynamic bool
	source  *dbn.Table // as the caller gave it
	given   *dbn.Table // its sequences without their empty ends, perhaps several times over
	filled  *dbn.Table // given, with the gaps drawn
	spans   [][2]int   // the sequences of given
	copies  int
	exact   bool // nothing needs drawing
	hidden  []bool
	fixed   [2]map[int]dbn.Node // the nodes that are not learned, in the first and later slices
}

const (
	// enoughRows is the size up to which a table is completed several times.
	enoughRows = 3000
	maxCopies  = 10
	// minFirst is how often a variable must be seen in a first slice for that
	// slice to learn it.
	minFirst = 10
)

func newLearner(t *dbn.Table, dynamic bool, o Options) *learner {
	o.Drift, o.MinTransitions = cmp.Or(o.Drift, 0.1), cmp.Or(o.MinTransitions, 20)
	l := &learner{Options: o, dynamic: dynamic, source: t, given: t, filled: t, copies: 1, hidden: make([]bool, len(t.Columns))}
	l.exact = t.Complete() && o.Noise == nil
	if l.exact && !dynamic {
		return l
	}
	if !l.exact {
		l.copies = min(max(enoughRows/t.Len(), 1), maxCopies)
	}
	var rows []int
	keep := func(from, to int) {
		for to > from+1 && !slices.ContainsFunc(t.Columns, func(c dbn.Column) bool { return c.Known(to - 1) }) {
			to--
		}
		l.spans = append(l.spans, [2]int{len(rows), len(rows) + to - from})
		for r := from; r < to; r++ {
			rows = append(rows, r)
		}
	}
	for range l.copies {
		if dynamic {
			t.Sequences()(func(from, to int) bool { keep(from, to); return true })
			continue
		}
		for r := range t.Len() {
			keep(r, r+1)
		}
	}
	l.given = t.Select(rows)
	l.filled = l.given.Clone()
	return l
}

// run returns the model after the last round. With a chooser the graphs start nil.
func (l *learner) run(ctx context.Context, graphs []dbn.Graph, choose Chooser) (*dbn.Template, error) {
	rounds := 8
	if choose == nil && l.findHidden(graphs) {
		rounds = 50
	} else if choose == nil && !l.dynamic {
		rounds = 30
	}
	rounds = cmp.Or(l.Iterations, rounds)
	if l.exact {
		rounds = 1
	}
	if l.dynamic {
		l.fixNodes()
	}
	if !l.exact {
		if err := l.begin(ctx, graphs); err != nil {
			return nil, err
		}
	}
	for round := 1; ; round++ {
		prior := l.Prior
		if round < rounds {
			prior = max(prior, 0.5) // EM cannot raise a chance from zero
		}
		model, err := l.maximize(ctx, graphs, choose, prior, round > (rounds+1)/2)
		if err != nil || round == rounds {
			return model, err
		}
		if err := l.complete(ctx, model, round); err != nil {
			return nil, err
		}
	}
}

// findHidden marks the nodes that are never observed but have children.
func (l *learner) findHidden(graphs []dbn.Graph) bool {
	n := len(l.hidden)
	for i := range l.hidden {
		isParent := func(parents []int) bool { return slices.Contains(parents, i) || slices.Contains(parents, n+i) }
		hasChild := slices.ContainsFunc(slices.Concat(graphs...), isParent)
		l.hidden[i] = !l.exact && hasChild && len(knownRows(&l.source.Columns[i])) == 0
	}
	return slices.Contains(l.hidden, true)
}

// maximize estimates a model from the filled table, and updates graphs.
//
// In early rounds a node learns only from the rows in which it was observed,
// which converges far sooner when most are gaps. Late rounds are EM proper, on
// all rows: that removes the bias where gaps depend on a node's descendants.
func (l *learner) maximize(ctx context.Context, graphs []dbn.Graph, choose Chooser, prior float64, late bool) (*dbn.Template, error) {
	nodes := make([][]dbn.Node, len(graphs))
	for step := range graphs {
		cases := l.cases(step)
		judged := cases
		if late {
			cases = newCases(cases.Parents[:len(cases.vars)], cases.Parents, cases.Weight)
		}
		if !l.dynamic { // the two directions of an arc must be judged on the same rows
			judged = cases
		}
		if choose != nil {
			g, err := choose(ctx, judged, graphs[step])
			if err != nil {
				return nil, err
			}
			if _, err := g.Check(cases.vars, step > 0); err != nil {
				return nil, err
			}
			graphs[step] = g
		}
		nodes[step] = make([]dbn.Node, len(cases.vars))
		err := spread.Each(ctx, len(cases.vars), func(i int) (err error) {
			var fixed bool
			nodes[step][i], fixed = l.fixed[step][i]
			if !fixed {
				nodes[step][i], err = cases.node(i, graphs[step][i], prior)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return l.assemble(nodes)
}

func (l *learner) assemble(nodes [][]dbn.Node) (*dbn.Template, error) {
	if l.dynamic {
		if l.Stable {
			l.stabilize(nodes[1])
		}
		return dbn.NewTemplate(nodes[0], nodes[1])
	}
	network, err := dbn.New(nodes[0])
	if err != nil {
		return nil, err
	}
	return network.Repeat(), nil
}

// cases returns the data of the first slices, or of the later ones.
func (l *learner) cases(step int) *Cases {
	given, filled, before := l.given, l.filled, &dbn.Table{}
	if l.dynamic {
		var rows, previous []int
		for _, span := range l.spans {
			if step == 0 {
				rows = append(rows, span[0])
				continue
			}
			for r := span[0] + 1; r < span[1]; r++ {
				rows, previous = append(rows, r), append(previous, r-1)
			}
		}
		given, filled = l.given.Select(rows), l.filled.Select(rows)
		if step > 0 {
			before = l.filled.Select(previous)
		}
	}
	children := slices.Clone(given.Columns)
	for i, hidden := range l.hidden {
		if hidden {
			children[i] = filled.Columns[i]
		}
	}
	cases := newCases(children, slices.Concat(filled.Columns, before.Columns), 1/float64(l.copies))
	for i := range l.fixed[step] {
		cases.Fixed[i] = true
	}
	return cases
}
