package pages

import (
	"net/http"
	"slices"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/dashboards/gateway"
	"github.com/wardcast/wardcast/monitor"
)

// An outcomeCard lists what has happened in a stay, with forms to add to that and to withdraw from it.
type outcomeCard struct {
	Path        string
	Form        entryForm
	Happened    []happening
	Suggestions []string
	Editable    bool
}

type happening struct {
	Code, By string
	Time     time.Time
}

func (s *Site) newOutcomeCard(v *monitor.View, now time.Time, editable bool) outcomeCard {
	card := outcomeCard{
		Path: stayPath(v.Stay), Form: entryForm{Patient: v.Patient}, Editable: editable,
		Suggestions: []string{"cardiac_arrest", "rapid_response", "sepsis"},
	}
	if model := s.hospital.Model(); model != nil {
		card.Suggestions = append(card.Suggestions, model.Outcomes()...)
	}
	entered := v.Record.Entered(gateway.OutcomeMark)
	for code, series := range v.Chart.Outcomes() {
		card.Suggestions = append(card.Suggestions, code)
		for i := range series.Search(now) {
			h := happening{Code: code, Time: series.At(i).Time}
			for _, versions := range entered {
				if e := versions[len(versions)-1]; e.Kind == clinical.OutcomeEvent && e.Code == code && e.Time.Equal(h.Time) && !e.Retracted {
					h.By = e.By
				}
			}
			card.Happened = append(card.Happened, h)
		}
	}
	slices.SortStableFunc(card.Happened, func(a, b happening) int { return a.Time.Compare(b.Time) })
	card.Suggestions = slices.Compact(slices.Sorted(slices.Values(card.Suggestions)))
	return card
}

// outcomeForm shows the patient page's card alone, as after an attempt that failed.
func (s *Site) outcomeForm(r *http.Request, failure error) (view, error) {
	v, err := s.presentStay(r)
	if err != nil {
		return view{}, err
	}
	card := s.newOutcomeCard(v, v.AsOf, true)
	card.Form = newEntryForm(r, "", v.Patient, "", failure)
	return view{template: "outcome-page", title: "Outcomes", section: "/board", data: struct {
		banner
		Card outcomeCard
	}{newBanner(&v.Summary), card}}, nil
}

func (s *Site) saveOutcome(r *http.Request) (string, error) {
	at, err := s.formTime(r, "time")
	if err != nil {
		return "", err
	}
	next := stayPath(r.PathValue("stay"))
	if code := r.PostFormValue("withdraw"); code != "" {
		return next, s.gateway.Charting.WithdrawOutcome(r.Context(), entryOf(r), code, at)
	}
	return next, s.gateway.Charting.RecordOutcome(r.Context(), entryOf(r), r.PostFormValue("outcome"), at)
}
