package pages

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/dashboards/gateway"
	"github.com/wardcast/wardcast/internal/segment"
)

// act answers an alert, and leads to a confirmation. It does not lead back to
// the list, where a second click would land on another patient.
func (s *Site) act(r *http.Request) (view, error) {
	action, err := s.readAction(r)
	var alert alerts.Alert
	if err == nil {
		alert, err = s.gateway.Alerts.Act(r.Context(), action)
	}
	if gateway.Status(err) >= http.StatusInternalServerError {
		return view{}, fmt.Errorf("this may not have been done: %w", err)
	} else if err != nil {
		return view{}, fmt.Errorf("not done: %w", err)
	}
	return confirm(alert, string(action.Kind), r.PostFormValue("back")), nil
}

func (s *Site) readAction(r *http.Request) (a alerts.Action, err error) {
	a = alerts.Action{Alert: r.PathValue("id"), Kind: alerts.ActionKind(r.PostFormValue("action")), Reason: r.PostFormValue("reason")}
	if seen := r.PostFormValue("revision"); seen != "" {
		if a.Revision, err = strconv.Atoi(seen); err != nil {
			return a, invalid("%q is not a revision", seen)
		}
	}
	switch a.Kind {
	case alerts.Snooze:
		span, err := clinical.ParseSpan(r.PostFormValue("for"))
		if err != nil {
			return a, invalid("%w", err)
		}
		a.Until = s.hospital.Now().Add(span.Duration())
	case alerts.Resolve:
		if strings.TrimSpace(a.Reason) == "" {
			return a, gateway.Refuse(http.StatusUnprocessableEntity, "give a reason for resolving the alert")
		}
	case alerts.Record:
		a.Review = &alerts.BedsideReview{Found: r.PostFormValue("found"), Did: r.PostForm["did"]}
	}
	return a, nil
}

func confirm(a alerts.Alert, did, back string) view {
	return view{redirect: "/alerts/" + segment.Escape(a.ID) + "/answered?" + query("did", did, "revision", strconv.Itoa(a.Revision), "back", backTo(back))}
}

// backTo returns an address if it is one of the pages that show alerts, and otherwise the inbox.
func backTo(address string) string {
	if !strings.HasPrefix(address, "/alerts") && !strings.HasPrefix(address, "/stays/") || strings.Contains(address, `\`) {
		return "/alerts"
	}
	return address
}

// answered says how an alert stands after an answer, and offers to undo that.
func (s *Site) answered(r *http.Request) (view, error) {
	alert, err := s.gateway.Alerts.Current(r.Context(), r.PathValue("id"))
	if err != nil {
		return view{}, err
	}
	cards, err := s.alertCards(r.Context(), backTo(r.FormValue("back")), alert)
	if err != nil {
		return view{}, err
	}
	revision, _ := strconv.Atoi(r.FormValue("revision"))
	did, changed := alerts.ActionKind(r.FormValue("did")), alert.Basis > revision
	isOwn := alert.State == alerts.Resolved || alert.Owner == access.From(r.Context()).Name
	return view{template: "answered", title: "Alert", section: "/alerts", data: struct {
		alertCard
		Did              alerts.ActionKind
		Changed, CanUndo bool
	}{cards[0], did, changed, !changed && isOwn && did != alerts.Record && did != alerts.Undo}}, nil
}

// concern shows the form that raises an alert on concern alone, and takes it.
func (s *Site) concern(r *http.Request) (view, error) {
	summary, err := s.gateway.Stays.Summary(r.Context(), r.PathValue("stay"))
	if err != nil {
		return view{}, err
	}
	p := &struct {
		banner
		Priority        alerts.Priority
		Reason, Problem string
	}{banner: newBanner(&summary), Priority: alerts.Priority(r.PostFormValue("priority")), Reason: r.PostFormValue("reason")}
	v := view{template: "concern", title: "Raise a concern", section: "/board", data: p}
	if r.Method != http.MethodPost {
		return v, nil
	}
	alert, err := s.gateway.Alerts.Raise(r.Context(), r.PathValue("stay"), p.Priority, p.Reason)
	if err != nil {
		p.Problem, v.status = err.Error(), gateway.Status(err)
		return v, nil
	}
	return confirm(alert, "raise", p.Path), nil
}
