package kalman_test

import (
	"fmt"
	"log"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"

	"github.com/wardcast/wardcast/dbn"
	"github.com/wardcast/wardcast/dbn/internal/dbntest"
	"github.com/wardcast/wardcast/dbn/kalman"
)

// draw returns a template, and a sequence in which only continuous values are missing.
func draw(seed uint64) (*kalman.Filter, [][]float64) {
	rng := dbntest.Rand(seed)
	template := dbntest.Shape{Discrete: rng.IntN(3), Continuous: 1 + rng.IntN(5)}.Template(rng)
	rows, gaps := template.Sample(1+rng.IntN(5), rng), rng.Float64()
	for _, row := range rows {
		for i, v := range template.Variables() {
			if !v.Discrete() {
				dbntest.Hide(row[i:i+1], gaps, rng)
			}
		}
	}
	return dbntest.Must(kalman.Compile(template)), rows
}

func unrolled(f *kalman.Filter, rows [][]float64) (*dbn.Network, dbntest.Posterior) {
	net := dbntest.Must(f.Template().Unroll(len(rows)))
	return net, dbntest.Enumerate(net, slices.Concat(rows...))
}

func continuous(f *kalman.Filter) (nodes []int) {
	for i, v := range f.Template().Variables() {
		if !v.Discrete() {
			nodes = append(nodes, i)
		}
	}
	return nodes
}

func TestFilteringEqualsTheUnrolledNetwork(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f, rows := draw(rapid.Uint64().Draw(t, "seed"))
		b := f.Belief()
		defer b.Release()
		for step, row := range rows {
			b.Step(row)
			net, want := unrolled(f, rows[:step+1])
			at, logLikelihood := step*len(row), math.Log(want.Likelihood)
			for i, v := range net.Variables() {
				if v.Discrete() {
					logLikelihood -= net.LogDensity(i, slices.Concat(rows...))
				}
			}
			if !dbntest.Near(b.LogLikelihood(), logLikelihood) {
				t.Fatalf("step %d: log likelihood %v, want %v", step, b.LogLikelihood(), logLikelihood)
			}
			for _, i := range continuous(f) {
				for _, j := range continuous(f) {
					got := []float64{b.Mean(i), b.Variance(i), b.Covariance(i, j)}
					want := []float64{want.Mean[at+i], want.Covariance.At(at+i, at+i), want.Covariance.At(at+i, at+j)}
					if !slices.EqualFunc(got, want, dbntest.Near) {
						t.Fatalf("step %d, nodes %d and %d: %v, want %v", step, i, j, got, want)
					}
				}
			}
		}
	})
}

func TestSmoothingEqualsTheUnrolledNetwork(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f, rows := draw(rapid.Uint64().Draw(t, "seed"))
		means, variances := f.Smooth(rows)
		_, want := unrolled(f, rows)
		for step, row := range rows {
			for _, i := range continuous(f) {
				at := step*len(row) + i
				if !dbntest.Near(means[step][i], want.Mean[at]) || !dbntest.Near(variances[step][i], want.Covariance.At(at, at)) {
					t.Fatalf("step %d, node %d: %v ± %v, want %v ± %v", step, i, means[step][i], variances[step][i], want.Mean[at], want.Covariance.At(at, at))
				}
			}
		}
	})
}

func TestDrawsHaveTheSmoothedMoments(t *testing.T) {
	const draws = 4000
	for seed := range uint64(5) {
		f, rows := draw(seed)
		means, variances := f.Smooth(rows)
		dst, _ := f.Smooth(rows)
		smoother, rng, i, drawn := f.Smoother(), dbntest.Rand(1), continuous(f)[0], make([][]float64, len(rows))
		for range draws {
			smoother.Draw(rows, dst, rng)
			for step := range rows {
				drawn[step] = append(drawn[step], dst[step][i])
			}
		}
		for step := range rows {
			mean, variance := stat.MeanVariance(drawn[step], nil)
			if want := variances[step][i]; math.Abs(mean-means[step][i]) > 4*math.Sqrt(want/draws)+1e-9 || math.Abs(variance-want) > want/10+1e-9 {
				t.Errorf("seed %d, step %d: %v ± %v, want %v ± %v", seed, step, mean, variance, means[step][i], want)
			}
		}
	}
}

func moments(f *kalman.Filter, b *kalman.Belief) (all []float64) {
	for _, i := range continuous(f) {
		all = append(all, b.Mean(i), b.Variance(i))
	}
	return append(all, b.LogLikelihood())
}

func TestSavingChangesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f, rows := draw(rapid.Uint64().Draw(t, "seed"))
		straight, other := f.Belief(), f.Belief()
		var saved, packed kalman.State
		for _, row := range append(rows, nil, nil) {
			straight.Step(row)
			other.Restore(&saved)
			other.Step(row)
			other.Save(&saved)
			if !slices.Equal(moments(f, other), moments(f, straight)) {
				t.Fatalf("saved: %v, want %v", moments(f, other), moments(f, straight))
			}
			other.Restore(&packed)
			other.Step(row)
			other.Pack(&packed)
			if !floats.EqualApprox(moments(f, other), moments(f, straight), 1e-4) {
				t.Fatalf("packed: %v, want %v", moments(f, other), moments(f, straight))
			}
		}
	})
}

