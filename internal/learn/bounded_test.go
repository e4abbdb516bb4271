package learn

import (
	"math"
	"math/rand/v2"
	"testing"
)

// At the best fit within bounds, a weight that is held at zero leaves the others as if its term were absent.
func TestSignsHoldLinearWeights(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	var all, without [][]float64
	task := Task{Loss: Logistic}
	for range 3000 {
		a, c := rng.NormFloat64(), rng.NormFloat64()
		b := 0.6*a + rng.NormFloat64()
		all, without = append(all, []float64{a, c, b}), append(without, []float64{a, c})
		task.Y = append(task.Y, float64(one(rng.Float64() < Sigmoid(2*a-c-b))))
	}
	data := Terms(all)
	data.Signs = []float64{1, -1, 1}
	got, want := FitLinear(data, task, 1), FitLinear(Terms(without), task, 1)
	for i, w := range append(want.Weights, 0) {
		if math.Abs(got.Weights[i]-w) > 0.01 || got.Weights[i]*data.Signs[i] < 0 {
			t.Fatalf("got %v, want %v and 0", got.Weights, want.Weights)
		}
	}
}

func TestRowsSetOneByOneScoreAsTheirValuesDo(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	x, task := make([][]float64, 600), Task{Y: make([]float64, 600)}
	for i := range x {
		x[i] = []float64{rng.NormFloat64(), 0, rng.NormFloat64()}
		task.Y[i] = x[i][0] * x[i][2]
		if i%5 == 0 {
			x[i][0], task.Y[i] = math.NaN(), 3
		}
	}
	data := NewBinned(x[:200], []int{0, 2}, len(x))
	for i, row := range x {
		data.Set(i, row)
	}
	folds := GroupFolds(upTo(len(x)), nil, 3, 0)
	trial := CrossBoost(data, task, folds, Boosting{Rounds: 40, Columns: []int{0, 2}})
	for i, row := range x {
		trees := trial.Folds[folds.Of[i]]
		if want := trees.Score(row); math.Abs(trees.ScoreBinned(data, i)-want) > 1e-9 || math.Abs(trial.Scores[i]-want) > 1e-9 {
			t.Fatalf("row %d scores %v, but %v when binned and %v out of fold", i, want, trees.ScoreBinned(data, i), trial.Scores[i])
		}
	}
}
