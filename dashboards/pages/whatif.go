package pages

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/dashboards/gateway"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/monitor"
)

// A whatIfForm has a field for each input of the model, and a box for each drug.
type whatIfForm struct {
	Vitals, Others []field
	Drugs          []string
}

func (s *Site) newWhatIfForm(model *forecast.Model) whatIfForm {
	form := whatIfForm{Drugs: model.Drugs()}
	for _, code := range model.Codes() {
		f := s.newField(code)
		if slices.Contains(vitalCodes[:], code) {
			form.Vitals = append(form.Vitals, f)
		} else {
			form.Others = append(form.Others, f)
		}
	}
	slices.SortFunc(form.Vitals, func(a, b field) int { return slices.Index(vitalCodes[:], a.Code) - slices.Index(vitalCodes[:], b.Code) })
	if len(form.Vitals) == 0 { // a model of labs alone leads with its strongest predictors
		rank := func(f field) uint { return uint(slices.Index(model.Card.Predictors["death"], f.Code)) } // the unranked go last
		slices.SortStableFunc(form.Others, func(a, b field) int { return cmp.Compare(rank(a), rank(b)) })
		n := min(6, len(form.Others))
		form.Vitals, form.Others = form.Others[:n], form.Others[n:]
	}
	return form
}

// whatIfBasis returns a short text that changes with the chart or the model.
func whatIfBasis(v *monitor.View, model *forecast.Model) string {
	return elementID(fmt.Sprint(v.Latest, v.Events, v.Heard, v.Record.LastEntered(), model.ID()))
}

// whatIf answers the form with a page, from which the script takes the answer.
func (s *Site) whatIf(r *http.Request) (view, error) {
	var events []clinical.Event
	if model := s.hospital.Model(); model != nil {
		form := s.newWhatIfForm(model)
		for _, f := range slices.Concat(form.Vitals, form.Others) {
			events = append(events, observations([]field{f.typed(r)})...)
		}
	}
	for _, drug := range r.PostForm["drug"] {
		events = append(events, clinical.Event{Kind: clinical.Drug, Code: drug})
	}

	page := struct {
		Path, Problem string
		forecast.WhatIf
	}{Path: stayPath(r.PathValue("stay"))}
	var err error
	page.WhatIf, err = s.gateway.Charting.WhatIf(r.Context(), r.PathValue("stay"), events)
	v := view{template: "what-if", title: "What if", section: "/board", data: &page}
	if err != nil {
		page.Problem, v.status = err.Error(), gateway.Status(err)
	}
	return v, nil
}
