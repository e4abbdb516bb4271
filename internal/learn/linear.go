package learn

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/blas/gonum"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/wardcast/wardcast/internal/parallel"
)

// Linear is a weighted sum of a [Scaler]'s terms. After reading it from JSON,
// compare the number of weights with [Scaler.Len].
type Linear struct {
	Bias    float64   `json:"bias"`
	Weights []float64 `json:"weights"`
}

// Score returns the model's score, without any offset, for the terms that
// [Scaler.Append] gave. Models that share a scaler can share the terms.
func (l Linear) Score(terms []float64) float64 { return l.Bias + floats.Dot(l.Weights, terms) }

// Scaled holds inputs as linear models need them.
type Scaled struct {
	Scaler *Scaler // nil after [Terms]
	// Signs, if set, has for each term 1 or -1 if its weight may only be positive or negative, and else 0.
	Signs []float64

	rows, width int       // the last term is the constant 1
	terms       []float32 // row by row
	moments     func() *mat.SymDense
}

var blas gonum.Implementation

// Scale fits a scaler as [NewScaler] does, and applies it to x.
func Scale(x [][]float64, columns []int, how Scaling) *Scaled {
	scaler := NewScaler(x, columns, how)
	data := newScaled(x, scaler.Len(), scaler.Append)
	data.Scaler = scaler
	return data
}

// Terms takes the rows of x, which must be finite, as the terms themselves.
// Multiplying a column by k divides its penalty by k².
func Terms(x [][]float64) *Scaled {
	return newScaled(x, width(x), func(terms, row []float64) []float64 { return append(terms, row...) })
}

// NewTerms makes room for so many rows of terms, which [Scaled.Set] then fills.
func NewTerms(rows, terms int) *Scaled {
	data := &Scaled{rows: rows, width: terms + 1, terms: make([]float32, rows*(terms+1))}
	data.moments = sync.OnceValue(data.secondMoments)
	return data
}

// Set stores the terms of one row. Different rows may be set at the same time.
func (data *Scaled) Set(row int, terms []float64) {
	stored := data.row(row)
	for i, term := range terms {
		stored[i] = float32(term)
	}
	stored[len(terms)] = 1
}

// Scorer returns a function that gives a model's score for a row, without any offset.
func (data *Scaled) Scorer(l Linear) func(row int) float64 {
	weights := single(l.Weights)
	return func(row int) float64 { return l.Bias + float64(blas.Sdot(len(weights), weights, 1, data.row(row), 1)) }
}

func newScaled(x [][]float64, width int, appendTerms func(terms, row []float64) []float64) *Scaled {
	const block = 512
	data := NewTerms(len(x), width)
	parallel.For((len(x)+block-1)/block, func(i int) {
		var terms []float64
		for row := i * block; row < min(len(x), (i+1)*block); row++ {
			terms = appendTerms(terms[:0], x[row])
			data.Set(row, terms)
		}
	})
	return data
}

func (data *Scaled) row(i int) []float32 { return data.terms[i*data.width:][:data.width] }

// secondMoments estimates the mean product of each two terms. It only steers
// the solver, so a sample of the rows will do.
func (data *Scaled) secondMoments() *mat.SymDense {
	n := min(data.rows, max(2000, 12*data.width))
	columns := make([]float32, data.width*n)
	for i := range n {
		for j, term := range data.row(i * data.rows / n) {
			columns[j*n+i] = term
		}
	}
	moments := mat.NewSymDense(data.width, nil)
	parallel.For(data.width, func(i int) {
		for j := i; j < data.width && n > 0; j++ {
			moments.SetSym(i, j, float64(blas.Sdot(n, columns[i*n:], 1, columns[j*n:], 1))/float64(n))
		}
	})
	return moments
}

// FitLinear minimises the task's summed loss plus penalty/2 times the squared
// weights: ridge regression, logistic or Poisson regression or a linear support vector
// machine, by the loss. The penalty, which must be positive, is 1/C in
// scikit-learn's terms.
func FitLinear(data *Scaled, task Task, penalty float64) Linear {
	s := newSolver(data, task)
	s.solve(penalty, s.steering(penalty))
	return s.model()
}

// LinearTrial is the result of [CrossLinear].
type LinearTrial struct {
	Trial
	Penalty float64  // the best, for [FitLinear]
	Folds   []Linear // by fold: the model that did not see it
}

// CrossLinear lowers the penalty step by step, until the held-out loss stops falling.
func CrossLinear(data *Scaled, task Task, folds Folds) LinearTrial {
	task.Rows = task.rows()
	held := make([][]int, folds.Count)
	solvers := parallel.Map(folds.Count, func(fold int) *solver {
		var fit []int
		fit, held[fold] = folds.Split(fold, task.Rows)
		return newSolver(data, task.On(fit))
	})
	best := LinearTrial{Trial: Trial{Loss: math.Inf(1)}}
	scores := make([]float64, data.rows)
	for step, penalty := 0, 30*max(solvers[0].curvature, 1); step < 14; step, penalty = step+1, penalty/3 {
		steering := solvers[0].steering(penalty)
		parallel.For(folds.Count, func(fold int) {
			s := solvers[fold]
			s.solve(penalty, steering)
			weights := single(s.weights)
			for _, row := range held[fold] {
				scores[row] = s.score(weights, row)
			}
		})
		loss := task.MeanLoss(scores)
		if step > 0 && !(loss < best.Loss) {
			break
		}
		settled := step > 3 && loss > best.Loss*(1-2e-4)
		best = LinearTrial{Trial: Trial{slices.Clone(scores), loss}, Penalty: penalty}
		for _, s := range solvers {
			best.Folds = append(best.Folds, s.model())
		}
		if settled {
			break
		}
	}
	return best
}
