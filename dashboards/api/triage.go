package api

import (
	"context"
	"maps"
	"slices"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/dashboards/gateway"
	"github.com/wardcast/wardcast/triage"
)

func (s *server) triageRoutes() {
	add(s, route{"list-triage-models", "GET /triage", access.ViewPatients, "The triage models, and what each asks"}, s.triageModels)
	add(s, route{"triage", "POST /triage/{model}", access.ViewPatients, "Assess any findings, perhaps with a stay's chart"}, s.triage)
}

type triageModel struct {
	Name   string         `json:"name"`
	Title  string         `json:"title"`
	Method triage.Method  `json:"method"`
	Cases  int            `json:"cases" doc:"The rows that it was fitted to"`
	Fields []triage.Field `json:"fields"`
}

type triageModelList struct {
	Models []triageModel `json:"models"`
}

func (s *server) triageModels(ctx context.Context, _ *none) (list triageModelList, _ error) {
	models, err := s.gateway.Triage.Models(ctx)
	for _, name := range slices.Sorted(maps.Keys(models)) {
		m := models[name]
		list.Models = append(list.Models, triageModel{name, m.Title(), m.Method, m.Cases, m.Fields()})
	}
	return list, err
}

type triageInput struct {
	Model string `path:"model"`
	Body  struct {
		Stay     string                    `json:"stay,omitempty" doc:"A stay whose chart, as it stood a day after the admission, fills in what the findings leave out"`
		Findings map[string]clinical.Value `json:"findings,omitempty" doc:"By the name of their field. A null or empty one is unknown, whatever the chart holds"`
	}
}

func (s *server) triage(ctx context.Context, in *triageInput) (gateway.Triaged, error) {
	findings := triage.Findings{}
	for name, value := range in.Body.Findings {
		findings[name] = value.String()
	}
	return s.gateway.Triage.Assess(ctx, in.Model, in.Body.Stay, findings)
}
