package pages

import (
	"maps"
	"net/http"
	"slices"

	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/dashboards/gateway"
)

// A wardCard is one ward of the hospital overview. It holds only totals, so planners may see it.
type wardCard struct {
	gateway.Tally
	Name     string
	Capacity int  // 0 if unknown
	Open     bool // whether the viewer may open its board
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
	totals, err := s.gateway.Wards.Totals(r.Context())
	page := struct {
		gateway.Tally
		Model bool
		Wards []wardCard
	}{Tally: totals.Tally, Model: s.hospital.Model() != nil}
	for _, name := range slices.Sorted(maps.Keys(totals.Wards)) {
		page.Wards = append(page.Wards, wardCard{totals.Wards[name], name, s.hospital.Capacity().Wards[name], access.From(r.Context()).Sees(name)})
	}
	return view{template: "overview", title: "Hospital", section: "/wards", data: page, live: true}, err
}
