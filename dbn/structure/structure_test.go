package structure_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"

	"github.com/wardcast/wardcast/dbn"
	"github.com/wardcast/wardcast/dbn/fit"
	"github.com/wardcast/wardcast/dbn/internal/dbntest"
	"github.com/wardcast/wardcast/dbn/structure"
)

var methods = []structure.Method{structure.HillClimbing, structure.K2, structure.ChowLiu, structure.PC}

// collider is a → c ← b and c → d, whose directions all follow from the data.
// The nodes that kinds marks with a 'd' are discrete.
func collider(kinds string, rows int, gaps float64) *dbn.Table {
	var vars []dbn.Variable
	for i, kind := range kinds {
		if vars = append(vars, dbn.Variable{Name: "abcd"[i : i+1]}); kind == 'd' {
			vars[i].States = []string{"low", "high"}
		}
	}
	rng, table := dbntest.Rand(1), dbn.NewTable(vars)
	for range rows {
		row := make([]float64, 4)
		for i, parents := range colliderGraph {
			row[i] = rng.NormFloat64()
			for _, p := range parents {
				row[i] += row[p] - 0.5
			}
			if vars[i].Discrete() {
				row[i] = (1 + math.Copysign(1, row[i])) / 2
			}
		}
		dbntest.Must(0, table.Append(dbntest.Hide(row, gaps, rng)))
	}
	return table
}

var colliderGraph = dbn.Graph{nil, nil, {0, 1}, {2}}

func ExampleLearn() {
	table := collider("cccd", 2000, 0)
	g, err := structure.Learn(context.Background(), table, structure.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, arc := range g.Arcs(table.Variables()) {
		fmt.Println(arc.From, "→", arc.To)
	}
	// Output:
	// a → c
	// b → c
	// c → d
}

func TestMethodsFindACollider(t *testing.T) {
	for _, kinds := range []string{"dddd", "cccc", "cccd"} {
		for _, gaps := range []float64{0, 0.15} {
			for _, method := range methods {
				g := dbntest.Must(structure.Learn(t.Context(), collider(kinds, 3000, gaps), structure.Options{Method: method}))
				want := colliderGraph
				if method == structure.ChowLiu {
					want = dbn.Graph{nil, {2}, {0}, {2}}
				}
				if !slices.EqualFunc(g, want, slices.Equal) {
					t.Errorf("%v on %s with gaps %v: %v", method, kinds, gaps, g)
				}
			}
		}
	}
}

func TestChowLiuFindsTheBestTree(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rng := dbntest.Rand(rapid.Uint64().Draw(t, "seed"))
		table := dbntest.Table(dbntest.Shape{Continuous: 5}.Network(rng), 100, 0, rng)
		information := func(g dbn.Graph) (sum float64) {
			for i, parents := range g[1:] {
				r := stat.Correlation(table.Columns[i+1].Values, table.Columns[parents[0]].Values, nil)
				sum -= math.Log(1 - r*r)
			}
			return sum
		}
		got := information(dbntest.Must(structure.Learn(context.Background(), table, structure.Options{Method: structure.ChowLiu})))
		for code := range 5 * 5 * 5 * 5 {
			if g := (dbn.Graph{nil, {code % 5}, {code / 5 % 5}, {code / 25 % 5}, {code / 125}}); len(g.Order()) == 5 && information(g) > got+1e-9 {
				t.Fatalf("%v has %v, more than %v", g, information(g), got)
			}
		}
	})
}

func TestClimbingEndsOnAPeak(t *testing.T) {
	for seed := range uint64(10) {
		rng := dbntest.Rand(seed)
		table, score := dbntest.Table(dbntest.Shape{Discrete: 8}.Network(rng), 2000, 0, rng), structure.Score(seed%4)
		total := func(g dbn.Graph) float64 {
			return dbntest.Must(structure.Total(t.Context(), table, g, structure.Options{Score: score}))
		}
		peak := dbntest.Must(structure.Learn(t.Context(), table, structure.Options{Score: score}))
		for arc := range 8 * 8 {
			from, to, g := arc/8, arc%8, peak.Clone()
			g[from] = slices.DeleteFunc(g[from], func(p int) bool { return p == to })
			if g[to] = slices.DeleteFunc(g[to], func(p int) bool { return p == from }); len(g[to]) == len(peak[to]) {
				g[to] = append(g[to], from)
			}
			if len(g.Order()) == 8 && total(g) > total(peak)+1e-5 {
				t.Errorf("seed %d: %v beats %v", seed, g, peak)
			}
		}
		for _, o := range []structure.Options{{Score: score, Tabu: 10}, {Score: score, Restarts: 10}} {
			if g := dbntest.Must(structure.Learn(t.Context(), table, o)); total(g) < total(peak)-1e-5 {
				t.Errorf("seed %d: %+v is worse than plain climbing", seed, o)
			}
		}
	}
}

