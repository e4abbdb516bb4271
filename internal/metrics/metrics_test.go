package metrics

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"
)

var (
	scores   = []float64{.05, .1, .1, .2, .3, .3, .45, .5, .6, .8, .8, .95}
	outcomes = []float64{0, 0, 1, 0, 0, 1, 0, 1, 0, 1, 1, 1}
)

func near(t *testing.T, got, want any, margin float64) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateApprox(0, margin), cmpopts.EquateNaNs()); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func TestBinaryMatchesScikitLearn(t *testing.T) {
	figures := func(b Binary) []float64 {
		c := b.At(0.5)
		intercept, slope := b.Calibration()
		return []float64{b.AUROC(), b.AUPRC(), b.Brier(), b.LogLoss(), c.F1(), c.Accuracy(), c.Precision(), c.Sensitivity(), intercept, slope}
	}
	b := NewBinary(scores, outcomes)
	near(t, figures(b.Weighted([]float64{1, 2, 0, 3, 1, 1, 2, 1, 1, 0, 2, 1})),
		[]float64{0.91, 0.871111, 0.121333, 0.386319, 0.8, 0.866667, 0.8, 0.8, -0.306073, 1.704182}, 1e-5)
	near(t, figures(b),
		[]float64{0.777778, 0.828409, 0.194792, 0.57899, 0.727273, 0.75, 0.8, 0.666667, 0.321284, 0.763523}, 1e-5)
}

func TestAUROCCountsPairs(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := rapid.SliceOfN(rapid.SampledFrom(scores), 2, 40).Draw(t, "scores")
		y := append(rapid.SliceOfN(rapid.SampledFrom(outcomes), len(p)-2, len(p)-2).Draw(t, "outcomes"), 0, 1)
		var wins, pairs float64
		for i := range p {
			for j := range p {
				if y[i] > y[j] {
					pairs++
					if p[i] > p[j] {
						wins++
					} else if p[i] == p[j] {
						wins += 0.5
					}
				}
			}
		}
		b := NewBinary(p, y)
		var area float64
		var last Operating
		for _, point := range b.ROC(1000) {
			area, last = area+(point.FPR-last.FPR)*(point.TPR+last.TPR)/2, point
		}
		if math.Abs(b.AUROC()-wins/pairs) > 1e-12 || math.Abs(area-wins/pairs) > 1e-12 {
			t.Fatalf("AUROC %v, area under the curve %v, pairs %v", b.AUROC(), area, wins/pairs)
		}
	})
}

func TestCalibrationOfOverconfidence(t *testing.T) {
	// Forecasts of 1:10⁶ and 10⁶:1 come true at 1:9 and 9:1.
	b := NewBinary([]float64{1e-6, 1e-6, 1 - 1e-6, 1 - 1e-6}, []float64{0, 1, 0, 1}).Weighted([]float64{9, 1, 1, 9})
	intercept, slope := b.Calibration()
	near(t, []float64{intercept, slope}, []float64{0, math.Log(9) / math.Log(1e6)}, 1e-4)
}

func TestUndefinedFiguresAreNaN(t *testing.T) {
	_, separated := NewBinary([]float64{0.2, 0.3, 0.7}, []float64{0, 0, 1}).Calibration()
	_, constant := NewBinary([]float64{0.2, 0.2}, []float64{0, 1}).Calibration()
	oneClass := NewBinary([]float64{0.2, 0.3}, []float64{0, 0})
	near(t, []float64{separated, constant, oneClass.AUROC(), oneClass.AUPRC(), NewBinary(nil, nil).Brier()},
		slices.Repeat([]float64{math.NaN()}, 5), 0)
}

func TestReliability(t *testing.T) {
	near(t, NewBinary(scores, outcomes).Reliability(3), []Bin{{0.1125, 0.25, 4}, {0.3875, 0.5, 4}, {0.7875, 0.75, 4}}, 1e-12)
}

func TestErrors(t *testing.T) {
	actual, weights := []float64{1, 2, 6}, []float64{1, 1, 2}
	near(t, MAE([]float64{2, 2, 2}, actual, weights), 2.25, 0)
	near(t, Coverage([]float64{1, 0, 0}, []float64{5, 2, 5}, actual, weights), 0.5, 0)
}

func TestWilsonMatchesSciPy(t *testing.T) {
	near(t, Wilson(81, 263), Estimate{81.0 / 263, 0.255289, 0.366210}, 1e-6)
}

// Copying each patient's case ten times must not narrow the interval.
func TestBootstrapDrawsWholeGroups(t *testing.T) {
	var groups []int
	var actual []float64
	for i := range 4000 {
		groups, actual = append(groups, i%400), append(actual, float64(i%2))
	}
	got := Bootstrap(groups, 1000, 1, func(weights []float64) []float64 {
		return []float64{MAE(make([]float64, 4000), actual, weights), math.NaN()}
	})
	near(t, got, []Estimate{{0.5, 0.5 - 1.96*0.025, 0.5 + 1.96*0.025}, Exactly(math.NaN())}, 0.006)

	text, err := json.Marshal(got)
	if err != nil {
		t.Fatal(err)
	}
	var back []Estimate
	if err := json.Unmarshal(text, &back); err != nil {
		t.Fatal(err)
	}
	near(t, back, got, 1e-6)
}

// drawnCases are seeded scores, rare outcomes that follow them, and groups of three.
func drawnCases(n int) (scores, outcomes []float64, groups []int) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range n {
		p := 1 / (1 + math.Exp(3-1.5*random.NormFloat64()))
		scores, groups = append(scores, p), append(groups, i/3)
		outcomes = append(outcomes, math.Floor(p+random.Float64()))
	}
	return scores, outcomes, groups
}

func TestSumsGiveTheIntervalsOfTheCases(t *testing.T) {
	scores, outcomes, groups := drawnCases(900)
	want := Bootstrap(groups, 100, 7, func(weights []float64) []float64 { return []float64{MAE(scores, outcomes, weights)} })[0]
	sums := NewSums(groups, 2)
	for i := range scores {
		sums.Add(i, 0, 1)
		sums.Add(i, 1, math.Abs(scores[i]-outcomes[i]))
	}
	got := sums.Bootstrap(100, 7, func(totals []float64) []float64 { return []float64{totals[1] / totals[0]} })[0]
	if !(math.Abs(got.Value-want.Value)+math.Abs(got.Low-want.Low)+math.Abs(got.High-want.High) < 1e-12) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestPoolingKeepsTheFiguresOfADraw(t *testing.T) {
	scores, outcomes, _ := drawnCases(6000)
	weights := make([]float64, len(scores))
	for i := range weights {
		weights[i] = float64(i % 3)
	}
	whole := NewBinary(scores, outcomes).Weighted(weights)
	pooled := whole.Pooled().Weighted(weights)
	if len(pooled.levels) > len(whole.levels)/3 {
		t.Errorf("%d of %d levels are left", len(pooled.levels), len(whole.levels))
	}
	if pooled.AUROC() != whole.AUROC() || pooled.AUPRC() != whole.AUPRC() || pooled.At(0.5) != whole.At(0.5) {
		t.Error("the ranking or the calls changed")
	}
	_, got := pooled.Calibration()
	_, want := whole.Calibration()
	if !(math.Abs(got-want) < 1e-3 && math.Abs(pooled.Brier()-whole.Brier()) < 1e-6) {
		t.Errorf("slope %v for %v, Brier score %v for %v", got, want, pooled.Brier(), whole.Brier())
	}
}
