package pages

import (
	"cmp"
	"maps"
	"net/http"
	"slices"

	"github.com/wardcast/wardcast/dashboards/gateway"
	"github.com/wardcast/wardcast/triage"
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

	typed := triage.Findings{}
	for _, f := range model.Fields() {
		if r.PostForm.Has(f.Name) {
			typed[f.Name] = r.PostForm.Get(f.Name)
		}
	}
	p.Triaged, err = s.gateway.Triage.Assess(r.Context(), chosen, stay, typed)
	if err != nil {
		p.Problem, v.status = err.Error(), gateway.Status(err)
	}
	p.Action, p.Groups = "/triage?"+query("model", chosen, "stay", stay), triageFields(model, p.Findings)
	return v, nil
}

func triageFields(model *triage.Model, findings triage.Findings) (groups []fieldGroup) {
	for _, f := range model.Fields() {
		if len(groups) == 0 || groups[len(groups)-1].Name != f.Group {
			groups = append(groups, fieldGroup{Name: f.Group})
		}
		group := &groups[len(groups)-1]
		group.Fields = append(group.Fields, field{
			Code: f.Name, Label: words(cmp.Or(f.Label, f.Name)), Unit: f.Unit, Value: findings[f.Name], Choices: f.States, Prose: f.Kind == "text",
		})
	}
	return groups
}
