package hl7

import (
	"cmp"
	"strings"

	"github.com/wardcast/wardcast/clinical"
)

// readPlanned books an admission (A05 and A14), or cancels a booking (A38 and A27).
func (r *reader) readPlanned(trigger string, following []segment) (err error) {
	e := clinical.Event{Patient: r.patient, Stay: cmp.Or(r.stay(), r.account()), Kind: clinical.Planned, Retracted: trigger == "A38" || trigger == "A27"}
	e.ID = "planned/" + e.Stay
	if e.Time, err = r.time(r.evn.field(2).text()); err != nil {
		return err
	}
	if e.Retracted {
		r.Emit(&e)
		return nil
	}
	if trigger == "A05" {
		if err := r.readUpdate(); err != nil {
			return err
		}
	}
	expected := cmp.Or(next(following, "PV2", "PID").field(8).text(), r.evn.field(3).text(), r.pv1.field(44).text())
	if isPreadmission := r.pv1.field(2).text() == "P"; r.isOutpatient() && !isPreadmission || expected == "" && trigger == "A05" {
		r.Pass("HL7 other ADT")
		return nil
	}
	due := e.Time // a pending admission with no date is about to happen
	if expected != "" {
		if due, err = r.parse(expected); err != nil {
			return err
		}
	}
	e.Value = clinical.DueAt(due)
	r.place(&e)
	if pending := r.pv1.field(42).text(); pending != "" {
		e.Ward = strings.Clone(pending)
		e.Level = r.Sender.Level(e.Ward)
	}
	e.Bed = ""
	r.Emit(&e)
	return nil
}
