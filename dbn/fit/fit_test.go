package fit_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"gonum.org/v1/gonum/stat"

	"github.com/wardcast/wardcast/dbn"
	"github.com/wardcast/wardcast/dbn/fit"
	"github.com/wardcast/wardcast/dbn/internal/dbntest"
	"github.com/wardcast/wardcast/dbn/junction"
	"github.com/wardcast/wardcast/dbn/kalman"
)

func ExampleNetwork() {
	table := &dbn.Table{Columns: []dbn.Column{
		{Variable: dbn.Variable{Name: "coin", States: []string{"heads", "tails"}}, Codes: []uint8{0, 0, 0, dbn.Gap}},
	}}
	for _, prior := range []float64{0, 1} {
		net, err := fit.Network(context.Background(), table, dbn.Graph{nil}, fit.Options{Prior: prior})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%.2f\n", net.Nodes()[0].Table)
	}
	// Output:
	// [1.00 0.00]
	// [0.80 0.20]
}

func TestRegressionEqualsLeastSquares(t *testing.T) {
	rng, table := dbntest.Rand(1), dbn.NewTable([]dbn.Variable{{Name: "x"}, {Name: "y"}})
	for range 50 {
		x := 1e6 + rng.NormFloat64()
		dbntest.Must(0, table.Append([]float64{x, 3*x + rng.NormFloat64()}))
	}
	got := dbntest.Must(fit.Network(t.Context(), table, dbn.Graph{nil, {0}}, fit.Options{})).Nodes()[1].Gaussian[0]
	x, y := table.Columns[0].Values, table.Columns[1].Values
	intercept, slope := stat.LinearRegression(x, y, nil, false)
	variance := stat.PopVariance(y, nil) * (1 - stat.RSquared(x, y, nil, intercept, slope))
	if diff := cmp.Diff(dbn.Regression{Intercept: intercept, Weights: []float64{slope}, Variance: variance}, got, cmpopts.EquateApprox(1e-7, 0)); diff != "" {
		t.Error(diff)
	}
}

// divergence estimates the Kullback-Leibler divergence of a fitted network from the truth.
func divergence(truth, fitted *dbn.Network) float64 {
	const rows = 4000
	sum, rng := 0.0, dbntest.Rand(9)
	for range rows {
		row := dbntest.Case(truth, 0, rng)
		for i := range row {
			sum += truth.LogDensity(i, row) - fitted.LogDensity(i, row)
		}
	}
	return sum / rows
}

func TestRecoversRandomNetworks(t *testing.T) {
	for seed, shape := range []dbntest.Shape{{Discrete: 6}, {Continuous: 6}, {Discrete: 3, Continuous: 3}, {Discrete: 3, Continuous: 3, Logits: true}} {
		for _, gaps := range []float64{0, 0.3} {
			rng := dbntest.Rand(uint64(seed))
			truth := shape.Network(rng)
			got := dbntest.Must(fit.Network(t.Context(), dbntest.Table(truth, 6000, gaps, rng), truth.Graph(), fit.Options{Prior: 1}))
			if d := divergence(truth, got); d > 0.025 {
				t.Errorf("%+v with gaps %v: divergence %v", shape, gaps, d)
			}
		}
	}
}

// Dropping the incomplete rows would put the mean of y far too low.
func TestGapsThatDependOnTheDataCauseNoBias(t *testing.T) {
	rng, table := dbntest.Rand(1), dbn.NewTable([]dbn.Variable{{Name: "x"}, {Name: "y"}})
	for range 5000 {
		x := rng.NormFloat64()
		row := []float64{x, x + rng.NormFloat64()/2}
		if x > 0 {
			dbntest.Hide(row[1:], 0.8, rng)
		}
		dbntest.Must(0, table.Append(row))
	}
	for _, g := range []dbn.Graph{{nil, {0}}, {{1}, nil}} {
		net := dbntest.Must(fit.Network(t.Context(), table, g, fit.Options{}))
		if mean := dbntest.Enumerate(net, dbn.Unobserved(2)).Mean[1]; math.Abs(mean) > 0.06 {
			t.Errorf("%v: y has mean %v", g, mean)
		}
	}
}

func logLikelihood(net *dbn.Network, table *dbn.Table) (sum float64) {
	query := dbntest.Must(junction.Compile(net)).Query()
	for r := range table.Len() {
		dbntest.Must(0, query.Run(table.Row(r, nil)))
		sum += query.LogLikelihood()
	}
	return sum
}

func hide(c *dbn.Column) {
	for r := range c.Len() {
		c.Set(r, math.NaN())
	}
}

