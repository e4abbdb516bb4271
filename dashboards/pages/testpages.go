package pages

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/alerts/deliver"
	"github.com/wardcast/wardcast/dashboards/gateway"
	"github.com/wardcast/wardcast/internal/segment"
)

type testPagesPage struct {
	Wards   []string
	Tests   []gateway.TestPage
	Problem string // why the list is missing
}

func (s *Site) testPages(r *http.Request) (view, error) {
	tests, err := s.gateway.Setup.TestPages(r.Context(), "")
	p := testPagesPage{Wards: s.wardNames(r), Tests: tests}
	if err != nil {
		p.Problem = err.Error()
	}
	return adminView("/admin/paging", "test-pages", p), nil
}

func (s *Site) sendTestPage(r *http.Request) (view, error) {
	step, err := strconv.Atoi(cmp.Or(asked(r, "step"), "0"))
	to := alerts.Audience{Ward: asked(r, "ward"), Priority: alerts.Priority(asked(r, "priority")), Step: step}
	if err != nil || step < 0 || to.Priority.Rank() == 0 {
		return view{}, invalid("a test page needs a priority of low, medium or high, and a step of 0 or more")
	}
	alert, err := s.gateway.Alerts.TestPage(r.Context(), to)
	return view{redirect: "/admin/paging/" + segment.Escape(alert.ID)}, err
}

// testPage follows one test page. While that is open, a channel that has no outcome yet shows as waiting.
func (s *Site) testPage(r *http.Request) (view, error) {
	tests, err := s.gateway.Setup.TestPages(r.Context(), r.PathValue("test"))
	if len(tests) == 0 {
		return view{}, cmp.Or(err, alerts.ErrUnknown)
	}
	test := tests[0]
	for _, channel := range test.Routed {
		if test.State == alerts.Open && !slices.ContainsFunc(test.Outcomes, func(d deliver.Delivery) bool { return d.Channel == channel }) {
			test.Outcomes = append(test.Outcomes, deliver.Delivery{Channel: channel, State: deliver.Waiting})
		}
	}
	v := adminView("/admin/paging", "test-page", test)
	v.live = true
	return v, nil
}
