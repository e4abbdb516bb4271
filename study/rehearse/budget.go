package rehearse

import (
	"context"
	"iter"
	"math"
	"math/bits"
	"slices"
	"sort"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/internal/parallel"
)

// Thresholds returns a model's default thresholds: those that keep the default
// rules to a budget of pages per 100 patient-days. They are zero without any days.
func Thresholds(traces []forecast.RiskTrace, budget float64) forecast.Thresholds {
	warning := Threshold(traces, alerts.Defaults(), budget)
	return forecast.Thresholds{Warning: warning, Urgent: alerts.UrgentRisk(warning), Budget: budget}
}

// Threshold returns a risk threshold, to three figures, at which the rule sends
// at most budget pages per 100 patient-days, while at the next lower one it sends
// more. Every page counts: for a rise, for the threshold and for worsening.
func Threshold(traces []forecast.RiskTrace, rules alerts.Rules, budget float64) float64 {
	return searchThreshold(traces, rules, budget, func(float64) {})
}

func searchThreshold(traces []forecast.RiskTrace, rules alerts.Rules, budget float64, progress func(done float64)) float64 {
	var total float64
	for _, c := range traces {
		total += days(c.Chart)
	}
	if total == 0 {
		return 0
	}
	rules.Defined = nil
	// Candidates run from 0.000100 to 0.999, with 900 in each power of ten.
	const candidates = 4 * 900
	candidate := func(i int) float64 { return float64(100+i%900) / math.Pow10(6-i/900) }
	tried, tries := 0, bits.Len(candidates)
	return candidate(sort.Search(candidates-1, func(i int) bool {
		progress(float64(tried) / float64(tries))
		tried++
		rules := everywhere(rules, func(s *alerts.Settings) {
			s.Risk.Threshold, s.Escalate = candidate(i), alerts.Escalation{}
			s.NEWS2.Enabled, s.Overdue.Enabled, s.Labs = false, false, alerts.LabSettings{}
		})
		pages := 0
		for _, n := range parallel.Map(len(traces), func(j int) int { return countPages(traces[j], rules, candidate(i)) }) {
			pages += n
		}
		return 100*float64(pages)/total <= budget
	}))
}

// An outline is a stay cut down to what the risk rule reads: its moves, its exclusions and its risks.
// It is several times the size of its trace, so it is made afresh for each replay.
type outline struct {
	forecast.RiskTrace
	sets iter.Seq[[]clinical.Event]
}

func outlineOf(c forecast.RiskTrace) outline {
	all := slices.Grow(events(c.Chart, alerts.BearsOnExclusions), len(c.Times))
	for _, at := range c.Times {
		// The rule tells a measurement, which may clear an alert, from a drug or a move.
		e := clinical.Event{Time: at, Patient: c.Chart.Patient, Stay: c.Chart.Stay, Kind: clinical.Drug, Code: "any"}
		if measuredAt(c.Chart, at) {
			e.Kind, e.Value = clinical.Observation, clinical.Number(0)
		}
		all = append(all, e)
	}
	return outline{c, sets(all)}
}

func measuredAt(chart *clinical.Chart, at time.Time) bool {
	for _, series := range chart.Observations() {
		if r, ok := series.Latest(at); ok && r.Time.Equal(at) {
			return true
		}
	}
	return false
}

func (o outline) risk(at time.Time) forecast.Risk {
	i := sort.Search(len(o.Times), func(i int) bool { return o.Times[i].After(at) })
	if i == 0 {
		return forecast.Risk{}
	}
	return o.Risks[i-1]
}

func countPages(trace forecast.RiskTrace, rules alerts.Rules, threshold float64) (pages int) {
	if !comesNear(trace, threshold) {
		return 0
	}
	o := outlineOf(trace)
	o.replay(rules, alerts.Situation{Risk: o.risk}, func(alerts.Notice) { pages++ })
	return pages
}

// follow forecasts each stay at every moment that the monitor would.
func follow(ctx context.Context, charts []*clinical.Chart, model *forecast.Model, progress func(done float64)) []forecast.RiskTrace {
	return parallel.Map(len(charts), func(i int) forecast.RiskTrace {
		progress(float64(i) / float64(len(charts)))
		c, tracker := forecast.RiskTrace{Chart: charts[i]}, model.Track(charts[i])
		for set := range sets(events(c.Chart, func(string) bool { return ctx.Err() == nil })) {
			if at := set[0].Time; c.Chart.OpenAt(at) {
				c.Times, c.Risks = append(c.Times, at), append(c.Risks, tracker.Chances(at))
			}
		}
		return c
	})
}