func TestEMClimbsPastTheTruthWithAHiddenNode(t *testing.T) {
	nodes := []dbn.Node{{Variable: dbn.Variable{Name: "cause", States: []string{"a", "b"}}, Table: []float64{0.7, 0.3}}}
	for i := range 4 {
		nodes = append(nodes, dbn.Node{Variable: dbn.Variable{Name: fmt.Sprint(i), States: []string{"no", "yes"}}, Parents: []int{0}, Table: []float64{0.9, 0.1, 0.2, 0.8}})
	}
	truth := dbntest.Must(dbn.New(nodes))
	table, last := dbntest.Table(truth, 3000, 0.1, dbntest.Rand(1)), math.Inf(-1)
	hide(&table.Columns[0])
	var net *dbn.Network
	for _, iterations := range []int{1, 2, 3, 0} {
		net = dbntest.Must(fit.Network(t.Context(), table, truth.Graph(), fit.Options{Iterations: iterations}))
		if now := logLikelihood(net, table); now < last {
			t.Errorf("the log likelihood fell from %v to %v", last, now)
		} else {
			last = now
		}
	}
	if last < logLikelihood(truth, table) || divergence(truth, net) > 0.01 {
		t.Errorf("log likelihood %v against %v; %v", last, logLikelihood(truth, table), net.Nodes())
	}
}

func TestFindsAMixtureOfGaussians(t *testing.T) {
	truth := dbntest.Must(dbn.New([]dbn.Node{
		{Variable: dbn.Variable{Name: "group", States: []string{"a", "b"}}, Table: []float64{0.75, 0.25}},
		{Variable: dbn.Variable{Name: "x"}, Parents: []int{0}, Gaussian: []dbn.Regression{{Variance: 1}, {Intercept: 5, Variance: 1}}},
	}))
	table := dbntest.Table(truth, 2000, 0, dbntest.Rand(1))
	hide(&table.Columns[0])
	if net := dbntest.Must(fit.Network(t.Context(), table, truth.Graph(), fit.Options{})); divergence(truth, net) > 0.01 {
		t.Error(net.Nodes())
	}
}

func fitLike(t *testing.T, truth *dbn.Template, table *dbn.Table, o fit.Options) *dbn.Template {
	return dbntest.Must(fit.Template(t.Context(), table, truth.First().Graph(), truth.Next().Graph(), o))
}

func TestRecoversATemplateSeenThroughNoise(t *testing.T) {
	truth, rng := dbntest.Chain(2), dbntest.Rand(1)
	table := dbntest.Sequences(truth, 1000, 8, 0.2, rng)
	for _, c := range table.Columns {
		for r := range c.Values {
			c.Values[r] += rng.NormFloat64() * math.Sqrt(0.2)
		}
	}
	got := fitLike(t, truth, table, fit.Options{Noise: []float64{0.2, 0.2, 0}, Iterations: 20})
	if diff := cmp.Diff(truth.Next().Nodes(), got.Next().Nodes(), cmpopts.EquateApprox(0.1, 0.04)); diff != "" {
		t.Error(diff)
	}
}

func TestSeldomRepeatedVariablesPersist(t *testing.T) {
	truth := dbntest.Chain(2)
	table := dbntest.Sequences(truth, 500, 1, 0, dbntest.Rand(1))
	b := dbntest.Must(kalman.Compile(fitLike(t, truth, table, fit.Options{Constant: []string{"x1"}}))).Belief()
	b.Step([]float64{2, 3, 1})
	for range 5 {
		b.Step(nil)
	}
	drift := 5 * 0.1 * stat.PopVariance(table.Columns[0].Values, nil)
	if b.Mean(0) != 2 || !dbntest.Near(b.Variance(0), drift) || b.Mean(1) != 3 || b.Variance(1) > 1e-6 || math.Abs(b.Chances(2)[1]-0.71) > 0.03 {
		t.Errorf("%v ± %v, %v ± %v, %v", b.Mean(0), b.Variance(0), b.Mean(1), b.Variance(1), b.Chances(2))
	}
}

func TestStableBoundsGrowth(t *testing.T) {
	x := dbn.Variable{Name: "x"}
	truth := dbntest.Must(dbn.NewTemplate(
		[]dbn.Node{{Variable: x, Gaussian: []dbn.Regression{{Variance: 1}}}},
		[]dbn.Node{{Variable: x, Parents: []int{1}, Gaussian: []dbn.Regression{{Weights: []float64{1.2}, Variance: 0.1}}}}))
	table := dbntest.Sequences(truth, 200, 4, 0, dbntest.Rand(1))
	for stable, want := range map[bool]float64{false: 1.2, true: 0.99} {
		if w := fitLike(t, truth, table, fit.Options{Stable: stable}).Next().Nodes()[0].Gaussian[0].Weights[0]; math.Abs(w-want) > 0.02 || stable && w > 1 {
			t.Errorf("stable %v: weight %v", stable, w)
		}
	}
}

