// Package dashboards is the service's HTTP face: the API for programs and the
// pages for people, behind one login.
//
//	request ─▶ access ─▶ api or pages ─▶ desk ─▶ stream and store
package dashboards

import (
	"fmt"
	"net/http"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/dashboards/api"
	"github.com/wardcast/wardcast/dashboards/gateway"
	"github.com/wardcast/wardcast/dashboards/pages"
)

// public lists all that is served without a login, besides signing in. None of it tells of any patient.
var public = []string{"GET /healthz", "GET /readyz", "GET /openapi.json", "GET /static/"}

// New returns the handler of every route. Streams last until their request's
// context ends, so a server must cancel its BaseContext to shut down.
func New(d *gateway.Desk, guard *access.Guard) http.Handler {
	mux, programs := http.NewServeMux(), api.New(d, guard)
	mux.Handle("/", pages.New(d, pages.Options{OIDC: guard.OIDC()}))
	mux.Handle("/api/", limitUploads(programs))
	mux.Handle("GET /openapi.json", programs)
	mux.Handle("GET /metrics", metrics(d))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "alive") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		if err := d.Backend.Ready(r.Context()); err != nil {
			w.Header().Set("Retry-After", "1")
			access.Refuse(w, http.StatusServiceUnavailable, "the service cannot take events at the moment")
			return
		}
		fmt.Fprintln(w, "ready")
	})
	return guard.Protect(mux, d.Note, public...)
}

// metrics serves Prometheus's default registry.
func metrics(d *gateway.Desk) http.HandlerFunc {
	registry := promhttp.Handler()
	return func(w http.ResponseWriter, r *http.Request) {
		if err := d.Need(r.Context(), access.ViewTotals); err != nil {
			access.Refuse(w, gateway.Status(err), err.Error())
			return
		}
		_, _ = d.Backend.Status(r.Context()) // updates the gauges; the counters are of use even if it fails
		registry.ServeHTTP(w, r)
	}
}
