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
	gateway.Triaged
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

// triage assesses partial findings: those of a stay's chart at first, and then those of the form.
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
	if stay != "" {
		summary, err := s.gateway.Stays.Summary(r.Context(), stay)
		if err != nil {
			return view{}, err
		}
		p.Patient = new(newBanner(&summary))
	}

	typed, err := s.typedFindings(r, model)
	if err == nil {
		p.Triaged, err = s.gateway.Triage.Assess(r.Context(), chosen, stay, typed)
	}
	if err != nil {
		p.Problem, v.status = labelled(err.Error(), model), gateway.Status(err)
	}
	p.Action, p.Groups = "/triage?"+query("model", chosen, "stay", stay), s.triageFields(r, model, p.Findings)
	return v, nil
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

// triageField returns the form's field for one of a model's, and its variable if it is a number of the catalogue.
func (s *Site) triageField(f table.Field) (field, *clinical.Variable) {
	shown := field{Code: f.Name, Name: f.Name, Label: words(cmp.Or(f.Label, f.Name)), Unit: f.Unit, Choices: f.States, Prose: f.Kind == table.Text}
	v := s.hospital.Catalogue.Find(f.Name)
	if v == nil || v.Name != f.Name || f.Kind != table.Number || len(v.Words) > 0 || !clinical.SameUnit(v.Unit, f.Unit) {
		return shown, nil
	}
	shown.Unit = s.hospital.Units().Of(f.Name, f.Unit)
	return shown, v
}

// typedFindings returns the posted findings, in the model's units.
func (s *Site) typedFindings(r *http.Request, model *triage.Model) (triage.Findings, error) {
	findings := triage.Findings{}
	for _, f := range model.Fields() {
		if !r.PostForm.Has(f.Name) {
			continue
		}
		shown, v := s.triageField(f)
		shown = shown.typed(r)
		findings[f.Name] = shown.Value
		if v != nil && shown.Value != "" {
			value, err := s.hospital.Convert(v, parseTyped(shown.Value), shown.Unit)
			if err != nil {
				return nil, err
			}
			findings[f.Name] = value.String()
		}
	}
	return findings, nil
}

func (s *Site) triageFields(r *http.Request, model *triage.Model, findings triage.Findings) (groups []fieldGroup) {
	for _, f := range model.Fields() {
		if len(groups) == 0 || groups[len(groups)-1].Name != f.Group {
			groups = append(groups, fieldGroup{Name: f.Group})
		}
		shown, v := s.triageField(f)
		switch {
		case r.PostForm.Has(f.Name):
			shown = shown.typed(r)
		case v != nil:
			shown.Value = s.amount(f.Name, clinical.ParseValue(findings[f.Name]))
		default:
			shown.Value = findings[f.Name]
		}
		group := &groups[len(groups)-1]
		group.Fields = append(group.Fields, shown)
	}
	return groups
}
