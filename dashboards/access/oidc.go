package access

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
)

// attemptCookie ties the provider's answer to the browser that started the sign-in.
const attemptCookie = "wardcast_signin"

// provider is discovered on first use, so that the service starts, and pages
// clinicians, while the identity provider is down.
type provider struct {
	OIDC
	found atomic.Pointer[oidc.Provider]
}

// withClient bounds how long the provider may take to answer.
func withClient(ctx context.Context) context.Context {
	return oidc.ClientContext(ctx, &http.Client{Timeout: 10 * time.Second})
}

func (p *provider) discover(ctx context.Context) (*oauth2.Config, error) {
	if p.found.Load() == nil {
		found, err := oidc.NewProvider(withClient(ctx), p.Issuer)
		if err != nil {
			return nil, err
		}
		p.found.Store(found)
	}
	return &oauth2.Config{
		ClientID: p.ClientID, ClientSecret: p.ClientSecret, RedirectURL: p.RedirectURL,
		Endpoint: p.found.Load().Endpoint(),
		Scopes:   append([]string{oidc.ScopeOpenID, "profile", "email"}, p.Scopes...),
	}, nil
}

// toProvider starts the authorization code flow, with PKCE.
func (s sessions) toProvider(w http.ResponseWriter, r *http.Request) {
	next := local(r.FormValue("next"))
	flow, err := s.provider.discover(r.Context())
	if err != nil {
		s.providerFailed(w, r, next, err)
		return
	}
	state, nonce, verifier := rand.Text(), rand.Text(), oauth2.GenerateVerifier()
	attempt := url.Values{"state": {state}, "nonce": {nonce}, "verifier": {verifier}, "next": {next}}
	s.setCookie(w, r, attemptCookie, attempt.Encode(), 10*time.Minute)
	options := []oauth2.AuthCodeOption{oidc.Nonce(nonce), oauth2.S256ChallengeOption(verifier)}
	if _, err := r.Cookie(signedOutCookie); err == nil {
		options = append(options, oauth2.SetAuthURLParam("prompt", "login"))
	}
	http.Redirect(w, r, flow.AuthCodeURL(state, options...), http.StatusSeeOther)
}

// fromProvider ends the flow.
func (s sessions) fromProvider(w http.ResponseWriter, r *http.Request) {
	var attempt url.Values
	if cookie, err := r.Cookie(attemptCookie); err == nil {
		attempt, _ = url.ParseQuery(cookie.Value)
	}
	s.setCookie(w, r, attemptCookie, "", -time.Second)
	next := attempt.Get("next")
	signed, claims, err := s.provider.confirm(r.Context(), attempt, r.URL.Query())
	if err != nil {
		s.providerFailed(w, r, next, err)
		return
	}
	p := s.provider.principal(claims)
	if p.Role == "" {
		problem, cause := s.provider.whyNoRole(claims)
		slog.Warn("a person has no role, and was turned away", "name", p.Name, "claim", s.provider.claim(), "cause", cause)
		s.fail(w, r, p, problem, next)
		return
	}
	s.setCookie(w, r, signedOutCookie, "", -time.Second)
	s.open(w, r, record{Token: Token{Principal: p}, IDToken: signed}, "provider", next)
}

func (s sessions) providerFailed(w http.ResponseWriter, r *http.Request, next string, cause error) {
	err := s.failures.record("provider "+s.caller(r), rand.Text(), ErrUnknown)
	if errors.Is(err, errThrottled) {
		refuseCaller(w, r, err)
		return
	}
	slog.Warn("sign-in through the identity provider failed", "error", cause)
	s.fail(w, r, Principal{}, "provider", next)
}

// confirm trades the provider's answer for an ID token, and returns that with its claims.
func (p *provider) confirm(ctx context.Context, attempt, answer url.Values) (signed string, claims map[string]any, err error) {
	if state := attempt.Get("state"); state == "" || state != answer.Get("state") {
		return "", nil, errors.New("this browser did not start the sign-in, or took over 10 minutes")
	}
	if answer.Has("error") {
		return "", nil, fmt.Errorf("the provider answered %q", answer.Get("error"))
	}
	flow, err := p.discover(ctx)
	if err != nil {
		return "", nil, err
	}
	tokens, err := flow.Exchange(withClient(ctx), answer.Get("code"), oauth2.VerifierOption(attempt.Get("verifier")))
	if err != nil {
		return "", nil, err
	}
	signed, _ = tokens.Extra("id_token").(string)
	id, err := p.found.Load().Verifier(&oidc.Config{ClientID: p.ClientID}).Verify(ctx, signed)
	if err != nil {
		return "", nil, err
	}
	if id.Nonce != attempt.Get("nonce") {
		return "", nil, errors.New("the ID token belongs to another sign-in")
	}
	err = id.Claims(&claims)
	return signed, claims, err
}

func (p *provider) claim() string { return cmp.Or(p.Claim, "groups") }

// whyNoRole returns a code for [Problem], and the cause for the log.
func (p *provider) whyNoRole(claims map[string]any) (problem, cause string) {
	elsewhere, _ := claims["_claim_names"].(map[string]any)
	switch {
	case claims[p.claim()] != nil:
		return "role", "none of the values of the claim is under access.oidc.groups"
	case elsewhere[p.claim()] != nil || p.claim() == "groups" && claims["hasgroups"] != nil:
		return "groups", "the provider left the claim out of the ID token, as Entra does above 200 groups: " +
			"assign app roles and set access.oidc.claim to roles, or send only the groups that are assigned to the application"
	}
	return "role", "the ID token lacks the claim"
}

// principal gives a person the highest role among their groups, and as a
// clinician the wards of all of them. The role is empty if no group has one.
func (p *provider) principal(claims map[string]any) Principal {
	text := func(claim any) string { s, _ := claim.(string); return s }
	person := Principal{Name: cmp.Or(text(claims["preferred_username"]), text(claims["email"]), text(claims["sub"]))}
	claim := claims[p.claim()]
	groups, isList := claim.([]any)
	if !isList {
		groups = []any{claim}
	}
	for _, group := range groups {
		grant := p.Groups[text(group)]
		if slices.Index(Roles, grant.Role) > slices.Index(Roles, person.Role) {
			person.Role = grant.Role
		}
		person.Wards = append(person.Wards, grant.Wards...)
	}
	slices.Sort(person.Wards)
	person.Wards = slices.Compact(person.Wards)
	if person.Role != Clinician {
		person.Wards = nil
	}
	return person
}
