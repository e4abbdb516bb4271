package monitor

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/clinical"
)

// A Handoff goes through the log to a patient whom another Monitor may hold. It carries a merged
// patient's whole record, an event that came under their old id, or an order to erase.
type Handoff struct {
	// ID is the same whenever this handoff is sent again.
	ID string `json:"-"`
	To string `json:"to"`
	// Trail lists the merged ids that have passed it on.
	Trail []string `json:"trail,omitempty"`
	// Events are packed.
	Events []byte `json:"events,omitempty"`
	// Whole is set when they are a whole record, and Stays goes with them.
	Whole bool                 `json:"handover,omitempty"`
	Stays map[string]stayState `json:"stays,omitempty"`
	Erase bool                 `json:"erase,omitempty"`
}

// merge hands a patient's record to the survivor, and forwards their later events there.
func (m *Monitor) merge(p *patient, e clinical.Event) {
	survivor := e.Value.Word()
	if slices.Contains(p.Known(), survivor) {
		return
	}
	m.reviewGathered()
	e.Patient = p.Patient
	m.out.Events = append(m.out.Events, e)

	var events clinical.Packer
	events.Add(&e)
	for e := range p.Events {
		events.Add(&e)
	}
	handoff := Handoff{Events: events.Bytes(), Whole: true, Stays: p.states()}
	m.wipe(p)
	p.mergedInto = survivor
	m.forward(p, survivor, handoff)
}

func (m *Monitor) forward(from *patient, to string, handoff Handoff) {
	m.handoffs++
	handoff.ID = digest(fmt.Sprint(from.Patient, "/", m.seq, "/", m.handoffs))
	handoff.To, handoff.Trail = to, append(slices.Clip(handoff.Trail), from.Patient)
	m.out.Handoffs = append(m.out.Handoffs, handoff)
}

func (m *Monitor) receive(handoff Handoff) {
	p, unseen := m.patient(handoff.To)
	if !unseen {
		return
	}
	if handoff.Erase {
		m.erase(p, handoff)
		return
	}
	// If A is merged into B and B into A, the handoff comes back. The least id in such a cycle survives.
	if i := slices.Index(handoff.Trail, p.Patient); i >= 0 && p.Patient == slices.Min(handoff.Trail[i:]) {
		p.mergedInto, p.unsaved = "", true
	}
	if p.mergedInto != "" {
		m.forward(p, p.mergedInto, handoff)
		return
	}
	events, _ := clinical.Unpack(nil, handoff.Events) // packed by forward, and checksummed by the log
	for i := range events {
		if handoff.Whole {
			m.apply(p, &events[i])
		} else {
			m.take(p, &events[i], handoff.Trail)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(handoff.Stays)) {
		m.inherit(p, id, handoff.Stays[id])
	}
}

// inherit gives a stay the state that it had under the merged id. That id's alerts are
// closed instead if the survivor has alerts of its own about the stay, or had withdrawn it.
func (m *Monitor) inherit(p *patient, id string, state stayState) {
	var own alerts.Watch
	if chart := p.Chart(id); chart != nil && chart.Len() > 0 {
		s := m.stayOf(p, chart)
		m.index(s)
		if len(s.Watch.Alerts()) == 0 {
			s.stayState = state
			m.notify(s, nil)
			return
		}
		own = s.Watch
	}
	for _, alert := range state.Watch.Unresolved() {
		if _, same := own.Find(alert.ID); !same {
			notices, _ := state.Watch.Act(alerts.Action{Alert: alert.ID, Kind: alerts.Resolve, By: "wardcast", Reason: "merged"}, m.now)
			m.out.Notices = append(m.out.Notices, notices...)
		}
	}
}

// wipe empties a patient's record.
func (m *Monitor) wipe(p *patient) {
	for _, s := range p.stays {
		m.refresh(s)
		m.drop(s)
	}
	p.Record, p.stays, p.chartless, p.unsaved = clinical.NewRecord(p.Patient), nil, nil, true
}

func (m *Monitor) drop(s *stay) {
	m.timers.set(s, time.Time{})
	s.changes, s.dropped = nil, true
	if m.stays[s.chart.Stay] == s {
		delete(m.stays, s.chart.Stay)
	}
}
