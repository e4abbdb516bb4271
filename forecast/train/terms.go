package train

import (
	"math"
	"slices"

	"github.com/wardcast/wardcast/forecast/internal/inputs"
	"github.com/wardcast/wardcast/internal/learn"
	"github.com/wardcast/wardcast/internal/parallel"
)

// The terms of every linear model are curves on columns of the rows. A term's
// spread is its prior: doubling it quarters its penalty.

// curve follows f through the given points, shifted so that its mean over the samples is zero.
func (j *job) curve(column int, f func(float64) float64, points ...float64) learn.Curve {
	c := learn.Curve{Column: column, From: slices.Compact(points)}
	for _, x := range c.From {
		c.To = append(c.To, f(x))
	}
	var sum, count float64
	var term []float64
	scaler := learn.Scaler{Curves: []learn.Curve{c}}
	for _, row := range j.rows {
		term = scaler.Append(term[:0], row)
		if !math.IsNaN(row[column]) {
			sum, count = sum+term[0], count+1
		}
	}
	for i, to := range c.To {
		c.To[i] = rounded(to - sum/max(count, 1))
	}
	return c
}

// line is a column times a factor. It is level beyond what the samples span, so that nothing extrapolates.
func (j *job) line(column int, factor float64) learn.Curve {
	low, high := math.Inf(1), math.Inf(-1)
	for _, row := range j.rows {
		if x := row[column]; !math.IsNaN(x) {
			low, high = min(low, x), max(high, x)
		}
	}
	if low > high {
		low, high = 0, 0
	}
	return j.curve(column, func(x float64) float64 { return factor * x }, rounded(low), rounded(high))
}

// logDays is the logarithm of a column of days from some day on, times a factor.
func (j *job) logDays(column int, from, factor float64) learn.Curve {
	days := slices.DeleteFunc([]float64{0, 0.5, 1, 2, 4, 8, 16, 32, 64}, func(d float64) bool { return d < from })
	return j.curve(column, func(d float64) float64 { return factor * math.Log1p(d) }, days...)
}

// careCurves describe the place and time of care.
func (j *job) careCurves() []learn.Curve {
	return []learn.Curve{
		j.line(inputs.InICU, 10), j.line(inputs.EverICU, 3), j.line(inputs.Coverage, 10), j.line(inputs.DrugsRunning, 0.7),
		j.logDays(inputs.Elapsed, 0, 3), j.logDays(inputs.Elapsed, 8, 3), j.logDays(inputs.SinceMove, 0, 2), j.logDays(inputs.Quiet, 0, 2),
	}
}

// stateCurves take the network's estimate of each variable.
func (j *job) stateCurves(factor float64) (curves []learn.Curve) {
	for i := range j.layout.Variables {
		if c := j.line(j.layout.Column(i, inputs.State), factor); len(c.From) > 1 {
			curves = append(curves, c)
		}
	}
	return curves
}

// systemCurves take the burden, and each system that has been measured.
func (j *job) systemCurves() []learn.Curve {
	curves := []learn.Curve{j.line(inputs.Burden, 5)}
	for i := range j.layout.Systems {
		if c := j.line(j.layout.SystemColumn(i), 2.5); len(c.From) > 1 {
			curves = append(curves, c)
		}
	}
	return curves
}

// termsOf applies a maker of terms to every sample's row.
func (j *job) termsOf(appendTerms func(terms, row []float64) []float64) [][]float64 {
	width := len(appendTerms(nil, j.rows[0]))
	return parallel.Map(len(j.rows), func(i int) []float64 { return appendTerms(make([]float64, 0, width), j.rows[i]) })
}

func roundAll(numbers []float64) {
	for i, x := range numbers {
		numbers[i] = rounded(x)
	}
}
