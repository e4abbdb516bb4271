package monitor

import "github.com/wardcast/wardcast/clinical"

// apply gives a record an event, in a batch that lasts until endBatches.
func (m *Monitor) apply(p *patient, e *clinical.Event) ([]clinical.Change, bool) {
	if p.Begin() {
		m.batching = append(m.batching, p)
	}
	return p.Apply(*e)
}

// endBatches gives the stays the changes that their records have put off.
func (m *Monitor) endBatches() {
	for _, p := range m.batching {
		m.endBatch(p)
	}
	m.batching = emptied(m.batching)
}

func (m *Monitor) endBatch(p *patient) {
	defer m.rejectPanic(p, nil)
	if changes := p.End(); len(changes) > 0 {
		m.noteChanges(p, &clinical.Event{}, changes)
	}
}
