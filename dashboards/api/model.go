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
	addRaw(s, route{"unload-model", "DELETE /model", access.Administer, "Run without a model"}, action(s.gateway.Models.Unload))
	add(s, route{"roll-back-model", "POST /model/rollback", access.Administer, "Return to the model before"}, s.rollBack)
	add(s, route{"get-standing", "GET /model/standing", access.ViewTotals, "The candidate beside the model in force, and whether to promote either"}, plain(s.gateway.Models.Standing))
	addRaw(s, route{"load-candidate", "PUT /model/candidate", access.Administer, "Run a model file silently beside the one in force"}, s.nominate, upload(maxModel))
	addRaw(s, route{"dismiss-candidate", "DELETE /model/candidate", access.Administer, "Stop the candidate"}, action(s.gateway.Models.Dismiss))
	addRaw(s, route{"adapt-model", "POST /model/adapt", access.Administer, "Begin to adapt a new candidate from the store"}, action(s.gateway.Models.Adapt))
	add(s, route{"promote-model", "POST /model/promote", access.Administer, "Let a model page, once its live forecasts pass the gate"}, s.promote)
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

// action makes a handler of a method that takes and gives nothing.
func action(do func(context.Context) error) func(context.Context, *none) (*none, error) {
	return func(ctx context.Context, _ *none) (*none, error) { return nil, do(ctx) }
}

func (s *server) nominate(ctx context.Context, in *struct{ RawBody []byte }) (*none, error) {
	return nil, s.gateway.Models.Nominate(ctx, bytes.NewReader(in.RawBody))
}

// Promotion names the model to promote.
type Promotion struct {
	Model string `json:"model" doc:"The id of the candidate or of the model in force, or starter"`
	Early bool   `json:"early,omitempty" doc:"Do not wait for the evidence on a candidate that passed its own validation"`
}

func (s *server) promote(ctx context.Context, in *struct{ Body Promotion }) (Model, error) {
	if err := s.gateway.Models.Promote(ctx, in.Body.Model, in.Body.Early); err != nil {
		return Model{}, err
	}
	return s.model(ctx, nil)
}

func (s *server) rollBack(ctx context.Context, _ *none) (Model, error) {
	if err := s.gateway.Models.RollBack(ctx, ""); err != nil {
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
