// Package compare sets models side by side, and beside NEWS2, on the forecasts that they made at
// the time for the same patients. It says whether each has earned the right to page. It is pure.
package compare

import (
	"slices"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/alerts/oversight"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/forecast/gate"
	"github.com/wardcast/wardcast/study/rehearse"
)

// A Comparison gathers the evidence on some models, a stay at a time. It keeps no chart.
type Comparison struct {
	models     []*forecast.Model
	rules      alerts.Rules
	since, now time.Time

	first    time.Time  // the earliest forecast that counts
	evidence []evidence // by model
	stays    []stayTally
}

type evidence struct {
	cases              []gate.Case
	worsening, endings oversight.Cases
}

// stayTally is a stay's part in the figures on pages. Its lists are by model, and then for NEWS2.
type stayTally struct {
	weight, days  float64
	events        int
	pages, caught []int
}

// New begins a comparison on the forecasts since a moment. The first model's card says what counts as deterioration.
func New(models []*forecast.Model, rules alerts.Rules, since, now time.Time) *Comparison {
	return &Comparison{models: models, rules: rules, since: since, now: now, evidence: make([]evidence, len(models))}
}

// Deteriorations returns the times of a stay's events, as the comparison counts them.
func (c *Comparison) Deteriorations(chart *clinical.Chart) []time.Time {
	return chart.Deteriorations(c.models[0].Card.Deterioration...)
}

// Add counts a stay, given each model's stored forecasts for it. Its weight is how many like it it stands for.
func (c *Comparison) Add(chart *clinical.Chart, stored [][]forecast.Forecast, weight float64) {
	events := c.Deteriorations(chart)
	live := c.shared(chart, stored, events)
	if len(live[0]) == 0 {
		return
	}
	for _, i := range oversight.Scored(chart, live[0], c.now) {
		at := live[0][i].AsOf
		one := gate.Case{Moment: gate.MomentOf(chart, at), Happened: clinical.AnyWithin(events, at, at.Add(clinical.Day)), Weight: weight}
		for m := range c.evidence {
			e := &c.evidence[m]
			one.Chance = live[m][i].Deteriorate24h
			e.cases = append(e.cases, one)
			e.worsening.Add(chart.Stay, one.Chance, one.Happened, weight)
		}
	}
	if i, ok := oversight.FirstDay(chart, live[0]); ok {
		_, outcome, _ := chart.Discharged()
		for m := range c.evidence {
			c.evidence[m].endings.Add(chart.Stay, live[m][i].Death, outcome == clinical.Died, weight)
		}
	}
	if c.first.IsZero() || live[0][0].AsOf.Before(c.first) {
		c.first = live[0][0].AsOf
	}
	c.stays = append(c.stays, c.tally(chart, live, events, weight))
}

// shared returns each model's live forecasts for the moments at which all of them made one.
func (c *Comparison) shared(chart *clinical.Chart, stored [][]forecast.Forecast, events []time.Time) [][]forecast.Forecast {
	live, makers := make([][]forecast.Forecast, len(stored)), map[int64]int{}
	for m := range stored {
		live[m] = oversight.Followed{Chart: chart, Forecasts: stored[m]}.Live(events)
		for _, f := range live[m] {
			makers[f.AsOf.UnixMicro()]++
		}
	}
	for m := range live {
		live[m] = slices.DeleteFunc(live[m], func(f forecast.Forecast) bool {
			return makers[f.AsOf.UnixMicro()] < len(live) || f.AsOf.Before(c.since) || f.AsOf.After(c.now)
		})
	}
	return live
}

// tally replays a stay's pages, from its first shared forecast until a day after its last, or its end.
func (c *Comparison) tally(chart *clinical.Chart, live [][]forecast.Forecast, events []time.Time, weight float64) stayTally {
	from, until := live[0][0].AsOf, slices.MinFunc([]time.Time{c.now, live[0][len(live[0])-1].AsOf.Add(clinical.Day)}, time.Time.Compare)
	if end, _, ended := chart.Discharged(); ended {
		until = end
	}
	events = slices.DeleteFunc(slices.Clone(events), func(at time.Time) bool { return !at.After(from) || at.After(until) })
	t := stayTally{weight: weight, days: until.Sub(from).Hours() / 24, events: len(events)}
	count := func(pages []time.Time) {
		pages = slices.DeleteFunc(pages, func(at time.Time) bool { return at.Before(from) || at.After(until) })
		missed := slices.DeleteFunc(slices.Clone(events), func(event time.Time) bool {
			return slices.ContainsFunc(pages, func(page time.Time) bool { return page.Before(event) && event.Sub(page) <= clinical.Day })
		})
		t.pages, t.caught = append(t.pages, len(pages)), append(t.caught, len(events)-len(missed))
	}
	for m, model := range c.models {
		trace := forecast.RiskTrace{Chart: chart}
		for _, f := range live[m] {
			trace.Times, trace.Risks = append(trace.Times, f.AsOf), append(trace.Risks, f.Risk)
		}
		count(rehearse.RiskPages(trace, c.rules, model.Card.Thresholds))
	}
	count(rehearse.NEWS2Pages(chart, c.rules))
	return t
}
