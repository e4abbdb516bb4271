package api

import (
	"context"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/dashboards/gateway"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/monitor"
)

func (s *server) chartingRoutes() {
	add(s, route{"enter-observations", "POST /stays/{stay}/observations", access.TendPatients, "Enter or withdraw observations"}, s.observe)
	add(s, route{"list-sets", "GET /stays/{stay}/sets", access.ViewPatients, "Every set of observations, with its corrections"}, s.sets)
	add(s, route{"correct-set", "POST /stays/{stay}/sets/{set}", access.TendPatients, "Replace, add or withdraw values of a set"}, s.correct)
}

// entry is an observation or drug that a person gives for a stay.
type entry struct {
	Code   string         `json:"code"`
	Value  clinical.Value `json:"value,omitzero"`
	Unit   string         `json:"unit,omitempty"`
	Time   time.Time      `json:"time,omitzero" doc:"Now by default"`
	Kind   clinical.Kind  `json:"kind,omitempty" enum:"observation,drug" doc:"As the catalogue says by default"`
	Status string         `json:"status,omitempty" enum:"retracted" doc:"Withdraws the reading with this time, code and value"`
}

func eventsOf(entries []entry) []clinical.Event {
	events := make([]clinical.Event, len(entries))
	for i, e := range entries {
		events[i] = clinical.Event{Time: e.Time, Kind: e.Kind, Code: e.Code, Value: e.Value, Unit: e.Unit, Retracted: e.Status != ""}
	}
	return events
}

type entriesInput struct {
	Stay string `path:"stay"`
	Body struct {
		Events []entry `json:"events" minItems:"1" maxItems:"200"`
	}
}

func (s *server) whatIf(ctx context.Context, in *entriesInput) (forecast.WhatIf, error) {
	return s.gateway.Charting.WhatIf(ctx, in.Stay, eventsOf(in.Body.Events))
}

// Assent is what the sender of a change has checked.
type Assent struct {
	Patient   string `json:"patient,omitempty" doc:"The change is refused if the stay is not this patient's"`
	Confirmed bool   `json:"confirmed,omitempty" doc:"Saves values that contradict each other, or are from the day before the admission"`
}

func (a Assent) entry(stay, id string) gateway.Entry {
	entry := gateway.Entry{Stay: stay, Patient: a.Patient, ID: id}
	if a.Confirmed {
		entry.Confirmed = gateway.AnyQuery
	}
	return entry
}

type observeInput struct {
	Stay string `path:"stay"`
	Body struct {
		ID     string  `json:"id,omitempty" doc:"Names the set, so that sending it again changes nothing"`
		Events []entry `json:"events" minItems:"1" maxItems:"200"`
		Assent
	}
}

func (s *server) observe(ctx context.Context, in *observeInput) (monitor.Summary, error) {
	if err := s.gateway.Charting.Observe(ctx, in.Body.entry(in.Stay, in.Body.ID), eventsOf(in.Body.Events)); err != nil {
		return monitor.Summary{}, err
	}
	return s.gateway.Stays.Summary(ctx, in.Stay)
}

type observationSet struct {
	ID          string                `json:"id"`
	Version     int                   `json:"version" doc:"1 as charted, and one more for each correction"`
	Time        time.Time             `json:"time"`
	By          string                `json:"by,omitempty" doc:"Who charted it; absent for a feed's"`
	Values      []setValue            `json:"values"`
	Corrections []clinical.Correction `json:"corrections,omitempty"`
	NEWS2       clinical.Score        `json:"news2"`
	Borrowed    []clinical.Part       `json:"borrowed,omitempty" doc:"The parts of the score that come from other sets"`
}

type setValue struct {
	Code  string         `json:"code"`
	Value clinical.Value `json:"value"`
	Unit  string         `json:"unit,omitempty"`
}

func (s *server) describeSet(view *monitor.View, set *clinical.Set) observationSet {
	out := observationSet{ID: set.ID, Version: set.Version(), Time: set.Time, By: set.By, Values: []setValue{}, Corrections: set.Corrections}
	out.NEWS2, out.Borrowed = set.Score(view.Chart, s.gateway.Hospital.NEWS2Window(view.Chart, set.Time))
	for _, e := range set.Values {
		out.Values = append(out.Values, setValue{e.Code, e.Value, e.Unit})
	}
	return out
}

type setsInput struct {
	Stay  string    `path:"stay"`
	Since time.Time `query:"since" doc:"Only the sets taken at or after this moment"`
}

type setList struct {
	Sets []observationSet `json:"sets"`
}

func (s *server) sets(ctx context.Context, in *setsInput) (list setList, err error) {
	view, err := s.gateway.Stays.WholeSince(ctx, in.Stay, in.Since)
	if err != nil {
		return list, err
	}
	list.Sets = []observationSet{}
	for _, set := range view.Record.SetsSince(view.Chart, in.Since) {
		list.Sets = append(list.Sets, s.describeSet(view, set))
	}
	return list, nil
}

type correctInput struct {
	Stay string `path:"stay"`
	Set  string `path:"set"`
	Body struct {
		Version int              `json:"version,omitempty" minimum:"1" doc:"The version that was seen. A value that has been corrected since is not changed"`
		Changes []gateway.Change `json:"changes" minItems:"1" maxItems:"200"`
		Assent
	}
}

func (s *server) correct(ctx context.Context, in *correctInput) (observationSet, error) {
	if err := s.gateway.Charting.Correct(ctx, in.Body.entry(in.Stay, ""), in.Set, in.Body.Version, in.Body.Changes); err != nil {
		return observationSet{}, err
	}
	view, set, err := s.gateway.Stays.Set(ctx, in.Stay, in.Set)
	if err != nil {
		return observationSet{}, err
	}
	return s.describeSet(view, set), nil
}
