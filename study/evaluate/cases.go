package evaluate

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/internal/parallel"
)

// The events whose chances are scored, as indices of eventKinds.
const (
	death = iota
	deteriorate24h
	deteriorate7d
	intensiveCare
)

var eventKinds = [...]struct{ name, title string }{
	{"p_death", "Death before the stay ends"},
	{"p_deteriorate_24h", "Deterioration in 24 hours"},
	{"p_deteriorate_7d", "Deterioration in 7 days"},
	{"p_icu", "A move to intensive care"},
}

// leastNEWS2Parts is how many of its seven parameters NEWS2 needs to be a fair rival.
const leastNEWS2Parts = 4

// An instance is one forecast beside what happened. What is not known is NaN.
type instance struct {
	patient string
	week    int // from 0
	age     float64
	sex     string
	news2   float64

	chance, happened [len(eventKinds)]float64
	remaining        outcome
	drugs            []outcome
	indicators       []outcome
}

// outcome is a forecast number, the guess that nothing changes, and the truth.
type outcome struct {
	code string
	forecast.Band
	unchanged, actual float64
}

// tracker is the part of [forecast.Tracker] that is scored.
type tracker interface {
	Forecast(at time.Time) forecast.Forecast
	Trajectory(at time.Time) forecast.Trajectory
}

func tracking(model *forecast.Model) func(*clinical.Chart) tracker {
	return func(chart *clinical.Chart) tracker { return model.Track(chart) }
}

// collect forecasts each stay at each landmark at which it is known to be open.
func collect(ctx context.Context, charts []*clinical.Chart, landmarks []clinical.Span, track func(*clinical.Chart) tracker, indicators bool) ([]*instance, error) {
	cases := make([][]*instance, len(charts))
	err := parallel.Try(len(charts), func(i int) error {
		chart := charts[i]
		t, until := track(chart), followed(chart)
		for _, landmark := range landmarks {
			at := chart.Admitted().Add(landmark.Duration())
			if !chart.OpenAt(at) || at.After(until) {
				break
			}
			c := newInstance(chart, at, t.Forecast(at))
			if indicators && observedAfter(chart, at) {
				c.indicators = indicatorOutcomes(chart, t.Trajectory(at).Slices[0])
			}
			cases[i] = append(cases[i], c)
		}
		return ctx.Err()
	})
	return slices.Concat(cases...), err
}

// followed returns the last moment that a chart speaks of.
func followed(chart *clinical.Chart) time.Time {
	if end, _, ended := chart.Discharged(); ended {
		return end
	}
	return chart.Last()
}

// knownUntil reports whether all that befell the stay up to a moment is on its chart.
func knownUntil(chart *clinical.Chart, t time.Time) bool {
	return !chart.Open() || !chart.Last().Before(t)
}

func newInstance(chart *clinical.Chart, at time.Time, f forecast.Forecast) *instance {
	unknown := math.NaN()
	c := &instance{
		patient: chart.Patient, week: clinical.Weekly.Index(chart.Admitted(), at),
		age: latest(chart.Observed("age"), at), news2: unknown,
		chance:    [...]float64{f.Death, f.Deteriorate24h, f.Deteriorate7d, unknown},
		happened:  [...]float64{unknown, deteriorates(chart, at, clinical.Day), deteriorates(chart, at, clinical.Week), unknown},
		remaining: outcome{Band: forecast.Band{P10: f.RemainingP10, P50: f.RemainingP50, P90: f.RemainingP90}, actual: unknown},
	}
	if sex, ok := chart.Observed("sex").Latest(at); ok {
		c.sex = sex.Value.Word()
	}
	if score := clinical.NEWS2(chart, at, clinical.NEWS2Window); len(score.Parts) >= leastNEWS2Parts {
		c.news2 = float64(score.Total)
	}
	if end, how, ended := chart.Discharged(); ended {
		c.happened[death], c.remaining.actual = truth(how == clinical.Died), end.Sub(at).Hours()/24
		if f.ICU != nil {
			c.chance[intensiveCare], c.happened[intensiveCare] = *f.ICU, truth(clinical.AnyWithin(chart.Escalations(), at, end))
		}
	}
	if until := at.Add(clinical.Week); knownUntil(chart, until) {
		for drug, chance := range f.Drugs {
			doses := chart.Given(drug)
			before := doses.Search(at)
			c.drugs = append(c.drugs, outcome{
				code: drug, Band: forecast.Band{P50: chance},
				unchanged: truth(before > doses.Search(at.Add(-clinical.Day))), actual: truth(doses.Search(until) > before),
			})
		}
	}
	return c
}

func deteriorates(chart *clinical.Chart, at time.Time, within time.Duration) float64 {
	until := at.Add(within)
	if !knownUntil(chart, until) {
		return math.NaN()
	}
	return truth(clinical.AnyWithin(chart.Deteriorations(), at, until))
}

func observedAfter(chart *clinical.Chart, at time.Time) bool {
	for _, series := range chart.Observations() {
		if series.Search(at) < series.Len() {
			return true
		}
	}
	return false
}

// indicatorOutcomes covers the variables that were measured both before the slice and in it.
func indicatorOutcomes(chart *clinical.Chart, next forecast.SliceForecast) []outcome {
	if !knownUntil(chart, next.To) {
		return nil
	}
	outcomes := make([]outcome, 0, len(next.Indicators))
	for code, band := range next.Indicators {
		series := chart.Observed(code)
		last, then := latest(series, next.From), series.Summarize(next.From, next.To)
		if _, numeric := then.Last.Value.Float(); numeric && !math.IsNaN(last) {
			outcomes = append(outcomes, outcome{code, band, last, then.Mean})
		}
	}
	return slices.Clone(outcomes) // no longer than it need be
}

func latest(series *clinical.Series, at time.Time) float64 {
	reading, _ := series.Latest(at)
	if x, ok := reading.Value.Float(); ok {
		return x
	}
	return math.NaN()
}

func truth(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

func filter(cases []*instance, keep func(*instance) bool) []*instance {
	return slices.DeleteFunc(slices.Clone(cases), func(c *instance) bool { return !keep(c) })
}

func column[T any](cases []*instance, of func(*instance) T) []T {
	values := make([]T, len(cases))
	for i, c := range cases {
		values[i] = of(c)
	}
	return values
}
