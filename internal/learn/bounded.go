package learn

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// boundedDescent finds the solver's steps when some weights must keep a sign.
// Each step minimises a quadratic model of the loss within those bounds, by
// coordinate descent. BFGS updates the model's Hessian.
type boundedDescent struct {
	hessian *mat.Dense
	signs   []float64
}

func newBoundedDescent(guess *mat.Cholesky, signs []float64) *boundedDescent {
	var hessian mat.SymDense
	guess.ToSym(&hessian)
	return &boundedDescent{mat.DenseCopyOf(&hessian), signs}
}

// step returns a step from the weights. Any fraction of it keeps them within bounds.
func (b *boundedDescent) step(weights, gradient []float64) []float64 {
	const mostSweeps, tolerance = 100, 1e-4
	step, slope := make([]float64, len(weights)), append([]float64{}, gradient...)
	gained := 0.0
	for range mostSweeps {
		gain := 0.0
		for i := range step {
			row := b.hessian.RawRowView(i)
			next := step[i] - slope[i]/row[i]
			if i < len(b.signs) && b.signs[i]*(weights[i]+next) < 0 {
				next = -weights[i]
			}
			if change := next - step[i]; change != 0 {
				floats.AddScaled(slope, change, row)
				step[i], gain = next, gain+change*change*row[i]
			}
		}
		gained += gain
		if !(gain > tolerance*gained) {
			break
		}
	}
	return step
}

func (b *boundedDescent) update(m move) {
	expected := make([]float64, len(m.step))
	for i := range expected {
		expected[i] = floats.Dot(b.hessian.RawRowView(i), m.step)
	}
	seen, modelled := floats.Dot(m.step, m.change), floats.Dot(m.step, expected)
	for i := range expected {
		row := b.hessian.RawRowView(i)
		floats.AddScaled(row, m.change[i]/seen, m.change)
		floats.AddScaled(row, -expected[i]/modelled, expected)
	}
}
