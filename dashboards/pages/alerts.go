package pages

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/alerts/deliver"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/dashboards/gateway"
	"github.com/wardcast/wardcast/store"
)

// An alertCard is an alert with what is needed to answer it.
type alertCard struct {
	alerts.Alert
	Element, Age string
	Subject      gateway.Subject // where the page does not already say
	Back         string          // where to return after acting
	CanAct       bool
}

func (s *Site) newAlertCard(a alerts.Alert, now time.Time, back string, canAct bool) alertCard {
	return alertCard{Alert: a, Element: elementID(a.ID), Age: lasting(now.Sub(a.Opened)), Back: back, CanAct: canAct && a.State != alerts.Resolved}
}

type inboxPage struct {
	Tabs       []link
	State      alerts.State // empty for all that are not resolved
	Ward, Stay string
	Cards      []alertCard
	Unlisted   int    // unresolved alerts past the most that are listed
	Older      string // the address of the next page, if any
}

// inbox lists the unresolved alerts, the most pressing first, or pages through the resolved.
func (s *Site) inbox(r *http.Request) (view, error) {
	p := inboxPage{State: alerts.State(r.FormValue("state")), Ward: r.FormValue("ward"), Stay: r.FormValue("stay")}
	address := func(state alerts.State, cursor string) string {
		return "/alerts?" + query("state", string(state), "ward", p.Ward, "stay", p.Stay, "cursor", cursor)
	}
	for _, state := range []alerts.State{"", alerts.Open, alerts.Acknowledged, alerts.Resolved} {
		p.Tabs = append(p.Tabs, link{words(cmp.Or(state, "unresolved")), address(state, ""), state == p.State})
	}
	filter := store.AlertFilter{Stay: p.Stay, State: p.State, Page: store.Page{Cursor: r.FormValue("cursor")}}
	if p.Ward != "" {
		filter.Wards = []string{p.Ward}
	}
	found, next, err := s.findAlerts(r, filter)
	if err != nil {
		return view{}, err
	}
	if next != "" {
		p.Older = address(p.State, next)
	}
	const most = 300
	p.Unlisted = max(0, len(found)-most)
	found = found[:len(found)-p.Unlisted]
	subjects, err := s.gateway.Wards.Subjects(r.Context(), found...)
	if err != nil {
		return view{}, err
	}
	for i, a := range found {
		card := s.newAlertCard(a, s.hospital.Now(), address(p.State, ""), true)
		card.Subject = subjects[i]
		p.Cards = append(p.Cards, card)
	}
	return view{template: "inbox", title: "Alerts", section: "/alerts", data: p, live: p.State != alerts.Resolved}, nil
}

func (s *Site) findAlerts(r *http.Request, filter store.AlertFilter) ([]alerts.Alert, string, error) {
	if filter.State == alerts.Resolved {
		return s.gateway.Alerts.List(r.Context(), filter)
	}
	found, err := s.gateway.Alerts.Unresolved(r.Context())
	found = slices.DeleteFunc(found, func(a alerts.Alert) bool {
		return cmp.Or(filter.State, a.State) != a.State || cmp.Or(filter.Stay, a.Stay) != a.Stay ||
			filter.Wards != nil && !slices.Contains(filter.Wards, a.Ward)
	})
	slices.SortFunc(found, byUrgency)
	return found, "", err
}

// alert shows one alert with its history. Pages sent to phones link here.
func (s *Site) alert(r *http.Request) (view, error) {
	alert, history, err := s.gateway.Alerts.Get(r.Context(), r.PathValue("id"))
	if err != nil {
		return view{}, err
	}
	// An alert must be answerable while the store is down, so it may come without these.
	ctx, cancel := context.WithTimeout(r.Context(), storePatience)
	defer cancel()
	deliveries, _, _ := s.gateway.Deliveries.List(ctx, store.DeliveryFilter{Alert: alert.ID, Page: store.Page{Limit: store.MaxLimit}})
	subjects, err := s.gateway.Wards.Subjects(r.Context(), alert)
	if err != nil {
		return view{}, err
	}
	card := s.newAlertCard(alert, s.hospital.Now(), r.URL.EscapedPath(), true)
	card.Subject = subjects[0]
	return view{template: "alert", title: "Alert", section: "/alerts", live: true, data: struct {
		Card       alertCard
		History    []alerts.Notice
		Deliveries []deliver.Delivery
	}{card, history, deliveries}}, nil
}

func (s *Site) act(r *http.Request) (view, error) {
	action := alerts.Action{Alert: r.PathValue("id"), Kind: alerts.ActionKind(r.PostFormValue("action")), Reason: r.PostFormValue("reason")}
	if action.Kind == alerts.Snooze {
		span, err := clinical.ParseSpan(r.PostFormValue("for"))
		if err != nil {
			return view{}, invalid("%w", err)
		}
		action.Until = s.hospital.Now().Add(span.Duration())
	}
	_, err := s.gateway.Alerts.Act(r.Context(), action)
	back := r.PostFormValue("back")
	if !strings.HasPrefix(back, "/alerts") && !strings.HasPrefix(back, "/stays/") || strings.Contains(back, `\`) {
		back = "/alerts" // never another site
	}
	return view{redirect: back}, err
}

// query encodes pairs of name and value, leaving out those that are empty.
func query(pairs ...string) string {
	values := url.Values{}
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			values.Set(pair[0], pair[1])
		}
	}
	return values.Encode()
}
