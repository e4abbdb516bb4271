package monitor

import (
	"github.com/wardcast/wardcast/clinical"
)

// blocksPerSave bounds the blocks that one Save seals, as they are stored in one batch.
const blocksPerSave = 250

// seal takes a monitor's older events out of a patient's record. That changes no forecast and no alert.
// It returns the blocks that are not stored already.
func (p *patient) seal() map[clinical.Block][]byte {
	blocks := p.Seal(blocksPerSave)
	for _, block := range p.recalled {
		delete(blocks, block)
	}
	p.recalled = nil
	if p.Thin() {
		p.recount()
	}
	return blocks
}

// recount is for when readings have left a chart or come back to it, since a tracker knows them by position.
func (p *patient) recount() {
	for _, s := range p.stays {
		for _, t := range s.trackers {
			t.Recount()
		}
	}
}

// Recalls returns, by patient, the sealed blocks that an input may concern. Before the input is
// applied, each must be read, and given to Unseal if its Recall wants it.
func (m *Monitor) Recalls(in *Input) map[string]*clinical.Recall {
	recalls := map[string]*clinical.Recall{}
	add := func(id string, e *clinical.Event) {
		p := m.patients[id]
		if p == nil || !p.HasSealed() || in.Seq != 0 && in.Seq <= p.savedSeq {
			return
		}
		if recalls[id] == nil {
			recalls[id] = &clinical.Recall{}
		}
		recalls[id].Add(p.Record, e)
	}
	for i := range in.Events {
		add(in.Events[i].Patient, &in.Events[i])
	}
	if in.Handoff != nil {
		_ = clinical.Unpacked(in.Handoff.Events, func(e *clinical.Event) { // packed by forward
			if !in.Handoff.Whole || e.Kind != clinical.Merge { // a survivor's events stay where they are
				add(in.Handoff.To, e)
			}
		})
	}
	return recalls
}

// Unseal gives a patient back a block that Save sealed. See [clinical.Record.Unseal].
func (m *Monitor) Unseal(patient string, block clinical.Block, packed []byte) error {
	p := m.patients[patient]
	p.unsaved = true
	defer p.recount()
	err := p.Unseal(block, packed)
	if err == nil && packed != nil {
		p.recalled = append(p.recalled, block)
	}
	return err
}
