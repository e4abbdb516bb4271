package learn

import (
	"math"
	"testing"
)

// uniform is a hash, so that the oracles in testdata/oracle.py see the same numbers.
func uniform(i int) float64 { return float64(mix(uint64(i))>>11) / (1 << 53) }

// table is a made-up problem with a known truth: correlated columns, of which
// the first five matter, in part through a product and a square.
type table struct {
	x                      [][]float64
	truth                  []float64
	class, number, weights []float64
}

// newTable leaves out the given share of the values of every third column.
func newTable(rows, columns int, missing float64) table {
	var t table
	for r := range rows {
		draw := func(c int) float64 { return uniform(r*(2*columns+4) + c) }
		x := make([]float64, columns)
		for c := range x {
			x[c] = 2*draw(c) + draw(2*columns) - 1.5
		}
		truth := 2*x[0] - 1.5*x[1] + 2*x[2]*x[3] + 2*x[4]*x[4] - 1.5
		for c := 0; c < columns; c += 3 {
			if draw(columns+c) < missing {
				x[c] = math.NaN()
			}
		}
		t.x, t.truth = append(t.x, x), append(t.truth, truth)
		t.class = append(t.class, float64(one(draw(2*columns+1) < Sigmoid(truth))))
		t.number = append(t.number, truth+Logit(draw(2*columns+2))/2)
		t.weights = append(t.weights, 0.5+draw(2*columns+3))
	}
	return t
}

// stratified deals single rows into k folds with equal shares of each class.
func stratified(classes []float64, k int) Folds {
	return GroupFolds(upTo(len(classes)), classes, k, 1)
}

func scoreAll(x [][]float64, score func([]float64) float64) []float64 {
	scores := make([]float64, len(x))
	for i, row := range x {
		scores[i] = score(row)
	}
	return scores
}

func near(t *testing.T, name string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s = %.6g, want %.6g ± %g", name, got, want, tolerance)
	}
}
