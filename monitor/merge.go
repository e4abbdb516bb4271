package monitor

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/clinical"
)

// A Handoff goes through the log to a patient whom another Monitor may hold. It carries a merged
// patient's whole record, an event that came under their old id, the events of a stay that was
// reassigned, or an order to erase.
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
	m.endBatches()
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

// forward passes on what came for a merged id.
func (m *Monitor) forward(from *patient, to string, handoff Handoff) {
	handoff.To, handoff.Trail = to, append(slices.Clip(handoff.Trail), from.Patient)
	m.send(from, handoff)
}

func (m *Monitor) send(from *patient, handoff Handoff) {
	m.handoffs++
	handoff.ID = digest(fmt.Sprint(from.Patient, "/", m.seq, "/", m.handoffs))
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
	_ = clinical.Unpacked(handoff.Events, func(e *clinical.Event) { // packed by forward, and checksummed by the log
		if handoff.Whole {
			m.absorb(p, e)
		} else {
			m.take(p, e, handoff.Trail)
		}
	})
	m.endBatches()
	for _, id := range slices.Sorted(maps.Keys(handoff.Stays)) {
		m.inherit(p, id, handoff.Stays[id])
	}
}

// absorb applies an event from a merged patient's record. The rules have seen it there, so it is not news.
func (m *Monitor) absorb(p *patient, e *clinical.Event) {
	changes, fresh := m.apply(p, e)
	for i := range changes {
		changes[i].Reported = time.Time{}
	}
	if fresh {
		m.noteChanges(p, e, changes)
	}
	if fresh && clinical.IsProvisional(e.Patient) {
		m.noteCharted(p, e)
	}
}

// inherit gives a stay the state that it had under the merged id, or only the alerts if the survivor has some of its own.
func (m *Monitor) inherit(p *patient, id string, state stayState) {
	chart := p.Chart(id)
	if chart == nil && state.Watch.Idle() {
		return
	} else if chart == nil {
		chart = p.ChartOrNew("")
	}
	s := m.stayOf(p, chart)
	m.index(s)
	filed := cmp.Or(s.Filed, state.Filed)
	if s.Watch.Raised == 0 {
		s.stayState, state.Watch = state, alerts.Watch{}
	}
	s.Filed = filed
	m.takeOver(s, &state.Watch)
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
	m.unindex(s)
}
