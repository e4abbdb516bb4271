package infer_test

import (
	"errors"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/stat/distuv"
	"pgregory.net/rapid"

	"github.com/wardcast/wardcast/dbn"
	"github.com/wardcast/wardcast/dbn/infer"
	"github.com/wardcast/wardcast/dbn/internal/dbntest"
	"github.com/wardcast/wardcast/dbn/kalman"
)

func TestMixturesEqualEnumeration(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rng := dbntest.Rand(rapid.Uint64().Draw(t, "seed"))
		net := dbntest.Shape{Discrete: rng.IntN(5), Continuous: 1 + rng.IntN(5), Zeros: 0.2, Logits: rng.IntN(2) == 0}.Network(rng)
		query := dbntest.Must(infer.Compile(net, infer.Options{})).Query()
		for range 3 {
			whole := dbntest.Case(net, 0, rng)
			evidence := dbntest.Hide(slices.Clone(whole), 0.6, rng)
			for i, node := range net.Nodes() {
				for _, p := range net.Family(i).Continuous {
					if node.Discrete() {
						evidence[p] = whole[p]
					}
				}
			}
			want, err := dbntest.Enumerate(net, evidence), query.Run(evidence)
			if err != nil || query.Sampled || !dbntest.Near(query.LogLikelihood, math.Log(want.Likelihood)) {
				t.Fatalf("%+v, %v; want log likelihood %v", query, err, math.Log(want.Likelihood))
			}
			for i, m := range query.Marginals {
				if !slices.EqualFunc(m.Chances, want.Chances[i], dbntest.Near) || m.Error != 0 ||
					!dbntest.Near(m.Mean, want.Mean[i]) || !dbntest.Near(m.Variance, want.Covariance.At(i, i)) {
					t.Fatalf("node %d: %+v, want %v, %v ± %v", i, m, want.Chances[i], want.Mean[i], want.Covariance.At(i, i))
				}
			}
		}
	})
}

func alarm() *dbn.Network {
	return dbntest.Must(dbn.New([]dbn.Node{
		{Variable: dbn.Variable{Name: "x"}, Gaussian: []dbn.Regression{{Intercept: 100, Variance: 1}}},
		{Variable: dbn.Variable{Name: "alarm", States: []string{"off", "on"}}, Parents: []int{0}, Logit: dbn.Logit{{Intercept: -201, Weights: []float64{2}}}},
		{Variable: dbn.Variable{Name: "y"}, Parents: []int{0}, Gaussian: []dbn.Regression{{Weights: []float64{1}, Variance: 1}}},
	}))
}

func square(x float64) float64 { return x * x }

// The stated error is right if the misses, measured in it, have a mean square of one.
func TestSamplingStatesItsError(t *testing.T) {
	joint := func(x float64) float64 { return distuv.Normal{Mu: 100, Sigma: 1}.Prob(x) / (1 + math.Exp(201-2*x)) }
	chance := quad.Fixed(joint, 90, 110, 200, nil, 1)
	mean := quad.Fixed(func(x float64) float64 { return x * joint(x) }, 90, 110, 200, nil, 1) / chance
	const runs = 200
	var ofMean, ofChance float64
	for seed := range uint64(runs) {
		query := dbntest.Must(infer.Compile(alarm(), infer.Options{Samples: 1000, Seed: seed})).Query()
		dbntest.Must(0, query.Run([]float64{math.NaN(), 1, math.NaN()}))
		ofMean += square((query.Marginals[0].Mean-mean)/query.Marginals[0].Error) / runs
		if math.Abs(query.LogLikelihood-math.Log(chance)) > 0.15 {
			t.Errorf("log likelihood %v, want %v", query.LogLikelihood, math.Log(chance))
		}
		dbntest.Must(0, query.Run(nil))
		ofChance += square((query.Marginals[1].Chances[1]-chance)/query.Marginals[1].Error) / runs
	}
	if math.Abs(ofMean-1) > 0.3 || math.Abs(ofChance-1) > 0.3 {
		t.Errorf("mean squares %v and %v", ofMean, ofChance)
	}
}

// Plain likelihood weighting would be left with one sample here.
func TestSamplingKeepsUpWithALongSequence(t *testing.T) {
	const steps = 30
	template, rng := dbntest.Chain(3), dbntest.Rand(1)
	rows := template.Sample(steps, rng)
	for _, row := range rows {
		dbntest.Hide(row[:3], 0.5, rng)
		row[3] = math.NaN() // with the alarm unobserved, the smoother is exact
	}
	want, _ := dbntest.Must(kalman.Compile(template)).Smooth(rows)
	query := dbntest.Must(infer.Compile(dbntest.Must(template.Unroll(steps)), infer.Options{})).Query()
	if err := query.Run(slices.Concat(rows...)); err != nil || !query.Sampled {
		t.Fatal(query.Sampled, err)
	}
	for at, m := range query.Marginals {
		if miss := math.Abs(m.Mean - want[at/4][at%4]); m.Chances == nil && (miss > 5*m.Error+1e-9 || m.Error > 0.15) {
			t.Errorf("node %d: %+v, want %v", at, m, want[at/4][at%4])
		}
	}
}

func TestEvidenceBeyondTheSamplesIsRefused(t *testing.T) {
	query := dbntest.Must(infer.Compile(alarm(), infer.Options{})).Query()
	for _, y := range []float64{1000, 1e200} {
		if err := query.Run([]float64{math.NaN(), 1, y}); !errors.Is(err, dbn.ErrImpossible) {
			t.Errorf("y = %v: got %v", y, err)
		}
	}
}

func TestQueriesRepeatAndDoNotAllocate(t *testing.T) {
	query := dbntest.Must(infer.Compile(alarm(), infer.Options{Samples: 100})).Query()
	for _, evidence := range [][]float64{{100, math.NaN(), math.NaN()}, {math.NaN(), 1, 100}} {
		dbntest.Must(0, query.Run(evidence))
		first := query.Marginals[0].Mean
		if n := testing.AllocsPerRun(3, func() { dbntest.Must(0, query.Run(evidence)) }); n > 0 || query.Marginals[0].Mean != first {
			t.Errorf("%v: %v allocations; %v, then %v", evidence, n, first, query.Marginals[0].Mean)
		}
	}
}
