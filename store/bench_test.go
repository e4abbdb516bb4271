package store_test

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/clinical/simulate"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/store"
)

const benchBatch = 20_000

// simulated returns the first events of a full hospital.
func simulated(b *testing.B, beds, n int) []clinical.Event {
	hospital := must(simulate.New(simulate.Options{Beds: beds, Start: hour(0), Full: true}))(b)
	events := make([]clinical.Event, 0, n)
	for e := range hospital.Events() {
		if e.Received = e.Time; len(events) == n {
			break
		}
		events = append(events, e)
	}
	return events
}

func fill(b *testing.B, s *store.Store, all []clinical.Event) {
	for batch := range slices.Chunk(all, benchBatch) {
		put(b, s, events(batch...))
	}
}

func BenchmarkAppend(b *testing.B) {
	for _, engine := range engines[:2] {
		for name, beds := range map[string]int{"120 beds": 120, "1000 beds": 1000, "10000 beds": 10_000} {
			b.Run(engine.name+"/"+name, func(b *testing.B) {
				open, all := engine.start(b), simulated(b, beds, 1_000_000)
				for b.Loop() {
					fill(b, open(b), all)
				}
				b.ReportMetric(float64(b.N*len(all))/b.Elapsed().Seconds(), "events/s")
			})
		}
	}
}

func BenchmarkAppendForecasts(b *testing.B) {
	all := make([]forecast.Forecast, 100_000)
	for i := range all {
		id := strconv.Itoa(i * 7919 % 10_000)
		all[i] = foresee(id, id, i/10_000, 1/float64(i+3))
	}
	for _, engine := range engines[:2] {
		b.Run(engine.name, func(b *testing.B) {
			open := engine.start(b)
			for b.Loop() {
				s := open(b)
				for batch := range slices.Chunk(all, 5000) {
					put(b, s, store.Batch{Forecasts: batch})
				}
			}
			b.ReportMetric(float64(b.N*len(all))/b.Elapsed().Seconds(), "forecasts/s")
		})
	}
}

func BenchmarkRead(b *testing.B) {
	all := simulated(b, 1000, 2_000_000)
	for _, engine := range engines[:2] {
		b.Run(engine.name, func(b *testing.B) {
			s := engine.start(b)(b)
			fill(b, s, all)
			b.Run("one stay", func(b *testing.B) {
				for b.Loop() {
					must(s.Record(b.Context(), all[len(all)/2].Stay, always))(b)
				}
			})
			b.Run("all stays", func(b *testing.B) {
				for b.Loop() {
					b.ReportMetric(float64(len(must(s.Stays(b.Context(), time.Time{}))(b))), "stays")
				}
			})
		})
	}
}
