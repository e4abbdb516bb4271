package dbn_test

import (
	"encoding/json"
	"errors"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/wardcast/wardcast/dbn"
	"github.com/wardcast/wardcast/dbn/internal/dbntest"
)

func golden() string { return string(dbntest.Must(os.ReadFile("testdata/template-v1.json"))) }

func TestVersion1StillOpens(t *testing.T) {
	var template dbn.Template
	if err := json.Unmarshal([]byte(golden()), &template); err != nil {
		t.Fatal(err)
	}
	window := []float64{1, 96, 1, 100} // now, then before
	icu := template.Next().Chances(0, window, make([]float64, 2))[1]
	if mean, variance := template.Next().Normal(1, window); mean != 96 || variance != 36 || !dbntest.Near(icu, 1/(1+math.Exp(-2))) {
		t.Errorf("pulse %v ± %v, icu %v", mean, variance, icu)
	}
}

func TestDamagedTemplatesAreRefused(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{`"version": 1`, `"version": 2`, "version 2"},
		{`0.9, 0.1`, `0.9, 0.3`, "node level: row 1 of its table sums to 1.2"},
		{`0.9, 0.1`, `1.1, -0.1`, "not a probability"},
		{`0.9, 0.1`, `1`, "1 probabilities where 2"},
		{`"variance": 36`, `"variance": 0`, "variance is not positive"},
		{`[5, 0.05]`, `[5]`, "1 weights where 2"},
		{`[{"name": "level"}]`, `[{"name": "bed"}]`, `parent "bed"`},
		{`[{"name": "level"}]`, `[{"name": "level", "lagged": true}]`, "not in its slice"},
		{`[{"name": "pulse", "lagged": true}]`, `[{"name": "pulse"}]`, "cycle: pulse → pulse"},
		{`"ward", "icu"`, `"icu", "ward"`, "differ in their variables"},
		{`"table"`, `"gaussian": [], "table"`, "a continuous node takes a Gaussian"},
		{`"next"`, `"later"`, "no later slices"},
	} {
		err := json.Unmarshal([]byte(strings.Replace(golden(), c.old, c.new, 1)), new(dbn.Template))
		if err == nil || !strings.Contains(err.Error(), c.want) || !errors.Is(err, dbn.ErrInvalid) && !errors.Is(err, dbn.ErrCycle) {
			t.Errorf("%s: got %v, want %q", c.new, err, c.want)
		}
	}
}

func FuzzTemplate(f *testing.F) {
	f.Add([]byte(golden()))
	f.Fuzz(func(t *testing.T, data []byte) {
		var template dbn.Template
		if template.UnmarshalJSON(data) != nil {
			return
		}
		template.Sample(3, dbntest.Rand(1))
		if err := json.Unmarshal(dbntest.Must(json.Marshal(&template)), new(dbn.Template)); err != nil {
			t.Error(err)
		}
	})
}

func TestJSONKeepsEveryBit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := dbntest.Shape{Discrete: 3, Continuous: 3, Logits: true}.Template(dbntest.Rand(rapid.Uint64().Draw(t, "seed")))
		var got dbn.Template
		dbntest.Must(0, json.Unmarshal(dbntest.Must(json.Marshal(want)), &got))
		for step := range 2 {
			if diff := cmp.Diff(want.At(step).Nodes(), got.At(step).Nodes(), cmpopts.EquateEmpty()); diff != "" {
				t.Fatal(diff)
			}
		}
	})
}

func TestCycleIsSpelledOut(t *testing.T) {
	vars := []dbn.Variable{{Name: "below"}, {Name: "a"}, {Name: "b"}, {Name: "c"}}
	if _, err := (dbn.Graph{{1}, {3}, {1}, {2}}).Check(vars, false); !errors.Is(err, dbn.ErrCycle) || !strings.HasSuffix(err.Error(), ": a → b → c → a") {
		t.Errorf("got %v", err)
	}
}

