package pages

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/dashboards/gateway"
	"github.com/wardcast/wardcast/monitor"
)

// An alertCard is an alert with what is needed to answer it.
type alertCard struct {
	alerts.Alert
	Element, Age string
	Subject      gateway.Subject // where the page does not already say
	Since        *since          // nil if the alert's own readings are the latest
	Back         string          // where to return after acting
	CanAct       bool
}

// since is what has been measured after an alert's readings.
type since struct {
	Time     time.Time
	NEWS2    *badge // nil if there has been no new set
	Readings []panel
}

// newAlertCard describes an alert. The patient's present stay may be nil.
func (s *Site) newAlertCard(a alerts.Alert, present *monitor.Summary, back string, canAct bool) alertCard {
	now := s.hospital.Now()
	card := alertCard{Alert: a, Element: elementID(a.ID), Age: lasting(now.Sub(a.Opened)), Back: back, CanAct: canAct && a.State != alerts.Resolved}
	if present == nil || a.State == alerts.Resolved {
		return card
	}
	var newer since
	for _, in := range a.Inputs {
		latest := present.Latest[in.Code]
		superseded := !slices.ContainsFunc(a.Inputs, func(other alerts.Input) bool { return other.Code == in.Code && !latest.Time.After(other.Time) })
		if !superseded || slices.ContainsFunc(newer.Readings, func(p panel) bool { return p.Code == in.Code }) {
			continue
		}
		newer.Readings = append(newer.Readings, panel{Code: in.Code, Unit: latest.Unit, Latest: s.current(present, in.Code, now)})
		if latest.Time.After(newer.Time) {
			newer.Time = latest.Time
		}
		if slices.Contains(vitalCodes[:], in.Code) {
			newer.NEWS2 = new(newBadge(present.NEWS2))
		}
	}
	if newer.Readings != nil {
		card.Since = &newer
	}
	return card
}

// alertCards describes alerts for a page that is not about one patient.
func (s *Site) alertCards(ctx context.Context, back string, list ...alerts.Alert) ([]alertCard, error) {
	subjects, err := s.gateway.Wards.Subjects(ctx, list...)
	if err != nil {
		return nil, err
	}
	cards := make([]alertCard, len(list))
	for i, a := range list {
		cards[i] = s.newAlertCard(a, subjects[i].Present, back, true)
		cards[i].Subject = subjects[i]
	}
	return cards, nil
}

// calls lists, for announce.js, the alerts that await a response. Each is a priority's rank, and a name that changes whenever the alert calls afresh.
func calls(list ...alerts.Alert) string {
	var all []string
	for _, a := range list {
		if gateway.AwaitsResponse(a) {
			all = append(all, fmt.Sprintf("%d:%s:%d", a.Priority.Rank(), elementID(a.ID), max(a.Round, 1)))
		}
	}
	return strings.Join(all, " ")
}
