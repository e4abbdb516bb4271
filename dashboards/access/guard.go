package access

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"
)

// Options are what a [Guard] needs.
type Options struct {
	Config Config
	Bucket Bucket
	// AdminToken, if set, is an administrator's token. It cannot be revoked.
	AdminToken string
}

// Guard keeps tokens and sessions, and authenticates the requests of every route.
type Guard struct {
	config   Config
	bucket   Bucket
	adminKey string
	provider *provider // nil without OIDC
	failures failures
	swept    atomic.Int64 // when expired sessions were last deleted, in Unix seconds
}

// New returns a guard for a configuration that has passed [Config.Check].
func New(o Options) *Guard {
	g := &Guard{config: o.Config, bucket: o.Bucket}
	g.config.Session = cmp.Or(g.config.Session, 12*time.Hour)
	if token := strings.TrimSpace(o.AdminToken); token != "" {
		g.adminKey = tokenKind.key(token)
	}
	if o.Config.OIDC != nil {
		g.provider = &provider{OIDC: *o.Config.OIDC}
	}
	return g
}

// OIDC reports whether people can sign in through a provider.
func (g *Guard) OIDC() bool { return g.provider != nil }

// Auditor records that the context's principal signed in or out, or was turned away.
type Auditor func(ctx context.Context, action, detail string, status int)

// Protect serves the routes for signing in and out, and passes on to next the
// requests that have a principal, for which see [From]. Only GET /signin and
// the public mux patterns reach next without one.
//
// It refuses cross-site requests to other routes, and ends a request's context within seconds
// of its token or session ending, so that no stream outlives its right.
func (g *Guard) Protect(next http.Handler, audit Auditor, public ...string) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/", g.authenticated(next))
	for _, pattern := range append(public, "GET "+signInPath) {
		mux.Handle(pattern, next)
	}
	sessions{g, audit}.route(mux)

	origins := http.NewCrossOriginProtection()
	for _, pattern := range public { // these have no principal for another site to borrow
		origins.AddInsecureBypassPattern(pattern)
	}
	origins.SetDenyHandler(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		Refuse(w, http.StatusForbidden, "requests from other sites are refused")
	}))
	return g.withSecurityHeaders(origins.Handler(mux))
}

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// withSecurityHeaders sets the headers that keep answers out of caches, frames and other sites.
func (g *Guard) withSecurityHeaders(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", contentPolicy)
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Referrer-Policy", "same-origin")
		h.Set("Cross-Origin-Resource-Policy", "same-origin")
		h.Set("Cache-Control", "no-store")
		if g.encrypted(r) && !loopback(r.Host) {
			h.Set("Strict-Transport-Security", "max-age=31536000")
		}
		next.ServeHTTP(w, r)
	})
}

// encrypted reports whether the caller uses HTTPS, to us or to the proxy.
func (g *Guard) encrypted(r *http.Request) bool {
	return r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https" || g.config.Proxy && !loopback(r.Host)
}

var errAnonymous = errors.New("this needs a token or a sign-in")

func (g *Guard) authenticated(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p, key, err := g.identify(r)
		if err != nil {
			refuseCaller(w, r, err)
			return
		}
		ctx, cancel := context.WithCancel(With(r.Context(), p))
		defer cancel()
		defer time.AfterFunc(recheckEvery, func() { g.recheck(ctx, key, cancel) }).Stop()
		next.ServeHTTP(w, r.WithContext(ctx))
	})
}

// identify returns a request's principal, and the key of the secret that proved it.
func (g *Guard) identify(r *http.Request) (p Principal, key string, err error) {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		token = strings.TrimSpace(token)
		key = tokenKind.key(token)
		p, err = g.holder(r.Context(), key)
		if err == nil && len(token) >= unguessable {
			return p, key, nil
		}
		// One stale token, sent again and again, counts as one guess.
		return p, key, g.failures.record("bearer "+g.caller(r), key, err)
	}
	if cookie, err := r.Cookie(sessionCookie); err == nil {
		key = sessionKind.key(cookie.Value)
		p, err = g.holder(r.Context(), key)
		return p, key, err
	}
	return p, "", errAnonymous
}

const recheckEvery = 3 * time.Second

// recheck cancels a long request once its secret is no longer honoured.
func (g *Guard) recheck(ctx context.Context, key string, cancel func()) {
	for ctx.Err() == nil {
		if _, err := g.holder(ctx, key); errors.Is(err, ErrUnknown) {
			cancel()
		}
		select {
		case <-ctx.Done():
		case <-time.After(recheckEvery):
		}
	}
}

// refuseCaller answers a request without a principal. A browser is sent to sign in, with a code for [Problem].
func refuseCaller(w http.ResponseWriter, r *http.Request, err error) {
	status, detail, problem := http.StatusUnauthorized, err.Error(), ""
	switch {
	case errors.Is(err, errThrottled):
		w.Header().Set("Retry-After", "60")
		status, problem = http.StatusTooManyRequests, "throttled"
	case !errors.Is(err, ErrUnknown) && !errors.Is(err, errAnonymous):
		if r.Context().Err() == nil { // else the caller has only gone away
			slog.Error("cannot check a token", "error", err)
		}
		w.Header().Set("Retry-After", "1")
		status, detail, problem = http.StatusServiceUnavailable, "tokens cannot be checked at the moment", "unavailable"
	case r.Method != http.MethodGet:
		problem = "unsaved"
	}
	accept := r.Header.Get("Accept")
	isPage := !strings.HasPrefix(r.URL.Path, "/api/") && r.URL.Path != "/metrics" && accept != "text/event-stream"
	if isPage && (problem == "" || strings.Contains(accept, "text/html")) {
		toSignIn(w, r, problem, Origin(r))
		return
	}
	if status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", `Bearer realm="wardcast"`)
	}
	Refuse(w, status, detail)
}

// Origin returns the address that leads back to what a request is about: its own, or for a form that of the page that sent it.
func Origin(r *http.Request) string {
	from, err := url.Parse(r.Referer())
	switch {
	case strings.HasPrefix(r.URL.Path, signInPath):
		return local(r.FormValue("next"))
	case r.Method == http.MethodGet:
		return local(r.URL.RequestURI())
	case err != nil:
		return "/"
	}
	return local(from.RequestURI())
}

// Refuse answers with an RFC 9457 problem.
func Refuse(w http.ResponseWriter, status int, detail string) {
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(map[string]any{"title": http.StatusText(status), "status": status, "detail": detail})
}
