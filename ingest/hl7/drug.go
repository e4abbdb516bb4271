package hl7

import (
	"cmp"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/ingest/feed"
)

// readAdministration reads the segment at hand if it is an RXA: one dose, given or not.
func (r *reader) readAdministration([]segment) {
	rxa := r.at
	if rxa.name() != "RXA" {
		return
	}
	r.Raw = r.excerpt
	completion, action := rxa.field(20).text(), rxa.field(21).text()
	notGiven := completion == "RE" || completion == "NA"
	if notGiven && action != "U" {
		r.Pass("drug not given")
		return
	}
	e, entry, ok := r.drug([]field{rxa.field(5)}, rxa.field(3).text())
	if !ok {
		return
	}
	e.ID += "/" + stamp(e.Time)
	dose := rxa.field(6).text()
	e.Retracted = notGiven || action == "D" || isCancellation(r.orc.field(1).text())
	if e.Retracted {
		e.Issued, dose = feed.Withdrawn.At(e.Issued), ""
	}
	if dose == "999" { // the standard's "unknown"
		dose = ""
	} else if dose != "" {
		e.Unit = rxa.field(7).text()
	}
	r.Reading(&e, &entry, dose)
}

// readOrder reads the segment at hand if it is an RXE. An order marks its first
// day, and each further one that had come when the message was sent.
func (r *reader) readOrder(following []segment) {
	rxe := r.at
	if rxe.name() != "RXE" {
		return
	}
	timing := next(following, "TQ1", "RXE")
	start := cmp.Or(timing.field(7).text(), rxe.field(1).part(4), r.orc.field(7).part(4))
	codes := []field{rxe.field(2)}
	for _, s := range following {
		if s.name() == "RXE" || s.name() == "ORC" {
			break
		} else if s.name() == "RXC" { // an infusion's additive
			codes = append(codes, s.field(2))
		}
	}
	e, entry, ok := r.drug(codes, start, r.orc.field(15).text(), r.orc.field(9).text())
	if !ok {
		return
	}
	if r.IsFuture(e.Time) {
		e.Time = e.Issued // it is not sent again when it starts
	}
	control := r.orc.field(1).text()
	end, err := r.parse(cmp.Or(timing.field(8).text(), rxe.field(1).part(5), r.orc.field(7).part(5)))
	e.Retracted = isCancellation(r.orc.field(1).text())
	if e.Retracted {
		e.Issued = feed.Withdrawn.At(e.Issued)
	} else if (control == "DC" || control == "OD" || control == "DR") && e.Time.After(e.Issued) {
		e.Retracted = true // stopped before it began
	}
	if err != nil && (e.Retracted || control == "DC" || control == "OD" || control == "DR") || end.After(e.Issued) {
		end = e.Issued
	}
	for day := range r.Days(e, end) {
		r.Reading(&day, &entry, "")
	}
}

// drug starts the event for the first of some codes that is explained. If it is
// not ok, the segment has been dealt with.
func (r *reader) drug(codes []field, times ...string) (e clinical.Event, entry feed.Code, ok bool) {
	for _, code := range codes {
		entry, ok = r.ExplainDrug([]string{code.text(), code.part(4)}, []string{code.part(2), code.part(5), code.part(9)})
		if ok {
			break
		}
	}
	code, label := codes[0].text(), codes[0].part(2)
	if !ok {
		if entry, ok = r.Other(feed.Reject, r.patient, cmp.Or(code, label), label); !ok {
			return e, entry, false
		}
	}
	e = clinical.Event{Patient: r.patient, Stay: r.stay(), Kind: clinical.Drug, Issued: r.issued("")}
	var err error
	if e.Time, err = r.time(times...); err != nil {
		r.Unreadable(r.patient, err)
		return e, entry, false
	}
	e.ID = r.at.name() + "/" + cmp.Or(r.orc.field(2).text(), r.orc.field(3).text(), stamp(e.Time)) + "/" + cmp.Or(code, label)
	return e, entry, true
}
