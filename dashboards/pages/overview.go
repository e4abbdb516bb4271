package pages

import (
	"cmp"
	"maps"
	"net/http"
	"slices"

	"github.com/wardcast/wardcast/dashboards/access"
)

// A wardCard is one ward of the hospital overview. It holds only totals, so planners may see it.
type wardCard struct {
	tally
	Name     string
	Capacity int    // 0 if unknown
	Open     bool   // whether the viewer may open its board
	Grades   [4]int // patients by severity
}

// Free counts the empty beds.
func (w wardCard) Free() int { return max(0, w.Capacity-w.Patients) }

// Beds gives the severity in each bed, the gravest first, then 0 for a patient
// without a forecast and -1 for an empty bed.
func (w wardCard) Beds() (beds []int) {
	for i, n := range slices.Backward(w.Grades[:]) {
		beds = append(beds, slices.Repeat([]int{i + 1}, n)...)
	}
	return slices.Concat(beds, make([]int, w.Patients-len(beds)), slices.Repeat([]int{-1}, w.Free()))
}

func (s *Site) overview(r *http.Request) (view, error) {
	if err := s.desk.Need(r.Context(), access.ViewTotals); err != nil {
		return view{}, err
	}
	c, err := s.recentCensus(r.Context())
	if err != nil {
		return view{}, err
	}
	var page struct {
		tally
		Model bool
		Wards []*wardCard
	}
	wards := map[string]*wardCard{}
	for name, beds := range s.desk.Capacity.Wards {
		wards[name] = &wardCard{Name: name, Capacity: beds}
	}
	for _, p := range c.patients {
		ward := cmp.Or(wards[p.Ward], &wardCard{Name: p.Ward})
		wards[p.Ward] = ward
		ward.add(p)
		page.add(p)
		if p.row.Severity > 0 {
			ward.Grades[p.row.Severity-1]++
		}
	}
	for _, name := range slices.Sorted(maps.Keys(wards)) {
		wards[name].Open = access.From(r.Context()).Sees(name)
		page.Wards = append(page.Wards, wards[name])
	}
	page.Model = s.desk.Model() != nil
	return view{template: "overview", title: "Hospital", section: "/wards", data: page, live: true}, nil
}