func TestNoisyReadingsPool(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const readings = 7
		f, rows := draw(rapid.Uint64().Draw(t, "seed"))
		once, often, n := f.Belief(), f.Belief(), len(rows[0])
		for _, row := range rows {
			once.StepNoisy(row, slices.Repeat([]float64{1}, n))
			often.StepNoisy(row, slices.Repeat([]float64{readings}, n))
			for range readings - 1 {
				often.Observe(row, slices.Repeat([]float64{readings}, n))
			}
		}
		got, want := moments(f, often), moments(f, once)
		if !slices.EqualFunc(got[:len(got)-1], want[:len(want)-1], dbntest.Near) {
			t.Fatalf("%v, want %v", got, want)
		}
	})
}

func TestUnobservedSwitchKeepsTheMixturesMoments(t *testing.T) {
	net := dbntest.Must(dbn.New([]dbn.Node{
		{Variable: dbn.Variable{Name: "s", States: []string{"a", "b", "c"}}, Table: []float64{0.2, 0.5, 0.3}},
		{Variable: dbn.Variable{Name: "x"}, Parents: []int{0}, Gaussian: []dbn.Regression{{Intercept: 1, Variance: 1}, {Intercept: 4, Variance: 2}, {Variance: 3}}},
	}))
	b, want := dbntest.Must(kalman.Compile(net.Repeat())).Belief(), dbntest.Enumerate(net, dbn.Unobserved(2))
	b.Step(nil)
	if !dbntest.Near(b.Mean(1), want.Mean[1]) || !dbntest.Near(b.Variance(1), want.Covariance.At(1, 1)) {
		t.Errorf("%v ± %v, want %v ± %v", b.Mean(1), b.Variance(1), want.Mean[1], want.Covariance.At(1, 1))
	}
}

// refresh returns a filter of 44 continuous nodes and a logit, a belief in
// which none is known exactly, and a row with eight readings.
func refresh() (b *kalman.Belief, state *kalman.State, row []float64) {
	b, state, row = dbntest.Must(kalman.Compile(dbntest.Chain(44))).Belief(), new(kalman.State), dbn.Unobserved(45)
	b.Step(nil)
	b.Step(nil)
	b.Pack(state)
	for i := range 8 {
		row[5*i] = 1
	}
	return b, state, row
}

func TestHotPathDoesNotAllocate(t *testing.T) {
	b, state, row := refresh()
	var next kalman.State
	if n := testing.AllocsPerRun(5, func() { b.Restore(state); b.Observe(row, nil); b.Step(row); b.Pack(&next) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkObserve(b *testing.B) {
	belief, state, row := refresh()
	for b.Loop() {
		belief.Restore(state)
		belief.Observe(row, nil)
	}
}

func BenchmarkStep(b *testing.B) {
	belief, _, row := refresh()
	for b.Loop() {
		belief.Step(row)
	}
}

func Example() {
	fever := dbn.Variable{Name: "temperature"}
	template, err := dbn.NewTemplate(
		[]dbn.Node{{Variable: fever, Gaussian: []dbn.Regression{{Intercept: 37, Variance: 1}}}},
		// Parent 1 is node 0 of the slice before: a fever halves in each step.
		[]dbn.Node{{Variable: fever, Parents: []int{1}, Gaussian: []dbn.Regression{{Intercept: 18.5, Weights: []float64{0.5}, Variance: 0.25}}}},
	)
	if err != nil {
		log.Fatal(err)
	}
	filter, err := kalman.Compile(template)
	if err != nil {
		log.Fatal(err)
	}
	belief := filter.Belief()
	defer belief.Release()
	belief.Step([]float64{39})
	for range 2 {
		belief.Step(nil)
		fmt.Printf("%.1f ± %.2f\n", belief.Mean(0), math.Sqrt(belief.Variance(0)))
	}
	// Output:
	// 38.0 ± 0.50
	// 37.5 ± 0.56
}

func TestChancesStillAddUpAfterALongRollout(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rng := dbntest.Rand(rapid.Uint64().Draw(t, "seed"))
		template := dbntest.Shape{Discrete: 4, Continuous: rng.IntN(3)}.Template(rng)
		b := dbntest.Must(kalman.Compile(template)).Belief()
		defer b.Release()
		for range 120 {
			b.Step(nil)
		}
		for i, v := range template.Variables() {
			if v.Discrete() && !(math.Abs(floats.Sum(b.Chances(i))-1) < 1e-9) {
				t.Fatalf("the chances of %s are %v", v.Name, b.Chances(i))
			}
		}
	})
}
