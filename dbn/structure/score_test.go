package structure

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
	"pgregory.net/rapid"

	"github.com/wardcast/wardcast/dbn"
	"github.com/wardcast/wardcast/dbn/fit"
	"github.com/wardcast/wardcast/dbn/internal/dbntest"
)

func scorerOf(table *dbn.Table, o Options) (s *scorer) {
	dbntest.Must(fit.ChooseGraph(context.Background(), table, func(_ context.Context, cases *fit.Cases, _ dbn.Graph) (dbn.Graph, error) {
		s = newScorer(cases, dbntest.Must(newRules(cases, o)), o)
		return make(dbn.Graph, len(table.Columns)), nil
	}, fit.Options{Iterations: 1}))
	return s
}

func checkGains(t rapid.TB, rows, parents int, gaps float64, rng *rand.Rand) {
	table := dbntest.Table(dbntest.Shape{Discrete: 8, Zeros: 0.3}.Network(rng), rows, gaps, rng)
	s, nodes := scorerOf(table, Options{Score: Score(rng.IntN(4))}), rng.Perm(8)
	f := s.explore(s.family(nodes[0], slices.Sorted(slices.Values(nodes[1:1+parents]))))
	for _, p := range nodes[1:] {
		shape := dbn.NewFamily(s.Variables(), toggled(f.parents, p))
		want := s.table(f.child, s.Count(f.child, shape), shape.Configs) - f.score
		if !dbntest.Near(f.gains[p], want) && (f.gains[p] != never || want > 0) {
			t.Fatalf("parent %d: gain %v, want %v", p, f.gains[p], want)
		}
	}
}

func TestQuickGainsEqualPlainCounting(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rng := dbntest.Rand(rapid.Uint64().Draw(t, "seed"))
		checkGains(t, 1+rng.IntN(1<<rng.IntN(13)), rng.IntN(7), float64(rng.IntN(2))/5, rng)
	})
	for _, parents := range []int{2, 6} {
		checkGains(t, 2*block+100, parents, float64(parents/6)/100, dbntest.Rand(1))
	}
}

// A marginal likelihood is the product of each row's chance given those before.
func TestBayesianScoresEqualSequentialPrediction(t *testing.T) {
	rng := dbntest.Rand(1)
	net := dbntest.Shape{Discrete: 6}.Network(rng)
	table := dbntest.Table(net, 200, 0, rng)
	for _, score := range []Score{BDeu, K2Score} {
		want := 0.0
		for i, node := range net.Nodes() {
			prior, cells, totals := 1.0, map[[2]int]float64{}, map[int]float64{}
			if score == BDeu {
				prior = 5 / float64(len(node.Table))
			}
			for r := range table.Len() {
				row := table.Row(r, nil)
				cell := [2]int{net.Family(i).Config(row), int(row[i])}
				want += math.Log((cells[cell] + prior) / (totals[cell[0]] + prior*float64(len(node.States))))
				cells[cell]++
				totals[cell[0]]++
			}
		}
		if got := dbntest.Must(Total(t.Context(), table, net.Graph(), Options{Score: score, SampleSize: 5})); !dbntest.Near(got, want) {
			t.Errorf("%v: %v, want %v", score, got, want)
		}
	}
}

func TestPenalisedScoresEqualTheFittedLikelihood(t *testing.T) {
	rng := dbntest.Rand(2)
	truth := dbntest.Shape{Discrete: 4, Continuous: 4, Logits: true}.Network(rng)
	table := dbntest.Table(truth, 1000, 0, rng)
	net, logLikelihood, parameters := dbntest.Must(fit.Network(t.Context(), table, truth.Graph(), fit.Options{})), 0.0, 0
	for i, node := range net.Nodes() {
		for r := range table.Len() {
			logLikelihood += net.LogDensity(i, table.Row(r, nil))
		}
		f := net.Family(i)
		parameters += len(node.Gaussian)*(len(f.Continuous)+2) + len(node.Logit)*(f.Inputs+1) + max(len(node.Table)-f.Configs, 0)
	}
	for score, each := range map[Score]float64{AIC: 1, BIC: math.Log(1000) / 2} {
		got, want := dbntest.Must(Total(t.Context(), table, truth.Graph(), Options{Score: score})), logLikelihood-each*float64(parameters)
		if !dbntest.Near(got, want) {
			t.Errorf("%v: %v, want %v", score, got, want)
		}
	}
}

func TestPartialCorrelation(t *testing.T) {
	table := dbntest.Table(dbntest.Must(dbntest.Chain(2).Unroll(2)), 30, 0, dbntest.Rand(1))
	r := func(a, b int) float64 { return stat.Correlation(table.Columns[a].Values, table.Columns[b].Values, nil) }
	partial := (r(0, 4) - r(0, 3)*r(3, 4)) / math.Sqrt((1-r(0, 3)*r(0, 3))*(1-r(3, 4)*r(3, 4)))
	want := 2 * distuv.StudentsT{Sigma: 1, Nu: 27}.Survival(math.Abs(partial)*math.Sqrt(27/(1-partial*partial)))
	if got := scorerOf(table, Options{}).independence(0, 4, []int{3}); !dbntest.Near(got, want) {
		t.Errorf("p = %v, want %v", got, want)
	}
}

func TestPearson(t *testing.T) {
	// One stratum is empty. The other is 10 20 / 30 40, whose statistic is n(ad-bc)² over the margins' product.
	want := math.Erfc(math.Sqrt(100 * 200 * 200 / (30.0 * 70 * 40 * 60) / 2))
	if got := pearson([]float64{0, 0, 10, 20, 0, 0, 30, 40}, 2, 2); !dbntest.Near(got, want) {
		t.Errorf("p = %v, want %v", got, want)
	}
}
