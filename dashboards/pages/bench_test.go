package pages_test

import (
	"context"
	"io"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/clinical/simulate"
	"github.com/wardcast/wardcast/service"
)

// crowded returns a service with about a thousand patients, the simulation that
// feeds it, and the moment that both have reached.
func crowded(b *testing.B) (hospital, *simulate.Hospital, time.Time) {
	h := open(b, service.Options{Model: model(b)})
	simulation, err := simulate.New(simulate.Options{Beds: 1150, Start: morning, Full: true})
	must(b, err)
	now := morning.Add(5 * clinical.Day)
	h.submit(slices.Collect(simulation.Until(now))...)
	must(b, h.Stream.Outputs.Stored(b.Context()))
	return h, simulation, now
}

// download reads a page to its end, and keeps nothing.
func (h hospital) download(path string) {
	answer := h.request(h.Context(), path, "")
	defer answer.Body.Close()
	if _, err := io.Copy(io.Discard, answer.Body); err != nil || answer.StatusCode != http.StatusOK {
		h.Fatal(answer.Status, err)
	}
}

// BenchmarkBoard times the whole request for the board of every ward.
func BenchmarkBoard(b *testing.B) {
	h, simulation, now := crowded(b)
	for _, c := range []struct {
		name string
		gap  time.Duration
	}{{"unchanged", 0}, {"every row changed", time.Hour}} {
		b.Run(c.name, func(b *testing.B) {
			h.get("/board")
			for b.Loop() {
				b.StopTimer()
				now = now.Add(c.gap)
				h.submit(slices.Collect(simulation.Until(now))...)
				must(b, h.Stream.Outputs.Stored(b.Context()))
				b.StartTimer()
				h.download("/board")
			}
			census, err := h.Stream.Queries.Census(b.Context(), "")
			must(b, err)
			b.ReportMetric(float64(len(census)), "patients")
		})
	}
}

// BenchmarkPatient times the whole request for a stay with 60 days of hourly vitals and daily labs.
func BenchmarkPatient(b *testing.B) {
	h := open(b, service.Options{Model: model(b)})
	h.admit("east", "1", "Ada", well)
	var events []clinical.Event
	hour := 0
	for _, chart := range simulatedCharts() { // borrow the simulated patients' sets, one after another
		for pulses, i := chart.Observed("heart_rate"), 0; i < pulses.Len() && hour < 60*24; i, hour = i+1, hour+1 {
			for code, series := range chart.Observations() {
				if r, ok := series.Latest(pulses.At(i).Time); ok && (hour%24 == 0 || clinical.Standard().Find(code).Group == clinical.VitalGroup) {
					events = append(events, clinical.Event{
						Time: morning.Add(time.Duration(hour+1) * time.Hour), Patient: "patient-1", Stay: "1",
						Kind: clinical.Observation, Code: code, Value: r.Value, Unit: r.Unit,
					})
				}
			}
		}
	}
	h.submit(events...)
	must(b, h.Stream.Outputs.Stored(b.Context()))
	h.get("/stays/1").has("now day 61")
	for b.Loop() {
		h.download("/stays/1")
	}
	b.ReportMetric(float64(len(events)), "events")
}

// BenchmarkOpenBoards feeds the pipeline as fast as it goes, by turns with no
// board open and with 200 boards of every ward, whose readers share its cores.
func BenchmarkOpenBoards(b *testing.B) {
	const boards, turn = 200, 8 * time.Second
	h, simulation, now := crowded(b)
	flood := func() (events float64) {
		began := time.Now()
		for time.Since(began) < turn {
			now = now.Add(2 * time.Hour)
			batch := slices.Collect(simulation.Until(now))
			h.submit(batch...)
			must(b, h.Stream.Outputs.Stored(b.Context()))
			events += float64(len(batch))
		}
		return events / time.Since(began).Seconds()
	}
	watched := func() float64 {
		ctx, closeBoards := context.WithCancel(b.Context())
		var readers sync.WaitGroup
		defer readers.Wait()
		defer closeBoards()
		for range boards {
			answer := h.request(ctx, "/board", "", "Accept", "text/event-stream")
			readers.Go(func() {
				defer answer.Body.Close()
				_, _ = io.Copy(io.Discard, answer.Body)
				if ctx.Err() == nil {
					b.Error("a board's stream ended")
				}
			})
		}
		return flood()
	}
	var without, with float64
	for b.Loop() { // in this order, so that a steady drift in speed cancels out
		without += flood()
		with += watched() + watched()
		without += flood()
	}
	b.ReportMetric(without/float64(2*b.N), "events/s")
	b.ReportMetric(100*(1-with/without), "%lost")
}
