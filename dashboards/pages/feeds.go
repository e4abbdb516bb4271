package pages

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/alerts/deliver"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/monitor"
	"github.com/wardcast/wardcast/store"
)

type feedsPage struct {
	Status      monitor.Status
	Delay       time.Duration  // the longest of any partition
	Heard       string         // how long ago any open stay changed
	Senders     []alerts.Alert // about wrong clocks, and unreadable input that got no reply
	Tallies     []store.Tally
	MoreTallies int // past those that are listed
	Rejected    uint64
	Matching    uint64 // the rejections that Filter picks, on all pages of the list
	Filter      store.RejectionFilter
	Rejections  []clinical.Rejection
	Older       string // the address of the next page, if any
	Backlogs    []deliver.Backlog
	Undelivered []deliver.Delivery
	Redeliver   bool   // some of them have been given up
	Problem     string // why some lists are missing
}

func rejectionFilter(r *http.Request) store.RejectionFilter {
	return store.RejectionFilter{
		ID: r.FormValue("id"), Source: r.FormValue("source"), Code: r.FormValue("code"), Cause: clinical.Cause(r.FormValue("cause")),
		Exact: r.Form.Has("source") && r.Form.Has("code"), // as in the links of a tally
	}
}

// feeds shows what comes in and goes out. If the store is down, the page
// says so and leaves out the store's lists.
func (s *Site) feeds(r *http.Request) (view, error) {
	ctx := r.Context()
	status, err := s.gateway.Health.Status(ctx)
	if err != nil {
		return view{}, err
	}
	totals, err := s.gateway.Wards.Totals(ctx)
	if err != nil {
		return view{}, err
	}
	p := feedsPage{Status: status, Filter: rejectionFilter(r), Problem: status.StoreError}
	for _, partition := range status.Partitions {
		p.Delay = max(p.Delay, time.Duration(partition.Delay*float64(time.Second)).Round(100*time.Microsecond))
	}
	if !totals.Heard.IsZero() {
		p.Heard = lasting(s.hospital.Now().Sub(totals.Heard))
	}
	unresolved, err := s.gateway.Alerts.Unresolved(ctx)
	if err != nil {
		return view{}, err
	}
	p.Senders = slices.DeleteFunc(unresolved, func(a alerts.Alert) bool { return a.Rule != alerts.WrongClock && a.Rule != alerts.UnreadableInput })
	if p.Backlogs, err = s.gateway.Deliveries.Backlogs(ctx); err != nil {
		return view{}, err
	}
	if p.Problem == "" {
		if err := s.listFailures(r, &p); err != nil {
			p.Problem = err.Error()
		}
	}
	return view{template: "feeds", title: "Feeds", section: "/feeds", data: p, live: true}, nil
}

func (s *Site) listFailures(r *http.Request, p *feedsPage) error {
	const rows = 25
	ctx, cancel := context.WithTimeout(r.Context(), storePatience)
	defer cancel()
	filter := p.Filter
	filter.Page = store.Page{Cursor: r.FormValue("cursor"), Limit: rows}
	rejections, next, err := s.gateway.Feeds.Rejections(ctx, filter)
	if next != "" {
		older := r.URL.Query()
		older.Set("cursor", next)
		p.Older = "/feeds?" + older.Encode()
	}
	tallies, tallyErr := s.gateway.Feeds.Tallies(ctx, "")
	for _, t := range tallies {
		p.Rejected += t.Count
		if filter.Picks(t) {
			p.Matching += t.Count
		}
	}
	p.Rejections, p.Tallies = rejections, tallies[:min(len(tallies), 4*rows)]
	p.MoreTallies = len(tallies) - len(p.Tallies)
	undelivered, deliveryErr := s.gateway.Deliveries.Undelivered(ctx)
	p.Undelivered = undelivered
	p.Redeliver = slices.ContainsFunc(undelivered, func(d deliver.Delivery) bool { return d.State == deliver.Failed })
	return cmp.Or(err, tallyErr, deliveryErr)
}

func (s *Site) replay(r *http.Request) (view, error) {
	done, err := s.gateway.Feeds.Replay(r.Context(), rejectionFilter(r))
	return view{template: "replayed", title: "Replayed", section: "/feeds", data: done}, err
}

// dismiss takes rejections off the lists: one, or those of a tally up to the latest that was on show.
func (s *Site) dismiss(r *http.Request) (view, error) {
	latest, err := s.formTime(r, "latest")
	if err != nil {
		return view{}, err
	}
	filter := rejectionFilter(r)
	if !latest.IsZero() {
		filter.Until = latest.Add(time.Microsecond)
	}
	dismissed, err := s.gateway.Feeds.Dismiss(r.Context(), filter)
	return view{template: "dismissed", title: "Dismissed", section: "/feeds", data: dismissed}, err
}

func (s *Site) redeliver(r *http.Request) (view, error) {
	done, err := s.gateway.Deliveries.Redeliver(r.Context(), "", "")
	return view{template: "redelivered", title: "Replayed", section: "/feeds", data: done}, err
}
