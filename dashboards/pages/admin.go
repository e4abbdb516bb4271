package pages

import (
	"net/http"
	"strings"

	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/dashboards/gateway"
	"github.com/wardcast/wardcast/store"
)

// adminRoutes returns the administrator's pages.
func (s *Site) adminRoutes() map[string]http.Handler {
	routes := map[string]http.Handler{}
	for pattern, p := range map[string]page{
		"GET /admin":                s.checklist,
		"GET /admin/people":         s.people,
		"POST /admin/people":        s.createToken,
		"POST /admin/people/revoke": s.revoke,
		"GET /admin/audit":          s.auditTrail,
		"GET /admin/paging":         s.testPages,
		"POST /admin/paging":        s.sendTestPage,
		"GET /admin/paging/{test}":  s.testPage,
		"GET /admin/configuration":  s.configuration,
		"POST /admin/configuration": s.reload,
	} {
		routes[pattern] = s.serve(func(r *http.Request) (view, error) {
			if err := s.gateway.Audit.Need(r.Context(), access.Administer); err != nil {
				return view{}, err
			}
			return p(r)
		})
	}
	return routes
}

// An adminPage is the data of one of the administrator's pages, with the tabs that lead to the others.
type adminPage struct {
	Title string
	Tabs  []link
	Data  any
}

// adminView shows a template under the tab with a path.
func adminView(path, template string, data any) view {
	p := adminPage{Data: data, Tabs: []link{
		{Text: "Checklist", Path: "/admin"}, {Text: "People and tokens", Path: "/admin/people"}, {Text: "Test pages", Path: "/admin/paging"},
		{Text: "Configuration", Path: "/admin/configuration"}, {Text: "Audit trail", Path: "/admin/audit"},
	}}
	for i, tab := range p.Tabs {
		if tab.Path == path {
			p.Title, p.Tabs[i].Current = tab.Text, true
		}
	}
	return view{template: template, title: p.Title, section: "/admin", data: p}
}

type configurationPage struct {
	gateway.Reload
	Tried bool // a reload was asked for
}

func (s *Site) configuration(r *http.Request) (view, error) {
	found, err := s.gateway.Configuration.Check(r.Context())
	return adminView("/admin/configuration", "configuration", configurationPage{Reload: found}), err
}

func (s *Site) reload(r *http.Request) (view, error) {
	done, err := s.gateway.Configuration.Reload(r.Context())
	v := adminView("/admin/configuration", "configuration", configurationPage{done, true})
	v.status = gateway.Status(err)
	return v, nil
}

type auditPage struct {
	Filter       store.AuditFilter
	Since, Until string // as typed
	Entries      []store.Access
	Older        string // the address of the next page, if any
}

func (s *Site) auditTrail(r *http.Request) (_ view, err error) {
	f := store.AuditFilter{Who: asked(r, "who"), Action: asked(r, "action"), Patient: asked(r, "patient"), Stay: asked(r, "stay")}
	if f.Since, err = s.formTime(r, "since"); err != nil {
		return view{}, err
	}
	if f.Until, err = s.formTime(r, "until"); err != nil {
		return view{}, err
	}
	f.Cursor = r.FormValue("cursor")
	p := auditPage{Filter: f, Since: r.FormValue("since"), Until: r.FormValue("until")}
	entries, next, err := s.gateway.Audit.List(r.Context(), f)
	p.Entries = entries
	if next != "" {
		address := r.URL.Query()
		address.Set("cursor", next)
		p.Older = "/admin/audit?" + address.Encode()
	}
	return adminView("/admin/audit", "audit", p), err
}

// asked returns a field of a form or an address, without the spaces around it.
func asked(r *http.Request, name string) string { return strings.TrimSpace(r.FormValue(name)) }
