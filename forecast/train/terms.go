package train

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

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

// parents are the terms of the network's outcome nodes.
func (j *job) parents() learn.Scaler {
	curves := j.careCurves()
	if j.Stage != Static {
		curves = append(curves, j.line(inputs.Burden, 5))
		for i := range j.layout.Organs {
			curves = append(curves, j.line(j.layout.OrganColumn(i), 2.5))
		}
	}
	if j.Stage != Learner {
		curves = append(curves, j.stateCurves(0.9)...)
	}
	return learn.Scaler{Curves: curves}
}

// summaries are the further terms of the second stage's linear models: normal
// scores of the statistics, and how far from the middle each variable's day has been.
func (j *job) summaries(columns []int) learn.Scaler {
	spreads := map[inputs.Statistic]float64{
		inputs.Recent: 1.2, inputs.DayMin: 0.7, inputs.DayMax: 0.7, inputs.DayTotal: 0.7,
		inputs.Mean: 0.7, inputs.Deviation: 0.7, inputs.Change: 0.7, inputs.Count: 0.7,
	}
	first, ranked := j.layout.Column(0, 0), []int{}
	statistic := func(column int) inputs.Statistic { return inputs.Statistic(column-first) % inputs.Statistics }
	for _, column := range columns {
		if column >= first && column < j.layout.Width() && spreads[statistic(column)] > 0 {
			ranked = append(ranked, column)
		}
	}
	scaler := learn.NewScaler(j.rows, ranked, learn.Ranks)
	scaler.Gaps = slices.DeleteFunc(scaler.Gaps, func(g learn.Gap) bool { return statistic(g.Column) != inputs.Recent })
	for _, c := range scaler.Curves {
		if statistic(c.Column) == inputs.Recent && len(c.From) > 4 {
			far := learn.Curve{Column: c.Column, From: c.From}
			for _, z := range c.To {
				far.To = append(far.To, rounded(1.7*(math.Abs(z)-0.8)))
			}
			scaler.Curves = append(scaler.Curves, far)
		}
		floats.Scale(spreads[statistic(c.Column)], c.To)
		roundAll(c.To)
	}
	for column := j.layout.WardColumn(0); column < first; column++ {
		scaler.Curves = append(scaler.Curves, j.line(column, 4.5))
	}
	scaler.Curves = append(scaler.Curves, j.line(inputs.MeanBurden, 1), j.line(inputs.BurdenChange, 1))
	return *scaler
}

// informative returns the columns worth giving to learners. It leaves out those
// that hardly vary, and statistics that nearly always repeat the recent value,
// as for a test that is done once a day.
func (j *job) informative() (columns []int) {
	rows := thin(j.where(func(sample) bool { return true }), 4000)
	differs := func(column int, from func(row []float64) float64) float64 {
		var different, known float64
		for _, i := range rows {
			if x := j.rows[i][column]; !math.IsNaN(x) {
				different, known = different+flag(math.Abs(x-from(j.rows[i])) > 1e-6*math.Abs(x)), known+1
			}
		}
		return different / max(known, 1)
	}
	for column := range j.layout.Column(0, 0) {
		columns = append(columns, column)
	}
	for v := range j.layout.Variables {
		recent := j.layout.Column(v, inputs.Recent)
		for s := range inputs.Statistics {
			column := j.layout.Column(v, s)
			if s == inputs.State && j.Stage == Learner {
				continue
			}
			if s == inputs.Recent || differs(column, func(row []float64) float64 { return row[recent] }) > 0.3 &&
				(s != inputs.Count || !j.layout.Variables[v].Steady) {
				columns = append(columns, column)
			}
		}
	}
	return columns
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
