package forecast_test

import (
	"context"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/clinical/simulate"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/forecast/train"
)

var start = time.Date(2026, 1, 5, 0, 0, 0, 0, time.UTC)

// simulated is a quick model of a simulated hospital. It tests the plumbing, and says nothing of accuracy.
var simulated = sync.OnceValues(func() (*forecast.Model, error) {
	hospital, err := simulate.New(simulate.Options{Seed: 1, Start: start})
	if err != nil {
		return nil, err
	}
	var cohort clinical.Cohort
	for e := range hospital.Until(start.Add(60 * clinical.Day)) {
		cohort.Add(e)
	}
	return train.Fit(context.Background(), cohort.Charts(), train.Options{Quick: true})
})

func model(tb testing.TB) *forecast.Model {
	tb.Helper()
	m, err := simulated()
	if err != nil {
		tb.Fatal(err)
	}
	return m
}

func hour(h float64) time.Time { return start.Add(time.Duration(h*3600) * time.Second) }

func observe(h float64, code string, x float64) clinical.Event {
	return clinical.Event{Time: hour(h), Patient: "p", Stay: "s", Kind: clinical.Observation, Code: code, Value: clinical.Number(x)}
}

func admission() []clinical.Event {
	return []clinical.Event{
		{Time: start, Patient: "p", Stay: "s", Kind: clinical.Admit, Ward: "Birch", Level: clinical.WardLevel},
		observe(0, "age", 70),
	}
}

// vitals is a set of observations, from normal at an illness of 0 to dire at 1.
func vitals(h, illness float64) []clinical.Event {
	return []clinical.Event{
		observe(h, "resp_rate", 15+18*illness), observe(h, "spo2", 98-14*illness), observe(h, "heart_rate", 72+60*illness),
		observe(h, "systolic_bp", 128-45*illness), observe(h, "temperature", 36.8+2*illness),
	}
}

// steady is a stay with the same observations every four hours.
func steady(hours, illness float64) []clinical.Event {
	events := admission()
	for h := 1.0; h <= hours; h += 4 {
		events = append(events, vitals(h, illness)...)
	}
	return events
}

func chartOf(events ...[]clinical.Event) *clinical.Chart {
	record := clinical.NewRecord("p")
	for _, e := range slices.Concat(events...) {
		record.Apply(e)
	}
	return record.Chart("s")
}
