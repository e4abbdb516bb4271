package learn

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Sums scores several linear models straight from an input row. It works out only the terms that have a weight.
type Sums struct {
	curves  []curvePieces
	pieces  []piece
	gaps    []Gap
	weights [][]float64 // by model: those of the curves, and then of the gaps
}

// curvePieces is a curve whose pieces lie from one place up to another.
type curvePieces struct{ column, from, to int32 }

// A piece is the straight line of a curve above a point.
type piece struct{ from, to, slope float64 }

// NewSums takes each model's weights, for the terms of the scalers one after another.
func NewSums(weights [][]float64, scalers ...*Scaler) *Sums {
	s, term := &Sums{}, 0
	var ofCurves, ofGaps []int
	weighed := func(term int) bool {
		return slices.ContainsFunc(weights, func(w []float64) bool { return w[term] != 0 })
	}
	for _, scaler := range scalers {
		for _, c := range scaler.Curves {
			if weighed(term) {
				s.addCurve(c)
				ofCurves = append(ofCurves, term)
			}
			term++
		}
		for _, gap := range scaler.Gaps {
			if weighed(term) {
				s.gaps, ofGaps = append(s.gaps, gap), append(ofGaps, term)
			}
			term++
		}
	}
	for _, all := range weights {
		var kept []float64
		for _, term := range slices.Concat(ofCurves, ofGaps) {
			kept = append(kept, all[term])
		}
		s.weights = append(s.weights, kept)
	}
	return s
}

func (s *Sums) addCurve(c Curve) {
	first := len(s.pieces)
	for i, from := range c.From {
		p := piece{from: from, to: c.To[i]}
		if i+1 < len(c.From) && c.From[i+1] > from {
			p.slope = (c.To[i+1] - c.To[i]) / (c.From[i+1] - from)
		}
		s.pieces = append(s.pieces, p)
	}
	s.curves = append(s.curves, curvePieces{int32(c.Column), int32(first), int32(len(s.pieces))})
}

// Columns returns the columns that the sums read.
func (s *Sums) Columns() (columns []int) {
	for _, c := range s.curves {
		columns = append(columns, int(c.column))
	}
	for _, gap := range s.gaps {
		columns = append(columns, gap.Column)
	}
	return columns
}

// Append appends each model's weighted sum at x. It uses the room after those for the terms.
func (s *Sums) Append(sums, x []float64) []float64 {
	models, count := len(s.weights), len(s.curves)+len(s.gaps)
	sums = slices.Grow(sums, models+count)
	terms := sums[len(sums)+models : len(sums)+models+count]
	for i, c := range s.curves {
		terms[i] = along(s.pieces[c.from:c.to], x[c.column])
	}
	for i, gap := range s.gaps {
		terms[len(s.curves)+i] = gap.at(x[gap.Column])
	}
	for _, weights := range s.weights {
		sums = append(sums, floats.Dot(weights, terms))
	}
	return sums
}

func along(pieces []piece, v float64) float64 {
	if math.IsNaN(v) {
		return 0
	}
	v = min(max(v, pieces[0].from), pieces[len(pieces)-1].from)
	i := 0
	for _, p := range pieces[1:] {
		i += one(v >= p.from)
	}
	return pieces[i].to + pieces[i].slope*(v-pieces[i].from)
}
