package gateway

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/store"
)

// Get returns an alert as it stands, and its history, oldest first. While
// the store is down, a live alert comes without its history.
func (s *Alerts) Get(ctx context.Context, id string) (alerts.Alert, []alerts.Notice, error) {
	alert, err := s.Current(ctx, id)
	if err != nil {
		return alerts.Alert{}, nil, err
	}
	history, err := s.store.History(ctx, id)
	if !errors.Is(err, store.ErrUnavailable) && (len(history) == 0 || history[len(history)-1].Revision < alert.Revision) {
		s.progress.catchUp(ctx)
		history, err = s.store.History(ctx, id)
	}
	if errors.Is(err, store.ErrUnavailable) || errors.Is(err, store.ErrNotFound) {
		err = nil
	}
	return alert, history, err
}

// Current returns an alert as it stands, which needs no store while it is live.
func (s *Alerts) Current(ctx context.Context, id string) (alerts.Alert, error) {
	alert, entry, err := s.authorize(ctx, id, "view alert")
	if err == nil {
		s.audit.viewed(ctx, entry)
	}
	return alert, err
}

// Act answers an alert in the principal's name, and returns it as it then stands.
func (s *Alerts) Act(ctx context.Context, action alerts.Action) (alerts.Alert, error) {
	_, entry, err := s.authorize(ctx, action.Alert, string(action.Kind)+" alert")
	if err != nil {
		return alerts.Alert{}, err
	}
	action.By, action.Reason = access.From(ctx).Name, strings.TrimSpace(action.Reason)
	if err := action.Check(s.stays.hospital.Now()); err != nil {
		return alerts.Alert{}, s.audit.changed(ctx, entry, err)
	}
	alert, err := s.commands.Act(ctx, action)
	if errors.Is(err, alerts.ErrUnknown) { // only the store remembers it, so its stay has ended
		err = alerts.ErrResolved
	}
	return alert, s.audit.changed(ctx, entry, err)
}

// Raise opens an alert about a stay on the principal's concern alone, and returns it.
func (s *Alerts) Raise(ctx context.Context, stay string, priority alerts.Priority, reason string) (alerts.Alert, error) {
	if err := s.audit.Need(ctx, access.TendPatients); err != nil {
		return alerts.Alert{}, err
	}
	view, err := s.stays.authorize(ctx, stay, "view stay", "")
	if err != nil {
		return alerts.Alert{}, err
	}
	if view.Outcome != "" {
		return alerts.Alert{}, Refuse(http.StatusConflict, "this stay has ended")
	}
	worry := alerts.Worry{
		Patient: view.Patient, Stay: view.Stay, By: access.From(ctx).Name, Priority: cmp.Or(priority, alerts.Medium), Reason: strings.TrimSpace(reason),
	}
	if err := worry.Check(); err != nil {
		return alerts.Alert{}, err
	}
	alert, err := s.commands.Raise(ctx, worry)
	return alert, s.audit.changed(ctx, stayEntry(view, "raise concern", alert.ID), err)
}

// authorize finds an alert, checks that it concerns the principal, and returns the audit entry of an action on it.
func (s *Alerts) authorize(ctx context.Context, id, action string) (alert alerts.Alert, entry store.Access, err error) {
	if err := s.audit.Need(ctx, access.ViewTotals); err != nil {
		return alert, entry, err
	}
	if alert, err = s.find(ctx, id); err != nil {
		return alert, entry, err
	}
	entry = store.Access{Action: action, Patient: alert.Patient, Stay: alert.Stay, Ward: alert.Ward, Detail: id}
	if !concerns(access.From(ctx), alert) {
		return alerts.Alert{}, entry, s.audit.forbid(ctx, entry, "that alert is outside your role or wards")
	}
	return alert, entry, nil
}

func (s *Alerts) find(ctx context.Context, id string) (alerts.Alert, error) {
	alert, err := s.live.Alert(ctx, id)
	if !errors.Is(err, alerts.ErrUnknown) {
		return alert, err
	}
	s.progress.catchUp(ctx)
	found, _, err := s.store.Alerts(ctx, store.AlertFilter{ID: id})
	if err != nil || len(found) == 0 || id == "" {
		return alerts.Alert{}, cmp.Or(err, alerts.ErrUnknown)
	}
	return found[0], nil
}

// TestPage raises an alert that checks the route to an audience, and returns it.
func (s *Alerts) TestPage(ctx context.Context, to alerts.Audience) (alerts.Alert, error) {
	entry := store.Access{Action: "send test page", Ward: to.Ward, Detail: string(to.Priority)}
	err := s.audit.Need(ctx, access.TendPatients)
	if err == nil {
		err = s.audit.needWard(ctx, entry)
	}
	if err != nil {
		return alerts.Alert{}, err
	}
	err = s.audit.changed(ctx, entry, s.commands.Report(ctx, alerts.TestPage(to.Ward, to.Priority, to.Step)))
	if err == nil {
		err = s.progress.Settle(ctx)
	}
	if err != nil {
		return alerts.Alert{}, err
	}
	found, _, err := s.List(ctx, store.AlertFilter{Rule: alerts.Test, State: alerts.Open, Wards: []string{to.Ward}})
	if len(found) == 0 {
		return alerts.Alert{}, cmp.Or(err, alerts.ErrResolved)
	}
	return found[0], nil
}
