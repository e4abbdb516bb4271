package structure

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/wardcast/wardcast/dbn"
)

// A logitTrial is a discrete child fitted as a logit.
type logitTrial struct {
	s                    *scorer
	child                int
	parents              []int
	logit                dbn.Logit
	score, logLikelihood float64
}

// newLogitTrial fits a family, starting from a trial of a like one if that is not nil.
func (s *scorer) newLogitTrial(child int, parents []int, like *logitTrial) *logitTrial {
	t := &logitTrial{s: s, child: child, parents: parents, score: never}
	var err error
	t.logit, err = s.Logit(child, parents, like.start(parents))
	if err != nil {
		return t
	}
	inputs := s.Inputs(child, parents...)
	t.eachRow(inputs, func(_, class int, chances []float64) { t.logLikelihood += math.Log(chances[class]) * s.Weight })
	t.score = t.logLikelihood - s.penalty(child, len(t.logit)*(len(inputs)+1))
	return t
}

func (t *logitTrial) eachRow(inputs [][]float64, visit func(k, class int, chances []float64)) {
	x, chances := make([]float64, len(inputs)), make([]float64, len(t.logit)+1)
	for k, r := range t.s.Rows(t.child) {
		for j, input := range inputs {
			x[j] = input[k]
		}
		visit(k, int(t.s.Children[t.child].Codes[r]), t.logit.Chances(x, chances))
	}
}

// span returns the first of the inputs that parent p gives, or -1 if it is no parent, and how many.
func (t *logitTrial) span(p int) (first, count int) {
	count = dbn.NewFamily(t.s.Variables(), []int{p}).Inputs
	if at := slices.Index(t.parents, p); at >= 0 {
		return dbn.NewFamily(t.s.Variables(), t.parents[:at]).Inputs, count
	}
	return -1, count
}

// start returns t's weights laid out for other parents, if those lack at most one of its own.
func (t *logitTrial) start(parents []int) (start dbn.Logit) {
	if t == nil || len(slices.DeleteFunc(slices.Clone(t.parents), func(p int) bool { return slices.Contains(parents, p) })) > 1 {
		return nil
	}
	for _, r := range t.logit {
		var weights []float64
		for _, p := range parents {
			if first, count := t.span(p); first < 0 {
				weights = append(weights, make([]float64, count)...)
			} else {
				weights = append(weights, r.Weights[first:first+count]...)
			}
		}
		start = append(start, dbn.Regression{Intercept: r.Intercept, Weights: weights})
	}
	return start
}

// A logitGuess estimates, without a further fit, what another parent would add
// to a trial, by Rao's score test, and what one fewer would lose, by Wald's.
// Both take the classes one at a time.
type logitGuess struct {
	*logitTrial
	inputs            [][]float64 // centred, and then ones
	classes           []classFit
	centred, weighted []float64
}

// A classFit is one class's share of the fit.
type classFit struct {
	residual, variance []float64     // by row
	inverse            *mat.SymDense // of the information on the inputs' weights
}

func newLogitGuess(trial *logitTrial) *logitGuess {
	rows := len(trial.s.Rows(trial.child))
	t := &logitGuess{logitTrial: trial, inputs: trial.s.Inputs(trial.child, trial.parents...)}
	t.centred, t.weighted = make([]float64, rows), make([]float64, rows)
	for range t.logit {
		t.classes = append(t.classes, classFit{residual: make([]float64, rows), variance: make([]float64, rows)})
	}
	t.eachRow(t.inputs, func(k, class int, chances []float64) {
		for c, p := range chances[1:] {
			t.classes[c].residual[k], t.classes[c].variance[k] = -p, p*(1-p)
		}
		if class > 0 {
			t.classes[class-1].residual[k]++
		}
	})
	for j, input := range t.inputs {
		t.inputs[j] = centre(make([]float64, rows), input)
	}
	t.inputs = append(t.inputs, slices.Repeat([]float64{1}, rows))
	for c, class := range t.classes {
		information := mat.NewSymDense(len(t.inputs), nil)
		for a, input := range t.inputs {
			floats.MulTo(t.weighted, class.variance, input)
			for b, other := range t.inputs[:a] {
				information.SetSym(a, b, floats.Dot(t.weighted, other))
			}
			information.SetSym(a, a, floats.Dot(t.weighted, input)*(1+1e-9)+1e-100)
		}
		var chol mat.Cholesky
		t.classes[c].inverse = mat.NewSymDense(len(t.inputs), nil)
		if chol.Factorize(information) {
			_ = chol.InverseTo(t.classes[c].inverse) // a poor condition only makes a poor estimate
		}
	}
	return t
}

func centre(dst, x []float64) []float64 {
	copy(dst, x)
	floats.AddConst(-floats.Sum(x)/float64(len(x)), dst)
	return dst
}

// with estimates the score with p as one more parent.
func (t *logitGuess) with(p int) float64 {
	gain, inputs, shared := 0.0, t.s.Inputs(t.child, p), mat.NewVecDense(len(t.inputs), nil)
	for _, input := range inputs {
		centre(t.centred, input)
		for _, class := range t.classes {
			floats.MulTo(t.weighted, class.variance, t.centred)
			for j, other := range t.inputs {
				shared.SetVec(j, floats.Dot(t.weighted, other))
			}
			whole, slope := floats.Dot(t.weighted, t.centred), floats.Dot(t.centred, class.residual)
			if fresh := whole - mat.Inner(shared, class.inverse, shared); fresh > 1e-7*whole {
				gain += slope * slope / fresh / 2
			}
		}
	}
	return min(t.score+gain*t.s.Weight, 0) - t.s.penalty(t.child, len(t.classes)*len(inputs))
}

// without estimates the score with one parent fewer.
func (t *logitGuess) without(p int) float64 {
	first, count := t.span(p)
	loss := 0.0
	for c, class := range t.classes {
		for j := first; j < first+count; j++ {
			if w, variance := t.logit[c].Weights[j], class.inverse.At(j, j); variance > 0 {
				loss += w * w / variance / 2
			}
		}
	}
	return t.score - loss*t.s.Weight + t.s.penalty(t.child, len(t.classes)*count)
}
