// Package pages is the part of the dashboards that people look at.
//
// A page is a function from a request to a view, which names a template and
// holds its data. It learns everything from the gateway, which checks the viewer's
// rights and keeps the audit trail. The address of a live page also serves
// server-sent events, each a new rendering that the browser merges into the old.
package pages

import (
	"cmp"
	"html/template"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/dashboards/gateway"
	"github.com/wardcast/wardcast/internal/segment"
)

// Options are what the pages need besides the gateway.
type Options struct {
	OIDC bool // whether to offer signing in through the hospital's provider
}

// Site serves the pages. It must stand behind an [access.Guard].
type Site struct {
	gateway   *gateway.Gateway
	hospital  *gateway.Hospital
	options   Options
	templates *template.Template
	routes    map[string]http.Handler
	mux       *http.ServeMux
	rows      rowCache
	events    eventCache
}

// A view is what a page has to show.
type view struct {
	template string
	data     any
	title    string // never names a patient, since browsers keep it
	section  string // the path of the link to mark in the navigation
	live     bool
	status   int    // 200 if zero
	redirect string // if set, where to go instead
}

type page func(*http.Request) (view, error)

// New returns the pages.
func New(g *gateway.Gateway, o Options) *Site {
	s := &Site{gateway: g, hospital: g.Hospital, options: o, mux: http.NewServeMux()}
	s.rows.byStay, s.events.byKey = map[string]*patient{}, map[eventKey]boardEvent{}
	s.templates = s.parseTemplates()
	s.routes = map[string]http.Handler{
		"GET /static/{file}":         staticFiles(),
		"GET /signin":                s.serve(s.signIn),
		"GET /{$}":                   s.serve(s.home),
		"GET /board":                 s.serveBoard(boardLayout),
		"GET /wall":                  s.serveBoard(wallLayout),
		"GET /handover":              s.serve(s.handover),
		"GET /wards":                 s.serve(s.overview),
		"GET /stays/{stay}":          s.serve(s.patient),
		"POST /stays/{stay}/what-if": s.serve(s.whatIf),
		"GET /alerts":                s.serve(s.inbox),
		"GET /alerts/{id}":           s.serve(s.alert),
		"POST /alerts/{id}":          s.serve(s.act),
		"GET /alerts/{id}/answered":  s.serve(s.answered),
		"GET /stays/{stay}/concern":  s.serve(s.concern),
		"POST /stays/{stay}/concern": s.serve(s.concern),
		"GET /planner":               http.HandlerFunc(s.servePlanner),
		"GET /reports":               s.serve(s.reports),
		"GET /triage":                s.serve(s.triage),
		"POST /triage":               s.serve(s.triage),
		"GET /model":                 s.serve(s.model),
		"POST /model/promote":        s.serve(s.promote),
		"POST /model/rollback":       s.serve(s.rollBack),
		"GET /feeds":                 s.serve(s.feeds),
		"POST /feeds/replay":         s.serve(s.replay),
		"POST /feeds/dismiss":        s.serve(s.dismiss),
		"POST /feeds/redeliver":      s.serve(s.redeliver),
	}
	maps.Copy(s.routes, s.entryRoutes())
	maps.Copy(s.routes, s.adminRoutes())
	for pattern, handler := range s.routes {
		s.mux.Handle(pattern, handler)
	}
	s.mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		s.write(w, r, refusal(http.StatusNotFound, "there is no such page"))
	})
	return s
}

// Routes returns the pattern of every page.
func (s *Site) Routes() []string { return slices.Sorted(maps.Keys(s.routes)) }

// maxForm is the most bytes that a form may send.
const maxForm = 64 << 10

func (s *Site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxForm)
	if err := r.ParseForm(); err != nil {
		s.write(w, r, refusal(http.StatusBadRequest, "the form cannot be read: "+err.Error()))
		return
	}
	if fromAnotherViewer(r) {
		s.write(w, r, refusal(http.StatusConflict, "not saved: that form was opened by someone else, and this browser is now signed in as "+access.From(r.Context()).Name))
		return
	}
	s.mux.ServeHTTP(w, r)
}

