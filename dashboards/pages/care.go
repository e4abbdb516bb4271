package pages

import (
	"net/http"
	"strings"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/dashboards/gateway"
)

// A careChoice is a matter of care, which has two values.
type careChoice struct {
	Code, Label, Effect string
	Values              [2]string
	Was                 string
}

var careChoices = []careChoice{
	{Code: "spo2_scale", Label: "SpO₂ scale", Values: [2]string{"1", "2"}, Effect: "Scale 2 is for a prescribed target of 88 to 92%, on a doctor's order."},
	{Code: "palliative", Label: "Palliative care", Values: [2]string{"no", "yes"}, Effect: "Yes usually switches off the NEWS2, risk and overdue alerts."},
	{Code: "pregnant", Label: "Pregnant", Values: [2]string{"no", "yes"}, Effect: "Yes usually replaces the NEWS2 and risk alerts with limits for dangerous vital signs."},
	{Code: "dialysis", Label: "On dialysis", Values: [2]string{"no", "yes"}, Effect: "Yes switches off the alert for acute kidney injury."},
}

type carePage struct {
	banner
	Choose, Limit, End entryForm
	Choices            []careChoice
	Measures           []field // those that may have limits
}

func (s *Site) careForms(r *http.Request, failure error) (view, error) {
	v, err := s.presentStay(r)
	if err != nil {
		return view{}, err
	}
	form := func(do string) entryForm {
		return newEntryForm(r, do, v.Patient, gateway.LimitsSeen(&v.Summary), failure)
	}
	p := carePage{banner: newBanner(&v.Summary), Choose: form("care"), Limit: form("limit"), End: form("end")}
	for _, choice := range careChoices {
		choice.Was = gateway.CareOf(&v.Summary, choice.Code).String()
		p.Choices = append(p.Choices, choice)
	}
	for _, variable := range s.hospital.Catalogue.Variables() {
		if gateway.MayHaveLimits(variable) {
			p.Measures = append(p.Measures, s.newField(variable.Name))
		}
	}
	return view{template: "care", title: "Care and limits", section: "/board", data: p}, nil
}

func (s *Site) saveCare(r *http.Request) (string, error) {
	ctx, entry, seen, next := r.Context(), entryOf(r), r.PostFormValue("seen"), stayPath(r.PathValue("stay"))
	switch r.PostFormValue("do") {
	case "care":
		var changes []gateway.Change
		for _, choice := range careChoices {
			if value := typedText(r, choice.Code); value != "" {
				was := clinical.ParseValue(r.PostFormValue("was." + choice.Code))
				changes = append(changes, gateway.Change{Code: choice.Code, Was: was, Value: clinical.ParseValue(value)})
			}
		}
		return next, s.gateway.Charting.SetCare(ctx, entry, changes)
	case "limit":
		until, err := s.formTime(r, "until")
		if err != nil {
			return "", err
		}
		code, unit, _ := strings.Cut(r.PostFormValue("measure"), "|")
		return next, s.gateway.Charting.SetLimit(ctx, entry, seen, gateway.LimitOrder{
			Code: code, Unit: unit, Low: parseTyped(typedText(r, "low")), High: parseTyped(typedText(r, "high")),
			Until: until, Reason: r.PostFormValue("reason"), Doctor: r.PostFormValue("doctor"),
		})
	case "end":
		return next, s.gateway.Charting.EndLimit(ctx, entry, seen, r.PostFormValue("code"))
	}
	return "", errNoSuchForm
}

// limitRange writes the range of a patient's own limits: "40 to 90 /min".
func (s *Site) limitRange(limit clinical.OwnLimit) string {
	unit := clinical.SpellUnit(s.newField(limit.Code).Unit)
	return strings.TrimSpace(s.amount(limit.Code, clinical.Number(limit.Low)) + " to " + s.amount(limit.Code, clinical.Number(limit.High)) + " " + unit)
}
