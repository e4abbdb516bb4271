package junction_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"golang.org/x/sync/errgroup"
	"pgregory.net/rapid"

	"github.com/wardcast/wardcast/dbn"
	"github.com/wardcast/wardcast/dbn/internal/dbntest"
	"github.com/wardcast/wardcast/dbn/junction"
)

func TestMarginalsEqualEnumeration(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rng := dbntest.Rand(rapid.Uint64().Draw(t, "seed"))
		net := dbntest.Shape{Discrete: 1 + rng.IntN(10), Zeros: rng.Float64() * 0.8, Logits: rng.IntN(3) == 0}.Network(rng)
		query := dbntest.Must(junction.Compile(net)).Query()
		for range 6 {
			evidence := dbntest.Case(net, 0.6, rng)
			evidence[rng.IntN(net.Len())] = float64(rng.IntN(2)) // perhaps impossible
			want, err := dbntest.Enumerate(net, evidence), query.Run(evidence)
			if want.Likelihood == 0 && errors.Is(err, dbn.ErrImpossible) {
				continue
			}
			if err != nil || !dbntest.Near(query.LogLikelihood(), math.Log(want.Likelihood)) {
				t.Fatalf("log likelihood %v, %v; want %v", query.LogLikelihood(), err, math.Log(want.Likelihood))
			}
			for i, chances := range want.Chances {
				if !slices.EqualFunc(query.Marginal(i), chances, dbntest.Near) {
					t.Fatalf("node %d given %v: %v, want %v", i, evidence, query.Marginal(i), chances)
				}
			}
		}
	})
}

func TestFamiliesEqualEnumeration(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rng := dbntest.Rand(rapid.Uint64().Draw(t, "seed"))
		net := dbntest.Shape{Discrete: 6, Zeros: 0.4}.Network(rng)
		query, evidence := dbntest.Must(junction.Compile(net)).Query(), dbntest.Case(net, 0.7, rng)
		var counts [][]float64
		for _, node := range net.Nodes() {
			counts = append(counts, make([]float64, len(node.Table)))
		}
		dbntest.Must(0, query.Run(evidence))
		query.AddFamilies(counts, 2)
		i, whole := rng.IntN(net.Len()), dbntest.Enumerate(net, evidence).Likelihood
		for cell, got := range counts[i] {
			row, states := slices.Clone(evidence), len(net.Variables()[i].States)
			net.Family(i).SetConfig(row, cell/states)
			row[i] = float64(cell % states)
			want := 0.0
			if slices.EqualFunc(evidence, row, func(known, x float64) bool { return math.IsNaN(known) || known == x }) {
				want = 2 * dbntest.Enumerate(net, row).Likelihood / whole
			}
			if !dbntest.Near(got, want) {
				t.Fatalf("node %d, cell %d: %v, want %v", i, cell, got, want)
			}
		}
	})
}

func binary(i int, table []float64, parents ...int) dbn.Node {
	return dbn.Node{Variable: dbn.Variable{Name: fmt.Sprint(i), States: []string{"no", "yes"}}, Parents: parents, Table: table}
}

func TestMuchEvidenceDoesNotUnderflow(t *testing.T) {
	const findings = 5000
	nodes, evidence := []dbn.Node{binary(0, []float64{0.3, 0.7})}, []float64{math.NaN()}
	for i := range findings {
		nodes, evidence = append(nodes, binary(i+1, []float64{0.9, 0.1, 0.1, 0.9}, 0)), append(evidence, float64(i%2))
	}
	query := dbntest.Must(junction.Compile(dbntest.Must(dbn.New(nodes)))).Query()
	err := query.Run(evidence)
	if err != nil || !dbntest.Near(query.Marginal(0)[0], 0.3) || !dbntest.Near(query.LogLikelihood(), findings/2*math.Log(0.09)) {
		t.Errorf("%v, log likelihood %v, %v", query.Marginal(0), query.LogLikelihood(), err)
	}
}

func TestGridIsTooLarge(t *testing.T) {
	const side = 40
	var nodes []dbn.Node
	for i := range side * side {
		if i < side || i%side == 0 {
			nodes = append(nodes, binary(i, []float64{0.5, 0.5}))
		} else {
			nodes = append(nodes, binary(i, slices.Repeat([]float64{0.3, 0.7}, 4), i-1, i-side))
		}
	}
	if _, err := junction.Compile(dbntest.Must(dbn.New(nodes))); !errors.Is(err, dbn.ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}

func TestBadEvidence(t *testing.T) {
	query := dbntest.Must(junction.Compile(dbntest.Must(dbn.New([]dbn.Node{binary(0, []float64{0.5, 0.5})})))).Query()
	for _, evidence := range [][]float64{{2}, {-1}, {0.5}, {math.Inf(1)}, {0, 0}, {}} {
		if err := query.Run(evidence); !errors.Is(err, dbn.ErrData) {
			t.Errorf("%v: got %v", evidence, err)
		}
	}
}

func TestQueriesShareATreeAndDoNotAllocate(t *testing.T) {
	rng := dbntest.Rand(1)
	net := dbntest.Shape{Discrete: 30}.Network(rng)
	tree, evidence := dbntest.Must(junction.Compile(net)), dbntest.Case(net, 0.7, rng)
	first := tree.Query()
	if n := testing.AllocsPerRun(5, func() { dbntest.Must(0, first.Run(evidence)) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
	var group errgroup.Group
	for range 8 {
		group.Go(func() error {
			query := tree.Query()
			if err := errors.Join(query.Run(nil), query.Run(evidence)); err != nil || query.LogLikelihood() != first.LogLikelihood() {
				return fmt.Errorf("log likelihood %v, %w", query.LogLikelihood(), err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		t.Error(err)
	}
}
