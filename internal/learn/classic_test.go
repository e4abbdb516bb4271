package learn

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

func TestNaiveBayesOfStates(t *testing.T) {
	ratio := NaiveBayes([]float64{0, 1, 0, 1, math.NaN()}, []float64{0, 0, 1, 1, 1}, []float64{7, 1, 2, 6, 50}, 2)
	near(t, "first state", ratio(0), math.Log(0.3/0.8), 1e-12)
	near(t, "second state", ratio(1), math.Log(0.7/0.2), 1e-12)
	near(t, "missing", ratio(math.NaN()), 0, 0)
}

func TestNaiveBayesOfNumbers(t *testing.T) {
	data := newTable(2000, 5, 0)
	var normals [2]distuv.Normal
	for class := range normals {
		weights := make([]float64, len(data.class))
		for i, c := range data.class {
			weights[i] = data.weights[i] * float64(one(int(c) == class))
		}
		normals[class].Mu, normals[class].Sigma = stat.PopMeanStdDev(data.number, weights)
	}
	ratio := NaiveBayes(data.number, data.class, data.weights, 0)
	for _, v := range []float64{-3, 0, 2} {
		near(t, "ratio", ratio(v), normals[1].LogProb(v)-normals[0].LogProb(v), 0.01)
	}
}

func TestNeighboursAgreeWithSorting(t *testing.T) {
	x := newTable(200, 5, 0).x
	index := NewNeighbours(x[20:])
	for k, point := range x[:20] {
		want := upTo(180)
		slices.SortFunc(want, func(a, b int) int {
			return cmp.Compare(floats.Distance(x[20+a], point, 2), floats.Distance(x[20+b], point, 2))
		})
		if got := index.Nearest(point, k+1); !slices.Equal(got, want[:k+1]) {
			t.Fatalf("got %v, want %v", got, want[:k+1])
		}
	}
}
