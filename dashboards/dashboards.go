// Package dashboards serves HTTP: the API for programs and the pages for
// people, behind one login.
//
//	request ─▶ access ─▶ api or pages ─▶ gateway ─▶ stream and store
package dashboards

import (
	"fmt"
	"net/http"

	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/dashboards/api"
	"github.com/wardcast/wardcast/dashboards/gateway"
	"github.com/wardcast/wardcast/dashboards/pages"
)

// public lists all that is served without a login, besides signing in. None of it tells of any patient.
var public = []string{"GET /healthz", "GET /readyz", "GET /openapi.json", "GET /static/", answerRoute}

// New returns the handler of every route. Streams last until their request's
// context ends, so a server must cancel its BaseContext to shut down.
func New(g *gateway.Gateway, guard *access.Guard, metrics http.Handler) http.Handler {
	mux, programs := http.NewServeMux(), api.New(g)
	mux.Handle("/", pages.New(g, pages.Options{OIDC: guard.OIDC()}))
	mux.Handle("/api/", uploads.apply(programs))
	mux.Handle("GET /openapi.json", programs)
	mux.Handle(answerRoute, takeAnswers(g.Pagers))
	mux.Handle("GET /metrics", guardMetrics(g.Health, metrics))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "alive") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		if !g.Health.Ready(r.Context()) {
			w.Header().Set("Retry-After", "1")
			access.Refuse(w, http.StatusServiceUnavailable, "an event would not page at the moment")
			return
		}
		fmt.Fprintln(w, "ready")
	})
	return api.SpeakFHIR(guard.Protect(mux, g.Audit.Note, public...))
}

// guardMetrics checks the caller's right and updates the gauges before metrics answers.
func guardMetrics(health *gateway.Health, metrics http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := health.UpdateMetrics(r.Context()); err != nil {
			access.Refuse(w, gateway.Status(err), err.Error())
			return
		}
		metrics.ServeHTTP(w, r)
	}
}
