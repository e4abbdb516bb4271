package rehearse

import (
	"math"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
)

// PageTimes replays a stay through the rules, with risks that were forecast before, and returns
// by rule when it would have paged. Before the first of those risks, the model raises no alert.
func PageTimes(trace forecast.RiskTrace, rules alerts.Rules, thresholds forecast.Thresholds) map[alerts.Rule][]time.Time {
	o := outline{RiskTrace: trace, sets: sets(events(trace.Chart, func(string) bool { return true }))}
	risk := func(at time.Time) forecast.Risk {
		if len(trace.Times) == 0 || at.Before(trace.Times[0]) {
			return forecast.Risk{Deteriorate24h: math.NaN()}
		}
		return o.risk(at)
	}
	times := map[alerts.Rule][]time.Time{}
	o.replay(rules, alerts.Situation{Risk: risk, Thresholds: thresholds}, func(n alerts.Notice) {
		times[n.Rule] = append(times[n.Rule], n.Updated)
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