func TestCoresDoNotChangeTheResult(t *testing.T) {
	truth := dbntest.Chain(3)
	table := dbntest.Sequences(truth, 400, 4, 0.4, dbntest.Rand(1))
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	one := fitLike(t, truth, table, fit.Options{})
	runtime.GOMAXPROCS(5)
	if diff := cmp.Diff(one.Next().Nodes(), fitLike(t, truth, table, fit.Options{}).Next().Nodes()); diff != "" {
		t.Error(diff)
	}
}

// At the optimum, each class's weighted residuals are orthogonal to every input.
func TestLogitSolvesItsScoreEquations(t *testing.T) {
	for _, width := range []int{3, 30} { // Newton's method, and L-BFGS
		const rows, classes = 1500, 3
		rng, inputs := dbntest.Rand(1), make([][]float64, width)
		var class []uint8
		var weights []float64
		for range rows {
			for j := range inputs {
				inputs[j] = append(inputs[j], 5+rng.NormFloat64()*float64(j)) // the first is constant
			}
			class = append(class, uint8(min(max(inputs[1][len(class)]-4+rng.NormFloat64(), 0), 2)))
			weights = append(weights, rng.Float64())
		}
		logit := dbntest.Must(fit.Logit(inputs, class, classes, fit.LogitOptions{Weights: weights}))
		scores, x := make([]float64, classes*width), make([]float64, width)
		for r := range rows {
			for j := range x {
				x[j] = inputs[j][r]
			}
			for k, p := range logit.Chances(x, make([]float64, classes)) {
				if int(class[r]) == k {
					p--
				}
				for j := range x {
					scores[k*width+j] += weights[r] * p * x[j] / rows
				}
			}
		}
		if worst := max(slices.Max(scores), -slices.Min(scores)); worst > 1e-4 {
			t.Errorf("%d inputs: a score of %v", width, worst)
		}
	}
}

func TestLogitOnSeparableDataAndAnAbsentClass(t *testing.T) {
	logit := dbntest.Must(fit.Logit([][]float64{{1, 2, 3, 4}}, []uint8{0, 0, 2, 2}, 3, fit.LogitOptions{}))
	if p := logit.Chances([]float64{4}, make([]float64, 3)); !(p[2] > 0.99) {
		t.Error(p)
	}
	if _, err := fit.Logit([][]float64{{math.NaN()}}, []uint8{0}, 2, fit.LogitOptions{}); !errors.Is(err, dbn.ErrData) {
		t.Errorf("a gap: got %v", err)
	}
}

func TestImputationKeepsRelations(t *testing.T) {
	rng := dbntest.Rand(1)
	truth := dbntest.Must(dbntest.Chain(3).Unroll(2))
	whole := dbntest.Table(truth, 3000, 0, rng)
	holed := dbn.NewTable(whole.Variables())
	for r := range whole.Len() {
		dbntest.Must(0, holed.Append(dbntest.Hide(whole.Row(r, nil), 0.3, rng)))
	}
	values := func(t *dbn.Table, i int) (x []float64) {
		for r := range t.Len() {
			x = append(x, t.Columns[i].At(r))
		}
		return x
	}
	drawn := dbntest.Must(fit.Impute(t.Context(), holed, fit.ImputeOptions{}))
	likeliest := dbntest.Must(fit.Impute(t.Context(), holed, fit.ImputeOptions{Likeliest: true}))
	for i := range whole.Columns {
		for j := range i + 1 {
			got, want := stat.Covariance(values(drawn, i), values(drawn, j), nil), stat.Covariance(values(whole, i), values(whole, j), nil)
			if !(math.Abs(got-want) < 0.07) {
				t.Errorf("columns %d and %d: covariance %v, want %v", i, j, got, want)
			}
		}
		if !(stat.Correlation(values(likeliest, i), values(whole, i), nil) > stat.Correlation(values(drawn, i), values(whole, i), nil)) {
			t.Errorf("column %d: the likeliest values are no closer than drawn ones", i)
		}
		if !slices.EqualFunc(values(holed, i), values(drawn, i), func(known, x float64) bool { return math.IsNaN(known) || known == x }) {
			t.Errorf("column %d: a known value changed", i)
		}
	}
}
