package fhir

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/ingest/feed"
)

// readMedication notes a Medication under its id, and under each identifier,
// since an administration may give only a formulary's code.
func (r *reader) readMedication(res *resource) {
	medication := noteMedication(res)
	r.remember(res.key(), medication)
	for _, id := range res.Identifier {
		r.remember("Medication?"+id.System+"|"+id.Value, medication)
	}
}

func noteMedication(res *resource) (n note) {
	n.codes, n.labels = res.Code.names()
	for _, id := range res.Identifier {
		if strings.HasSuffix(id.System, "name") {
			n.labels = append(n.labels, id.Value)
		} else {
			n.codes = append(n.codes, id.Value)
		}
	}
	return n
}

// medication returns all the codes and labels by which a resource names its drug.
func (r *reader) medication(res *resource) (codes, labels []string) {
	codes, labels = res.Medication.names()
	ref := res.MedicationReference
	described, _ := r.lookUp(r.keyOf(ref, "Medication"))
	if inner, ok := contained(res, ref); ok {
		described = noteMedication(inner)
	}
	for _, c := range res.Medication.Coding {
		if known, ok := r.lookUp("Medication?" + c.System + "|" + c.Code); ok {
			described = known
		}
	}
	return slices.Concat(codes, described.codes, []string{ref.Reference}), slices.Concat(labels, described.labels, []string{ref.Display})
}

// readDrug reads a dose that was given, or an order, as one event for each day on which it ran.
func (r *reader) readDrug(res *resource) error {
	isOrder := res.Type == "MedicationRequest"
	withdrawn := res.Status == "entered-in-error" || res.Status == "cancelled" || res.Status == "not-done" && res.Meta.VersionID > "1"
	if !withdrawn && (res.Status == "not-done" || res.Status == "draft" || res.DoNotPerform ||
		isOrder && (res.Status == "on-hold" || res.Intent == "proposal" || res.Intent == "plan" || res.Intent == "option")) {
		r.Pass("drug not given")
		return nil
	}
	e, err := r.begin(res, clinical.Drug)
	if err != nil {
		return err
	}
	codes, labels := r.medication(res)
	entry, ok := r.ExplainDrug(codes, labels)
	if !ok && !withdrawn {
		if entry, ok = r.Other(feed.Reject, e.Patient, cmp.Or(cmp.Or(codes...), cmp.Or(labels...)), cmp.Or(labels...)); !ok {
			return nil
		}
	}
	span := res.EffectivePeriod
	if isOrder {
		span = res.DispenseRequest.Validity
		if len(res.DosageInstruction) > 0 {
			span = cmp.Or(res.DosageInstruction[0].Timing.Repeat.Bounds, span)
		}
	}
	if e.Time, err = r.time(cmp.Or(res.EffectiveDateTime, span.Start, res.AuthoredOn)); err != nil && !withdrawn {
		return err
	}
	if isOrder && r.IsFuture(e.Time) {
		e.Time, _ = r.time(cmp.Or(res.AuthoredOn, res.Meta.LastUpdated, span.Start)) // it is not sent again when it starts
	}
	end, _ := r.time(span.End)
	if isOrder && res.Status != "completed" && !withdrawn && end.After(e.Issued) { // the rest is only planned
		end = e.Issued
	}
	r.emitDays(res, e, end, &entry, withdrawn)
	return nil
}

func (r *reader) emitDays(res *resource, e clinical.Event, end time.Time, entry *feed.Code, withdrawn bool) {
	dose := res.Dosage.first().Dose
	if dose.text() != "" {
		e.Unit = cmp.Or(dose.Code, dose.Unit)
	}
	for day := range r.Days(e, end) {
		if withdrawn {
			withdraw(&day, res)
		}
		r.Reading(&day, entry, dose.text())
	}
}
