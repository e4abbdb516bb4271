package fhir

import (
	"cmp"
	"slices"

	"github.com/wardcast/wardcast/clinical"
)

// readOutcome reads a Condition, Procedure or Flag, if the mapping takes its code for an outcome.
func (r *reader) readOutcome(res *resource) error {
	codes, labels := res.Code.names()
	entry := r.MappedOutcome(slices.Concat(codes, labels)...)
	if entry == nil {
		r.Pass("FHIR other resource")
		return nil
	}
	e, err := r.begin(res, clinical.OutcomeEvent)
	if err != nil {
		return err
	}
	onset := cmp.Or(res.OnsetDateTime, res.OnsetPeriod.Start, res.PerformedDateTime, res.PerformedPeriod.Start, res.Period.Start, res.RecordedDate)
	e.Time, err = r.time(onset)
	r.DateOnly = err == nil && r.Dates().IsDate(onset, e.Time)
	switch cmp.Or(res.Verification.code(), res.Status) {
	case "unconfirmed", "provisional", "differential", "preparation":
		r.Pass("no value")
		return nil
	case "refuted", "not-done", "entered-in-error":
		withdraw(&e, res)
	default:
		if err != nil {
			return err
		}
	}
	r.Outcome(e, entry, true)
	return nil
}
