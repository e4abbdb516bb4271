package learn

import (
	"encoding/json"
	"math"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestBoostMatchesLightGBM(t *testing.T) {
	data := newTable(6000, 20, 0.3)
	all, bins := upTo(6000), Bin(data.x)
	for name, c := range map[string]struct {
		task     Task
		lightGBM float64
	}{
		"logistic": {Task{Loss: Logistic, Y: data.class}, 0.5461},
		"squared":  {Task{Loss: Squared, Y: data.number}, 0.8243},
		"quantile": {Task{Loss: Quantile(0.9), Y: data.number}, 0.2507},
	} {
		trees := Boost(bins, c.task.On(all[:3000]), Boosting{Rounds: 300})
		near(t, name, c.task.On(all[3000:]).MeanLoss(scoreAll(data.x, trees.Score)), c.lightGBM, 0.02*c.lightGBM)
		if top := Strongest(trees.Importance(), 5); slices.Max(top) != 4 {
			t.Errorf("%s: the strongest columns are %v", name, top)
		}
	}
}

func TestForestMatchesScikitLearn(t *testing.T) {
	data := newTable(6000, 20, 0.3)
	all, task := upTo(6000), Task{Loss: Logistic, Y: data.class}
	forest := Forest(Bin(data.x), task.On(all[:3000]), Bagging{})
	scores := scoreAll(data.x, func(x []float64) float64 { return Logit(forest.Score(x)) })
	near(t, "log loss", task.On(all[3000:]).MeanLoss(scores), 0.5597, 0.008)
}

func TestMissingValuesCarryInformation(t *testing.T) {
	var x [][]float64
	var y []float64
	for i := range 300 {
		x, y = append(x, []float64{[]float64{1, 2, math.NaN()}[i%3]}), append(y, []float64{10, 20, 40}[i%3])
	}
	trees := Boost(Bin(x), Task{Y: y}, Boosting{Rounds: 200, Rate: 0.3})
	for i := range 3 {
		near(t, "score", trees.Score(x[i]), y[i], 0.01)
	}
}

func TestWeightsAndOffsets(t *testing.T) {
	task := Task{Y: []float64{1, 5, 1, 5}, Weight: []float64{3, 1, 1, 3}, Offset: []float64{1, 1, 0, 0}}
	x := [][]float64{{0}, {0}, {1}, {1}}
	trees := Boost(Bin(x), task, Boosting{Rounds: 100, Rate: 0.5, MinLeaf: 1, Penalty: 0.1, RowShare: 1})
	near(t, "first half", trees.Score(x[0]), 1, 1e-3)
	near(t, "second half", trees.Score(x[2]), 4, 1e-3)
}

func TestSignsKeepScoresMonotone(t *testing.T) {
	data := newTable(1000, 5, 0.3)
	signs := []float64{1, -1, 1, 0, -1}
	trees := Boost(Bin(data.x), Task{Y: data.number}, Boosting{Rounds: 60, Signs: signs, ColumnShare: 1})
	for i, x := range data.x {
		raised := slices.Clone(x)
		raised[i%5] += uniform(i)
		if change := trees.Score(raised) - trees.Score(x); change*signs[i%5] < -1e-9 {
			t.Fatalf("column %d moved the score by %g", i%5, change)
		}
	}
}

func TestCrossBoostStopsEarlyAndHoldsOut(t *testing.T) {
	data := newTable(1000, 10, 0.3)
	bins, folds := Bin(data.x), stratified(data.class, 5)
	signal := CrossBoost(bins, Task{Loss: Logistic, Y: data.class}, folds, Boosting{Extra: true})
	if signal.Loss > 0.6 || signal.Best.Rounds < 50 || signal.Best.Rounds > 900 {
		t.Errorf("on a signal: loss %.3f after %d rounds", signal.Loss, signal.Best.Rounds)
	}
	slices.Reverse(data.class)
	task := Task{Loss: Logistic, Y: data.class}
	chance := task.MeanLoss(slices.Repeat([]float64{task.Constant()}, 1000))
	if noise := CrossBoost(bins, task, folds, Boosting{}); noise.Loss < chance-0.005 || noise.Best.Rounds > 30 {
		t.Errorf("on noise: loss %.3f against %.3f after %d rounds", noise.Loss, chance, noise.Best.Rounds)
	}
}

func TestSameModelAtAnyCoreCount(t *testing.T) {
	data := newTable(6000, 120, 0.3)
	task, folds := Task{Loss: Logistic, Y: data.class}, stratified(data.class, 3)
	fit := func(cores int) []any {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
		bins, options := Bin(data.x), Boosting{Rounds: 10, RowShare: 1, ColumnShare: 1}
		return []any{
			Boost(bins, task, options), CrossBoost(bins, task, folds, options),
			Forest(bins, task, Bagging{Trees: 10}), CrossLinear(Scale(data.x, nil, Ranks), task, folds),
		}
	}
	if !reflect.DeepEqual(fit(1), fit(5)) {
		t.Error("one core and five differ")
	}
}

// Training follows bins and scoring follows cuts: they must agree on any table, also after saving.
func TestScoresAgreeWithTraining(t *testing.T) {
	value := rapid.OneOf(rapid.Float64(), rapid.SampledFrom([]float64{0, 1, math.NaN(), math.Inf(-1)}))
	rapid.Check(t, func(t *rapid.T) {
		x := rapid.SliceOfN(rapid.SliceOfN(value, 3, 3), 1, 200).Draw(t, "x")
		y := rapid.SliceOfN(rapid.Float64Range(0, 1), len(x), len(x)).Draw(t, "y")
		loss := rapid.SampledFrom([]Loss{Squared, Logistic, Poisson, Quantile(0.2)}).Draw(t, "loss")
		bins := Bin(x)
		options := Boosting{MinLeaf: 1, ColumnShare: 0.5, Extra: rapid.Bool().Draw(t, "extra")}
		b := newBooster(bins, Task{Loss: loss, Y: y}, nil, options.withDefaults(bins))
		text, err := json.Marshal(newTrees(b.base, []tree{b.round(), b.round(), b.round()}, nil))
		if err != nil {
			t.Fatal(err)
		}
		var trees Trees
		if err := json.Unmarshal(text, &trees); err != nil {
			t.Fatal(err)
		}
		if got := scoreAll(x, trees.Score); !slices.Equal(got, b.scores) {
			t.Fatalf("scored %v, trained %v", got, b.scores)
		}
	})
}

const savedTrees = `{"base":1,"trees":[{"shape":"r.l..","columns":[0,1],"values":[0.5,10,2,20,30]}]}`

func TestSavedTreesOpen(t *testing.T) {
	var trees Trees
	if err := json.Unmarshal([]byte(savedTrees), &trees); err != nil {
		t.Fatal(err)
	}
	x := [][]float64{{0.5, 9}, {1, 2}, {1, 3}, {math.NaN(), math.NaN()}}
	if got := scoreAll(x, trees.Score); !slices.Equal(got, []float64{11, 21, 31, 21}) {
		t.Errorf("scores are %v", got)
	}
	if n := testing.AllocsPerRun(10, func() { trees.Score(x[0]) }); n > 0 {
		t.Errorf("scoring allocates %v times", n)
	}
}

func TestDamagedTreesAreRefused(t *testing.T) {
	for _, c := range [][3]string{
		{"r.l..", "r.l.", "ends before"}, {"r.l..", "r.l...", "goes on"}, {"r.l..", "r.x..", "holds 'x'"},
		{"[0,1]", "[0,-1]", "no valid column"}, {"[0,1]", "[0]", "no valid column"}, {"30", "1e308", "out of range"},
	} {
		err := json.Unmarshal([]byte(strings.Replace(savedTrees, c[0], c[1], 1)), new(Trees))
		if err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s: got %v, want %q", c[1], err, c[2])
		}
	}
}

func FuzzTrees(f *testing.F) {
	f.Add([]byte(savedTrees))
	f.Fuzz(func(t *testing.T, text []byte) {
		var trees Trees
		if json.Unmarshal(text, &trees) == nil && math.IsNaN(trees.Score(make([]float64, trees.Width()))) {
			t.Error("the score is NaN")
		}
	})
}
