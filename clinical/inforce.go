package clinical

import (
	"cmp"
	"slices"
)

// InForce returns plain events that give the record's charts again, in order of time.
// Corrections, cancellations and merges are applied, so no event has an ID or is a retraction.
// Each reading comes once, under its stay's present number. Readings that could not be read, and own limits, are left out.
func (r *Record) InForce() []Event {
	var events []Event
	for c := range r.allCharts {
		if c.reassigned {
			continue
		}
		kind, name := Admit, r.Name()
		for _, move := range c.moves {
			events = append(events, Event{Time: move.Time, Patient: r.Patient, Stay: c.Stay, Kind: kind, Ward: move.Ward, Level: move.Level, Bed: move.Bed, Name: name})
			kind, name = Transfer, ""
		}
		renumbered := r.Find(c.Stay)
		for e, held := range c.events {
			if held.own() == 0 || !e.Kind.counted() {
				continue
			}
			if c == r.stayless {
				e.Stay = cmp.Or(r.Covering(e.Time), &Chart{}).Stay
			} else if len(c.moves) == 0 && renumbered != nil && renumbered.Borrows(&e) {
				e.Stay = renumbered.Stay
			}
			e.Patient = r.Patient
			events = append(events, e)
		}
		if c.outcome != "" && c.outcome != Readmitted {
			events = append(events, Event{Time: c.discharged, Patient: r.Patient, Stay: c.Stay, Kind: Discharge, Value: Word(string(c.outcome))})
		}
	}
	for _, b := range r.Bookings() {
		if b.Withdrawn.IsZero() {
			events = append(events, Event{Time: b.Made, Patient: r.Patient, Stay: b.Stay, Kind: Planned, Value: DueAt(b.Due), Ward: b.Ward, Level: b.Level})
		}
	}
	slices.SortStableFunc(events, func(a, b Event) int { return a.Time.Compare(b.Time) })
	return events
}
