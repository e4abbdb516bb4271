package pages

import (
	"net/http"
	"slices"

	"github.com/wardcast/wardcast/study/compare"
)

// standing is where the models stand, as one viewer sees it.
type standing struct {
	compare.Standing
	CanAct bool
}

// Promotable lists the models that have earned the right to page.
func (s standing) Promotable() []*compare.Entrant {
	return slices.DeleteFunc([]*compare.Entrant{s.Candidate, s.InForce}, func(e *compare.Entrant) bool { return e == nil || !e.Promotable })
}

func (s *Site) promote(r *http.Request) (view, error) {
	return view{redirect: "/model"}, s.gateway.Models.Promote(r.Context(), r.FormValue("model"), false)
}

func (s *Site) rollBack(r *http.Request) (view, error) {
	return view{redirect: "/model"}, s.gateway.Models.RollBack(r.Context(), r.FormValue("to"))
}
