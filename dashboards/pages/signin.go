package pages

import (
	"html"
	"html/template"
	"net/http"
	"regexp"

	"github.com/wardcast/wardcast/dashboards/access"
)

func (s *Site) signIn(r *http.Request) (view, error) {
	return view{template: "signin", title: "Sign in", data: struct {
		Next, Problem string
		OIDC          bool
	}{r.FormValue("next"), access.Problem(r), s.options.OIDC}}, nil
}

// viewerField is the field in which a form names the person to whom it was shown.
const viewerField = "shown_to"

var postingForm = regexp.MustCompile(`<form [^>]*method="post"[^>]*>`)

// renderFor renders a view, and adds the viewer's name to each form that posts.
func (s *Site) renderFor(r *http.Request, v view) (template.HTML, error) {
	main, err := s.renderMain(v.template, v.data)
	who := access.From(r.Context())
	if who.Name == "" {
		return main, err
	}
	field := `<input type="hidden" name="` + viewerField + `" value="` + html.EscapeString(who.Name) + `">`
	return template.HTML(postingForm.ReplaceAllStringFunc(string(main), func(tag string) string { return tag + field })), err
}

// fromAnotherViewer takes the viewer's name out of a form, and reports whether someone else has signed in since it was shown.
func fromAnotherViewer(r *http.Request) bool {
	shownTo := r.PostForm.Get(viewerField)
	r.PostForm.Del(viewerField)
	r.Form.Del(viewerField)
	return shownTo != "" && shownTo != access.From(r.Context()).Name
}
