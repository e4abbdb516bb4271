package fhir

import (
	"cmp"

	"github.com/wardcast/wardcast/clinical"
)

// readPlanned books the admission of a planned Encounter, if that has a date.
func (r *reader) readPlanned(res *resource, e clinical.Event) error {
	if res.Period.Start == "" {
		r.Pass("FHIR appointment")
		return nil
	}
	due, err := r.time(res.Period.Start)
	if err != nil {
		return err
	}
	e.Kind, e.Value = clinical.Planned, clinical.DueAt(due)
	e.ID += "/planned"
	e.Time = cmp.Or(e.Issued, r.Now)
	if e.Time.IsZero() { // a file does not say when it was booked
		e.Time = due.Add(-clinical.Week)
	}
	for _, stop := range res.Location {
		if e.Ward == "" {
			r.place(&e, res, stop.Location, stop.PhysicalType.code())
		}
	}
	e.Bed = ""
	r.Emit(&e)
	return nil
}
