package structure_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/wardcast/wardcast/dbn"
	"github.com/wardcast/wardcast/dbn/fit"
	"github.com/wardcast/wardcast/dbn/structure"
)

// chainTemplate has n continuous nodes, each following itself and the node
// before it, and an alarm that follows itself and the first of them.
func chainTemplate(tb testing.TB, n int) *dbn.Template {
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
	template, err := dbn.NewTemplate(first, next)
	if err != nil {
		tb.Fatal(err)
	}
	return template
}

func sampleSequences(tb testing.TB, template *dbn.Template, count, steps int, missing float64) *dbn.Table {
	rng, table := rand.New(rand.NewPCG(1, 2)), dbn.NewTable(template.Variables())
	for range count {
		table.Begin()
		for _, row := range template.Sample(steps, rng) {
			for i := range row {
				if rng.Float64() < missing {
					row[i] = math.NaN()
				}
			}
			if err := table.Append(row); err != nil {
				tb.Fatal(err)
			}
		}
	}
	return table
}

func TestDynamicRecoversTemplateFromIncompleteSequences(t *testing.T) {
	truth := chainTemplate(t, 4)
	got, err := structure.Dynamic(t.Context(), sampleSequences(t, truth, 1000, 8, 0.4), structure.Options{Fit: fit.Options{Iterations: 15}})
	if err != nil {
		t.Fatal(err)
	}
	for _, arc := range truth.Arcs() {
		if !slices.Contains(got.Arcs(), arc) {
			t.Errorf("no arc %v in %v", arc, got.Arcs())
		}
	}
	if extra := len(got.Arcs()) - len(truth.Arcs()); extra > 2 {
		t.Errorf("%d arcs too many: %v", extra, got.Arcs())
	}
	t.Log(got.Next().Nodes())
}

func BenchmarkDynamic(b *testing.B) {
	table := sampleSequences(b, chainTemplate(b, 40), 2000, 5, 0.6)
	for b.Loop() {
		if _, err := structure.Dynamic(b.Context(), table, structure.Options{MaxParents: 4, Fit: fit.Options{Stable: true}}); err != nil {
			b.Fatal(err)
		}
	}
}
