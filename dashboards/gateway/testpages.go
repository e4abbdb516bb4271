package gateway

import (
	"cmp"
	"context"
	"slices"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/alerts/deliver"
	"github.com/wardcast/wardcast/store"
)

// recentTests is how many test pages are listed.
const recentTests = 50

// A TestPage is the alert of a test page, with what became of it.
type TestPage struct {
	alerts.Alert
	// Routed names the channels that the present routes choose for it.
	Routed []string
	// Outcomes has one for each recipient that has been tried, in order of channel and address.
	Outcomes []deliver.Delivery
	TakenBy  string // who acknowledged it, if anyone
}

// Delivered reports whether the page reached a recipient on a channel that its routes still choose.
func (t TestPage) Delivered() bool {
	return slices.ContainsFunc(t.Outcomes, func(d deliver.Delivery) bool {
		return d.State == deliver.Delivered && slices.Contains(t.Routed, d.Channel)
	})
}

// TestPages lists the recent test pages, newest first, or if id is not empty only that one.
func (s *Setup) TestPages(ctx context.Context, id string) ([]TestPage, error) {
	if err := s.audit.viewAsAdmin(ctx, store.Access{Action: "view test pages"}); err != nil {
		return nil, err
	}
	return s.testPages(ctx, store.AlertFilter{ID: id})
}

func (s *Setup) testPages(ctx context.Context, f store.AlertFilter) (tests []TestPage, err error) {
	f.Rule, f.Limit = alerts.Test, recentTests
	found, _, err := s.store.Alerts(ctx, f)
	if err != nil {
		return nil, err
	}
	for _, alert := range found {
		history, historyErr := s.store.History(ctx, alert.ID)
		outcomes, _, err := s.store.Deliveries(ctx, store.DeliveryFilter{Alert: alert.ID, Page: store.Page{Limit: store.MaxLimit}})
		if err := cmp.Or(historyErr, err); err != nil {
			return nil, err
		}
		first := history[0]
		test := TestPage{Alert: alert, Routed: s.hospital.Reach(first.Alert).Channels}
		test.Step = first.Step
		test.Outcomes = slices.DeleteFunc(outcomes, func(d deliver.Delivery) bool { return d.Key != first.Key })
		slices.SortFunc(test.Outcomes, func(a, b deliver.Delivery) int { return cmp.Compare(a.ID(), b.ID()) })
		for _, notice := range history {
			if notice.Change == alerts.Taken {
				test.TakenBy = notice.By
			}
		}
		tests = append(tests, test)
	}
	return tests, nil
}
