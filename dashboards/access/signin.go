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
	case "link":
		return "That link has expired. Sign in with a token."
	case "provider":
		return "The identity provider did not confirm the sign-in. Try again; the service's log has the cause."
	case "role":
		return "None of your groups has a role here. Ask an administrator."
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
		s.signIn(w, r, "token", key, key)
	})
	mux.HandleFunc("GET "+linkPath, func(w http.ResponseWriter, r *http.Request) {
		s.signIn(w, r, "link", linkKind.key(r.FormValue("code")), "")
	})
	mux.HandleFunc("POST "+signOutPath, s.signOut)
	if s.provider != nil {
		mux.HandleFunc("GET "+providerPath, s.toProvider)
		mux.HandleFunc("GET "+callbackPath, s.fromProvider)
	}
}

// signIn opens a session for the holder of a key.
func (s sessions) signIn(w http.ResponseWriter, r *http.Request, way, key, parent string) {
	p, err := s.holder(r.Context(), key)
	err = s.failures.record("form "+s.caller(r), rand.Text(), err)
	switch {
	case errors.Is(err, ErrUnknown):
		s.fail(w, r, p, way, r.FormValue("next"))
	case err != nil:
		refuseCaller(w, r, err)
	default:
		s.open(w, r, p, way, parent, r.FormValue("next"))
	}
}

// open starts a session, and sends the browser on to next.
func (s sessions) open(w http.ResponseWriter, r *http.Request, p Principal, way, parent, next string) {
	secret, _, err := s.mint(r.Context(), sessionKind, p, s.config.Session, parent)
	if err != nil {
		refuseCaller(w, r, err)
		return
	}
	s.audit(With(r.Context(), p), "sign in", way+" from "+s.caller(r), http.StatusOK)
	s.sweep(r.Context())
	s.setCookie(w, r, sessionCookie, secret, s.config.Session)
	http.Redirect(w, r, local(next), http.StatusSeeOther)
}

// fail sends the browser back to the sign-in page, with a code for [Problem].
func (s sessions) fail(w http.ResponseWriter, r *http.Request, p Principal, problem, next string) {
	s.audit(With(r.Context(), p), "sign in", problem+" from "+s.caller(r), http.StatusUnauthorized)
	query := url.Values{"problem": {problem}, "next": {local(next)}}
	http.Redirect(w, r, signInPath+"?"+query.Encode(), http.StatusSeeOther)
}

func (s sessions) signOut(w http.ResponseWriter, r *http.Request) {
	if cookie, err := r.Cookie(sessionCookie); err == nil {
		key := sessionKind.key(cookie.Value)
		if p, err := s.holder(r.Context(), key); err == nil {
			s.audit(With(r.Context(), p), "sign out", "", http.StatusOK)
			err = s.bucket.Delete(r.Context(), key)
			if err != nil {
				refuseCaller(w, r, err)
				return
			}
		}
	}
	s.setCookie(w, r, sessionCookie, "", -time.Second)
	http.Redirect(w, r, signInPath, http.StatusSeeOther)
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
