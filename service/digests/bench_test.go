package digests

import (
	"slices"
	"testing"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/clinical/simulate"
	"github.com/wardcast/wardcast/store"
)

// BenchmarkPass digests a simulated month of 200 beds from SQLite.
func BenchmarkPass(b *testing.B) {
	check := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	start := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	hospital, err := simulate.New(simulate.Options{Beds: 200, Start: start, Full: true})
	check(err)
	events := slices.Collect(hospital.Until(start.Add(30 * clinical.Day)))
	for b.Loop() {
		b.StopTimer()
		s, err := store.Open(b.Context(), b.TempDir())
		check(err)
		for hours := range slices.Chunk(events, 1000) {
			check(s.Append(b.Context(), store.Batch{Events: hours}))
		}
		b.StartTimer()
		check(Pass(b.Context(), s, nil))
		check(s.Close())
	}
	b.ReportMetric(float64(b.N*len(events))/b.Elapsed().Seconds(), "events/s")
}
