package monitor

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/clinical"
)

// saveVersion is the format of a Head and of a saved patient.
const saveVersion = 2

// Head is a Monitor without its patients' records, which are saved one by one.
type Head struct {
	Version  int          `json:"version"`
	Seq      uint64       `json:"seq"` // of the last input applied
	Now      time.Time    `json:"now"`
	Settings Settings     `json:"settings"`
	Hospital alerts.Watch `json:"hospital,omitzero"`
	// Active are the patients who must be restored with it.
	Active []string `json:"active,omitempty"`
}

type savedPatient struct {
	Version    int                  `json:"version"`
	Patient    string               `json:"patient"`
	Seq        uint64               `json:"seq"`
	MergedInto string               `json:"merged_into,omitempty"`
	Stays      map[string]stayState `json:"stays,omitempty"`
	clinical.Snapshot
}

// Saved is one patient, ready to be stored.
type Saved struct {
	Patient string
	Data    []byte
	// Blocks have just been sealed. They must be stored before Data, which names them.
	Blocks map[clinical.Block][]byte
	// Resting is set if nothing is going on, so that Release will let the patient go.
	Resting bool
	// Merged is set if the record holds only the id that it was merged into.
	Merged bool
	// Stays are the ids of those with an admission, oldest first, after the qualified ids of the others that have had alerts.
	Stays []string
}

// Head returns the state that belongs to no patient.
func (m *Monitor) Head() Head {
	head := Head{Version: saveVersion, Seq: m.seq, Now: m.now, Settings: m.settings, Hospital: m.hospital.Watch}
	for id, p := range m.patients {
		if !p.resting() {
			head.Active = append(head.Active, id)
		}
	}
	slices.Sort(head.Active)
	return head
}

// Resume returns the Monitor that a Head came from. Each of its Active patients must then be restored.
func Resume(head Head) (*Monitor, error) {
	if err := checkVersion(head.Version); err != nil {
		return nil, err
	}
	m := New(head.Settings)
	m.seq, m.now, m.hospital.Watch = head.Seq, head.Now, head.Hospital
	m.timers.set(m.hospital, head.Hospital.Due())
	return m, nil
}

// Unsaved returns the patients who changed since they were last saved, and what it costs to save them, in events.
func (m *Monitor) Unsaved() (patients []string, events int) {
	const sealedPerEvent = 16 // so many of a monitor's sealed readings cost as much as one event
	for id, p := range m.patients {
		if p.unsaved {
			patients = append(patients, id)
			readings := 0
			for _, chart := range p.Charts() {
				readings += chart.Len()
			}
			if p.HasSealed() {
				readings /= sealedPerEvent
			}
			events += readings
		}
	}
	return patients, events
}

// Save encodes one of the Unsaved patients. It gives no Data for one who has been erased since.
func (m *Monitor) Save(id string) (Saved, error) {
	p := m.patients[id]
	if !p.unsaved {
		return Saved{}, nil
	}
	blocks := p.seal()
	data, err := json.Marshal(savedPatient{saveVersion, id, max(m.seq, p.savedSeq), p.mergedInto, p.states(), p.Snapshot()})
	p.unsaved = err != nil
	saved := Saved{Patient: id, Data: data, Blocks: blocks, Resting: p.resting(), Merged: p.mergedInto != ""}
	for _, s := range p.stays {
		if s.chart.Admitted().IsZero() && s.Watch.Raised > 0 {
			saved.Stays = append(saved.Stays, clinical.QualifyStay(s.chart.Stay, id))
		}
	}
	for _, chart := range p.Charts() {
		if !chart.Admitted().IsZero() {
			saved.Stays = append(saved.Stays, chart.Stay)
		}
	}
	return saved, err
}

// Release lets go of the saved patients who have no open stay, no unresolved alert and nothing due.
func (m *Monitor) Release() {
	for id, p := range m.patients {
		if !p.unsaved && p.resting() {
			for _, s := range p.stays {
				m.drop(s)
			}
			delete(m.patients, id)
		}
	}
}

// Holds reports whether a patient is in memory. One who was released must be
// restored before any input that names them.
func (m *Monitor) Holds(patient string) bool { return m.patients[patient] != nil }

// Restore brings back a saved patient, unless they are held already.
func (m *Monitor) Restore(data []byte) error {
	var saved savedPatient
	if err := json.Unmarshal(data, &saved); err != nil {
		return fmt.Errorf("saved patient: %w", err)
	}
	if err := checkVersion(saved.Version); err != nil || m.Holds(saved.Patient) {
		return err
	}
	record, err := saved.Record(saved.Patient)
	if err != nil {
		return err
	}
	p := &patient{Record: record, chartless: saved.Stays, mergedInto: saved.MergedInto, savedSeq: saved.Seq}
	m.patients[saved.Patient] = p
	charts := slices.Clone(p.Charts())
	for _, id := range slices.Sorted(maps.Keys(saved.Stays)) {
		if id == clinical.StaylessID(p.Patient) {
			charts = append(charts, p.ChartOrNew(""))
		} else if state := saved.Stays[id]; p.Chart(id) == nil && !state.Watch.Idle() {
			charts = append(charts, p.ChartOrNew(id))
		}
	}
	for _, chart := range charts {
		s := m.stayOf(p, chart)
		s.ward = s.place().Ward
		m.index(s)
		m.timers.set(s, s.Watch.Due())
	}
	return nil
}

// states returns the state of each stay, by its number.
func (p *patient) states() map[string]stayState {
	states := map[string]stayState{}
	maps.Copy(states, p.chartless)
	for _, s := range p.stays {
		states[clinical.StayNumber(s.chart.Stay)] = s.stayState
	}
	return states
}

func (p *patient) resting() bool {
	return !slices.ContainsFunc(p.stays, func(s *stay) bool { return s.chart.Open() || s.timer != noTimer || len(s.Watch.Unresolved()) > 0 })
}

func checkVersion(version int) error {
	if version < 1 || version > saveVersion {
		return fmt.Errorf("the checkpoint is of version %d; this release reads versions 1 to %d", version, saveVersion)
	}
	return nil
}
