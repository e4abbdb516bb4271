package monitor_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/monitor"
)

// longHistory is one patient's n transfers in one stay, or n stays with readings that name none. The last stay is open.
func longHistory(shape, manner string, n int) (events []clinical.Event) {
	start := time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)
	move := func(minute int, e clinical.Event) {
		e.Time, e.Patient = start.Add(time.Duration(minute)*time.Minute), "a"
		if manner == "with ids" {
			e.ID = fmt.Sprint(len(events))
		}
		if manner == "with cancellations" && e.Kind != clinical.Admit && len(events)%7 < 2 {
			early := e
			early.Time = e.Time.Add(-time.Minute)
			cancel := early
			cancel.Retracted = true
			events = append(events, early, cancel)
		}
		events = append(events, e)
	}
	for i := range n {
		if shape == "transfers" {
			move(10*i, clinical.Event{Stay: "s0", Kind: []clinical.Kind{clinical.Admit, clinical.Transfer}[min(i, 1)], Ward: fmt.Sprint(i % 5)})
			continue
		}
		move(4320*i, clinical.Event{Stay: fmt.Sprint("s", n-1-i), Kind: clinical.Admit, Ward: "east"})
		for j := range 5 {
			at := start.Add(time.Duration(72*i+1+j) * time.Hour)
			events = append(events, clinical.Event{Time: at, Patient: "a", Kind: clinical.Observation, Code: "heart_rate", Value: clinical.Number(70), Unit: "/min"})
		}
		if i < n-1 {
			move(4320*i+1440, clinical.Event{Stay: fmt.Sprint("s", n-1-i), Kind: clinical.Discharge, Value: clinical.Word("alive")})
		}
	}
	if manner == "shuffled" {
		rand.New(rand.NewPCG(1, 1)).Shuffle(len(events), func(i, j int) { events[i], events[j] = events[j], events[i] })
	}
	return events
}

var manners = []string{"in order", "shuffled", "with ids", "with cancellations"}

func TestALongHistoryEndsTheSameInAnyManner(t *testing.T) {
	for shape, want := range map[string]string{"transfers": "true 4 300", "readmissions": "true east 6"} {
		for _, manner := range manners {
			h, now := newHost(), time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
			h.step(monitor.Input{Events: longHistory(shape, manner, 300), Now: now})
			if view, _ := h.View("s0", now); fmt.Sprint(view.Open, " ", view.Ward, " ", view.Events) != want {
				t.Errorf("%s %s: got %+v, want %s", shape, manner, view.Summary, want)
			}
		}
	}
}

func BenchmarkLongHistory(b *testing.B) {
	for shape, size := range map[string]int{"transfers": 300, "readmissions": 100} {
		for _, manner := range manners {
			for _, n := range []int{size, 10 * size} {
				events := longHistory(shape, manner, n)
				b.Run(fmt.Sprint(n, " ", shape, " ", manner), func(b *testing.B) {
					for b.Loop() {
						newHost().step(monitor.Input{Events: events})
					}
				})
			}
		}
	}
}
