package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/monitor"
	"github.com/wardcast/wardcast/store"
)

// Alerts lists alerts, and carries out people's responses to them.
type Alerts struct {
	audit    *Audit
	stays    *Stays
	live     liveAlerts
	commands alertCommands
	progress progress
	store    interface {
		Alerts(context.Context, store.AlertFilter) ([]alerts.Alert, string, error)
		History(ctx context.Context, alert string) ([]alerts.Notice, error)
	}
}

type liveAlerts interface {
	// Alerts returns those that are not resolved.
	Alerts(context.Context) ([]alerts.Alert, error)
	// Alert returns alerts.ErrUnknown for one that only the store has.
	Alert(ctx context.Context, id string) (alerts.Alert, error)
	// Changes yields the wards that change, until the context ends.
	Changes(context.Context) <-chan string
}

type alertCommands interface {
	Act(context.Context, alerts.Action) (alerts.Alert, error)
	Raise(context.Context, alerts.Worry) (alerts.Alert, error)
	Report(context.Context, alerts.Condition) error
}

// concerns reports whether someone may see an alert and act on it. Clinicians
// have those of their wards and of the hospital, and planners those of overflow.
func concerns(who access.Principal, a alerts.Alert) bool {
	if who.Role == access.Planner {
		return a.Rule == alerts.Overflow
	}
	return who.Sees(a.Ward) || who.Can(access.ViewPatients) && a.Stay == "" && a.Ward == ""
}

// Quiet reports whether an alert with this Muted value is only for the record: because of an exclusion, or a model in shadow.
// One that is muted because its readings came late is on show in place of a page, and wants a response.
func Quiet(muted string) bool {
	return !slices.Contains([]string{"", alerts.MutedHistory, alerts.MutedSuperseded, alerts.MutedDischarged, alerts.MutedDied}, muted)
}

// AwaitsResponse reports whether an alert is open and not quiet.
func AwaitsResponse(a alerts.Alert) bool { return a.State == alerts.Open && !Quiet(a.Muted) }

// Unresolved returns the open and acknowledged alerts that concern the principal, newest first.
func (s *Alerts) Unresolved(ctx context.Context) ([]alerts.Alert, error) {
	if err := s.audit.Need(ctx, access.ViewTotals); err != nil {
		return nil, err
	}
	s.audit.viewed(ctx, store.Access{Action: "view alerts"})
	found, err := s.live.Alerts(ctx)
	who := access.From(ctx)
	found = slices.DeleteFunc(found, func(a alerts.Alert) bool { return !concerns(who, a) })
	slices.SortFunc(found, newestFirst)
	return found, err
}

// List returns the alerts that concern the principal, newest first. Those of
// one stay, and the open or acknowledged ones, come from the live service, so
// they are never behind and are there while the store is down.
func (s *Alerts) List(ctx context.Context, f store.AlertFilter) (found []alerts.Alert, next string, err error) {
	if err := s.needWards(ctx, f.Wards); err != nil {
		return nil, "", err
	}
	switch {
	case f.Stay != "":
		view, err := s.stays.authorize(ctx, f.Stay, "view stay", "")
		if errors.Is(err, monitor.ErrNotFound) {
			return nil, "", nil
		} else if err != nil {
			return nil, "", err
		}
		f.Limit = cmp.Or(f.Limit, store.MaxLimit)
		return page(s.allAlerts(ctx, view), f)
	case f.State == alerts.Open || f.State == alerts.Acknowledged:
		if found, err = s.Unresolved(ctx); err != nil {
			return nil, "", err
		}
		return page(found, f)
	}
	return s.storedAlerts(ctx, f)
}

// Pending is Unresolved for the ward, stay and state of a filter.
func (s *Alerts) Pending(ctx context.Context, f store.AlertFilter) ([]alerts.Alert, error) {
	err := s.needWards(ctx, f.Wards)
	if err == nil && f.Stay != "" {
		_, err = s.stays.authorize(ctx, f.Stay, "view stay", "")
	}
	if err != nil {
		return nil, err
	}
	found, err := s.Unresolved(ctx)
	return slices.DeleteFunc(found, func(a alerts.Alert) bool { return !matches(f, a) || cmp.Or(f.Stay, a.Stay) != a.Stay }), err
}

// needWards refuses a clinician who asks for another ward's alerts, as an empty list would say that it has none.
func (s *Alerts) needWards(ctx context.Context, wards []string) error {
	for _, ward := range wards {
		if ward == "" || !access.From(ctx).Can(access.ViewPatients) {
			continue
		}
		if err := s.audit.needWard(ctx, store.Access{Action: "view alerts", Ward: ward}); err != nil {
			return err
		}
	}
	return nil
}

