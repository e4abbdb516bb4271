package gateway

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/monitor"
)

// Charting takes the observations and drugs that a person enters for a stay, real or supposed.
type Charting struct {
	audit    *Audit
	hospital *Hospital
	stays    *Stays
	log      eventLog
	progress progress
}

// WhatIf forecasts a stay as if some observations and drugs were on its chart.
// Each event needs only a code, and a value and unit if it has them.
func (c *Charting) WhatIf(ctx context.Context, stay string, events []clinical.Event) (forecast.WhatIf, error) {
	view, err := unpacked(c.stays.authorize(ctx, stay, "what-if", ""))
	if err != nil {
		return forecast.WhatIf{}, err
	}
	tracker, err := c.stays.Track(view)
	if err == nil {
		events, err = c.complete(view, events, view.AsOf)
	}
	if err != nil {
		return forecast.WhatIf{}, err
	}
	answer, err := tracker.WhatIf(view.AsOf, events)
	if err != nil {
		err = invalid("%w", err)
	}
	return answer, err
}

// Observe charts a set of observations and drugs, or retractions of them, and
// returns once they show. The events are as for WhatIf. If one is wrong, none goes in.
func (c *Charting) Observe(ctx context.Context, stay string, events []clinical.Event) error {
	if err := c.audit.Need(ctx, access.TendPatients); err != nil {
		return err
	}
	view, err := unpacked(c.stays.authorize(ctx, stay, "view stay", ""))
	if err != nil {
		return err
	}
	if events, err = c.complete(view, events, c.hospital.Now()); err != nil {
		return err
	}
	codes := make([]string, len(events))
	for i, e := range events {
		codes[i] = e.Code
		if e.Retracted {
			codes[i] = "withdrew " + e.Code
		}
	}
	err = submit(ctx, c.log, events, nil)
	if err == nil {
		err = c.progress.Settle(ctx)
	}
	return c.audit.changed(ctx, stayEntry(view, "enter observations", strings.Join(codes, ", ")), err)
}

// clockSlack is how far ahead of the service's clock a person's may be.
const clockSlack = 5 * time.Minute

// complete ties events that a person gave to a stay, and checks them. Those without a time get now.
func (c *Charting) complete(view *monitor.View, given []clinical.Event, now time.Time) ([]clinical.Event, error) {
	if len(given) == 0 {
		return nil, invalid("give at least one observation or drug")
	}
	stay := clinical.StayNumber(view.Stay) // as the feeds name it
	if stay == clinical.StaylessID(view.Patient) {
		stay = ""
	}
	events := make([]clinical.Event, len(given))
	for i, g := range given {
		e := clinical.Event{ // without the ID, which could reach the patient's stay on another ward
			Time: g.Time, Patient: view.Patient, Stay: stay, Kind: g.Kind,
			Code: g.Code, Value: g.Value, Unit: g.Unit, Retracted: g.Retracted,
		}
		if e.Time.IsZero() {
			e.Time = now
		}
		variable := c.hospital.Catalogue.Find(e.Code)
		if e.Kind == "" {
			e.Kind = clinical.Observation
			if variable != nil && variable.Group == clinical.DrugGroup || variable == nil && e.Value.IsZero() {
				e.Kind = clinical.Drug
			}
		}
		err := c.hospital.Catalogue.Check(&e)
		switch {
		case e.Kind != clinical.Observation && e.Kind != clinical.Drug:
			return nil, invalid("only observations and drugs can be given here, not %s", e.Kind)
		case err != nil:
			return nil, invalid("%w", err)
		case variable == nil && !c.knows(view.Chart, e.Code):
			return nil, invalid("%s is not in the catalogue, on this chart or in the model", e.Code)
		case e.Time.After(now.Add(clockSlack)):
			return nil, invalid("%s: %s is still to come", e.Code, e.Time.Format(time.RFC3339))
		}
		events[i] = e
	}
	return events, nil
}

// knows reports whether a code that the catalogue lacks is on the chart or in the model, and so is not mistyped.
func (c *Charting) knows(chart *clinical.Chart, code string) bool {
	if chart.Observed(code).Len()+chart.Given(code).Len() > 0 {
		return true
	}
	model := c.hospital.Model()
	return model != nil && (slices.Contains(model.Drugs(), code) ||
		slices.ContainsFunc(model.Card.Inputs, func(in forecast.Input) bool { return in.Code == code }))
}
