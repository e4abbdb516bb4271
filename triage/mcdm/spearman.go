package mcdm

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"
)

// Correlation is Spearman's coefficient, with its two-sided p-value. Between two
// yes-or-no variables it equals Kendall's, which the paper uses for sex.
type Correlation struct {
	R float64 `json:"r"`
	P float64 `json:"p"`
}

// variable is a column of values, with its known cases in rising order.
type variable struct {
	values []float64
	order  []int32
}

func newVariable(values []float64) *variable {
	v := &variable{values: values}
	for i, x := range values {
		if !math.IsNaN(x) {
			v.order = append(v.order, int32(i))
		}
	}
	slices.SortFunc(v.order, func(a, b int32) int { return cmp.Compare(values[a], values[b]) })
	return v
}

// correlator correlates variables over cases that count so many times each.
type correlator struct {
	counts       []float64
	both, ra, rb []float64
}

func newCorrelator(counts []float64) *correlator {
	n := len(counts)
	return &correlator{counts, make([]float64, n), make([]float64, n), make([]float64, n)}
}

// spearman ranks anew the cases in which both are known. The p-value is from Student's t.
func (c *correlator) spearman(a, b *variable) Correlation {
	var n float64
	for i, count := range c.counts {
		c.both[i] = 0
		if !math.IsNaN(a.values[i] + b.values[i]) {
			c.both[i], n = count, n+count
		}
	}
	a.rank(c.ra, c.both, n)
	b.rank(c.rb, c.both, n)
	var ab, aa, bb float64
	for i, w := range c.both {
		ab, aa, bb = ab+w*c.ra[i]*c.rb[i], aa+w*c.ra[i]*c.ra[i], bb+w*c.rb[i]*c.rb[i]
	}
	if n < 3 || aa == 0 || bb == 0 {
		return Correlation{0, 1}
	}
	r := max(-1, min(1, ab/math.Sqrt(aa*bb)))
	t := math.Abs(r) * math.Sqrt((n-2)/max(1-r*r, 1e-300))
	return Correlation{r, 2 * distuv.StudentsT{Sigma: 1, Nu: n - 2}.CDF(-t)}
}

// rank writes each known case's mid-rank, less the mean rank.
func (v *variable) rank(ranks, counts []float64, total float64) {
	below := -total / 2
	for rest := v.order; len(rest) > 0; {
		tied, weight := 0, 0.0
		for ; tied < len(rest) && v.values[rest[tied]] == v.values[rest[0]]; tied++ {
			weight += counts[rest[tied]]
		}
		for _, i := range rest[:tied] {
			ranks[i] = below + weight/2
		}
		rest, below = rest[tied:], below+weight
	}
}