// In a Gaussian network with random weights, d-separation is zero covariance.
func TestSeparationIsIndependence(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rng := dbntest.Rand(rapid.Uint64().Draw(t, "seed"))
		net := dbntest.Shape{Continuous: 7}.Network(rng)
		whole, a := dbntest.Case(net, 0, rng), rng.IntN(7)
		for k, given := range [][]int{rng.Perm(7)[:rng.IntN(4)], net.Graph().Blanket(a)} {
			evidence := dbn.Unobserved(7)
			for _, i := range given {
				evidence[i] = whole[i]
			}
			covariance := dbntest.Enumerate(net, evidence).Covariance
			for b := range 7 {
				independent := math.Abs(covariance.At(a, b)) < 1e-11
				if net.Graph().Separated(a, b, given) != independent || k == 1 && b != a && !independent {
					t.Fatalf("%d and %d given %v in %v: covariance %v", a, b, given, net.Graph(), covariance.At(a, b))
				}
			}
		}
	})
}

func TestSamplesFollowTheNetwork(t *testing.T) {
	const rows = 20_000
	rng := dbntest.Rand(3)
	net := dbntest.Shape{Discrete: 4, Continuous: 2, Zeros: 0.2}.Network(rng)
	table, want := dbntest.Table(net, rows, 0, rng), dbntest.Enumerate(net, dbn.Unobserved(6))
	for i, c := range table.Columns {
		mean, expected, variance := 0.0, want.Mean[i], want.Covariance.At(i, i)
		for state, p := range want.Chances[i] {
			expected, variance = expected+float64(state)*p, 1
		}
		for r := range rows {
			mean += c.At(r) / rows
		}
		if math.Abs(mean-expected) > 4*math.Sqrt(variance/rows) {
			t.Errorf("%s: mean %v, want %v", c.Name, mean, expected)
		}
	}
}

func TestClusters(t *testing.T) {
	twoTriangles := dbn.Graph{{}, {0}, {0, 1}, {2}, {3}, {3, 4}}
	clusters, q := twoTriangles.Clusters()
	if !cmp.Equal(clusters, [][]int{{0, 1, 2}, {3, 4, 5}}) || !dbntest.Near(q, 6.0/7-0.5) {
		t.Errorf("%v, modularity %v", clusters, q)
	}
	g := dbntest.Shape{Discrete: 60}.Network(dbntest.Rand(1)).Graph()
	first, _ := g.Clusters()
	for range 5 {
		if again, _ := g.Clusters(); !cmp.Equal(first, again) {
			t.Fatalf("%v, then %v", first, again)
		}
	}
}

func TestBins(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var values []float64
		for _, v := range rapid.SliceOfN(rapid.IntRange(-6, 6), 1, 40).Draw(t, "values") {
			values = append(values, float64(v)/4)
		}
		n := rapid.IntRange(1, 6).Draw(t, "bins")
		cut := dbntest.Must(dbn.EqualCounts(values, n).Cut(dbn.Column{Values: values}))
		if used := len(slices.Compact(slices.Sorted(slices.Values(cut.Codes)))); used != len(cut.States) || used > n {
			t.Fatalf("%d of %v are used", used, cut.States)
		}
		for r, x := range values {
			if state, ok := cut.StateOf(x); !ok || state != cut.At(r) {
				t.Fatalf("%v is in bin %v of %v, not %v", x, cut.At(r), cut.States, state)
			}
		}
	})
	if _, err := (dbn.Bins{2, 1}).Cut(dbn.Column{}); !errors.Is(err, dbn.ErrData) {
		t.Errorf("falling limits: got %v", err)
	}
}

func TestBadTablesAreRefused(t *testing.T) {
	x, s := dbn.Variable{Name: "x"}, dbn.Variable{Name: "s", States: []string{"a"}}
	for name, table := range map[string]dbn.Table{
		"no rows":    {Columns: []dbn.Column{{Variable: x}}},
		"ragged":     {Columns: []dbn.Column{{Variable: x, Values: []float64{1}}, {Variable: s, Codes: []uint8{0, 0}}}},
		"wrong kind": {Columns: []dbn.Column{{Variable: x, Codes: []uint8{0}}}},
		"no state":   {Columns: []dbn.Column{{Variable: s, Codes: []uint8{1}}}},
		"infinite":   {Columns: []dbn.Column{{Variable: x, Values: []float64{math.Inf(-1)}}}},
		"same name":  {Columns: []dbn.Column{{Variable: x, Values: []float64{1}}, {Variable: x, Values: []float64{1}}}},
		"starts":     {Columns: []dbn.Column{{Variable: x, Values: []float64{1}}}, Starts: []int{2}},
	} {
		if err := table.Check(); !errors.Is(err, dbn.ErrData) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
