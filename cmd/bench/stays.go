package main

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/clinical/simulate"
	"github.com/wardcast/wardcast/service"
)

const (
	// staysWarmUp is how long the simulated patients have been watched before the timing begins.
	staysWarmUp = 26 * time.Hour
	// The timing is long enough for checkpoints and the watchdog to take their share of it.
	staysRounds, staysRound = 6, 500_000 // events in each
)

// stays compares a simulated hospital of many open stays with one of a thousand.
func (b *bench) stays(ctx context.Context) error {
	few, _, err := b.hospitalRate(ctx, 1000)
	if err != nil {
		return err
	}
	many, open, err := b.hospitalRate(ctx, b.Stays)
	report(fmt.Sprintf("%d open stays", open), many, "events/s", "1,000 stays", few)
	reportMemory()
	return err
}

func reportMemory() {
	if status, _ := os.ReadFile("/proc/self/status"); status != nil { // on Linux
		if peak := regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status); peak != nil {
			kilobytes, _ := strconv.Atoi(string(peak[1]))
			fmt.Printf("%-44s %9d MB, with NATS, SQLite and the simulator\n", "Peak memory of this run", kilobytes*1024/1e6)
		}
	}
}

func (b *bench) hospitalRate(ctx context.Context, stays int) (perSecond float64, open int, err error) {
	opening := time.Date(2020, 2, 1, 0, 0, 0, 0, time.UTC)
	hospital, err := simulate.New(simulate.Options{Seed: 1, Beds: min(stays*9/8, simulate.MaxBeds), Start: opening, Full: true})
	if err != nil {
		return 0, 0, err
	}
	var events []clinical.Event
	take := func(n int) []clinical.Event {
		events = events[:0]
		for e := range hospital.Events() {
			events = append(events, e)
			if len(events) == n {
				break
			}
		}
		return events
	}
	err = withProduct(ctx, service.Options{Model: b.model, EventClock: true}, func(s *service.Service, js jetstream.JetStream) error {
		for s.Stream.Clock.Now().Before(opening.Add(staysWarmUp)) {
			if err := s.Stream.Log.Submit(ctx, take(8000), nil); err != nil {
				return err
			}
		}
		if err := publishAll(ctx, s, js, nil); err != nil {
			return err
		}
		var spent time.Duration
		messages := make([][]byte, staysRound/100)
		for range staysRounds {
			for i := range messages {
				messages[i] = jsonLines(take(100)...)
			}
			began := time.Now()
			if err := publishAll(ctx, s, js, messages); err != nil {
				return err
			}
			spent += time.Since(began)
		}
		wards, err := s.Stream.Queries.Wards(ctx)
		perSecond, open = staysRounds*staysRound/spent.Seconds(), wards[""].Open
		return err
	})
	return perSecond, open, err
}
