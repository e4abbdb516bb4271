package fit

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize"

	"github.com/wardcast/wardcast/dbn"
)

// LogitOptions tune [Logit].
type LogitOptions struct {
	// Weights says what each row counts for; nil counts each once.
	Weights []float64
	// Penalty is the ridge: half of it times the squared weights of the
	// standardised inputs is taken from the log likelihood. The default, 1e-6,
	// only keeps separable data finite.
	Penalty float64
	// Start is a nearby solution of the same shape, which saves time.
	Start dbn.Logit
}

// Logit fits a binary or multinomial logistic regression. It takes a column
// for each input, without gaps, and each row's class, from 0 to classes-1. A
// class that no row has gets a tiny chance.
func Logit(inputs [][]float64, class []uint8, classes int, o LogitOptions) (dbn.Logit, error) {
	if err := checkLogit(inputs, class, classes, o); err != nil {
		return nil, fmt.Errorf("%w: logit: %w", dbn.ErrData, err)
	}
	if classes == 1 {
		return dbn.Logit{}, nil
	}
	p := newLogitProblem(inputs, class, classes, o)
	start := p.start(nil)
	if o.Start != nil {
		if given := p.start(o.Start); p.loss(start) > p.loss(given) {
			start = given
		}
	}
	var method optimize.Method = &optimize.LBFGS{}
	if len(start) <= newtonLimit {
		method = &optimize.Newton{}
	}
	settings := &optimize.Settings{GradientThreshold: 1e-7, MajorIterations: 500}
	// Gonum reports an error when a line search stalls at the limit of precision, but the result is usable.
	result, err := optimize.Minimize(optimize.Problem{Func: p.loss, Grad: p.gradient, Hess: p.hessian}, start, settings, method)
	if result == nil {
		return nil, fmt.Errorf("logit: %w", err)
	}
	if !math.IsNaN(result.F) && !math.IsInf(result.F, 0) {
		start = result.X
	}
	return p.unscale(start), nil
}

// newtonLimit is the number of parameters up to which Newton's method is used.
const newtonLimit = 48

func checkLogit(inputs [][]float64, class []uint8, classes int, o LogitOptions) error {
	wild := func(x float64) bool { return !(math.Abs(x) < 1e100) }
	negative := func(x float64) bool { return x < 0 || wild(x) }
	switch {
	case classes < 1 || classes > dbn.MaxStates || len(class) > 0 && int(slices.Max(class)) >= classes:
		return fmt.Errorf("a row's class is not among the %d", classes)
	case o.Weights != nil && len(o.Weights) != len(class) || slices.ContainsFunc(o.Weights, negative):
		return fmt.Errorf("it needs %d weights, none negative", len(class))
	case negative(o.Penalty):
		return fmt.Errorf("the penalty is %v", o.Penalty)
	}
	for j, x := range inputs {
		if len(x) != len(class) || slices.ContainsFunc(x, wild) {
			return fmt.Errorf("input %d does not have %d finite values", j+1, len(class))
		}
	}
	return nil
}

// A logitProblem is the penalised loss for one row of unit weight. Its
// parameters are, for each class but the first, a weight for each column of x.
type logitProblem struct {
	x           [][]float64 // ones, then the standardised inputs
	mean, scale []float64
	class       []uint8
	weights     []float64 // sum to 1
	ridge       []float64 // by column

	at      []float64   // the parameters that the rest are for
	chances [][]float64 // of each class but the first, by row
	value   float64
	scratch []float64
}

