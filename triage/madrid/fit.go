package madrid

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/wardcast/wardcast/dbn"
	"github.com/wardcast/wardcast/dbn/fit"
	"github.com/wardcast/wardcast/dbn/structure"
	"github.com/wardcast/wardcast/triage/internal/banded"
	"github.com/wardcast/wardcast/triage/table"
)

//go:embed variables.csv
var definition string

const (
	restarts   = 20
	sampleSize = 10 // BDeu's
	maxParents = 2
	prior      = 1
	leastKnown = 10 // values of a variable, for it to be learned
	mostDrugs  = 40
)

// Options says how to fit the network.
type Options struct {
	Death, Positive string   // the column of deaths, "died" if empty; see [table.Table.Target]
	Inputs          []string // if not nil, the only ones to use
	Seed            uint64
}

// Problem is the variables that a table holds, settled once for it and all its parts.
type Problem struct {
	seed            uint64
	death           table.Target
	inputs, results []banded.Factor
}

// NewProblem finds which of the network's variables a table holds.
func NewProblem(t *table.Table, o Options) (*Problem, error) {
	death, err := t.Target(cmp.Or(o.Death, table.Died), o.Positive)
	if err != nil {
		return nil, err
	}
	classes, err := t.Classes(death)
	if err = cmp.Or(err, t.Enough(death.Column, classes)); err != nil {
		return nil, err
	}
	p := &Problem{seed: o.Seed, death: death}
	if p.inputs, err = banded.Held(t, banded.Define(definition), o.Inputs, leastKnown); err != nil {
		return nil, err
	}
	p.results = []banded.Factor{{Field: table.YesNo(table.Died, "Death", "")}}
	t = t.Without(death.Column)
	others, err := laterOutcomes(t)
	for _, f := range others {
		states, fault := f.Read(t)
		err = cmp.Or(err, fault)
		if banded.Learnable(states, leastKnown) && len(p.results) < 3+mostDrugs {
			p.results = append(p.results, f)
		}
	}
	return p, err
}

// laterOutcomes returns intensive care, the stay in about equal thirds of whole days, and the table's drugs.
func laterOutcomes(t *table.Table) ([]banded.Factor, error) {
	stay := banded.Factor{Field: table.Field{Name: table.StayDays, Label: "Length of stay", Kind: table.Number}}
	days, err := t.Values(stay.Field)
	for i := range days {
		days[i] = math.Floor(days[i])
	}
	from := "under"
	stay.Cuts = dbn.EqualCounts(days, 3)
	for _, cut := range stay.Cuts {
		stay.Names, from = append(stay.Names, fmt.Sprintf("%s %g days", from, cut)), fmt.Sprintf("%g to", cut)
	}
	stay.Names = append(stay.Names, strings.TrimSuffix(from, " to")+" days or more")
	stay.Bands = []int{0, 1, 2}[:len(stay.Names)]

	factors := []banded.Factor{{Field: table.YesNo(table.ICU, "Intensive care", "")}, stay}
	for _, c := range t.Columns {
		if drug, ok := strings.CutPrefix(table.Plain(c.Name), table.Drug); ok {
			factors = append(factors, banded.Factor{Field: table.YesNo(table.Drug+drug, drug, "Drugs")})
		}
	}
	return factors, err
}

// Classes returns whether each row died, or NaN.
func (p *Problem) Classes(t *table.Table) ([]float64, error) { return t.Quiet().Classes(p.death) }

// Fit learns from the problem's table, or from some of its rows: it imputes,
// searches, prunes, and searches again.
func (p *Problem) Fit(ctx context.Context, t *table.Table) (*Model, error) {
	m := &Model{Network: banded.Network{Inputs: slices.Clone(p.inputs), Results: p.results}, Death: p.death}
	data, err := p.complete(ctx, t.Quiet())
	if err != nil {
		return nil, err
	}
	graphs, err := p.search(ctx, m, data)
	if err != nil {
		return nil, err
	}
	for _, i := range redundant(m, graphs) {
		m.Pruned = slices.Insert(m.Pruned, 0, m.Inputs[i].Name)
		m.Inputs, data.Columns = slices.Delete(m.Inputs, i, i+1), slices.Delete(data.Columns, i, i+1)
	}
	if m.Pruned != nil {
		if graphs, err = p.search(ctx, m, data); err != nil {
			return nil, err
		}
	}
	if m.Net, err = fit.Network(ctx, data, graphs[0], fit.Options{Prior: prior}); err != nil {
		return nil, err
	}
	return m, m.Compile()
}

