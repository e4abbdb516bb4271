package api

import (
	"context"

	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/store"
)

func (s *server) adminRoutes() {
	const admin = access.Administer
	add(s, route{"get-me", "GET /me", "", "Whose token this is"}, me)
	add(s, route{"list-tokens", "GET /tokens", admin, "List the tokens in force"}, s.tokens)
	add(s, route{"create-token", "POST /tokens", admin, "Make a token"}, s.createToken)
	addRaw(s, route{"revoke-token", "DELETE /tokens/{id}", admin, "End a token, or all tokens and sessions under a name"}, s.revokeToken)
	add(s, route{"list-sessions", "GET /sessions", admin, "Who is signed in through the OpenID provider"}, s.sessions)
	add(s, route{"check-configuration", "GET /configuration", admin, "What a reload would change, or why it would be refused"}, plain(s.gateway.Configuration.Check))
	add(s, route{"reload-configuration", "POST /configuration/reload", admin, "Have every process read its configuration again"}, plain(s.gateway.Configuration.Reload))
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
	list.Tokens, err = s.gateway.People.Tokens(ctx)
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
	made.Secret, made.Token, err = s.gateway.People.Issue(ctx, in.Body.Principal, in.Body.For)
	return made, err
}

type tokenInput struct {
	ID string `path:"id" doc:"A token's id, or a name"`
}

func (s *server) revokeToken(ctx context.Context, in *tokenInput) (*none, error) {
	return nil, s.gateway.People.Revoke(ctx, in.ID)
}

// SessionList is the sign-ins through the OpenID provider that are in force.
type SessionList struct {
	Sessions []access.Token `json:"sessions"`
}

func (s *server) sessions(ctx context.Context, _ *none) (list SessionList, err error) {
	list.Sessions, err = s.gateway.People.Sessions(ctx)
	return list, err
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
