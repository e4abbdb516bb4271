package clinical

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// InForce yields plain events that give the record's charts again, in order of time.
// Corrections, cancellations and merges are applied, so no event has an ID or is a retraction.
// Each reading comes once, under its stay's present number. Readings that could not be read, and own limits, are left out.
func (r *Record) InForce(yield func(Event) bool) {
	days := map[int64]*Packer{} // a monitor's events would not all fit in memory unpacked
	r.eachInForce(func(e Event) {
		day := e.Time.UnixMicro() / Day.Microseconds()
		if days[day] == nil {
			days[day] = &Packer{}
		}
		days[day].Add(&e)
	})
	var events []Event
	for _, day := range slices.Sorted(maps.Keys(days)) {
		events, _ = Unpack(events[:0], days[day].Bytes())
		SortBy(events, func(e *Event) time.Time { return e.Time })
		for _, e := range events {
			if !yield(e) {
				return
			}
		}
	}
}

func (r *Record) eachInForce(take func(Event)) {
	for c := range r.allCharts {
		if c.reassigned {
			continue
		}
		kind, name := Admit, r.Name()
		for _, move := range c.moves {
			take(Event{Time: move.Time, Patient: r.Patient, Stay: c.Stay, Kind: kind, Ward: move.Ward, Level: move.Level, Bed: move.Bed, Name: name})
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
			take(e)
		}
		if c.outcome != "" && c.outcome != Readmitted {
			take(Event{Time: c.discharged, Patient: r.Patient, Stay: c.Stay, Kind: Discharge, Value: Word(string(c.outcome))})
		}
	}
	for _, b := range r.Bookings() {
		if b.Withdrawn.IsZero() {
			take(Event{Time: b.Made, Patient: r.Patient, Stay: b.Stay, Kind: Planned, Value: DueAt(b.Due), Ward: b.Ward, Level: b.Level})
		}
	}
}