func newLogitProblem(inputs [][]float64, class []uint8, classes int, o LogitOptions) *logitProblem {
	ones := slices.Repeat([]float64{1}, len(class))
	p := &logitProblem{x: [][]float64{ones}, class: class, weights: slices.Clone(ones), scratch: make([]float64, len(class))}
	copy(p.weights, o.Weights)
	total := max(floats.Sum(p.weights), 1e-9)
	floats.Scale(1/total, p.weights)
	p.mean, p.scale, p.ridge = []float64{0}, []float64{1}, []float64{1e-4 / total}
	for _, input := range inputs {
		x, mean, scale := slices.Clone(input), floats.Dot(input, p.weights), 0.0
		floats.AddConst(-mean, x)
		if sd := math.Sqrt(floats.Dot(floats.MulTo(p.scratch, x, x), p.weights)); sd > 1e-10*math.Abs(mean) {
			scale = 1 / sd
		}
		floats.Scale(scale, x)
		p.x, p.mean, p.scale = append(p.x, x), append(p.mean, mean), append(p.scale, scale)
		p.ridge = append(p.ridge, cmp.Or(o.Penalty, 1e-6)/total)
	}
	for range classes - 1 {
		p.chances = append(p.chances, make([]float64, len(class)))
	}
	return p
}

// start standardises a given solution, or else begins at the base rates.
func (p *logitProblem) start(given dbn.Logit) []float64 {
	d := len(p.x)
	theta, shares := make([]float64, d*len(p.chances)), make([]float64, len(p.chances)+1)
	for r, k := range p.class {
		shares[k] += p.weights[r]
	}
	for k := range p.chances {
		theta[k*d] = math.Log((shares[k+1] + 1e-6) / (shares[0] + 1e-6))
		if len(given) == len(p.chances) && len(given[k].Weights) == d-1 {
			theta[k*d] = given[k].At(p.mean[1:])
			for j, w := range given[k].Weights {
				if p.scale[j+1] > 0 {
					theta[k*d+j+1] = w / p.scale[j+1]
				}
			}
		}
	}
	return theta
}

func (p *logitProblem) unscale(theta []float64) (l dbn.Logit) {
	for row := range slices.Chunk(theta, len(p.x)) {
		floats.Mul(row, p.scale)
		l = append(l, dbn.Regression{Intercept: row[0] - floats.Dot(row, p.mean), Weights: row[1:]})
	}
	return l
}

func (p *logitProblem) loss(theta []float64) float64 {
	if slices.Equal(theta, p.at) {
		return p.value
	}
	p.at, p.value = append(p.at[:0], theta...), 0
	for k, odds := range p.chances {
		clear(odds)
		for j, x := range p.x {
			w := theta[k*len(p.x)+j]
			floats.AddScaled(odds, w, x)
			p.value += p.ridge[j] * w * w / 2
		}
	}
	row := make([]float64, len(p.chances)+1)
	for r, class := range p.class {
		row[0] = 0
		for k, odds := range p.chances {
			row[k+1] = odds[r]
		}
		own := row[class]
		p.value += p.weights[r] * (dbn.Softmax(row) - own)
		for k, chances := range p.chances {
			chances[r] = row[k+1]
		}
	}
	return p.value
}

func (p *logitProblem) gradient(grad, theta []float64) {
	p.loss(theta)
	for k, chances := range p.chances {
		for r, chance := range chances {
			if int(p.class[r]) == k+1 {
				chance--
			}
			p.scratch[r] = chance * p.weights[r]
		}
		for j, x := range p.x {
			grad[k*len(p.x)+j] = floats.Dot(p.scratch, x) + p.ridge[j]*theta[k*len(p.x)+j]
		}
	}
}

func (p *logitProblem) hessian(hess *mat.SymDense, theta []float64) {
	p.loss(theta)
	d, curvature := len(p.x), make([]float64, len(p.class))
	for k, pk := range p.chances {
		for l, pl := range p.chances[:k+1] {
			same := 0.0
			if k == l {
				same = 1
			}
			for r := range curvature {
				curvature[r] = p.weights[r] * pk[r] * (same - pl[r])
			}
			for a := range d {
				floats.MulTo(p.scratch, curvature, p.x[a])
				for b := range a + 1 {
					h := floats.Dot(p.scratch, p.x[b])
					if a == b {
						h += same * p.ridge[a]
					}
					hess.SetSym(k*d+a, l*d+b, h)
					hess.SetSym(k*d+b, l*d+a, h)
				}
			}
		}
	}
}
