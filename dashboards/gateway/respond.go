package gateway

import (
	"cmp"
	"context"
	"errors"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/alerts/deliver"
	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/store"
)

// Alert returns an alert as it stands, and its history, oldest first. While
// the store is down, a live alert comes without its history.
func (d *Desk) Alert(ctx context.Context, id string) (alerts.Alert, []alerts.Notice, error) {
	alert, entry, err := d.reach(ctx, id, "view alert")
	if err != nil {
		return alerts.Alert{}, nil, err
	}
	d.viewed(ctx, entry)
	history, err := d.Store.History(ctx, id)
	if !errors.Is(err, store.ErrUnavailable) && (len(history) == 0 || history[len(history)-1].Revision < alert.Revision) {
		d.catchUp(ctx)
		history, err = d.Store.History(ctx, id)
	}
	if errors.Is(err, store.ErrUnavailable) || errors.Is(err, store.ErrNotFound) {
		err = nil
	}
	return alert, history, err
}

// Act acknowledges, snoozes or resolves an alert in the principal's name, and returns it as it then stands.
func (d *Desk) Act(ctx context.Context, action alerts.Action) (alerts.Alert, error) {
	_, entry, err := d.reach(ctx, action.Alert, string(action.Kind)+" alert")
	if err != nil {
		return alerts.Alert{}, err
	}
	action.By = access.From(ctx).Name
	alert, err := d.Backend.Act(ctx, action)
	if errors.Is(err, alerts.ErrUnknown) { // only the store remembers it, so its stay has ended
		err = alerts.ErrResolved
	}
	return alert, d.changed(ctx, entry, err)
}

// reach finds an alert that concerns the principal, and drafts the audit entry of an action on it.
func (d *Desk) reach(ctx context.Context, id, action string) (alert alerts.Alert, entry store.Access, err error) {
	if err := d.Need(ctx, access.ViewTotals); err != nil {
		return alert, entry, err
	}
	if alert, err = d.find(ctx, id); err != nil {
		return alert, entry, err
	}
	entry = store.Access{Action: action, Patient: alert.Patient, Stay: alert.Stay, Ward: alert.Ward, Detail: id}
	if !concerns(access.From(ctx), alert) {
		return alerts.Alert{}, entry, d.forbid(ctx, entry, "that alert is outside your role or wards")
	}
	return alert, entry, nil
}

func (d *Desk) find(ctx context.Context, id string) (alerts.Alert, error) {
	alert, err := d.Backend.Alert(ctx, id)
	if !errors.Is(err, alerts.ErrUnknown) {
		return alert, err
	}
	d.catchUp(ctx)
	history, err := d.Store.History(ctx, id)
	if errors.Is(err, store.ErrNotFound) {
		return alert, alerts.ErrUnknown
	} else if err != nil {
		return alert, err
	}
	return history[len(history)-1].Alert, nil
}

// TestPage raises an alert that checks the route to an audience, and returns it.
func (d *Desk) TestPage(ctx context.Context, to alerts.Audience) (alerts.Alert, error) {
	entry := store.Access{Action: "send test page", Ward: to.Ward, Detail: string(to.Priority)}
	err := d.Need(ctx, access.TendPatients)
	if err == nil {
		err = d.needWard(ctx, entry)
	}
	if err != nil {
		return alerts.Alert{}, err
	}
	if err = d.changed(ctx, entry, d.Backend.Report(ctx, alerts.TestPage(to.Ward, to.Priority, to.Step))); err == nil {
		err = d.Backend.Settle(ctx)
	}
	if err != nil {
		return alerts.Alert{}, err
	}
	found, _, err := d.Alerts(ctx, store.AlertFilter{Rule: alerts.Test, State: alerts.Open, Wards: []string{to.Ward}})
	if len(found) == 0 {
		return alerts.Alert{}, cmp.Or(err, alerts.ErrResolved)
	}
	return found[0], nil
}

// Deliveries lists the outcomes of paging: those of one alert for anyone whom it concerns, and all for an administrator.
func (d *Desk) Deliveries(ctx context.Context, f store.DeliveryFilter) (found []deliver.Delivery, next string, err error) {
	if f.Alert == "" {
		err = d.Need(ctx, access.Administer)
	} else {
		_, _, err = d.reach(ctx, f.Alert, "view deliveries")
	}
	if err != nil {
		return nil, "", err
	}
	d.catchUp(ctx)
	return d.Store.Deliveries(ctx, f)
}
