package pages

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/dashboards/gateway"
	"github.com/wardcast/wardcast/triage"
	"github.com/wardcast/wardcast/triage/table"
)

type triagePage struct {
	triage.Assessment
	Chart   *triage.Charted // empty without a patient
	Models  []link
	Action  string // where the form posts
	Patient *banner
	Groups  []fieldGroup
	Problem string
}

type fieldGroup struct {
	Name   string
	Fields []field
}

// triage assesses partial findings: those of a stay's chart at admission, and over them those of the form.
func (s *Site) triage(r *http.Request) (view, error) {
	models, err := s.gateway.Triage.Models(r.Context())
	if err != nil {
		return view{}, err
	}
	p, stay := &triagePage{}, r.URL.Query().Get("stay")
	v := view{template: "triage", title: "Triage", section: "/triage", data: p}
	names := slices.Sorted(maps.Keys(models))
	if len(names) == 0 {
		return v, nil
	}
	chosen := cmp.Or(r.URL.Query().Get("model"), names[0])
	for _, name := range names {
		title := models[name].Title()
		if name != string(models[name].Method) {
			title += ": " + name
		}
		p.Models = append(p.Models, link{title, "/triage?" + query("model", name, "stay", stay), name == chosen})
	}
	model := models[chosen]
	if model == nil {
		return view{}, gateway.Refuse(http.StatusNotFound, "there is no such triage model")
	}
	p.Chart = &triage.Charted{}
	if stay != "" {
		summary, err := s.gateway.Stays.Summary(r.Context(), stay)
		if err != nil {
			return view{}, err
		}
		filled, err := s.gateway.Triage.Assess(r.Context(), chosen, stay, nil)
		if err != nil {
			return view{}, err
		}
		p.Patient, p.Chart = new(newBanner(&summary)), filled.Chart
	}

	findings, err := s.findings(r, model, p.Chart)
	if err == nil {
		var triaged gateway.Triaged
		triaged, err = s.gateway.Triage.Assess(r.Context(), chosen, "", findings)
		p.Assessment = triaged.Assessment
	}
	if err != nil {
		p.Problem, v.status = labelled(err.Error(), model), gateway.Status(err)
	}
	p.Action, p.Groups = "/triage?"+query("model", chosen, "stay", stay), s.triageFields(r, model, p.Chart)
	return v, nil
}

// Day returns the day of the patient's stay, from 1.
func (p *triagePage) Day() int { return 1 + int(p.Patient.AsOf.Sub(p.Patient.Admitted)/clinical.Day) }

// Outdated reports whether the patient's stay has ended, or gone on past the findings.
func (p *triagePage) Outdated() bool {
	return !p.Patient.Discharged.IsZero() || p.Patient.AsOf.After(p.Chart.Until)
}

// Since says what the stay has made of one state of an outcome, if anything.
func (p *triagePage) Since(o triage.Outcome, state string) string {
	switch out := p.Chart.RuledOut[o.Name]; {
	case slices.Contains(out, state):
		return "ruled out"
	case len(out) == len(o.States)-1:
		return "happened"
	}
	return ""
}

// labelled puts a field's label in place of its name, where that begins a message.
func labelled(message string, model *triage.Model) string {
	for _, f := range model.Fields() {
		if rest, found := strings.CutPrefix(message, f.Name+": "); found {
			return cmp.Or(f.Label, f.Name) + ": " + rest
		}
	}
	return message
}

// triageField returns the form's field for one of a model's, as a chart fills it, and its variable if it is a number of the catalogue.
func (s *Site) triageField(f table.Field, chart *triage.Charted) (field, *clinical.Variable) {
	shown := field{Code: f.Name, Name: f.Name, Label: words(cmp.Or(f.Label, f.Name)), Unit: f.Unit, Choices: f.States, Prose: f.Kind == table.Text, Value: chart.Findings[f.Name]}
	v := s.hospital.Catalogue.Find(f.Name)
	if v == nil || v.Name != f.Name || f.Kind != table.Number || len(v.Words) > 0 || !clinical.SameUnit(v.Unit, f.Unit) {
		v = nil
	} else {
		shown.Unit, shown.Value = s.hospital.Units().Of(f.Name, f.Unit), s.amount(f.Name, clinical.ParseValue(shown.Value))
	}
	if shown.Value != "" {
		shown.Note = "Charted " + shown.Value + ", " + chart.Times[f.Name].In(s.hospital.Zone).Format("2 Jan 15:04")
	}
	return shown, v
}

// findings returns the chart's findings and over them the posted ones, in the model's units.
// A field that is posted as it was filled keeps the chart's value, which the form may have rounded.
func (s *Site) findings(r *http.Request, model *triage.Model, chart *triage.Charted) (triage.Findings, error) {
	findings := triage.Findings{}
	maps.Copy(findings, chart.Findings)
	for _, f := range model.Fields() {
		filled, v := s.triageField(f, chart)
		typed := filled.typed(r)
		if !r.PostForm.Has(f.Name) || typed.Value == filled.Value && typed.Unit == filled.Unit {
			continue
		}
		findings[f.Name] = typed.Value
		if v != nil && typed.Value != "" {
			value, err := s.hospital.Convert(v, parseTyped(typed.Value), typed.Unit)
			if err != nil {
				return nil, err
			}
			findings[f.Name] = value.String()
		}
	}
	return findings, nil
}

func (s *Site) triageFields(r *http.Request, model *triage.Model, chart *triage.Charted) (groups []fieldGroup) {
	for _, f := range model.Fields() {
		if len(groups) == 0 || groups[len(groups)-1].Name != f.Group {
			groups = append(groups, fieldGroup{Name: f.Group})
		}
		shown, _ := s.triageField(f, chart)
		if r.PostForm.Has(f.Name) {
			shown = shown.typed(r)
		}
		group := &groups[len(groups)-1]
		group.Fields = append(group.Fields, shown)
	}
	return groups
}
