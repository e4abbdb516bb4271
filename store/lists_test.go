package store_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/alerts/deliver"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/store"
)

func alertsStandAtTheirLatestRevision(t *testing.T, s *store.Store) {
	raised, taken, other := notice("a", "p", 1, alerts.Open), notice("a", "p", 2, alerts.Acknowledged), notice("b", "q", 1, alerts.Open)
	taken.Ward, other.Rule, other.Priority, other.Opened = "west", alerts.Risk, alerts.Low, hour(5)
	put(t, s, store.Batch{Notices: []alerts.Notice{taken, other}}, store.Batch{Notices: []alerts.Notice{raised, raised}})

	for _, c := range []struct {
		filter store.AlertFilter
		want   []alerts.Alert
	}{
		{store.AlertFilter{}, []alerts.Alert{other.Alert, taken.Alert}},
		{store.AlertFilter{State: alerts.Open}, []alerts.Alert{other.Alert}},
		{store.AlertFilter{Wards: []string{"east"}}, []alerts.Alert{other.Alert}},
		{store.AlertFilter{Wards: []string{}}, nil},
		{store.AlertFilter{Stay: "stay-p"}, []alerts.Alert{taken.Alert}},
		{store.AlertFilter{Patient: "q", Rule: alerts.Risk, Priority: alerts.Low}, []alerts.Alert{other.Alert}},
		{store.AlertFilter{Page: store.Page{Since: hour(1), Until: hour(5)}}, []alerts.Alert{taken.Alert}},
	} {
		equal(t, fmt.Sprintf("%+v", c.filter), rows(s.Alerts(t.Context(), c.filter))(t), c.want)
	}
	equal(t, "history", must(s.History(t.Context(), "a"))(t), []alerts.Notice{raised, taken})
	if _, err := s.History(t.Context(), "c"); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("got %v, want ErrNotFound", err)
	}
}

func paging(t *testing.T, s *store.Store) {
	var trail []store.Access
	for i := range 12 {
		trail = append(trail, store.Access{Time: hour(i / 5), Who: "nurse", Action: "view", Status: i})
	}
	put(t, s, store.Batch{Audit: trail}, store.Batch{Audit: trail})
	filter := store.AuditFilter{Who: "nurse", Page: store.Page{Limit: 4}}
	var got []store.Access
	for page := range 3 {
		found, next, err := s.Audit(t.Context(), filter)
		check(t, err)
		equal(t, "is there more", next != "", page < 2)
		got, filter.Cursor = append(got, found...), next
		put(t, s, store.Batch{Audit: []store.Access{{Time: hour(9 + page), Who: "nurse"}}})
	}
	equal(t, "newest first", slices.IsSortedFunc(got, func(a, b store.Access) int { return b.Time.Compare(a.Time) }), true)
	slices.SortFunc(got, func(a, b store.Access) int { return a.Status - b.Status })
	equal(t, "all pages", got, trail)

	filter.Cursor = "not a cursor"
	if _, _, err := s.Audit(t.Context(), filter); !errors.Is(err, store.ErrCursor) {
		t.Errorf("got %v, want ErrCursor", err)
	}
}

func replayedRejectionsLeave(t *testing.T, s *store.Store) {
	var all []clinical.Rejection
	for i, code := range []string{"HR", "HR", "HR", "RR"} {
		all = append(all, clinical.Rejection{ID: fmt.Sprint(i), Time: hour(i), Source: "lab", Cause: clinical.Unmapped, Code: code})
	}
	replayed := all[2]
	replayed.Replayed = true
	put(t, s, store.Batch{Rejections: append(all, clinical.Rejection{ID: "junk", Cause: clinical.Unreadable, Raw: "\xff"})},
		store.Batch{Rejections: []clinical.Rejection{replayed}})

	equal(t, "list", rows(s.Rejections(t.Context(), store.RejectionFilter{Source: "lab", Code: "HR"}))(t), []clinical.Rejection{all[1], all[0]})
	equal(t, "unreadable", len(rows(s.Rejections(t.Context(), store.RejectionFilter{Cause: clinical.Unreadable}))(t)), 1)
	equal(t, "unmapped", must(s.Tallies(t.Context(), clinical.Unmapped))(t), []store.Tally{
		{Source: "lab", Cause: clinical.Unmapped, Code: "HR", Count: 2, Last: hour(1)},
		{Source: "lab", Cause: clinical.Unmapped, Code: "RR", Count: 1, Last: hour(3)},
	})
}

func deliveriesKeepTheirLatestOutcome(t *testing.T, s *store.Store) {
	retrying := deliver.Delivery{Key: "k", Alert: "a", Channel: "pager", State: deliver.Retrying, Attempts: 1, Time: hour(1)}
	delivered, failed := retrying, retrying
	delivered.State, failed.State, failed.Channel = deliver.Delivered, deliver.Failed, "mail"
	put(t, s, store.Batch{Deliveries: []deliver.Delivery{retrying, failed}}, store.Batch{Deliveries: []deliver.Delivery{delivered}})
	for state, want := range map[deliver.State][]deliver.Delivery{"": {delivered, failed}, deliver.Retrying: nil, deliver.Failed: {failed}} {
		equal(t, string(state), rows(s.Deliveries(t.Context(), store.DeliveryFilter{Alert: "a", State: state}))(t), want)
	}
}

func positionOnlyAdvances(t *testing.T, s *store.Store) {
	for _, p := range []store.Position{{Log: "a", Seq: 9}, {Log: "a", Seq: 4}, {Log: "b", Seq: 20}} {
		put(t, s, store.Batch{Position: p})
	}
	for log, want := range map[string]uint64{"a": 9, "b": 20, "c": 0} {
		equal(t, log, must(s.Position(t.Context(), log))(t), want)
	}
}
