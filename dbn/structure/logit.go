package structure

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A logitTrial is a discrete child fitted as a logit. It estimates what
// another parent would add by Rao's score test, which needs no further fit.
type logitTrial struct {
	s                    *scorer
	child                int
	score, logLikelihood float64
	classes              []classFit
	scratch              []float64
}

// A classFit is one class's share of the fit, by row.
type classFit struct {
	residual []float64   // observed, less expected
	root     []float64   // the square root of the variance
	basis    [][]float64 // the inputs times root, made orthonormal
}

func (s *scorer) newLogitTrial(child int, parents []int) *logitTrial {
	rows, states := s.Rows(child), len(s.Children[child].States)
	t := &logitTrial{s: s, child: child, score: never, scratch: make([]float64, len(rows))}
	logit, err := s.Logit(child, parents)
	if err != nil {
		return t
	}
	inputs := s.Inputs(child, parents...)
	for range states - 1 {
		t.classes = append(t.classes, classFit{residual: make([]float64, len(rows)), root: make([]float64, len(rows))})
	}
	x, chances, logLikelihood := make([]float64, len(inputs)), make([]float64, states), 0.0
	for k, r := range rows {
		for j, input := range inputs {
			x[j] = input[k]
		}
		class := int(s.Children[child].Codes[r])
		logLikelihood += math.Log(logit.Chances(x, chances)[class])
		for c, p := range chances[1:] {
			t.classes[c].residual[k], t.classes[c].root[k] = -p, math.Sqrt(p*(1-p))
		}
		if class > 0 {
			t.classes[class-1].residual[k]++
		}
	}
	t.logLikelihood = logLikelihood * s.Weight
	t.score = t.logLikelihood - s.penalty(child, (states-1)*(len(inputs)+1))
	inputs = append(inputs, slices.Repeat([]float64{1}, len(rows)))
	for c := range t.classes {
		class := &t.classes[c]
		for _, input := range inputs {
			if length := class.project(t.scratch, input); length > 0 {
				class.basis = append(class.basis, floats.ScaleTo(make([]float64, len(rows)), 1/length, t.scratch))
			}
		}
	}
	return t
}

// project writes to dst the part of the weighted input that the basis lacks,
// and returns its length, or zero if there is none to speak of.
func (c *classFit) project(dst, input []float64) float64 {
	whole := floats.Dot(floats.MulTo(dst, input, c.root), dst)
	for _, b := range c.basis {
		floats.AddScaled(dst, -floats.Dot(dst, b), b)
	}
	if rest := floats.Dot(dst, dst); rest > 1e-12*whole {
		return math.Sqrt(rest)
	}
	return 0
}

// with estimates the score with p as one more parent.
func (t *logitTrial) with(p int) float64 {
	gain, inputs := 0.0, t.s.Inputs(t.child, p)
	for _, input := range inputs {
		floats.AddConst(-floats.Sum(input)/float64(len(input)), input)
		for c := range t.classes {
			if length := t.classes[c].project(t.scratch, input); length > 0 {
				z := floats.Dot(input, t.classes[c].residual) / length
				gain += z * z / 2
			}
		}
	}
	return min(t.score+gain*t.s.Weight, 0) - t.s.penalty(t.child, len(t.classes)*len(inputs))
}
