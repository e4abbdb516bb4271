package api

import (
	"bytes"
	"cmp"
	"context"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/dashboards/gateway"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/monitor"
)

// maxModel is the most bytes in a model file.
const maxModel = 64 << 20

func (s *server) modelRoutes() {
	add(s, route{"get-model", "GET /model", access.ViewTotals, "The model in force, and its card"}, s.model)
	add(s, route{"load-model", "PUT /model", access.Administer, "Put a model file in force"}, s.loadModel, upload(maxModel))
	addRaw(s, route{"unload-model", "DELETE /model", access.Administer, "Run without a model"}, s.unloadModel)
	add(s, route{"roll-back-model", "POST /model/rollback", access.Administer, "Return to the model before"}, s.rollBack)
	add(s, route{"get-drift", "GET /model/drift", access.ViewTotals, "Live inputs and alert rate beside those of training"}, plain(s.gateway.Models.Drift))
	add(s, route{"get-scorecard", "GET /model/scorecard", access.ViewTotals, "Live forecasts beside their outcomes"}, plain(s.gateway.Models.Scorecard))
	add(s, route{"list-variables", "GET /catalogue", "", "The variables and drugs, with their codes and units"}, s.catalogue)
}

// Model describes the model in force.
type Model struct {
	ID     string        `json:"id"`
	Shadow bool          `json:"shadow" doc:"Its alerts are recorded and shown, but page nobody"`
	Role   monitor.Role  `json:"role" enum:"paging,shadow,unchecked" doc:"An unchecked model raises no alert until it is promoted"`
	Slice  clinical.Span `json:"slice"`
	Drugs  []string      `json:"drugs"`
	Card   forecast.Card `json:"card"`
}

func (s *server) model(ctx context.Context, _ *none) (Model, error) {
	inForce, err := s.gateway.Models.InForce(ctx)
	m := inForce.Loaded
	if m == nil {
		return Model{}, cmp.Or(err, gateway.ErrNoModel)
	}
	return Model{m.ID(), inForce.Role == monitor.Shadow, inForce.Role, clinical.Span(m.Slice), m.Drugs(), m.Card}, nil
}

func (s *server) loadModel(ctx context.Context, in *struct{ RawBody []byte }) (Model, error) {
	if err := s.gateway.Models.Load(ctx, bytes.NewReader(in.RawBody)); err != nil {
		return Model{}, err
	}
	return s.model(ctx, nil)
}

func (s *server) unloadModel(ctx context.Context, _ *none) (*none, error) {
	return nil, s.gateway.Models.Unload(ctx)
}

func (s *server) rollBack(ctx context.Context, _ *none) (Model, error) {
	if err := s.gateway.Models.RollBack(ctx); err != nil {
		return Model{}, err
	}
	return s.model(ctx, nil)
}

type variableList struct {
	Variables []*clinical.Variable `json:"variables"`
}

func (s *server) catalogue(context.Context, *none) (variableList, error) {
	return variableList{s.gateway.Hospital.Catalogue.Variables()}, nil
}
