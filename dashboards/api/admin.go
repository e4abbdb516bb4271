package api

import (
	"context"
	"net/http"
	"strings"

	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/dashboards/gateway"
	"github.com/wardcast/wardcast/store"
)

func (s *server) adminRoutes() {
	const admin = access.Administer
	add(s, route{"get-me", "GET /me", "", "Whose token this is"}, me)
	add(s, route{"list-tokens", "GET /tokens", admin, "List the tokens in force"}, s.tokens)
	add(s, route{"create-token", "POST /tokens", admin, "Make a token"}, s.createToken)
	addRaw(s, route{"revoke-token", "DELETE /tokens/{id}", admin, "End a token, or all tokens and sessions under a name"}, s.revokeToken)
	add(s, route{"list-audit", "GET /audit", admin, "Who viewed or changed what"}, s.audit)
	addRaw(s, route{"export-events", "GET /export", admin, "The stored events in force, as a file that train reads"}, s.export)
	add(s, route{"export-patient", "GET /patients/{patient}", admin, "All that is stored about a patient"}, s.exportPatient)
	addRaw(s, route{"erase-patient", "DELETE /patients/{patient}", admin, "Erase a patient, all but the audit trail"}, s.erasePatient)
}

func me(ctx context.Context, _ *none) (access.Principal, error) { return access.From(ctx), nil }

// TokenList is the tokens in force.
type TokenList struct {
	Tokens []access.Token `json:"tokens"`
}

func (s *server) tokens(ctx context.Context, _ *none) (list TokenList, err error) {
	list.Tokens, err = s.guard.Tokens(ctx)
	return list, err
}

// TokenRequest asks for a token.
type TokenRequest struct {
	access.Principal
	For string `json:"for,omitempty" example:"90d" doc:"How long it lasts; until revoked by default"`
}

// NewToken is a token with its secret.
type NewToken struct {
	access.Token
	Secret string `json:"token" doc:"Shown only this once"`
}

func (s *server) createToken(ctx context.Context, in *struct{ Body TokenRequest }) (made NewToken, err error) {
	life, err := span("for", in.Body.For)
	if err != nil {
		return made, err
	}
	if in.Body.For != "" && life == 0 {
		return made, gateway.Refuse(http.StatusUnprocessableEntity, "for: a token must last some time")
	}
	if err := in.Body.Check(); err != nil {
		return made, gateway.Refuse(http.StatusUnprocessableEntity, "%w", err)
	}
	made.Secret, made.Token, err = s.guard.Issue(ctx, in.Body.Principal, life.Duration())
	detail := strings.Join(append([]string{made.ID, made.Name, string(made.Role)}, made.Wards...), " ")
	s.gateway.Audit.Note(ctx, "create token", detail, gateway.Status(err))
	return made, err
}

type tokenInput struct {
	ID string `path:"id" doc:"A token's id, or a name"`
}

func (s *server) revokeToken(ctx context.Context, in *tokenInput) (*none, error) {
	ended, err := s.guard.Revoke(ctx, in.ID)
	if ended == 0 && err == nil { // not repeated or audited: it may be a secret, pasted by mistake
		return nil, gateway.Refuse(http.StatusNotFound, "no token or session has that id or name")
	}
	s.gateway.Audit.Note(ctx, "revoke token", in.ID, gateway.Status(err))
	return nil, err
}

type auditInput struct {
	Who     string `query:"who"`
	Action  string `query:"action"`
	Patient string `query:"patient"`
	Stay    string `query:"stay"`
	Paging
}

// AuditList is a page of the audit trail.
type AuditList struct {
	Audit []store.Access `json:"audit"`
	Paged
}

func (s *server) audit(ctx context.Context, in *auditInput) (list AuditList, err error) {
	f := store.AuditFilter{Who: in.Who, Action: in.Action, Patient: in.Patient, Stay: in.Stay, Page: in.page()}
	list.Audit, list.Next, err = s.gateway.Audit.List(ctx, f)
	return list, err
}

type patientInput struct {
	Patient string `path:"patient"`
}

func (s *server) exportPatient(ctx context.Context, in *patientInput) (store.Batch, error) {
	return s.gateway.Patients.Export(ctx, in.Patient)
}

func (s *server) erasePatient(ctx context.Context, in *patientInput) (*none, error) {
	return nil, s.gateway.Patients.Erase(ctx, in.Patient)
}