// allAlerts returns a stay's alerts, newest first. The store, if it is up, adds
// the resolved ones that the live service no longer holds.
func (s *Alerts) allAlerts(ctx context.Context, view *monitor.View) []alerts.Alert {
	all := slices.Clone(view.History)
	if len(all) >= alerts.KeptAlerts {
		ctx, cancel := context.WithTimeout(ctx, storePatience)
		defer cancel()
		s.progress.catchUp(ctx)
		stored, _, _ := s.store.Alerts(ctx, store.AlertFilter{Stay: view.Stay, Page: store.Page{Limit: store.MaxLimit}})
		all = append(all, slices.DeleteFunc(stored, func(a alerts.Alert) bool { return a.Patient != view.Patient && !concerns(access.From(ctx), a) })...)
	}
	slices.SortStableFunc(all, newestFirst)
	return slices.CompactFunc(all, func(a, b alerts.Alert) bool { return a.ID == b.ID })
}

func (s *Alerts) storedAlerts(ctx context.Context, f store.AlertFilter) (found []alerts.Alert, next string, err error) {
	if err := s.audit.Need(ctx, access.ViewTotals); err != nil {
		return nil, "", err
	}
	who := access.From(ctx)
	if who.Role == access.Planner {
		f.Rule = cmp.Or(f.Rule, alerts.Overflow)
		if f.Rule != alerts.Overflow {
			return nil, "", nil
		}
	} else if !who.SeesAll() && f.Wards == nil {
		// The filter is narrowed, and not only the result, so that a cursor tells nothing of other wards.
		f.Wards = append([]string{""}, who.Wards...)
	}
	s.progress.catchUp(ctx)
	s.audit.viewed(ctx, store.Access{Action: "view alerts", Patient: f.Patient})
	found, next, err = s.store.Alerts(ctx, f)
	return slices.DeleteFunc(found, func(a alerts.Alert) bool { return !concerns(who, a) }), next, err
}

func newestFirst(a, b alerts.Alert) int {
	return cmp.Or(b.Opened.Compare(a.Opened), strings.Compare(b.ID, a.ID))
}

// page filters sorted alerts and returns one page of them, with a cursor like the store's.
func page(sorted []alerts.Alert, f store.AlertFilter) (found []alerts.Alert, next string, err error) {
	var last alerts.Alert
	if f.Cursor != "" {
		var nanos int64
		if _, err := fmt.Sscanf(f.Cursor, "%d~%s", &nanos, &last.ID); err != nil {
			return nil, "", store.ErrCursor
		}
		last.Opened = time.Unix(0, nanos)
	}
	for _, a := range sorted {
		if !matches(f, a) || f.Cursor != "" && newestFirst(a, last) <= 0 {
			continue
		}
		if n := len(found); n == cmp.Or(f.Limit, store.DefaultLimit) {
			return found, fmt.Sprintf("%d~%s", found[n-1].Opened.UnixNano(), found[n-1].ID), nil
		}
		found = append(found, a)
	}
	return found, "", nil
}

func matches(f store.AlertFilter, a alerts.Alert) bool {
	return cmp.Or(f.Patient, a.Patient) == a.Patient && cmp.Or(f.Rule, a.Rule) == a.Rule &&
		cmp.Or(f.State, a.State) == a.State && cmp.Or(f.Priority, a.Priority) == a.Priority &&
		(f.Wards == nil || slices.Contains(f.Wards, a.Ward)) &&
		!a.Opened.Before(f.Since) && (f.Until.IsZero() || a.Opened.Before(f.Until))
}

// Follow calls each with the unresolved alerts that concern the
// principal, oldest first, and from then on with those that have changed. It
// calls at least every few seconds, perhaps with none, until ctx ends or each
// fails. Revisions in quick succession may come as one.
func (s *Alerts) Follow(ctx context.Context, each func([]alerts.Alert) error) error {
	changes, told := s.live.Changes(ctx), map[string]int{}
	for {
		began := time.Now()
		unresolved, err := s.Unresolved(ctx)
		if err != nil {
			return err
		}
		var news []alerts.Alert
		standing := make(map[string]int, len(unresolved))
		for _, a := range slices.Backward(unresolved) {
			standing[a.ID] = a.Revision
			if told[a.ID] != a.Revision {
				news = append(news, a)
			}
			delete(told, a.ID)
		}
		for id := range told {
			if a, err := s.find(ctx, id); err == nil && concerns(access.From(ctx), a) {
				news = append(news, a)
			}
		}
		if err := each(news); err != nil {
			return err
		}
		told = standing
		// The pause grows with the work, so that followers take little processor time from the pipeline.
		time.Sleep(min(max(30*time.Since(began), 250*time.Millisecond), 2*time.Second))
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-changes:
		case <-time.After(5 * time.Second):
		}
	}
}
