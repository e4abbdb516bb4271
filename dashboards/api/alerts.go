package api

import (
	"bytes"
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/alerts/deliver"
	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/dashboards/gateway"
	"github.com/wardcast/wardcast/store"
)

func (s *server) alertRoutes() {
	const right = access.ViewTotals // planners have the alerts of overflow, and no other
	add(s, route{"list-alerts", "GET /alerts", right, "List alerts, newest first"}, s.alerts)
	addRaw(s, route{"follow-alerts", "GET /alerts/stream", right, "The unresolved alerts, and then each that changes"},
		s.followAlerts, answers[alerts.Alert](s, "text/event-stream"))
	add(s, route{"get-alert", "GET /alerts/{id}", right, "An alert with its history"}, s.alert)
	add(s, route{"acknowledge-alert", "POST /alerts/{id}/ack", right, "Take ownership of an alert"}, s.act(alerts.Ack))
	add(s, route{"snooze-alert", "POST /alerts/{id}/snooze", right, "Quieten an alert, with a reason and an end"}, s.act(alerts.Snooze))
	add(s, route{"resolve-alert", "POST /alerts/{id}/resolve", right, "Close an alert"}, s.act(alerts.Resolve))
	add(s, route{"review-alert", "POST /alerts/{id}/review", right, "Record what a review found and did"}, s.act(alerts.Record))
	add(s, route{"undo-answer", "POST /alerts/{id}/undo", right, "Take back an alert's last answer"}, s.act(alerts.Undo))
	add(s, route{"raise-concern", "POST /stays/{stay}/concern", access.TendPatients, "Raise an alert on concern alone"}, s.raise)
	add(s, route{"send-test-page", "POST /alerts/test", access.TendPatients, "Raise an alert that checks a paging route"}, s.testPage)
	add(s, route{"list-deliveries", "GET /deliveries", right, "The outcomes of paging: an alert's, or for an administrator all"}, s.deliveries)
	add(s, route{"get-record", "GET /record", access.Administer, "How each recipient of results stands"}, s.record)
	add(s, route{"replay-deliveries", "POST /deliveries/replay", access.Administer, "Try failed deliveries again"}, s.redeliver)
}

type alertsInput struct {
	Stay     string          `query:"stay"`
	Patient  string          `query:"patient"`
	Ward     string          `query:"ward"`
	Rule     alerts.Rule     `query:"rule"`
	State    alerts.State    `query:"state" enum:"open,acknowledged,resolved"`
	Priority alerts.Priority `query:"priority" enum:"low,medium,high"`
	Paging
}

type alertList struct {
	Alerts []alerts.Alert `json:"alerts"`
	Paged
}

func (s *server) alerts(ctx context.Context, in *alertsInput) (list alertList, err error) {
	f := store.AlertFilter{Stay: in.Stay, Patient: in.Patient, Rule: in.Rule, State: in.State, Priority: in.Priority, Page: in.page()}
	if in.Ward != "" {
		f.Wards = []string{in.Ward}
	}
	list.Alerts, list.Next, err = s.gateway.Alerts.List(ctx, f)
	// A rule that was removed is still known by its alerts.
	if known := s.gateway.Hospital.Rules().Names(); err == nil && len(list.Alerts) == 0 && in.Rule != "" && !in.Rule.Exists() && !slices.Contains(known, in.Rule) {
		err = gateway.Refuse(http.StatusUnprocessableEntity, "rule: %q is not one of %v, or outcome_NAME", in.Rule, known)
	}
	return list, err
}

type followInput struct {
	Ward string `query:"ward" doc:"Only this ward's alerts, and the hospital's"`
}

// writePatience is how long a subscriber may leave a stream unread before it is dropped.
const writePatience = 30 * time.Second

func (s *server) followAlerts(ctx context.Context, in *followInput) (*huma.StreamResponse, error) {
	if in.Ward != "" && access.From(ctx).Can(access.ViewPatients) {
		if _, err := s.gateway.Wards.OpenBoard(ctx, in.Ward); err != nil {
			return nil, err
		}
	}
	return &huma.StreamResponse{Body: func(stream huma.Context) {
		_, w := humago.Unwrap(stream)
		w.Header().Set("Content-Type", "text/event-stream")
		w.Header().Set("X-Accel-Buffering", "no")
		connection := http.NewResponseController(w)
		// Whatever ends the stream, the subscriber sees it end, and connects again.
		_ = s.gateway.Alerts.Follow(ctx, func(news []alerts.Alert) error {
			var text bytes.Buffer
			for _, a := range news {
				if in.Ward == "" || cmp.Or(a.Ward, in.Ward) == in.Ward {
					text.WriteString("data: ")
					if err := writeJSON(&text, a); err != nil {
						return err
					}
					text.WriteString("\n")
				}
			}
			text.WriteString(":\n\n") // a comment, which keeps an idle connection open
			_ = connection.SetWriteDeadline(time.Now().Add(writePatience))
			_, err := text.WriteTo(w)
			return cmp.Or(err, connection.Flush())
		})
	}}, nil
}

