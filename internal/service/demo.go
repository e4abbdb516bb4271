package service

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast/train"
	"github.com/wardcast/wardcast/internal/config"
	"github.com/wardcast/wardcast/internal/simulate"
	"github.com/wardcast/wardcast/triage"
	"github.com/wardcast/wardcast/triage/table"
)

const (
	// demoFile marks a data folder as the demo's, and says when it first ran.
	demoFile = "demo.json"
	// demoHistory is what the demo's model learns from, and demoRecent what its service is shown.
	demoHistory = 90 * clinical.Day
	demoRecent  = 21 * clinical.Day
)

// OpenDemo is Open for a simulated hospital. It trains a model on the hospital's
// past, and sends the last weeks through the pipeline; Run then carries on in real time.
func OpenDemo(ctx context.Context, options Options, seed uint64, beds int) (*Service, error) {
	simulation, err := demoSimulation(options.Data, simulate.Options{Seed: seed, Beds: beds, Full: true})
	if err != nil {
		return nil, err
	}
	hospital, err := simulate.New(simulation)
	if err != nil {
		return nil, err
	}
	slog.Info("training on simulated history")
	past := slices.Collect(hospital.Until(simulation.Live))
	var cohort clinical.Cohort
	for _, e := range past {
		cohort.Add(e)
	}
	if err := options.learn(ctx, cohort.Charts()); err != nil {
		return nil, err
	}
	options.simulated, options.Config = true, config.Default()
	options.Config.Capacity.Wards = map[string]int{}
	for _, ward := range hospital.Wards() {
		options.Config.Capacity.Wards[ward.Name] = ward.Beds
	}

	slog.Info("filling the wards")
	recent := slices.AppendSeq(recentEvents(past, &cohort, simulation.Live.Add(-demoRecent)), hospital.Until(time.Now()))
	if err := replay(ctx, options, recent); err != nil {
		return nil, err
	}
	s, err := Open(ctx, options)
	if err != nil {
		return nil, err
	}
	s.jobs = append(s.jobs, func(ctx context.Context) error { return s.play(ctx, hospital) })
	return s, nil
}

// learn fits the demo's models.
func (o *Options) learn(ctx context.Context, charts []*clinical.Chart) (err error) {
	o.Triage = map[string]*triage.Model{}
	firstDays := table.FromCharts(charts, table.Snapshot{At: clinical.Day})
	for _, method := range []triage.Method{triage.Madrid, triage.CRABNs} {
		if model, err := triage.Fit(ctx, firstDays, triage.Options{Method: method}); err == nil { // a tiny hospital may have too few stays
			o.Triage[string(method)] = model
		}
	}
	o.Model, err = train.Fit(ctx, charts, train.Options{Quick: true})
	return err
}

// replay runs past events on their own clock, so that the alerts and the record look as if the service had been there.
func replay(ctx context.Context, options Options, events []clinical.Event) error {
	options.EventClock, options.Webhook = true, ""
	s, err := Open(ctx, options)
	if err != nil {
		return err
	}
	defer s.Close()
	return errors.Join(s.Stream.Submit(ctx, events, nil), s.Stream.Settle(ctx), s.Stream.Stored(ctx))
}

// demoSimulation returns the hospital that a folder holds, or begins one in a folder that is empty.
func demoSimulation(dir string, wanted simulate.Options) (held simulate.Options, err error) {
	path := filepath.Join(dir, demoFile)
	data, err := os.ReadFile(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return held, errors.Join(err, json.Unmarshal(data, &held))
	}
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		return held, fmt.Errorf("%s is not empty, and simulated patients must not mix with real ones", dir)
	}
	wanted.Live = time.Now().Truncate(time.Second)
	wanted.Start = wanted.Live.Add(-demoHistory)
	if _, err := simulate.New(wanted); err != nil {
		return held, err
	}
	data, _ = json.Marshal(wanted)
	if err := errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(path, data, 0o600)); err != nil {
		return held, err
	}
	return demoSimulation(dir, wanted) // read back, so that every run sees the same zone
}

// recentEvents keeps the observations of the stays that lasted beyond a moment,
// and all other events, from which the planner learns.
func recentEvents(events []clinical.Event, cohort *clinical.Cohort, since time.Time) []clinical.Event {
	return slices.DeleteFunc(events, func(e clinical.Event) bool {
		if e.Kind != clinical.Observation || e.Code == "age" {
			return false
		}
		end, _, ended := cohort.Record(e.Patient).Chart(e.Stay).Discharged()
		return ended && end.Before(since)
	})
}

// play sends the hospital's events as their times come.
func (s *Service) play(ctx context.Context, hospital *simulate.Hospital) error {
	tick := time.NewTicker(time.Second)
	defer tick.Stop()
	for due := []clinical.Event{}; ; {
		select {
		case now := <-tick.C:
			due = slices.AppendSeq(due, hospital.Until(now))
			if s.Stream.Submit(ctx, due, nil) == nil { // otherwise they go with the next
				due = due[:0]
			}
		case <-ctx.Done():
			return nil
		}
	}
}
