package learn

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
)

func TestLinearMatchesScikitLearn(t *testing.T) {
	data := newTable(500, 5, 0)
	scaled := Scale(data.x, nil, Standard)
	for name, c := range map[string]struct {
		loss    Loss
		y, want []float64
	}{
		"LogisticRegression": {Logistic, data.class, []float64{0.9384, -0.3884, 0.0622, 0.0093, -0.0789, -0.5837}},
		"Ridge":              {Squared, data.number, []float64{1.3306, -0.7731, 0.0409, 0.031, 0.0559, -0.6823}},
		"PoissonRegressor":   {Poisson, data.class, []float64{0.5545, -0.2146, 0.0199, 0.0005, -0.045, -1.1149}},
		"LinearSVC":          {Hinge, data.class, []float64{0.4341, -0.1846, 0.0217, 0.0005, -0.0341, -0.2427}},
	} {
		model := FitLinear(scaled, Task{Loss: c.loss, Y: c.y, Weight: data.weights}, 10)
		for i, got := range append(model.Weights, model.Bias) {
			near(t, name, got, c.want[i], 2e-3)
		}
	}
}

func TestPoissonOffsetGivesARate(t *testing.T) {
	task := Task{Loss: Poisson, Y: []float64{1, 2, 4, 4}, Offset: []float64{math.Log(10), math.Log(20), 0, 0}}
	model := FitLinear(Terms([][]float64{{0}, {0}, {1}, {1}}), task, 1e-6)
	near(t, "first rate", math.Exp(model.Score([]float64{0})), 0.1, 1e-3)
	near(t, "second rate", math.Exp(model.Score([]float64{1})), 4, 1e-2)
}

func TestCrossLinearShrinksNoiseMost(t *testing.T) {
	data := newTable(600, 40, 0.3)
	scaled, folds := Scale(data.x, nil, Ranks), stratified(data.class, 5)
	signal := CrossLinear(scaled, Task{Y: data.number}, folds)
	slices.Reverse(data.number)
	noise := CrossLinear(scaled, Task{Y: data.number}, folds)
	if noise.Penalty < 10*signal.Penalty || signal.Loss > 0.8*noise.Loss {
		t.Errorf("signal: penalty %g, loss %g; noise: %g, %g", signal.Penalty, signal.Loss, noise.Penalty, noise.Loss)
	}
}

func TestLinearStaysFiniteOnHopelessTasks(t *testing.T) {
	x := [][]float64{{1, math.NaN(), 0}, {1, math.NaN(), 1}, {1, math.NaN(), math.Inf(1)}}
	scaled := Scale(x, nil, Ranks)
	for _, y := range [][]float64{{0, 0, 0}, {1, 1, 1}, {0, 1, 1}} {
		task := Task{Loss: Logistic, Y: y}
		model := FitLinear(scaled, task, CrossLinear(scaled, task, stratified(y, 5)).Penalty)
		if score := model.Score(scaled.Scaler.Append(nil, x[2])); !(math.Abs(score) < 30) || (score > 0) != (y[2] > 0) {
			t.Errorf("%v: score %g", y, score)
		}
	}
}

func TestRanksTameSkewAndMarkGaps(t *testing.T) {
	var x [][]float64
	for i := range 1000 {
		v := math.Exp(3 * Logit(uniform(i)))
		if i%4 == 0 {
			v = math.NaN()
		}
		x = append(x, []float64{v, -v})
	}
	scaler := NewScaler(x, nil, Ranks)
	if len(scaler.Gaps) != 1 || scaler.Check(2) != nil || scaler.Check(1) == nil {
		t.Errorf("gaps %v, checks %v and %v", scaler.Gaps, scaler.Check(2), scaler.Check(1))
	}
	terms := scoreAll(x, func(row []float64) float64 { return scaler.Append(nil, row)[0] })
	near(t, "mean", stat.Mean(terms, nil), 0, 1e-3)
	near(t, "variance", stat.Variance(terms, nil), 0.75, 0.01)
	near(t, "skew", stat.Skew(terms, nil), 0, 0.2)
}

func TestBlendFindsTheMixAndDropsNoise(t *testing.T) {
	var y, high, low, noise []float64
	for i := range 200 {
		truth, slip := uniform(i), uniform(1000+i)-0.5
		y, high, low = append(y, truth), append(high, truth+slip), append(low, truth-3*slip)
		noise = append(noise, 5*uniform(2000+i))
	}
	if got := Blend(Task{Y: y}, noise, high, low); !slices.Equal(got, []float64{0, 0.75, 0.25}) {
		t.Errorf("weights are %v", got)
	}
}

func TestGroupFoldsKeepGroupsWholeAndClassesEven(t *testing.T) {
	var groups []int
	var classes []float64
	for row := range 300 {
		groups, classes = append(groups, row%100), append(classes, float64(one(row >= 290)))
	}
	folds := GroupFolds(groups, classes, 5, 7)
	for fold := range folds.Count {
		fit, held := folds.Split(fold, nil)
		positives := 0.0
		for _, row := range held {
			positives += classes[row]
			if folds.Of[groups[row]] != fold {
				t.Fatalf("group %d is parted", groups[row])
			}
		}
		if len(fit) != 240 || len(held) != 60 || positives != 2 {
			t.Errorf("fold %d: %d and %d rows, %v positive", fold, len(fit), len(held), positives)
		}
	}
}

func TestSumsAgreeWithTheScalersTerms(t *testing.T) {
	data := newTable(300, 9, 0.3)
	ranks, standard := NewScaler(data.x[:100], nil, Ranks), NewScaler(data.x[:100], []int{0, 4}, Standard)
	weights := make([][]float64, 2)
	for term := range ranks.Len() + standard.Len() {
		weights[0] = append(weights[0], uniform(term)*float64(term%2))
		weights[1] = append(weights[1], -uniform(term+99)*float64(term%3))
	}
	sums := NewSums(weights, ranks, standard)
	for _, row := range append(data.x, slices.Repeat([]float64{math.Inf(1)}, 9), slices.Repeat([]float64{math.Inf(-1)}, 9)) {
		terms := standard.Append(ranks.Append(nil, row), row)
		for model, got := range sums.Append(nil, row) {
			near(t, "a sum", got, Linear{Weights: weights[model]}.Score(terms), 1e-12)
		}
	}
}
