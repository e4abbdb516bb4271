package fhir

import (
	"cmp"
	"slices"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/ingest/feed"
)

func (r *reader) readObservation(res *resource) error {
	withdrawn := res.Status == "entered-in-error" || res.Status == "cancelled"
	revised := res.Status == "amended" || res.Status == "corrected"
	if !withdrawn && !revised && !res.hasValue() && !slices.ContainsFunc(res.Component, result.hasValue) {
		r.Pass("no value")
		return nil
	}
	e, err := r.begin(res, clinical.Observation)
	if err != nil {
		return err
	}
	e.Time, err = r.time(cmp.Or(res.EffectiveDateTime, res.EffectiveInstant, res.EffectivePeriod.End, res.EffectivePeriod.Start, res.Issued))
	switch {
	case withdrawn:
		withdraw(&e, res)
	case err != nil && r.isKnown(res): // otherwise the code is the first thing to mend
		return err
	case revised:
		e.Issued = feed.Corrected.At(cmp.Or(e.Issued, e.Time))
	case res.Status == "preliminary":
		e.Issued = feed.Preliminary.At(e.Issued)
	}
	if res.hasValue() || len(res.Component) == 0 {
		r.readResult(e, &res.result, false, revised)
	}
	for i := range res.Component {
		r.readResult(e, &res.Component[i], true, revised)
	}
	return nil
}

func (v result) hasValue() bool {
	return v.Absent == nil && cmp.Or(v.text(), v.Concept.code()) != ""
}

func (v result) text() string {
	return cmp.Or(v.Quantity.text(), v.String, string(v.Integer), string(v.Boolean))
}

func (r *reader) explain(v *result) (entry feed.Code, label string, ok bool) {
	codes, labels := v.Code.names()
	if len(codes) == 0 { // then the text is all the code there is
		codes = labels
	}
	entry, ok = r.Explain(clinical.Observation, codes, labels)
	return entry, cmp.Or(labels...), ok
}

func (r *reader) isKnown(res *resource) bool {
	return slices.ContainsFunc(append([]result{res.result}, res.Component...), func(v result) bool {
		entry, _, ok := r.explain(&v)
		return ok && entry.Name != feed.Ignore
	})
}

// readResult emits one value. A revision that no longer has the value withdraws it.
func (r *reader) readResult(e clinical.Event, v *result, isComponent, revised bool) {
	if !e.Retracted && !v.hasValue() {
		e.Retracted = revised && e.ID != ""
		if !e.Retracted {
			r.Pass("no value")
			return
		}
	}
	entry, label, ok := r.explain(v)
	switch {
	case ok:
	case e.Retracted && (isComponent || e.ID == ""):
		entry.Name = v.Code.code()
	case !e.Retracted:
		if entry, ok = r.Other(feed.Reject, e.Patient, v.Code.code(), label); !ok {
			return
		}
	}
	if isComponent && e.ID != "" {
		e.ID += "/" + entry.Name
	}
	text := v.text()
	if text == "" {
		codes, labels := v.Concept.names()
		text = r.Choose(&entry, false, append(codes, labels...)...)
	}
	e.Unit = v.Quantity.Code
	if v.Quantity.Unit != e.Unit {
		e.Unit = r.Choose(&entry, true, v.Quantity.Code, v.Quantity.Unit)
	}
	r.Reading(&e, &entry, text)
}
