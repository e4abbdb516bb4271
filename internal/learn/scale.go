package learn

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// Scaling is a way to bring columns to a mean of 0 and a variance of 1.
type Scaling int

// The ways of scaling.
const (
	// Ranks maps quantiles to those of a normal curve, which tames skew and outliers.
	Ranks Scaling = iota
	// Standard only shifts and stretches.
	Standard
)

// Scaler turns an input row into the terms of linear models: one for each
// curve, then one for each gap. Call Check after reading it from JSON.
type Scaler struct {
	Curves []Curve `json:"curves"`
	Gaps   []Gap   `json:"gaps,omitempty"`
}

// Curve maps a column along straight lines between points, and is level beyond
// them. A missing value maps to 0, the mean.
type Curve struct {
	Column int       `json:"column"`
	From   []float64 `json:"from"`
	To     []float64 `json:"to"`
}

// Gap is a term that says whether a column is missing.
type Gap struct {
	Column  int     `json:"column"`
	Present float64 `json:"present"`
	Missing float64 `json:"missing"`
}

// Len returns the number of terms.
func (s *Scaler) Len() int { return len(s.Curves) + len(s.Gaps) }

// Column returns the input column that a term comes from.
func (s *Scaler) Column(term int) int {
	if term < len(s.Curves) {
		return s.Curves[term].Column
	}
	return s.Gaps[term-len(s.Curves)].Column
}

// Append appends the terms of x to terms.
func (s *Scaler) Append(terms, x []float64) []float64 {
	for i := range s.Curves {
		c := &s.Curves[i]
		terms = append(terms, c.at(x[c.Column]))
	}
	for _, gap := range s.Gaps {
		terms = append(terms, gap.at(x[gap.Column]))
	}
	return terms
}

// Moved returns the same scaler for rows in which each column has gone to another.
func (s *Scaler) Moved(to []int) Scaler {
	moved := Scaler{slices.Clone(s.Curves), slices.Clone(s.Gaps)}
	for i, c := range s.Curves {
		moved.Curves[i].Column = to[c.Column]
	}
	for i, gap := range s.Gaps {
		moved.Gaps[i].Column = to[gap.Column]
	}
	return moved
}

// Check reports whether the scaler is sound for input rows of the given length.
func (s *Scaler) Check(width int) error {
	for term := range s.Len() {
		if column := s.Column(term); column < 0 || column >= width {
			return fmt.Errorf("the scaler reads column %d of %d", column, width)
		}
	}
	for _, c := range s.Curves {
		if len(c.From) == 0 || len(c.From) != len(c.To) || !slices.IsSorted(c.From) {
			return errors.New("a curve of the scaler lacks points, or they are out of order")
		}
	}
	return nil
}

func (g Gap) at(v float64) float64 { return [2]float64{g.Present, g.Missing}[one(math.IsNaN(v))] }

func (c *Curve) at(v float64) float64 {
	if math.IsNaN(v) {
		return 0
	}
	above := 0
	for _, from := range c.From {
		above += one(v > from)
	}
	switch above {
	case 0:
		return c.To[0]
	case len(c.From):
		return c.To[above-1]
	}
	i := above - 1
	return c.To[i] + (c.To[above]-c.To[i])*(v-c.From[i])/(c.From[above]-c.From[i])
}

// NewScaler fits a scaler to the given columns of x (nil: all). Each column gets
// a curve. Those missing in 2% to 98% of the rows get a gap, unless an earlier
// one is missing in just the same rows.
func NewScaler(x [][]float64, columns []int, how Scaling) *Scaler {
	if columns == nil {
		columns = upTo(width(x))
	}
	s := &Scaler{Curves: make([]Curve, len(columns))}
	missing, patterns := make([]float64, len(columns)), make([]uint64, len(columns))
	eachColumn(x, columns, func(i int, values []float64) {
		s.Curves[i] = fitCurve(columns[i], sortedSample(values), how)
		for row, v := range values {
			if math.IsNaN(v) {
				missing[i]++
				patterns[i] += mix(uint64(row))
			}
		}
	})
	for i, column := range columns {
		if share := missing[i] / float64(len(x)); share >= 0.02 && share <= 0.98 && slices.Index(patterns, patterns[i]) == i {
			unit := min(3, 1/math.Sqrt(share*(1-share)))
			s.Gaps = append(s.Gaps, Gap{column, short(-share * unit), short((1 - share) * unit)})
		}
	}
	return s
}

func fitCurve(column int, sorted []float64, how Scaling) Curve {
	n := len(sorted)
	if n == 0 || sorted[0] == sorted[n-1] {
		return Curve{column, []float64{0}, []float64{0}}
	}
	c, limit := Curve{column, []float64{sorted[0], sorted[n-1]}, []float64{sorted[0], sorted[n-1]}}, math.Inf(1)
	if how == Ranks {
		c.From, c.To = normalScores(sorted)
		limit = 3 // or a rare flag would outweigh all else
	}
	for i, v := range sorted {
		sorted[i] = c.at(v)
	}
	mean, deviation := stat.PopMeanStdDev(sorted, nil)
	for i, to := range c.To {
		c.To[i] = 0
		if deviation > 0 && !math.IsInf(deviation, 0) {
			c.To[i] = short(max(-limit, min(limit, (to-mean)/deviation)))
		}
	}
	return c
}

// normalScores returns some of the values, and the normal quantiles of their mid-ranks.
func normalScores(sorted []float64) (values, scores []float64) {
	n := len(sorted)
	for z := -2.5; z <= 2.5; z += 0.625 {
		values = append(values, sorted[int(distuv.UnitNormal.CDF(z)*float64(n))])
	}
	values = slices.Compact(values)
	if len(values) == 1 {
		values = []float64{sorted[0], sorted[n-1]}
	}
	for _, v := range values {
		first, _ := slices.BinarySearch(sorted, v)
		past, _ := slices.BinarySearch(sorted, math.Nextafter(v, math.Inf(1)))
		scores = append(scores, distuv.UnitNormal.Quantile(float64(first+past)/float64(2*n)))
	}
	return values, scores
}
