package pages

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/dashboards/gateway"
)

type peoplePage struct {
	Tokens []access.Token
	People []access.Token // each person's latest sign-in through the provider
	OIDC   bool
	Wards  []string  // those that have patients or a capacity
	Newest time.Time // when the latest token was made
	Ended  bool      // something has just been revoked

	// Form is what the form for a new token holds, and Problem why it was refused.
	Form    tokenForm
	Problem string
	// Made is a token that has just been made, and Strange those of its wards that are not among Wards.
	Made    access.Token
	Secret  string
	Strange []string
}

type tokenForm struct{ Name, Role, Wards, For string }

func (s *Site) people(r *http.Request) (view, error) {
	return s.drawPeople(r, peoplePage{Ended: r.FormValue("ended") != "", Form: tokenForm{Role: r.FormValue("role")}})
}

func (s *Site) drawPeople(r *http.Request, p peoplePage) (view, error) {
	tokens, tokenErr := s.gateway.People.Tokens(r.Context())
	sessions, sessionErr := s.gateway.People.Sessions(r.Context())
	p.Tokens, p.OIDC, p.Wards = tokens, s.options.OIDC, s.wardNames(r)
	if len(tokens) > 0 {
		p.Newest = tokens[len(tokens)-1].Created
	}
	slices.SortFunc(sessions, func(a, b access.Token) int { return cmp.Or(cmp.Compare(a.Name, b.Name), b.Created.Compare(a.Created)) })
	p.People = slices.CompactFunc(sessions, func(a, b access.Token) bool { return a.Name == b.Name })
	for _, ward := range p.Made.Wards {
		if ward != access.EveryWard && !slices.Contains(p.Wards, ward) {
			p.Strange = append(p.Strange, ward)
		}
	}
	return adminView("/admin/people", "people", p), cmp.Or(tokenErr, sessionErr)
}

// wardNames returns the wards to suggest in a form, which works without them.
func (s *Site) wardNames(r *http.Request) (names []string) {
	wards, _ := s.gateway.Wards.List(r.Context())
	for _, ward := range wards {
		names = append(names, ward.Name)
	}
	return names
}

func (s *Site) createToken(r *http.Request) (view, error) {
	form := tokenForm{asked(r, "name"), asked(r, "role"), asked(r, "wards"), asked(r, "for")}
	secret, token, failure := s.issueOnce(r, form)
	if failure == nil {
		return s.drawPeople(r, peoplePage{Made: token, Secret: secret})
	}
	v, err := s.drawPeople(r, peoplePage{Form: form, Problem: failure.Error()})
	v.status = gateway.Status(failure)
	return v, err
}

// issueOnce refuses a form that is sent again: one whose holder has got a token since the form was drawn.
func (s *Site) issueOnce(r *http.Request, form tokenForm) (string, access.Token, error) {
	seen, timeErr := s.formTime(r, "newest")
	tokens, err := s.gateway.People.Tokens(r.Context())
	if err := cmp.Or(timeErr, err); err != nil {
		return "", access.Token{}, err
	}
	if slices.ContainsFunc(tokens, func(t access.Token) bool { return t.Name == form.Name && t.Created.After(seen) }) {
		return "", access.Token{}, gateway.Refuse(http.StatusConflict, "%s has just been given a token, which cannot be shown again. If it is lost, revoke it and make another", form.Name)
	}
	holder := access.Principal{Name: form.Name, Role: access.Role(form.Role)}
	for ward := range strings.SplitSeq(form.Wards, ",") {
		holder.Wards = append(holder.Wards, strings.TrimSpace(ward))
	}
	holder.Wards = slices.DeleteFunc(holder.Wards, func(ward string) bool { return ward == "" })
	return s.gateway.People.Issue(r.Context(), holder, form.For)
}

func (s *Site) revoke(r *http.Request) (view, error) {
	return view{redirect: "/admin/people?ended=1"}, s.gateway.People.Revoke(r.Context(), r.PostFormValue("holder"))
}
