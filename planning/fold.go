package planning

import (
	"fmt"
	"slices"
	"time"

	"github.com/wardcast/wardcast/clinical"
)

// Fold moves each stay by whole weeks, so that all begin within so many weeks of the first. It makes one hospital of
// stays whose dates were scattered to hide who the patients are. Each stay becomes a patient of its own.
func Fold(charts []*clinical.Chart, weeks int) []*clinical.Chart {
	if len(charts) == 0 || weeks <= 0 {
		return charts
	}
	first := slices.MinFunc(charts, func(a, b *clinical.Chart) int { return a.Admitted().Compare(b.Admitted()) }).Admitted()
	var cohort clinical.Cohort
	for i, chart := range charts {
		const week = int64(clinical.Week / time.Second)
		since := (chart.Admitted().Unix() - first.Unix()) / week
		back, id := since-since%int64(weeks), fmt.Sprint(i)
		for _, e := range eventsOf(chart) {
			e.Patient, e.Stay, e.Time = id, id, e.Time.UTC().AddDate(0, 0, -7*int(back))
			cohort.Add(e)
		}
	}
	return cohort.Charts()
}

// eventsOf returns a chart's moves, end, observations and drugs, without the patient and stay.
func eventsOf(chart *clinical.Chart) (events []clinical.Event) {
	for _, move := range chart.Moves() {
		events = append(events, clinical.Event{Time: move.Time, Kind: clinical.Transfer, Ward: move.Ward, Level: move.Level})
	}
	events[0].Kind = clinical.Admit
	if end, outcome, ended := chart.Discharged(); ended {
		events = append(events, clinical.Event{Time: end, Kind: clinical.Discharge, Value: clinical.Word(string(outcome))})
	}
	add := func(kind clinical.Kind, code string, series *clinical.Series) {
		for i := range series.Len() {
			r := series.At(i)
			events = append(events, clinical.Event{Time: r.Time, Kind: kind, Code: code, Value: r.Value, Unit: r.Unit})
		}
	}
	for code, series := range chart.Observations() {
		add(clinical.Observation, code, series)
	}
	for drug, doses := range chart.Drugs() {
		add(clinical.Drug, drug, doses)
	}
	return events
}
