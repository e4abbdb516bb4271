package rehearse

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/clinical"
)

// events returns a stay's moves and its chosen readings, each received as it happened.
func events(chart *clinical.Chart, chosen func(code string) bool) []clinical.Event {
	all := make([]clinical.Event, 0, countChosen(chart, chosen))
	add := func(e clinical.Event) {
		e.Patient, e.Stay, e.Received = chart.Patient, chart.Stay, e.Time
		all = append(all, e)
	}
	kind := clinical.Admit
	for _, move := range chart.Moves() {
		add(clinical.Event{Time: move.Time, Kind: kind, Ward: move.Ward, Level: move.Level})
		kind = clinical.Transfer
	}
	addReadings := func(kind clinical.Kind, shelf iter.Seq2[string, *clinical.Series]) {
		for code, series := range shelf {
			for i := 0; i < series.Len() && chosen(code); i++ {
				r := series.At(i)
				add(clinical.Event{Time: r.Time, Kind: kind, Code: code, Value: r.Value, Unit: r.Unit})
			}
		}
	}
	addReadings(clinical.Observation, chart.Observations())
	addReadings(clinical.Drug, chart.Drugs())
	addReadings(clinical.OutcomeEvent, chart.Outcomes())
	addReadings(clinical.Unusable, chart.Unusables())
	if at, outcome, ended := chart.Discharged(); ended {
		add(clinical.Event{Time: at, Kind: clinical.Discharge, Value: clinical.Word(string(outcome))})
	}
	return all
}

// countChosen is about how many events a stay has with the chosen readings.
func countChosen(chart *clinical.Chart, chosen func(code string) bool) int {
	n := chart.Len()
	for code, series := range chart.Observations() {
		if !chosen(code) {
			n -= series.Len()
		}
	}
	return max(n, 0)
}

// baselines returns the readings of a patient's other stays that the rules about changes may
// compare with, and that the chart does not borrow. They are too old to page by themselves.
func baselines(chart *clinical.Chart, stays []*clinical.Chart, rules alerts.Defined) (earlier []clinical.Event) {
	admitted := chart.Admitted()
	for _, rule := range rules {
		for _, code := range rule.Measured() {
			for _, other := range stays {
				series := other.Observed(code)
				for i := series.Search(admitted.Add(-clinical.LeadIn)) - 1; i >= 0 && rule.Change != nil; i-- {
					r := series.At(i)
					earlier = append(earlier, clinical.Event{
						Time: r.Time, Received: admitted, Patient: chart.Patient, Kind: clinical.Observation, Code: code, Value: r.Value, Unit: r.Unit,
					})
				}
			}
		}
	}
	return earlier
}

// sets yields events in order of time, those of one moment together. The slice is reused.
func sets(events []clinical.Event) iter.Seq[[]clinical.Event] {
	type key struct { // much quicker to sort than the events
		micros int64
		index  int
	}
	order := make([]key, len(events))
	for i := range events {
		order[i] = key{events[i].Time.UnixMicro(), i}
	}
	slices.SortFunc(order, func(a, b key) int { return cmp.Or(cmp.Compare(a.micros, b.micros), a.index-b.index) })
	return func(yield func([]clinical.Event) bool) {
		var set []clinical.Event
		for i, k := range order {
			set = append(set, events[k.index])
			if i+1 < len(order) && order[i+1].micros == k.micros {
				continue
			}
			if !yield(set) {
				return
			}
			set = set[:0]
		}
	}
}

// end returns when a stay ended or, if it is open, was last heard of.
func end(chart *clinical.Chart) time.Time {
	if at, _, ended := chart.Discharged(); ended {
		return at
	}
	return chart.Last()
}

func days(chart *clinical.Chart) float64 { return end(chart).Sub(chart.Admitted()).Hours() / 24 }