type alertInput struct {
	ID string `path:"id"`
}

type alertHistory struct {
	alerts.Alert
	History []alerts.Notice `json:"history" doc:"Every revision, oldest first; empty while the store is down"`
}

func (s *server) alert(ctx context.Context, in *alertInput) (out alertHistory, err error) {
	out.Alert, out.History, err = s.gateway.Alerts.Get(ctx, in.ID)
	return out, err
}

type response struct {
	_        struct{}  `additionalProperties:"true"` // a stray field must not leave an alert unanswered
	Revision int       `json:"revision,omitempty" minimum:"0" doc:"The revision that was seen. If the alert has changed since, the answer is 409"`
	Found    string    `json:"found,omitempty" doc:"What a review found"`
	Did      []string  `json:"did,omitempty" doc:"What a review did"`
	Reason   string    `json:"reason,omitempty" maxLength:"500"`
	For      string    `json:"for,omitempty" example:"30m" doc:"How long a snooze lasts"`
	Until    time.Time `json:"until,omitzero" doc:"When it ends, instead"`
}

type actInput struct {
	ID   string `path:"id"`
	Body *response
}

func (s *server) act(kind alerts.ActionKind) func(context.Context, *actInput) (alerts.Alert, error) {
	return func(ctx context.Context, in *actInput) (alerts.Alert, error) {
		body := *cmp.Or(in.Body, &response{})
		length, err := span("for", body.For)
		if err != nil {
			return alerts.Alert{}, err
		}
		if length > 0 {
			body.Until = s.gateway.Hospital.Now().Add(length.Duration())
		}
		action := alerts.Action{Alert: in.ID, Kind: kind, Revision: body.Revision, Reason: body.Reason, Until: body.Until}
		if kind == alerts.Record {
			action.Review = &alerts.BedsideReview{Found: body.Found, Did: body.Did}
		}
		return s.gateway.Alerts.Act(ctx, action)
	}
}

type worry struct {
	Reason   string          `json:"reason" maxLength:"500"`
	Priority alerts.Priority `json:"priority,omitempty" enum:"low,medium,high" doc:"Medium by default"`
}

type worryInput struct {
	Stay string `path:"stay"`
	Body worry
}

func (s *server) raise(ctx context.Context, in *worryInput) (alerts.Alert, error) {
	return s.gateway.Alerts.Raise(ctx, in.Stay, in.Body.Priority, in.Body.Reason)
}

type audience struct {
	Ward     string          `json:"ward,omitempty" maxLength:"512" doc:"The hospital by default"`
	Priority alerts.Priority `json:"priority,omitempty" enum:"low,medium,high" doc:"High by default"`
	Step     int             `json:"step,omitempty" minimum:"0" doc:"The step of escalation"`
}

// TestPage is the alert of a test page, and where that goes.
type TestPage struct {
	alerts.Alert
	gateway.Reach
}

func (s *server) testPage(ctx context.Context, in *struct{ Body *audience }) (TestPage, error) {
	asked := cmp.Or(in.Body, &audience{})
	to := alerts.Audience{Ward: asked.Ward, Priority: cmp.Or(asked.Priority, alerts.High), Step: asked.Step}
	alert, err := s.gateway.Alerts.TestPage(ctx, to)
	return TestPage{alert, s.gateway.Hospital.Reach(alert)}, err
}

type deliveriesInput struct {
	Alert   string        `query:"alert"`
	Channel string        `query:"channel"`
	State   deliver.State `query:"state" enum:"waiting,delivered,retrying,failed,outdated"`
	Paging
}

type deliveryList struct {
	Deliveries []deliver.Delivery `json:"deliveries"`
	Paged
}

func (s *server) deliveries(ctx context.Context, in *deliveriesInput) (list deliveryList, err error) {
	f := store.DeliveryFilter{Alert: in.Alert, Channel: in.Channel, State: in.State, Page: in.page()}
	list.Deliveries, list.Next, err = s.gateway.Deliveries.List(ctx, f)
	return list, err
}

type recordState struct {
	Recipients []deliver.Backlog `json:"recipients"`
}

func (s *server) record(ctx context.Context, _ *none) (state recordState, err error) {
	state.Recipients, err = s.gateway.Deliveries.Backlogs(ctx)
	return state, err
}

type redeliverInput struct {
	Alert   string `query:"alert"`
	Channel string `query:"channel"`
}

func (s *server) redeliver(ctx context.Context, in *redeliverInput) (gateway.Redelivered, error) {
	return s.gateway.Deliveries.Redeliver(ctx, in.Alert, in.Channel)
}
