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

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/clinical/simulate"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/forecast/train"
	"github.com/wardcast/wardcast/monitor"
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
	options.simulated, options.Config = true, config.Default()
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
	if err := replay(ctx, options, candidate, outline(past, &cohort), slices.Collect(hospital.Until(time.Now()))); err != nil {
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

// replay runs past events on their own clock, so that the record looks as if the
// service had been there. The model and its candidate come in only after the events that they learnt from.
func replay(ctx context.Context, options Options, candidate *forecast.Model, learnt, recent []clinical.Event) error {
	model := options.Model
	options.EventClock, options.Webhook, options.Model = true, "", nil
	s, err := Open(ctx, options)
	if err != nil {
		return err
	}
	defer s.Close()
	if err := errors.Join(s.Stream.Log.Submit(ctx, learnt, nil), s.Stream.Config.LoadModel(ctx, model)); err != nil {
		return err
	}
	silent := monitor.Model{ID: candidate.ID(), Since: s.Stream.Clock.Now(), Loaded: candidate}
	if err := errors.Join(s.Stream.Config.Nominate(ctx, s.Stream.Config.Settings(), silent), s.Stream.Log.Submit(ctx, recent, nil), s.Stream.Log.Settle(ctx)); err != nil {
		return err
	}
	unresolved, err := s.Stream.Queries.Alerts(ctx)
	for _, alert := range unresolved {
		if err == nil && time.Since(alert.Opened) > 2*time.Hour {
			_, err = s.Stream.Log.Act(ctx, alerts.Action{Alert: alert.ID, Kind: alerts.Ack, By: "simulated nurse"})
		}
	}
	return errors.Join(err, s.Stream.Outputs.Stored(ctx))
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

// outline drops the observations of the stays that have ended. The planner learns from what is left.
func outline(events []clinical.Event, cohort *clinical.Cohort) []clinical.Event {
	return slices.DeleteFunc(events, func(e clinical.Event) bool {
		return e.Kind == clinical.Observation && e.Code != "age" && !cohort.Record(e.Patient).Chart(e.Stay).Open()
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
