package rehearse

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
)

// RiskPages replays a stay through the risk rule, with risks that were forecast before, and returns
// when it would have paged. Before the first of those risks, the model raises no alert.
func RiskPages(trace forecast.RiskTrace, rules alerts.Rules, thresholds forecast.Thresholds) []time.Time {
	lowest := math.Inf(1)
	rules = everywhere(only(rules, alerts.Risk), func(s *alerts.Settings) { lowest = min(lowest, cmp.Or(s.Risk.Threshold, thresholds.Warning)) })
	if !comesNear(trace, lowest) {
		return nil
	}
	return pageTimes(trace.Chart, rules, alerts.Situation{Thresholds: thresholds, Risk: func(at time.Time) forecast.Risk {
		if at.Before(trace.Times[0]) {
			return forecast.Risk{Deteriorate24h: math.NaN()}
		}
		return outline{RiskTrace: trace}.risk(at)
	}})
}

// NEWS2Pages replays a stay through the NEWS2 rule, and returns when it would have paged.
func NEWS2Pages(chart *clinical.Chart, rules alerts.Rules) []time.Time {
	return pageTimes(chart, only(rules, alerts.NEWS2), alerts.Situation{})
}

// only leaves on the rule of risk or that of NEWS2, and switches off what else can be. The limits stay, as NEWS2 reads them.
func only(rules alerts.Rules, rule alerts.Rule) alerts.Rules {
	rules.Defined = nil
	return everywhere(rules, func(s *alerts.Settings) {
		s.Risk.Enabled, s.NEWS2.Enabled = s.Risk.Enabled && rule == alerts.Risk, s.NEWS2.Enabled && rule == alerts.NEWS2
		s.Labs.Enabled, s.Vitals.Enabled, s.Repeat.Enabled, s.Overdue.Enabled, s.Outcomes = false, false, false, false, nil
	})
}

// comesNear reports whether any of a stay's risks is high enough for the rule to act on.
func comesNear(trace forecast.RiskTrace, threshold float64) bool {
	return slices.ContainsFunc(trace.Risks, func(r forecast.Risk) bool { return r.Deteriorate24h >= alerts.NearRisk*threshold })
}

// pageTimes returns when the rules of risk and NEWS2 page.
func pageTimes(chart *clinical.Chart, rules alerts.Rules, s alerts.Situation) (times []time.Time) {
	whole := outline{forecast.RiskTrace{Chart: chart}, sets(events(chart, func(string) bool { return true }))}
	whole.replay(rules, s, func(n alerts.Notice) {
		if n.Rule == alerts.Risk || n.Rule == alerts.NEWS2 {
			times = append(times, n.Updated)
		}
	})
	return times
}

// replay shows the rules each set of the outline, and acknowledges each page at once.
func (o outline) replay(rules alerts.Rules, s alerts.Situation, page func(alerts.Notice)) {
	var watch alerts.Watch
	record := clinical.NewRecord(o.Chart.Patient)
	s.Replay = true
	for set := range o.sets {
		s.Now, s.Changed = set[0].Time, s.Changed[:0]
		for _, e := range set {
			changes, _ := record.Apply(e)
			s.Changed = append(s.Changed, changes...)
		}
		s.Chart = record.Chart(o.Chart.Stay)
		for _, n := range watch.Review(rules, s) {
			if n.Page {
				page(n)
				_, _ = watch.Act(alerts.Action{Alert: n.ID, Kind: alerts.Ack}, s.Now) // it has just been opened
			}
		}
	}
}