// complete returns the rows whose death is known, in bands, with every gap imputed.
func (p *Problem) complete(ctx context.Context, t *table.Table) (*dbn.Table, error) {
	died, err := t.Classes(p.death)
	if err != nil {
		return nil, err
	}
	factors, data := slices.Concat(p.inputs, p.results), &dbn.Table{}
	rows, read := table.KnownRows(died), map[string][]float64{}
	for _, f := range factors {
		values := died
		if f.Name != table.Died {
			if values, err = t.Values(f.Field); err != nil {
				return nil, err
			}
		}
		if f.Kind == table.Choice {
			data.Columns = append(data.Columns, f.Column(values))
			continue
		}
		read[f.Name] = table.Pick(values, rows)
		for row, v := range values {
			values[row] = math.Log(max(v, 0) + 0.01) // regression fits long-tailed values badly
		}
		data.Columns = append(data.Columns, dbn.Column{Variable: dbn.Variable{Name: f.Name}, Values: values})
	}
	filled, err := fit.Impute(ctx, data.Select(rows), fit.ImputeOptions{Seed: p.seed})
	if err != nil {
		return nil, t.Errorf("%w", err)
	}
	for i, f := range factors {
		if values := filled.Columns[i].Values; values != nil {
			for row, v := range values {
				values[row] = f.State(read[f.Name][row])
				if math.IsNaN(values[row]) {
					values[row] = f.State(math.Round((math.Exp(v)-0.01)*1e9) / 1e9)
				}
			}
			filled.Columns[i] = f.Column(values)
		}
	}
	return filled, nil
}

// search returns the graph that each restart reached, the best on death first.
// Death is searched with the inputs alone and the later outcomes are added
// afterwards, so that a graph is ranked by what is known at admission.
func (p *Problem) search(ctx context.Context, m *Model, data *dbn.Table) ([]dbn.Graph, error) {
	early := len(m.Inputs) + 1
	o := structure.Options{Score: structure.BDeu, SampleSize: sampleSize, MaxParents: maxParents, Fit: fit.Options{Seed: p.seed, Prior: prior}}
	ranking := o
	ranking.Restarts, ranking.Target = restarts, table.Died
	candidates, err := structure.Rank(ctx, &dbn.Table{Columns: data.Columns[:early]}, ranking)
	if err != nil {
		return nil, err
	}
	o.SampleSize, o.Tiers = 1, make([][]string, 2) // a larger size would join rare drugs by chance
	for i, c := range data.Columns {
		tier := min(1, i/early)
		o.Tiers[tier] = append(o.Tiers[tier], c.Name)
	}
	whole, err := structure.Learn(ctx, data, o)
	if err != nil {
		return nil, err
	}
	m.Accuracy = candidates[0].Accuracy
	var graphs []dbn.Graph
	for _, c := range candidates {
		graphs = append(graphs, slices.Concat(c.Graph, whole[early:]))
	}
	return graphs, nil
}

// redundant returns, last first, the measurements that every graph separates
// from death and intensive care, given the other inputs that remain. It always
// leaves one input.
func redundant(m *Model, graphs []dbn.Graph) []int {
	var kept, pruned []int
	for i := range m.Inputs {
		kept = append(kept, i)
	}
	for i, input := range slices.Backward(m.Inputs) {
		others := slices.DeleteFunc(slices.Clone(kept), func(j int) bool { return j == i })
		tells := func(g dbn.Graph) bool {
			connected := g.Connected(i, others)[len(m.Inputs):]
			return connected[0] || len(connected) > 1 && m.Results[1].Name == table.ICU && connected[1]
		}
		if input.Kind == table.Number && input.Group != "Person" && len(others) > 0 && !slices.ContainsFunc(graphs, tells) {
			kept, pruned = others, append(pruned, i)
		}
	}
	return pruned
}