// serve answers with a page, or with a stream of it.
func (s *Site) serve(p page) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		segment.Restore(r)
		if wantsStream(r) {
			s.stream(w, r, s.poll(p, r))
			return
		}
		v, err := p(r)
		if err != nil {
			v = failure(err)
		}
		s.write(w, r, v)
	}
}

// invalid reports a mistake in a form or an address.
func invalid(format string, args ...any) error {
	return gateway.Refuse(http.StatusBadRequest, format, args...)
}

func failure(err error) view { return refusal(gateway.Status(err), err.Error()) }

func refusal(status int, reason string) view {
	return view{template: "refusal", title: http.StatusText(status), status: status,
		data: struct{ Title, Reason string }{http.StatusText(status), reason}}
}

// renderMain returns a view's main element, which begins with what every page must say.
// That is inside it, so that a page that stays open follows changes.
func (s *Site) renderMain(name string, data any) (template.HTML, error) {
	main, err := s.render(name, data)
	banners, bannerErr := s.render("banners", s.hospital)
	return template.HTML(strings.Replace(string(main), ">", ">"+string(banners), 1)), cmp.Or(err, bannerErr)
}

func (s *Site) render(name string, data any) (template.HTML, error) {
	var out strings.Builder
	err := s.templates.ExecuteTemplate(&out, name, data)
	return template.HTML(out.String()), err
}

// A frame is what surrounds every page.
type frame struct {
	Title     string
	Who       access.Principal
	Links     []link
	Address   string // where to return after signing in again
	Live      string // the address to follow, if any
	Clock     string
	Zone      string
	Simulated bool
	Replay    bool // the clock follows the events
	Proposal  bool // the viewer could promote a model
	Main      template.HTML
	Empty     *emptyService
}

type link struct {
	Text, Path string
	Current    bool
}

func (s *Site) write(w http.ResponseWriter, r *http.Request, v view) {
	if v.redirect != "" {
		http.Redirect(w, r, v.redirect, http.StatusSeeOther)
		return
	}
	main, err := s.renderFor(r, v)
	if err != nil {
		http.Error(w, "The page cannot be drawn: "+err.Error(), http.StatusInternalServerError)
		return
	}
	who := access.From(r.Context())
	f := frame{
		Title: v.title, Who: who, Links: s.navigation(who, v.section), Main: main, Address: access.Origin(r),
		Clock: s.clock(), Zone: cmp.Or(s.hospital.Now(), time.Now()).In(s.hospital.Zone).Format("MST"),
		Simulated: s.hospital.Simulated, Replay: s.hospital.Replaying(), Proposal: s.hospital.Proposes() && who.Can(access.Administer),
	}
	if v.status == 0 && v.template != checklistTemplate {
		f.Empty = s.emptyService(r.Context())
	}
	if v.live && r.Method == http.MethodGet {
		f.Live = r.URL.RequestURI()
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(cmp.Or(v.status, http.StatusOK))
	_ = s.templates.ExecuteTemplate(w, "frame", f) // fails only if the viewer has gone
}

func (s *Site) clock() string {
	now := s.hospital.Now()
	if now.IsZero() {
		return "No event yet"
	}
	return now.In(s.hospital.Zone).Format("Mon 2 Jan 15:04")
}

// navigation lists the sections that a viewer may open, their home first.
func (s *Site) navigation(who access.Principal, current string) []link {
	var links []link
	for _, section := range []struct {
		text, path string
		right      access.Right
	}{
		{"Board", "/board", access.ViewPatients},
		{"Hospital", "/wards", access.ViewTotals},
		{"Alerts", "/alerts", access.ViewTotals},
		{"Planner", "/planner", access.ViewTotals},
		{"Reports", "/reports", access.ViewTotals},
		{"Triage", "/triage", access.ViewPatients},
		{"Model", "/model", access.ViewTotals},
		{"Feeds", "/feeds", access.Administer},
		{"Admin", "/admin", access.Administer},
	} {
		if who.Can(section.right) {
			links = append(links, link{section.text, section.path, section.path == current})
		}
	}
	return links
}

func (s *Site) home(r *http.Request) (view, error) {
	if err := s.gateway.Audit.Need(r.Context(), access.ViewTotals); err != nil {
		return view{}, err
	}
	return view{redirect: s.navigation(access.From(r.Context()), "")[0].Path}, nil
}
