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
	"github.com/wardcast/wardcast/clinical/simulate"
	"github.com/wardcast/wardcast/forecast/train"
	"github.com/wardcast/wardcast/service/config"
	"github.com/wardcast/wardcast/study"
	"github.com/wardcast/wardcast/triage"
	"github.com/wardcast/wardcast/triage/table"
)

const (
	// demoFile marks a data folder as the demo's, and says when it first ran.
	demoFile = "demo.json"
	// demoHistory is how long the hospital has been open. Its model learns from all but demoRecent.
	demoHistory = 84 * clinical.Day
	demoRecent  = 14 * clinical.Day
	// The service has been there for demoWatched: in a silent trial, and then for demoLive with staff who answer.
	demoWatched = 21 * clinical.Day
	demoLive    = 7 * clinical.Day
)

// OpenDemo is Open for a simulated hospital. It trains a model on the hospital's
// past, and sends the last weeks through the pipeline; Run then carries on in real time.
func OpenDemo(ctx context.Context, options Options, seed uint64, beds int) (*Service, error) {
	_, absent := os.Stat(filepath.Join(options.Data, demoFile))
	simulation, err := demoSimulation(options.Data, simulate.Options{Seed: seed, Beds: beds, Full: true})
	if err != nil {
		return nil, err
	}
	hospital, err := simulate.New(simulation)
	if err != nil {
		return nil, err
	}
	options.simulated, options.Config = true, config.Default()
	if options.Config.Rules, err = withDemoRule(options.Config.Rules); err != nil {
		return nil, err
	}
	options.Config.Capacity.Wards = map[string]int{}
	for _, ward := range hospital.Wards() {
		options.Config.Capacity.Wards[ward.Name] = ward.Beds
	}

	slog.Info("training on simulated history")
	past := slices.Collect(hospital.Until(simulation.Live.Add(-demoRecent)))
	var cohort clinical.Cohort
	for _, e := range past {
		cohort.Add(e)
	}
	if err := options.learn(ctx, cohort.Charts()); err != nil {
		return nil, err
	}
	candidate, err := study.Train(ctx, cohort.Charts(), train.Options{Quick: true, Stage: train.Network}) // a simpler kind
	if err != nil {
		return nil, err
	}
	slog.Info("filling the wards")
	events := slices.AppendSeq(outline(past, &cohort, simulation.Live.Add(-demoWatched)), hospital.Until(time.Now()))
	if err := (demoPast{options, candidate, events, simulation.Live, absent != nil}).replay(ctx); err != nil {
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
	o.Model, err = study.Train(ctx, charts, train.Options{Quick: true})
	return err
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

// outline drops the observations of the stays that ended before a time. The planner learns from what is left.
func outline(events []clinical.Event, cohort *clinical.Cohort, before time.Time) []clinical.Event {
	return slices.DeleteFunc(events, func(e clinical.Event) bool {
		if e.Kind != clinical.Observation || e.Code == "age" {
			return false
		}
		end, ended := cohort.Record(e.Patient).Chart(e.Stay).Ended()
		return ended && end.Before(before)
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
			if s.Stream.Log.Submit(ctx, due, nil) == nil { // otherwise they go with the next
				due = due[:0]
			}
		case <-ctx.Done():
			return nil
		}
	}
}
