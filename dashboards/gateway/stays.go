package gateway

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/monitor"
	"github.com/wardcast/wardcast/store"
)

// Summary returns a stay at a glance, which costs less than its [Desk.Stay].
func (d *Desk) Summary(ctx context.Context, stay string) (monitor.Summary, error) {
	view, err := d.look(ctx, stay, "view stay", "")
	if err != nil {
		return monitor.Summary{}, err
	}
	return view.Summary, nil
}

// Stay returns a stay with its chart. Unless knownAt is zero, the view is of
// that moment, and holds only what had been received by then. It has no alerts.
func (d *Desk) Stay(ctx context.Context, stay string, knownAt time.Time) (*monitor.View, error) {
	if knownAt.IsZero() {
		return unpacked(d.look(ctx, stay, "view stay", ""))
	}
	if _, err := d.look(ctx, stay, "view stay", "as known at "+knownAt.Format(time.RFC3339)); err != nil {
		return nil, err
	}
	d.catchUp(ctx)
	record, err := d.Store.Record(ctx, stay, knownAt)
	if errors.Is(err, store.ErrNotFound) {
		err = Refuse(http.StatusNotFound, "nothing was known of this stay at %s", knownAt.Format(time.RFC3339))
	}
	if err != nil {
		return nil, err
	}
	return d.view(record, stay, earlier(knownAt, d.Now())), nil
}

// Rewind returns a view's chart as of an earlier moment, with every correction that the view holds.
func (d *Desk) Rewind(view *monitor.View, at time.Time) (*monitor.View, error) {
	switch {
	case at.Before(view.Admitted):
		return nil, invalid("%s is before the admission, at %s", at.Format(time.RFC3339), view.Admitted.Format(time.RFC3339))
	case at.After(view.AsOf) && at.After(d.Now()):
		return nil, invalid("%s is still to come", at.Format(time.RFC3339))
	}
	return d.view(view.Record, view.Stay, at), nil
}

// Track returns a tracker for a view's chart, to be asked about view.AsOf.
func (d *Desk) Track(view *monitor.View) (*forecast.Tracker, error) {
	model := d.Model()
	switch {
	case model == nil:
		return nil, ErrNoModel
	case view.Admitted.IsZero():
		return nil, Refuse(http.StatusConflict, "this stay has no forecast until its admission arrives")
	}
	return model.Track(view.Chart), nil
}

// Forecasts returns the forecasts that were stored for a stay, oldest first:
// the first of each period, or all if that is zero.
func (d *Desk) Forecasts(ctx context.Context, stay string, every time.Duration) ([]forecast.Forecast, error) {
	if _, err := d.look(ctx, stay, "view stay", ""); err != nil {
		return nil, err
	}
	return d.Store.Forecasts(ctx, every, stay)
}

// Events returns a stay's events in order of arrival, corrected and withdrawn
// ones too. Unless knownAt is zero, it stops at that moment.
func (d *Desk) Events(ctx context.Context, stay string, knownAt time.Time) ([]clinical.Event, error) {
	view, err := unpacked(d.look(ctx, stay, "view events", ""))
	if err != nil {
		return nil, err
	}
	d.catchUp(ctx)
	events, err := d.Store.Events(ctx, view.Patient, knownAt)
	ours := map[string]bool{} // ids of the stay's events, since a retraction may name nothing else
	return slices.DeleteFunc(events, func(e clinical.Event) bool {
		belongs := e.Stay == stay || e.Stay == "" && (ours[e.ID] || view.Record.Covering(e.Time) == view.Chart)
		if belongs && e.ID != "" {
			ours[e.ID] = true
		}
		return !belongs
	}), err
}

