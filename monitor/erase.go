package monitor

import (
	"maps"
	"slices"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
)

// Erasure names a record whose saved copy must be deleted. The Monitor does not save it again.
type Erasure struct {
	Patient string
	Stays   []string
	// IDs are the patient's own and those merged into it, whose history must go too.
	IDs []string
}

// Knows reports whether the Monitor holds anything about a patient.
func (m *Monitor) Knows(patient string) bool {
	p := m.patients[patient]
	return p != nil && (len(p.stays) > 0 || p.mergedInto != "")
}

// erase resolves a patient's alerts, forgets them, and passes the order on to every id that a merge joined to theirs.
func (m *Monitor) erase(p *patient, order Handoff) {
	erasure := Erasure{p.Patient, slices.Collect(maps.Keys(p.chartless)), p.Known()}
	for _, number := range erasure.Stays {
		erasure.Stays = append(erasure.Stays, clinical.QualifyStay(number, p.Patient))
	}
	for _, s := range p.stays {
		m.out.Notices = append(m.out.Notices, s.Watch.Erase(m.now)...)
		erasure.Stays = append(erasure.Stays, s.chart.Stay, clinical.QualifyStay(s.chart.Stay, p.Patient))
	}
	for _, id := range append(p.Known()[1:], p.mergedInto) {
		if id != "" && !slices.Contains(order.Trail, id) {
			m.forward(p, id, order)
		}
	}
	m.wipe(p)
	p.mergedInto, p.unsaved = "", false

	out, theirs := &m.out, func(id string) bool { return slices.Contains(erasure.IDs, id) }
	out.Erased = append(out.Erased, erasure)
	out.Events = slices.DeleteFunc(out.Events, func(e clinical.Event) bool { return theirs(e.Patient) })
	out.Forecasts = slices.DeleteFunc(out.Forecasts, func(f forecast.Forecast) bool { return theirs(f.Patient) })
	for i, n := range out.Notices { // kept, as one may be an alert's last
		if theirs(n.Patient) {
			out.Notices[i] = n.Erased()
		}
	}
	out.Rejections = slices.DeleteFunc(out.Rejections, func(r clinical.Rejection) bool { return theirs(r.Patient) })
}
