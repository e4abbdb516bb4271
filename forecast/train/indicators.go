package train

import (
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/wardcast/wardcast/forecast/internal/indicator"
	"github.com/wardcast/wardcast/forecast/internal/inputs"
	"github.com/wardcast/wardcast/internal/learn"
	"github.com/wardcast/wardcast/internal/parallel"
)

// sequel is a rollout with the mean reading that followed, on the network's scale.
type sequel struct {
	*indicator.Case
	actual float64
}

// fitIndicators corrects the rollouts in two levels, as for drugs: all variables together, and then each.
func (j *job) fitIndicators() error {
	l := j.layout
	rows := thin(j.where(func(s sample) bool { return !s.thinned && s.time(s.at).Before(s.chart.Last()) }), j.moments/7)
	if j.Uncorrected {
		rows = nil
	}
	cases := parallel.Map(len(rows), func(n int) [][indicator.Slices]indicator.Case {
		s := j.samples[rows[n]]
		return indicator.Cases(l, l.Read(s.chart), j.rows[rows[n]], s.time(s.at), indicator.Slices)
	})
	j.parts.Indicators = make(indicator.Model, len(l.Variables))
	parallel.For(indicator.Slices, func(slice int) {
		sequels := make([][]sequel, len(l.Variables))
		for n, i := range rows {
			s := j.samples[i]
			from := s.time(s.at).Add(time.Duration(slice) * l.Slice.Duration())
			for k := range l.Variables {
				v := &l.Variables[k]
				if next := s.chart.Observed(v.Code).Summarize(from, from.Add(l.Slice.Duration())); v.Indicator() && next.Count > 0 {
					sequels[k] = append(sequels[k], sequel{&cases[n][k][slice], v.Score(next.Mean)})
				}
			}
		}
		none := indicator.Correction{Shift: learn.Linear{Weights: make([]float64, indicator.Terms)}, Spread: [2]float64{1, 1}}
		common := refine(none, slices.Concat(sequels...))
		for k := range l.Variables {
			j.parts.Indicators[k][slice] = refine(j.first.correction(k, slice, common), sequels[k])
		}
	})
	return nil
}

// refine moves a correction as far as some sequels warrant.
func refine(prior indicator.Correction, sequels []sequel) indicator.Correction {
	const doubt = 60 // sequels that count as much as the prior
	if len(sequels) < doubt {
		return prior
	}
	var terms [][]float64
	var left []float64
	for _, s := range sequels {
		terms, left = append(terms, s.Terms[:]), append(left, s.actual-prior.Correct(s.Case).Mean)
	}
	c := indicator.Correction{Shift: fitMedian(terms, left, doubt)}
	c.Shift.Bias = rounded(c.Shift.Bias + prior.Shift.Bias)
	floats.Add(c.Shift.Weights, prior.Shift.Weights)
	roundAll(c.Shift.Weights)

	c.Widening = fitWidening(prior, c, sequels)
	c.Spread = [2]float64{1, 1}

	var misses [2][]float64 // in half-widths of the band so far
	for _, s := range sequels {
		misses[s.Measured] = append(misses[s.Measured], s.miss(&c))
	}
	for measured, own := range misses {
		c.Spread[measured] = prior.Spread[measured]
		slices.Sort(own)
		if len(own) > 0 {
			trust := float64(len(own)) / float64(len(own)+doubt)
			c.Spread[measured] = rounded(trust*stat.Quantile(0.8, stat.Empirical, own, nil) + (1-trust)*prior.Spread[measured])
		}
	}
	c.Spread[0] = max(c.Spread[0], c.Spread[1]) // knowing less never narrows a band
	return c
}

// miss is how far the reading lay from its forecast, in half-widths of the band.
func (s sequel) miss(c *indicator.Correction) float64 {
	e := c.Correct(s.Case)
	return math.Abs(s.actual-e.Mean) / (inputs.BandDeviations * max(e.Deviation, 0.01))
}

// fitWidening learns how the misses of a shifted forecast grow with illness, starting from the prior's widening.
func fitWidening(prior, shifted indicator.Correction, sequels []sequel) [2]float64 {
	const penalty = 20
	shifted.Spread, shifted.Widening = prior.Spread, prior.Widening
	var terms [][]float64
	task := learn.Task{Loss: learn.Poisson} // for its log link
	for _, s := range sequels {
		terms, task.Y = append(terms, []float64{s.Illness[0], s.Illness[1], float64(s.Measured)}), append(task.Y, min(2*s.miss(&shifted), 10))
	}
	weights := learn.FitLinear(learn.Terms(terms), task, penalty).Weights
	return [2]float64{rounded(prior.Widening[0] + weights[0]), rounded(prior.Widening[1] + weights[1])}
}

// fitMedian minimises absolute errors, by reweighted least squares. The penalty is
// in units of the mean error, so a steady variable tells more with each case.
func fitMedian(terms [][]float64, y []float64, penalty float64) learn.Linear {
	const rounds, least = 8, 0.01
	data, task := learn.Terms(terms), learn.Task{Loss: learn.Squared, Y: y, Weight: make([]float64, len(y))}
	fit := learn.Linear{Weights: make([]float64, len(terms[0]))}
	for range rounds {
		mean := 0.0
		for i := range y {
			miss := max(math.Abs(y[i]-fit.Score(terms[i])), least)
			task.Weight[i], mean = 1/miss, mean+miss/float64(len(y))
		}
		fit = learn.FitLinear(data, task, penalty*mean)
	}
	return fit
}