// WhatIf forecasts a stay as if some observations and drugs were on its chart.
// Each event needs only a code, and a value and unit if it has them.
func (d *Desk) WhatIf(ctx context.Context, stay string, events []clinical.Event) (forecast.WhatIf, error) {
	view, err := unpacked(d.look(ctx, stay, "what-if", ""))
	if err != nil {
		return forecast.WhatIf{}, err
	}
	tracker, err := d.Track(view)
	if err == nil {
		events, err = d.complete(view, events, view.AsOf)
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
func (d *Desk) Observe(ctx context.Context, stay string, events []clinical.Event) error {
	if err := d.Need(ctx, access.TendPatients); err != nil {
		return err
	}
	view, err := unpacked(d.look(ctx, stay, "view stay", ""))
	if err != nil {
		return err
	}
	if events, err = d.complete(view, events, d.Now()); err != nil {
		return err
	}
	codes := make([]string, len(events))
	for i, e := range events {
		if codes[i] = e.Code; e.Retracted {
			codes[i] = "withdrew " + e.Code
		}
	}
	if err = d.submit(ctx, events, nil); err == nil {
		err = d.Backend.Settle(ctx)
	}
	return d.changed(ctx, about(view, "enter observations", strings.Join(codes, ", ")), err)
}

// clockSlack is how far ahead of the service's clock a person's may be.
const clockSlack = 5 * time.Minute

// complete ties events that a person gave to a stay, and checks them. Those without a time stand at now.
func (d *Desk) complete(view *monitor.View, given []clinical.Event, now time.Time) ([]clinical.Event, error) {
	if len(given) == 0 {
		return nil, invalid("give at least one observation or drug")
	}
	events := make([]clinical.Event, len(given))
	for i, g := range given {
		e := clinical.Event{ // without the ID, which could reach the patient's stay on another ward
			Time: g.Time, Patient: view.Patient, Stay: view.Stay, Kind: g.Kind,
			Code: g.Code, Value: g.Value, Unit: g.Unit, Retracted: g.Retracted,
		}
		if e.Time.IsZero() {
			e.Time = now
		}
		variable := d.Catalogue().Find(e.Code)
		if e.Kind == "" {
			if e.Kind = clinical.Observation; variable != nil && variable.Group == clinical.DrugGroup || variable == nil && e.Value.IsZero() {
				e.Kind = clinical.Drug
			}
		}
		switch err := d.Catalogue().Check(&e); {
		case e.Kind != clinical.Observation && e.Kind != clinical.Drug:
			return nil, invalid("only observations and drugs can be given here, not %s", e.Kind)
		case err != nil:
			return nil, invalid("%w", err)
		case variable == nil && !d.knows(view.Chart, e.Code):
			return nil, invalid("%s is not in the catalogue, on this chart or in the model", e.Code)
		case e.Time.After(now.Add(clockSlack)):
			return nil, invalid("%s: %s is still to come", e.Code, e.Time.Format(time.RFC3339))
		}
		events[i] = e
	}
	return events, nil
}

// knows reports whether a code that the catalogue lacks is a site's own, and not a slip of the hand.
func (d *Desk) knows(chart *clinical.Chart, code string) bool {
	if chart.Observed(code).Len()+chart.Given(code).Len() > 0 {
		return true
	}
	model := d.Model()
	return model != nil && (slices.Contains(model.Drugs(), code) ||
		slices.ContainsFunc(model.Card.Inputs, func(in forecast.Input) bool { return in.Code == code }))
}

// look finds a stay as it is now, and checks and audits the principal's view of it. The view may be packed.
func (d *Desk) look(ctx context.Context, stay, action, detail string) (*monitor.View, error) {
	if err := d.Need(ctx, access.ViewPatients); err != nil {
		return nil, err
	}
	view, err := d.Backend.Stay(ctx, stay)
	if errors.Is(err, monitor.ErrNotFound) {
		view, err = d.recall(ctx, stay)
	}
	if err != nil {
		return nil, err
	}
	entry := about(view, action, detail)
	if err := d.needWard(ctx, entry); err != nil {
		return nil, err
	}
	d.viewed(ctx, entry)
	return view, nil
}

// recall builds the view of a stay that ended so long ago that only the store has it.
func (d *Desk) recall(ctx context.Context, stay string) (*monitor.View, error) {
	ctx, cancel := context.WithTimeout(ctx, storePatience)
	defer cancel()
	record, err := d.Store.Record(ctx, stay, time.Time{})
	if err != nil {
		return nil, monitor.ErrNotFound
	}
	end, _, ended := record.Chart(stay).Discharged()
	if !ended { // a stay that nothing is watching must not look as if it were
		return nil, monitor.ErrNotFound
	}
	view := d.view(record, stay, end)
	view.History, _, err = d.Store.Alerts(ctx, store.AlertFilter{Stay: stay, Page: store.Page{Limit: store.MaxLimit}})
	return view, err
}

func about(view *monitor.View, action, detail string) store.Access {
	return store.Access{Action: action, Patient: view.Patient, Stay: view.Stay, Ward: view.Ward, Detail: detail}
}

func unpacked(view *monitor.View, err error) (*monitor.View, error) {
	if err == nil && view.Chart == nil {
		err = view.Unpack()
	}
	return view, err
}

// view describes one stay of a record at a moment.
func (d *Desk) view(record *clinical.Record, stay string, at time.Time) *monitor.View {
	view := &monitor.View{Record: record, Chart: record.Chart(stay), History: []alerts.Alert{}}
	view.Admitted = view.Chart.Admitted()
	tracker, _ := d.Track(view) // without one, the summary has no forecast
	view.Summary = monitor.Summarize(view.Chart, tracker, d.Backend.Settings().Rules, at)
	view.Name = record.Name()
	return view
}

func earlier(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}
