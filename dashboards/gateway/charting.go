package gateway

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/monitor"
)

// Charting takes what a person enters on a stay's chart, real or supposed.
type Charting struct{ *entries }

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

// complete checks observations and drugs that a person gave for a stay. Those without a time get now.
func (c *Charting) complete(view *monitor.View, given []clinical.Event, now time.Time) ([]clinical.Event, error) {
	if len(given) == 0 {
		return nil, invalid("give at least one observation or drug")
	}
	events := make([]clinical.Event, len(given))
	for i, g := range given {
		e := clinical.Event{ // without the ID, which could reach the patient's stay on another ward
			Time: cmp.Or(g.Time, now).Truncate(time.Microsecond).UTC(), Patient: view.Patient, Kind: g.Kind,
			Code: g.Code, Value: g.Value, Unit: g.Unit, Retracted: g.Retracted,
		}
		if err := c.check(view.Chart, &e); err != nil {
			return nil, err
		}
		events[i] = e
	}
	return events, nil
}

// check rewrites an observation or drug in the catalogue's names and units.
func (c *Charting) check(chart *clinical.Chart, e *clinical.Event) error {
	variable := c.hospital.Catalogue.Find(e.Code)
	isDrug := variable != nil && variable.Group == clinical.DrugGroup
	if e.Kind == "" && (isDrug || variable == nil && e.Value.IsZero()) {
		e.Kind = clinical.Drug
	}
	e.Kind = cmp.Or(e.Kind, clinical.Observation)
	switch {
	case e.Kind != clinical.Observation && e.Kind != clinical.Drug:
		return invalid("only observations and drugs can be given here, not %s", e.Kind)
	case variable == nil && !c.knows(chart, e.Code):
		return invalid("%s is not in the catalogue, on this chart or in the model", e.Code)
	case variable != nil && !isDrug && e.Kind == clinical.Observation:
		if _, err := c.hospital.Convert(variable, e.Value, e.Unit); err != nil {
			return err
		}
	}
	if err := c.hospital.Catalogue.Check(e); err != nil {
		return invalid("%w", err)
	}
	return c.hospital.checkPast(e.Time)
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
