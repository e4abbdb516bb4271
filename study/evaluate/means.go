package evaluate

import (
	"maps"
	"math"
	"slices"

	"github.com/wardcast/wardcast/internal/metrics"
)

// The figures on stays, drugs and indicators are all ratios of sums, so their intervals need only each patient's sums.

// leastForMean is how many outcomes a drug or indicator needs to count in the mean over them all.
const leastForMean = 10

func staysOf(c *instance) []outcome {
	if math.IsNaN(c.remaining.actual) {
		return nil
	}
	return []outcome{c.remaining}
}

// covered is 1 if the truth lay in the band, and else 0.
func (o outcome) covered() float64 { return truth(o.P10 <= o.actual && o.actual <= o.P90) }

func (s scorer) stay(cases []*instance) *Stay {
	cases = filter(cases, func(c *instance) bool { return staysOf(c) != nil })
	if len(cases) == 0 {
		return nil
	}
	constant := quantile(column(cases, func(c *instance) float64 { return c.remaining.actual }), 0.5)
	sums := metrics.NewSums(column(cases, patientOf), 5)
	for i, c := range cases {
		o := c.remaining
		sums.Add(i, 0, 1, math.Abs(o.P50-o.actual), math.Abs(constant-o.actual), o.covered(), math.Abs(o.P90-o.P10))
	}
	stay := &Stay{Forecasts: len(cases)}
	fill(sums.Bootstrap(s.draws, s.seed, func(totals []float64) []float64 {
		n := totals[0]
		return []float64{totals[1] / n, totals[2] / n, totals[3] / n, totals[4] / n}
	}), &stay.MAE, &stay.ConstantMAE, &stay.Cover80, &stay.Width80)
	return stay
}

func quantile(values []float64, level float64) float64 {
	return slices.Sorted(slices.Values(values))[int(level*float64(len(values)-1)+0.5)]
}

// A measure says how to score the outcomes of each drug, or of each indicator.
type measure struct {
	outcomes func(*instance) []outcome
	// terms appends width terms of an outcome, of which the first is 1.
	terms func(terms []float64, o outcome) []float64
	width int
	// Given the totals of one code's terms, figures scores it, and counts says whether it is part of the mean.
	figures func(totals []float64) [4]float64
	counts  func(totals []float64) bool
}

// scored is the figures of one code or, without a code, their means over the codes that count.
type scored struct {
	code      string
	forecasts int
	figures   []metrics.Estimate
}

// each returns the means, and then the figures of each code in order. It returns nil if there are no outcomes.
func (s scorer) each(cases []*instance, m measure) []scored {
	cases = filter(cases, func(c *instance) bool { return len(m.outcomes(c)) > 0 })
	if len(cases) == 0 {
		return nil
	}
	codes, sums := m.sum(cases)
	all, counted := []scored{{forecasts: len(cases)}}, make([]bool, len(codes))
	for i, totals := range slices.Collect(slices.Chunk(sums.Totals(), m.width)) {
		all, counted[i] = append(all, scored{code: codes[i], forecasts: int(totals[0])}), m.counts(totals)
	}
	estimates := sums.Bootstrap(s.draws, s.seed, func(totals []float64) []float64 {
		var means, n [4]float64
		values := make([]float64, 4, 4*len(all))
		for i := range codes {
			for j, v := range m.figures(totals[i*m.width:]) {
				if math.IsInf(v, 0) {
					v = math.NaN()
				}
				values = append(values, v)
				if counted[i] && !math.IsNaN(v) {
					means[j], n[j] = means[j]+v, n[j]+1
				}
			}
		}
		for j := range means {
			values[j] = means[j] / n[j]
		}
		return values
	})
	for i := range all {
		all[i].figures = estimates[4*i:][:4]
	}
	return all
}

// sum returns the cases' codes in order, and the sums of their terms, code after code.
func (m measure) sum(cases []*instance) ([]string, *metrics.Sums) {
	firsts := map[string]int{}
	for _, c := range cases {
		for _, o := range m.outcomes(c) {
			firsts[o.code] = 0
		}
	}
	codes := slices.Sorted(maps.Keys(firsts))
	for i, code := range codes {
		firsts[code] = i * m.width
	}
	sums := metrics.NewSums(column(cases, patientOf), len(codes)*m.width)
	var terms []float64
	for i, c := range cases {
		for _, o := range m.outcomes(c) {
			terms = m.terms(terms[:0], o)
			sums.Add(i, firsts[o.code], terms...)
		}
	}
	return codes, sums
}

func (s scorer) drugs(cases []*instance) (drugs []Drug) {
	// The terms. "No change" calls a drug with a chance of 0 or 1, so its squared errors are its wrong calls.
	const n, squares, given, called, hits, calledUnchanged, hitsUnchanged, width = 0, 1, 2, 3, 4, 5, 6, 7
	for _, one := range s.each(cases, measure{
		outcomes: func(c *instance) []outcome { return c.drugs },
		width:    width,
		terms: func(terms []float64, o outcome) []float64 {
			miss, call := o.P50-o.actual, truth(o.P50 >= 0.5)
			return append(terms, 1, miss*miss, o.actual, call, call*o.actual, o.unchanged, o.unchanged*o.actual)
		},
		figures: func(t []float64) [4]float64 {
			return [4]float64{
				t[squares] / t[n], (t[given] + t[calledUnchanged] - 2*t[hitsUnchanged]) / t[n],
				2 * t[hits] / (t[given] + t[called]), 2 * t[hitsUnchanged] / (t[given] + t[calledUnchanged]),
			}
		},
		counts: func(t []float64) bool { return t[given] >= leastForMean },
	}) {
		e := one.figures
		drugs = append(drugs, Drug{one.code, one.forecasts, e[0], e[1], e[2], e[3]})
	}
	return drugs
}

func (s scorer) indicators(cases []*instance) (indicators []Indicator) {
	const n, errors, errorsUnchanged, covered, width = 0, 1, 2, 3, 4 // the terms
	for i, one := range s.each(cases, measure{
		outcomes: func(c *instance) []outcome { return c.indicators },
		width:    width,
		terms: func(terms []float64, o outcome) []float64 {
			return append(terms, 1, math.Abs(o.P50-o.actual), math.Abs(o.unchanged-o.actual), o.covered())
		},
		figures: func(t []float64) [4]float64 {
			return [4]float64{t[errors] / t[n], t[errorsUnchanged] / t[n], t[errors] / t[errorsUnchanged], t[covered] / t[n]}
		},
		counts: func(t []float64) bool { return t[n] >= leastForMean },
	}) {
		e := one.figures
		if i == 0 { // errors in different units have no mean
			e[0], e[1] = metrics.Exactly(math.NaN()), metrics.Exactly(math.NaN())
		}
		indicators = append(indicators, Indicator{one.code, one.forecasts, e[0], e[1], e[2], e[3]})
	}
	return indicators
}