// Tables here are tiny, with empty and constant columns among them.
func TestEveryMethodObeysTheExpert(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rng := dbntest.Rand(rapid.Uint64().Draw(t, "seed"))
		discrete := rng.IntN(6)
		truth := dbntest.Shape{Discrete: discrete, Continuous: 5 - discrete, Logits: true, Zeros: 0.5}.Template(rng)
		table := dbntest.Sequences(truth, 1+rng.IntN(15), 1+rng.IntN(4), []float64{0, 0, 0.3, 0.9}[rng.IntN(4)], rng)
		o := structure.Options{
			Method: methods[rng.IntN(4)], Score: structure.Score(rng.IntN(4)), Tabu: rng.IntN(3), Restarts: rng.IntN(3), MaxParents: 2, Alpha: 0.3,
			Required: []dbn.Arc{{From: "v4", To: "v3"}}, Forbidden: []dbn.Arc{{From: "v2", To: "v1"}, {From: "v0", To: "v0", Lagged: true}},
			Tiers: [][]string{{"v2"}, {"v0", "v3"}}, Fit: fit.Options{Iterations: 2, MinTransitions: 1},
		}
		net, err := structure.Network(context.Background(), table, o)
		if err != nil || !slices.Contains(net.Arcs(), o.Required[0]) {
			t.Fatal(net, err)
		}
		template, err := structure.Dynamic(context.Background(), table, o)
		if err != nil {
			t.Fatal(err)
		}
		for _, s := range []*dbn.Slice{&net.Slice, template.At(0), template.At(1)} {
			for _, arc := range []dbn.Arc{o.Forbidden[0], {From: "v0", To: "v2"}, {From: "v3", To: "v2"}} {
				if slices.Contains(s.Arcs(), arc) || slices.ContainsFunc(s.Graph(), func(parents []int) bool { return len(parents) > 2 }) {
					t.Fatalf("%v: %v", o.Method, s.Arcs())
				}
			}
		}
	})
}

func TestContradictoryKnowledgeIsRefused(t *testing.T) {
	ab, ba := dbn.Arc{From: "a", To: "b"}, dbn.Arc{From: "b", To: "a"}
	for _, c := range []struct {
		o    structure.Options
		want error
	}{
		{structure.Options{Required: []dbn.Arc{ab, ba}}, dbn.ErrCycle},
		{structure.Options{Required: []dbn.Arc{ab}, Forbidden: []dbn.Arc{ab}}, dbn.ErrInvalid},
		{structure.Options{Required: []dbn.Arc{ba}, Tiers: [][]string{{"a"}, {"b"}}}, dbn.ErrInvalid},
		{structure.Options{Forbidden: []dbn.Arc{{From: "a", To: "z"}}}, dbn.ErrUnknown},
		{structure.Options{Target: "b"}, dbn.ErrData},
	} {
		if _, err := structure.Learn(t.Context(), collider("dccd", 20, 0), c.o); !errors.Is(err, c.want) {
			t.Errorf("%+v: got %v, want %v", c.o, err, c.want)
		}
	}
}

func TestLeavingOneOutEqualsRefitting(t *testing.T) {
	table := collider("dddd", 60, 0)
	quick := dbntest.Must(structure.CrossValidate(t.Context(), table, colliderGraph, structure.Options{Target: "c"}))
	slow := dbntest.Must(structure.CrossValidate(t.Context(), table, colliderGraph, structure.Options{Target: "c", Folds: 60}))
	if quick.Accuracy != slow.Accuracy || !dbntest.Near(quick.LogLoss, slow.LogLoss) {
		t.Errorf("%+v, want %+v", quick, slow)
	}
}

func TestRankPutsTheBestPredictorFirst(t *testing.T) {
	rng := dbntest.Rand(1)
	table := dbntest.Table(dbntest.Shape{Discrete: 10}.Network(rng), 300, 0, rng)
	o := structure.Options{Score: structure.BDeu, SampleSize: 10, Target: "v0", Restarts: 10}
	ranked := dbntest.Must(structure.Rank(t.Context(), table, o))
	for _, c := range ranked {
		if c.Accuracy > ranked[0].Accuracy || !dbntest.Near(c.Score, dbntest.Must(structure.Total(t.Context(), table, c.Graph, o))) {
			t.Errorf("%+v after %+v", c, ranked[0])
		}
	}
	if len(ranked) < 3 || !cmp.Equal(dbntest.Must(structure.Learn(t.Context(), table, o)), ranked[0].Graph) {
		t.Errorf("%d candidates, or Learn did not take the first", len(ranked))
	}
}

func TestBootstrapLeavesAnOpenDirectionOpen(t *testing.T) {
	table := collider("cccc", 300, 0)
	table.Columns = table.Columns[1:] // b, c, d: a chain
	for _, c := range dbntest.Must(structure.Bootstrap(t.Context(), table, 60, structure.Options{})) {
		if linked := c.From == "c" || c.To == "c"; linked && (c.Strength < 0.95 || c.Direction > 0.9) || !linked && c.Strength > 0.3 {
			t.Errorf("%+v", c)
		}
	}
}

func TestDynamicRecoversATemplateFromIncompleteSequences(t *testing.T) {
	truth := dbntest.Chain(4)
	table := dbntest.Sequences(truth, 500, 8, 0.3, dbntest.Rand(1))
	for _, method := range []structure.Method{structure.HillClimbing, structure.K2, structure.PC} {
		got := dbntest.Must(structure.Dynamic(t.Context(), table, structure.Options{Method: method})).Arcs()
		lacks := func(arc dbn.Arc) bool { return !slices.Contains(got, arc) }
		if slices.ContainsFunc(truth.Arcs(), lacks) || len(got) > len(truth.Arcs())+2 {
			t.Errorf("%v: %v", method, got)
		}
	}
}

func TestCancelling(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, method := range methods {
		if _, err := structure.Learn(ctx, collider("dccd", 50, 0), structure.Options{Method: method}); !errors.Is(err, context.Canceled) {
			t.Errorf("%v: got %v", method, err)
		}
	}
}

func BenchmarkDynamic(b *testing.B) {
	table := dbntest.Sequences(dbntest.Chain(40), 2000, 5, 0.6, dbntest.Rand(1))
	for b.Loop() {
		dbntest.Must(structure.Dynamic(b.Context(), table, structure.Options{MaxParents: 4}))
	}
}
