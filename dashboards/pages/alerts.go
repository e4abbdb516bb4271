package pages

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/alerts/deliver"
	"github.com/wardcast/wardcast/store"
)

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
	if p.Cards, err = s.alertCards(r.Context(), address(p.State, ""), found...); err != nil {
		return view{}, err
	}
	return view{template: "inbox", title: "Alerts", section: "/alerts", data: p, live: p.State != alerts.Resolved}, nil
}

func (s *Site) findAlerts(r *http.Request, filter store.AlertFilter) ([]alerts.Alert, string, error) {
	if filter.State == alerts.Resolved {
		return s.gateway.Alerts.List(r.Context(), filter)
	}
	found, err := s.gateway.Alerts.Pending(r.Context(), filter)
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
	cards, err := s.alertCards(r.Context(), r.URL.EscapedPath(), alert)
	if err != nil {
		return view{}, err
	}
	return view{template: "alert", title: "Alert", section: "/alerts", live: true, data: struct {
		Card               alertCard
		History            []alerts.Notice
		Deliveries         []deliver.Delivery
		Findings, Measures alerts.Choices
	}{cards[0], history, deliveries, alerts.Findings, alerts.Measures}}, nil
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
