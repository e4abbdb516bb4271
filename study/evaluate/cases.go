package evaluate

import (
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/forecast/gate"
	"github.com/wardcast/wardcast/internal/parallel"
)

// A kind is an event whose chance is scored.
type kind struct {
	name, title, short string
	paging             string // the event in words, if its forecast can page
}

var (
	death          = kind{"p_death", "Death before the stay ends", "Death", ""}
	deteriorate24h = kind{"p_deteriorate_24h", "Deterioration in 24 hours", "24 hours", "a deterioration within 24 hours"}
	deteriorate7d  = kind{"p_deteriorate_7d", "Deterioration in 7 days", "7 days", ""}
	intensiveCare  = kind{"p_icu", "A move to intensive care", "Intensive care", ""}
)

// kindsOf returns the four kinds above, and then two for each named outcome of the cases.
func kindsOf(cases []*instance) []kind {
	kinds, names := []kind{death, deteriorate24h, deteriorate7d, intensiveCare}, map[string]bool{}
	for _, c := range cases {
		for _, o := range c.outcomes {
			names[o.Name] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		kinds = append(kinds,
			kind{forecast.OutcomeColumn(name, 12), "The outcome " + name + " in 12 hours", name + ", 12 hours", ""},
			kind{forecast.OutcomeColumn(name, 24), "The outcome " + name + " in 24 hours", name + ", 24 hours", name + " within 24 hours"})
	}
	return kinds
}

// An instance is one forecast beside what happened. What is not known is NaN.
type instance struct {
	gate.Moment
	week int // from 0
	ward string

	events     map[string]event // by the name of their kind; absent if it is not known what happened
	outcomes   []forecast.OutcomeChance
	remaining  outcome
	drugs      []outcome
	indicators []outcome
}

type event struct {
	chance   float64
	happened bool
}

// known keeps the cases in which it is known whether an event happened.
func known(cases []*instance, k kind) []*instance {
	return filter(cases, func(c *instance) bool {
		_, ok := c.events[k.name]
		return ok
	})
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
	Chances(at time.Time) forecast.Risk
	NextIndicators(at time.Time) forecast.SliceForecast
}

// A subject is a model as it is scored.
type subject struct {
	track   func(*clinical.Chart) tracker
	counted []string // the outcomes that it counts as deterioration
}

func subjectOf(model *forecast.Model) subject {
	return subject{func(chart *clinical.Chart) tracker { return model.Track(chart) }, model.Card.Deterioration}
}

// depth is how much of a forecast is scored.
type depth int

const (
	risksOnly depth = iota
	wholeForecast
	withIndicators
)

func (d depth) forecast(t tracker, at time.Time) forecast.Forecast {
	if d == risksOnly {
		return forecast.Forecast{Risk: t.Chances(at)}
	}
	return t.Forecast(at)
}

// collect forecasts each stay at each landmark at which it is known to be open.
func collect(ctx context.Context, charts []*clinical.Chart, landmarks []clinical.Span, model subject, d depth) ([]*instance, error) {
	cases := make([][]*instance, len(charts))
	err := parallel.Try(len(charts), func(i int) error {
		chart := charts[i]
		t, until := model.track(chart), chart.Followed()
		for _, landmark := range landmarks {
			at := chart.Admitted().Add(landmark.Duration())
			if !chart.OpenAt(at) || at.After(until) {
				break
			}
			c := newInstance(chart, at, d.forecast(t, at), model.counted)
			if d == withIndicators && observedAfter(chart, at) {
				c.indicators = indicatorOutcomes(chart, t.NextIndicators(at))
			}
			cases[i] = append(cases[i], c)
		}
		return ctx.Err()
	})
	return slices.Concat(cases...), err
}

// knownUntil reports whether all that befell the stay up to a moment is on its chart.
func knownUntil(chart *clinical.Chart, t time.Time) bool {
	_, ended := chart.Ended()
	return ended || !chart.Last().Before(t)
}

func newInstance(chart *clinical.Chart, at time.Time, f forecast.Forecast, counted []string) *instance {
	c := &instance{
		Moment: gate.MomentOf(chart, at), week: clinical.Weekly.Index(chart.Admitted(), at), ward: chart.PlaceAt(at).Ward,
		events: map[string]event{}, outcomes: f.Outcomes,
		remaining: outcome{Band: forecast.Band{P10: f.RemainingP10, P50: f.RemainingP50, P90: f.RemainingP90}, actual: math.NaN()},
	}
	// Where the chart stops within a window, an event that was seen counts. Its absence counts if
	// half the window was seen, so that on average the windows count by the share that was.
	within := func(name string, chance float64, times []time.Time, window time.Duration) {
		if happened := clinical.AnyWithin(times, at, at.Add(window)); happened || knownUntil(chart, at.Add(window/2)) {
			c.events[name] = event{chance, happened}
		}
	}
	within(deteriorate24h.name, f.Deteriorate24h, chart.Deteriorations(counted...), clinical.Day)
	within(deteriorate7d.name, f.Deteriorate7d, chart.Deteriorations(counted...), clinical.Week)
	for _, o := range f.Outcomes {
		// In the day after an onset the patient has the outcome, and cannot yet get it again.
		if onsets := chart.Happened(o.Name).Times(); !clinical.AnyWithin(onsets, at.Add(-clinical.Day), at) {
			within(forecast.OutcomeColumn(o.Name, 12), o.Within12h, onsets, 12*time.Hour)
			within(forecast.OutcomeColumn(o.Name, 24), o.Within24h, onsets, clinical.Day)
		}
	}
	if end, ended := chart.Ended(); ended {
		_, how, _ := chart.Discharged()
		c.events[death.name], c.remaining.actual = event{f.Death, how == clinical.Died}, end.Sub(at).Hours()/24
		if f.ICU != nil {
			c.events[intensiveCare.name] = event{*f.ICU, clinical.AnyWithin(chart.Escalations(), at, end)}
		}
	}
	if until := at.Add(clinical.Week); knownUntil(chart, until) {
		c.drugs = make([]outcome, 0, len(f.Drugs))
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
