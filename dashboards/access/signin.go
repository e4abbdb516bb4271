package access

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	signInPath    = "/signin"
	linkPath      = "/signin/link"
	providerPath  = "/signin/oidc"
	callbackPath  = "/signin/callback"
	signOutPath   = "/signout"
	sessionCookie = "wardcast_session"
)

// Problem returns a sentence for the sign-in page on why the last try failed,
// or "". The address carries only a code, so no link can put words on the page.
func Problem(r *http.Request) string {
	switch r.URL.Query().Get("problem") {
	case "token":
		return "That token is wrong, expired or revoked."
	case "throttled":
		return "There have been too many failed sign-ins from here. Wait a minute, and try again."
	case "unavailable":
		return "Sign-ins cannot be checked at the moment. Nothing was saved, and nobody was signed in or out. Try again."
	case "unsaved":
		return "Not saved: your sign-in had ended. Sign in, and do it again."
	case "link":
		return "That link has been used or has expired. Sign in with a token."
	case "provider":
		return "The identity provider did not confirm the sign-in. Try again; the service's log has the cause."
	case "role":
		return "None of your groups has a role here. Ask an administrator."
	case "groups":
		return "You are in so many groups that the identity provider left them out. An administrator can give you a role another way: see the service's log."
	}
	return ""
}

// sessions serves the routes that open and close sessions.
type sessions struct {
	*Guard
	audit Auditor
}

func (s sessions) route(mux *http.ServeMux) {
	mux.HandleFunc("POST "+signInPath, func(w http.ResponseWriter, r *http.Request) {
		r.Body = http.MaxBytesReader(w, r.Body, 16<<10)
		key := tokenKind.key(strings.TrimSpace(r.PostFormValue("token")))
		p, err := s.holder(r.Context(), key)
		s.signIn(w, r, "token", record{Token: Token{Principal: p}, Parent: key}, err)
	})
	mux.HandleFunc("GET "+linkPath, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodHead { // a link checker must not use it up
			return
		}
		session, err := s.redeem(r.Context(), r.FormValue("code"))
		s.signIn(w, r, "link", session, err)
	})
	mux.HandleFunc("POST "+signOutPath, s.signOut)
	if s.provider != nil {
		mux.HandleFunc("GET "+providerPath, s.toProvider)
		mux.HandleFunc("GET "+callbackPath, s.fromProvider)
	}
}

// signIn opens a session unless checking the caller's secret gave an error.
func (s sessions) signIn(w http.ResponseWriter, r *http.Request, way string, session record, err error) {
	err = s.failures.record("form "+s.caller(r), rand.Text(), err)
	switch {
	case errors.Is(err, ErrUnknown):
		s.fail(w, r, Principal{}, way, r.FormValue("next"))
	case err != nil:
		refuseCaller(w, r, err)
	default:
		s.open(w, r, session, way, r.FormValue("next"))
	}
}

// open starts a session, and sends the browser on to next.
func (s sessions) open(w http.ResponseWriter, r *http.Request, session record, way, next string) {
	secret, _, err := s.mint(r.Context(), sessionKind, session, s.config.Session)
	if err != nil {
		refuseCaller(w, r, err)
		return
	}
	s.audit(With(r.Context(), session.Principal), "sign in", way+" from "+s.caller(r), http.StatusOK)
	s.sweep(r.Context())
	s.setCookie(w, r, sessionCookie, secret, s.config.Session)
	http.Redirect(w, r, local(next), http.StatusSeeOther)
}

// fail sends the browser back to the sign-in page, with a code for [Problem].
func (s sessions) fail(w http.ResponseWriter, r *http.Request, p Principal, problem, next string) {
	s.audit(With(r.Context(), p), "sign in", problem+" from "+s.caller(r), http.StatusUnauthorized)
	toSignIn(w, r, problem, next)
}

func toSignIn(w http.ResponseWriter, r *http.Request, problem, next string) {
	query := url.Values{"next": {local(next)}}
	if problem != "" {
		query.Set("problem", problem)
	}
	http.Redirect(w, r, signInPath+"?"+query.Encode(), http.StatusSeeOther)
}

// sweep deletes expired sessions, at most once an hour.
func (g *Guard) sweep(ctx context.Context) {
	last, now := g.swept.Load(), time.Now().Unix()
	if now-last < 3600 || !g.swept.CompareAndSwap(last, now) {
		return
	}
	if _, err := g.records(ctx); err != nil {
		slog.Warn("cannot delete expired sessions", "error", err)
	}
}

// setCookie sets a cookie that scripts cannot read. A negative life deletes it.
func (g *Guard) setCookie(w http.ResponseWriter, r *http.Request, name, value string, life time.Duration) {
	http.SetCookie(w, &http.Cookie{
		Name: name, Value: value, Path: "/", MaxAge: int(life.Seconds()),
		HttpOnly: true, Secure: g.encrypted(r), SameSite: http.SameSiteLaxMode,
	})
}

// local returns next if it is a path on this site, and otherwise the home page.
// Browsers read a backslash as a slash, and drop the control characters that Parse refuses.
func local(next string) string {
	_, err := url.Parse(next)
	if err != nil || !strings.HasPrefix(next, "/") || strings.HasPrefix(next, "//") || strings.Contains(next, `\`) {
		return "/"
	}
	return next
}
