package learn

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/wardcast/wardcast/internal/parallel"
)

// solver fits a linear model by L-BFGS (Nocedal 1980). Its first guess at the
// Hessian comes from the inputs' second moments, which all targets and folds
// share, so it needs few passes over the rows however alike the columns are.
type solver struct {
	data    *Scaled
	task    Task
	weights []float64

	// The unpenalised loss at weights, its gradient, and its curvature summed over the rows.
	loss, curvature float64
	gradient        []float64
}

func newSolver(data *Scaled, task Task) *solver {
	task.Rows = task.rows()
	s := &solver{data: data, task: task, weights: make([]float64, data.width)}
	s.weights[data.width-1] = task.Constant()
	s.measure()
	return s
}

func (s *solver) model() Linear {
	weights := make([]float64, len(s.weights))
	for i, w := range s.weights {
		weights[i] = short(w)
	}
	return Linear{Bias: weights[len(weights)-1], Weights: weights[:len(weights)-1]}
}

func single(weights []float64) []float32 {
	narrow := make([]float32, len(weights))
	for i, w := range weights {
		narrow[i] = float32(w)
	}
	return narrow
}

func (s *solver) score(weights []float32, row int) float64 {
	return s.task.offset(row) + float64(blas.Sdot(len(weights), weights, 1, s.data.row(row), 1))
}

// measure makes one pass over the rows.
func (s *solver) measure() {
	type sums struct {
		loss, curvature float64
		gradient        []float32
	}
	const block = 1024
	weights, rows := single(s.weights), s.task.Rows
	parts := parallel.Map((len(rows)+block-1)/block, func(i int) sums {
		part := sums{gradient: make([]float32, len(weights))}
		for _, row := range rows[i*block : min(len(rows), (i+1)*block)] {
			score, y, w := s.score(weights, row), s.task.Y[row], s.task.weight(row)
			loss, g, h := s.task.Loss.all(score, y)
			part.loss += w * loss
			part.curvature += w * h
			blas.Saxpy(len(weights), float32(w*g), s.data.row(row), 1, part.gradient, 1)
		}
		return part
	})
	s.loss, s.curvature, s.gradient = 0, 0, make([]float64, len(weights))
	for _, part := range parts {
		s.loss, s.curvature = s.loss+part.loss, s.curvature+part.curvature
		for i, g := range part.gradient {
			s.gradient[i] += float64(g)
		}
	}
}

// penalised adds the penalty, which spares the bias, to the loss and its gradient.
func (s *solver) penalised(penalty float64) (loss float64, gradient []float64) {
	weights := s.weights[:len(s.weights)-1]
	gradient = slices.Clone(s.gradient)
	floats.AddScaled(gradient[:len(weights)], penalty, weights)
	return s.loss + penalty/2*floats.Dot(weights, weights), gradient
}

// steering factorises the guess at the Hessian.
func (s *solver) steering(penalty float64) *mat.Cholesky {
	var hessian mat.SymDense
	curvature := max(s.curvature, 1e-3)
	hessian.ScaleSym(curvature, s.data.moments())
	var factors mat.Cholesky
	for slack := 1e-4 * curvature; ; slack *= 10 { // outweighs the moments' rounding
		for i := range s.data.width {
			hessian.SetSym(i, i, hessian.At(i, i)+slack+penalty*float64(one(i < s.data.width-1)))
		}
		if factors.Factorize(&hessian) || !(slack <= curvature) {
			return &factors
		}
	}
}

// move is a past step, and the change of gradient over it.
type move struct{ step, change []float64 }

func (s *solver) solve(penalty float64, steering *mat.Cholesky) {
	const memory, tolerance = 12, 1e-6
	floor := float64(one(s.task.Loss.kind != squared)) // one class alone has no finite best fit
	var moves []move
	direction := func(gradient []float64) []float64 { return descent(gradient, moves, steering) }
	var bounded *boundedDescent
	if s.data.Signs != nil {
		bounded = newBoundedDescent(steering, s.data.Signs)
		direction = func(gradient []float64) []float64 { return bounded.step(s.weights, gradient) }
	}
	loss, gradient := s.penalised(penalty)
	for range 200 {
		step := direction(gradient)
		if slope := floats.Dot(step, gradient); !(slope < -tolerance*max(loss, floor)) {
			return
		}
		before := *s
		for tries := 0; ; tries++ {
			s.weights = floats.AddTo(make([]float64, len(step)), before.weights, step)
			s.measure()
			if next, _ := s.penalised(penalty); next < loss {
				break
			}
			floats.Scale(0.25, step)
			if tries == 8 {
				*s = before
				return
			}
		}
		last := gradient
		loss, gradient = s.penalised(penalty)
		if change := floats.SubTo(last, gradient, last); floats.Dot(step, change) > 0 {
			moves = append(moves[max(0, len(moves)-memory+1):], move{step, change})
			if bounded != nil {
				bounded.update(move{step, change})
			}
		}
	}
}

// descent is the two-loop recursion.
func descent(gradient []float64, moves []move, steering *mat.Cholesky) []float64 {
	step := floats.ScaleTo(make([]float64, len(gradient)), -1, gradient)
	shares := make([]float64, len(moves))
	for i, m := range slices.Backward(moves) {
		shares[i] = floats.Dot(m.step, step) / floats.Dot(m.step, m.change)
		floats.AddScaled(step, -shares[i], m.change)
	}
	vector := mat.NewVecDense(len(step), step)
	_ = steering.SolveVecTo(vector, vector) // warns of a poor condition, which only slows the descent
	for i, m := range moves {
		floats.AddScaled(step, shares[i]-floats.Dot(m.change, step)/floats.Dot(m.step, m.change), m.step)
	}
	return step
}
