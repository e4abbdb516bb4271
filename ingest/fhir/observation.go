package fhir

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/clinical/result"
	"github.com/wardcast/wardcast/ingest/feed"
)

func (res *resource) isWithdrawn() bool {
	return res.Status == "entered-in-error" || res.Status == "cancelled" || res.Status == "revoked"
}

func (res *resource) hasSecurity(code string) bool {
	return slices.ContainsFunc(res.Meta.Security, func(c coding) bool { return c.Code == code })
}

func (r *reader) readObservation(res *resource) error {
	withdrawn, revised := res.isWithdrawn(), res.Status == "amended" || res.Status == "corrected"
	if !withdrawn && !revised && !res.isNews() && !slices.ContainsFunc(res.Component, measured.isNews) {
		r.Pass("no value")
		return nil
	}
	e, err := r.begin(res, clinical.Observation)
	if err != nil {
		return err
	}
	if res.ID == "" && e.ID != "" { // the results of one specimen may share an identifier
		e.ID += "/" + res.Code.code()
	}
	reported, _ := r.time(res.Issued)
	e.Relayed = !e.Issued.IsZero() && res.Meta.LastUpdated != "" && feed.IsRelayed(reported, e.Issued)
	taken := cmp.Or(res.EffectiveDateTime, res.EffectiveInstant, res.EffectivePeriod.End, res.EffectivePeriod.Start, res.Issued)
	var timeErr error
	e.Time, timeErr = r.time(taken)
	r.DateOnly = timeErr == nil && r.Dates().IsDate(taken, e.Time)
	switch {
	case withdrawn:
		withdraw(&e, res)
		timeErr = nil
	case revised:
		e.Issued = feed.Corrected.At(cmp.Or(e.Issued, e.Time))
	case res.Status == "preliminary":
		e.Issued = feed.Preliminary.At(e.Issued)
	}
	if own := res.ownID(); own != "" {
		issued := cmp.Or(reported, e.Issued)
		e.ID, e.Issued, e.Relayed = result.EchoID(own, ""), time.Time{}, false
		if withdrawn || revised {
			e.Issued = issued
		}
	}
	o := observation{reader: r, res: res, revised: revised, timeErr: timeErr, names: map[string]int{}}
	if res.isNews() || len(res.Component) == 0 {
		o.readResult(e, &res.measured, false)
	}
	for i := range res.Component {
		o.readResult(e, &res.Component[i], true)
	}
	if v := r.Site.Catalogue.Find(o.variable); !withdrawn && v != nil && v.Group == clinical.LabGroup {
		r.noteOrders(res, e.ID)
	}
	if o.undated {
		return timeErr
	}
	return nil
}

// observation reads the results of one Observation.
type observation struct {
	*reader
	res      *resource
	revised  bool
	timeErr  error
	undated  bool           // a result was lost to timeErr
	variable string         // of the last result
	names    map[string]int // how many components have had each name
}

func (v measured) hasValue() bool {
	return v.Absent == nil && cmp.Or(v.text(), v.Concept.code(), v.Range.Low.text(), v.Range.High.text()) != ""
}

// isNews reports whether a result has a value, or says that the attempt to get one failed.
func (v measured) isNews() bool { return v.hasValue() || v.failure() != "" }

// failure returns why a result that was measured has no value, or "".
func (v measured) failure() string {
	if v.Absent != nil {
		switch reason := v.Absent.code(); reason {
		case "error", "not-a-number", "negative-infinity", "positive-infinity":
			return cmp.Or(v.Absent.Text, reason)
		}
	}
	if v.hasValue() {
		return ""
	}
	for _, flag := range v.flags() {
		if slices.Contains([]string{"<", ">", "HH", "LL", "AA"}, flag) {
			return "flagged " + flag
		}
	}
	return ""
}

func (v measured) flags() (codes []string) {
	for _, c := range v.Interpretation {
		more, _ := c.names()
		codes = append(codes, more...)
	}
	return codes
}

func (v measured) text() string {
	if ratio := v.Ratio; ratio.Numerator.text() != "" {
		return ratio.Numerator.text() + "/" + ratio.Denominator.text()
	}
	text := cmp.Or(v.Quantity.text(), strings.TrimSpace(v.String), string(v.Integer), string(v.Boolean))
	if text == "null" {
		return ""
	}
	return text
}

// describe gathers what an Observation says about the thing that one of its results measures.
func (o *observation) describe(v *measured) feed.Result {
	described := feed.Result{Order: o.report, Detail: v.Code.Text + " " + v.Quantity.Unit}
	for _, c := range v.Code.Coding {
		coding := feed.Unstated(c.Code, c.Display)
		switch c.System {
		case "http://loinc.org":
			coding.System = feed.LOINC
		case "http://snomed.info/sct":
			coding.System = feed.SNOMED
		case "urn:iso:std:iso:11073:10101":
			coding.System = feed.MDC
		}
		described.Codings = append(described.Codings, coding)
	}
	if len(v.Code.Coding) == 0 { // then the text is all the code there is
		described.Codings = append(described.Codings, feed.Unstated(v.Code.Text, ""))
	} else if v.Code.Text != "" {
		described.Codings = append(described.Codings, feed.Coding{System: feed.Local, Label: v.Code.Text})
	}
	if v != &o.res.measured {
		_, labels := o.res.Code.names()
		described.Order = cmp.Or(strings.Join(labels, " "), o.report)
	}
	for _, site := range o.res.BodySite {
		_, labels := site.names()
		described.Detail += " " + strings.Join(labels, " ")
	}
	if ref := o.res.Specimen.first(); ref != (reference{}) {
		specimen, _ := o.lookUp(o.resolve(ref, "Specimen"))
		if inner, ok := contained(o.res, ref); ok {
			specimen = noteSpecimen(inner)
		}
		described.Specimen = append(slices.Clip(specimen.labels), ref.Display)
	}
	return described
}

func noteSpecimen(res *resource) note {
	var kind concept
	_ = json.Unmarshal(res.Kinds, &kind, lenient) // it may be absent
	codes, labels := kind.names()
	return note{labels: append(codes, labels...)}
}

// hasOtherFocus reports whether an Observation is about something other than its patient, such as a fetus or a device.
func (res *resource) hasOtherFocus() bool {
	return slices.ContainsFunc(res.Focus, func(focus reference) bool {
		return (focus.Reference == "" || focus.Reference != res.Subject.Reference) &&
			!strings.Contains(focus.Reference, "Condition/") && !strings.Contains(focus.Reference, "Encounter/") && !strings.Contains(focus.Reference, "Procedure/")
	})
}

// readResult emits one value. A revision that no longer has the value withdraws it.
func (o *observation) readResult(e clinical.Event, v *measured, isComponent bool) {
	if !e.Retracted && !v.isNews() {
		e.Retracted = o.revised && e.ID != ""
		if !e.Retracted {
			o.Pass("no value")
			return
		}
	}
	described := o.describe(v)
	entry, ok := o.Explain(described)
	_, labels := v.Code.names()
	switch {
	case ok && o.res.hasOtherFocus() && !e.Retracted:
		o.Unsupported(e.Patient, v.Code.code(), "its focus is not the patient, so it is not put on their chart")
		return
	case ok:
	case e.Retracted && (isComponent || e.ID == ""):
		entry = feed.Code{Name: v.Code.code()}
	case e.Retracted:
		entry = feed.Code{}
	default:
		if entry, ok = o.Other(feed.Reject, e.Patient, v.Code.code(), cmp.Or(labels...)); !ok {
			if like, doubted := o.Resembles(described, v.flags()); doubted && !o.res.hasOtherFocus() {
				e.ID, e.Unit = "", v.Quantity.Unit
				o.Mark(e, &like, v.text())
			}
			return
		}
	}
	if isComponent && e.ID != "" {
		e.ID += "/" + entry.Name
		o.names[entry.Name]++
		if n := o.names[entry.Name]; n > 1 {
			e.ID += "#" + strconv.Itoa(n)
		}
	}
	o.variable = entry.Name
	flags := v.flags()
	if (slices.Contains(flags, "test-data") || slices.Contains(flags, "demo-data")) && o.SetAsideTest(e.Patient, "its interpretation") {
		return
	}
	o.emitResult(e, v, &entry, flags)
}

func (o *observation) emitResult(e clinical.Event, v *measured, entry *feed.Code, flags []string) {
	text, amount := v.text(), v.Quantity
	if text == "" {
		codes, labels := v.Concept.names()
		text = o.Choose(entry, false, append(codes, labels...)...)
	}
	low, high := v.Range.Low.text(), v.Range.High.text()
	if low != "" {
		amount = v.Range.Low
	} else if high != "" {
		amount = v.Range.High
	}
	e.Unit = o.Choose(entry, true, amount.Code, amount.Unit)
	switch {
	case o.timeErr != nil && entry.Name != feed.Ignore:
		o.undated = true
		o.Mark(e, entry, text)
	case e.Retracted:
		o.Reading(&e, entry, text)
	case v.failure() != "":
		if v.Absent == nil {
			o.Unreadable(e.Patient, errors.New("Observation: its interpretation is extreme, but it has no value")) //nolint:staticcheck // FHIR's name
		} else {
			o.Pass("no value")
		}
		o.Mark(e, entry, v.failure())
		if o.revised && e.ID != "" && !o.MarkUnusable { // without a mark to replace it, the value must be withdrawn
			e.Retracted = true
			o.Reading(&e, entry, "")
		}
	case o.res.hasSecurity("UNRELIABLE") || slices.Contains(flags, "invalid"):
		o.Unusable(e, entry, text, feed.ErrInvalid)
	case low != "" || high != "":
		o.Range(e, entry, low, high)
	default:
		o.Reading(&e, entry, feed.OffScale(text, flags))
	}
}

// noteOrders remembers a laboratory's result under each order that it answers.
func (r *reader) noteOrders(res *resource, id string) {
	for _, ref := range res.BasedOn {
		key := r.resolve(ref, "ServiceRequest")
		if order, _ := r.lookUp(key); key != "" && id != "" && len(order.codes) < 256 && !slices.Contains(order.codes, id) {
			order.codes = append(slices.Clip(order.codes), id)
			r.remember(key, order)
		}
	}
}

// readCancellation withdraws the results of a DiagnosticReport or ServiceRequest that is cancelled.
func (r *reader) readCancellation(res *resource) error {
	order, _ := r.lookUp(res.key())
	ids := slices.Clone(order.codes)
	for _, ref := range res.Results {
		if key := r.resolve(ref, "Observation"); key != "" {
			ids = append(ids, key)
		}
	}
	if len(ids) == 0 {
		return nil
	}
	e, err := r.begin(res, "")
	for _, id := range ids {
		if err == nil {
			withdrawn := e
			withdrawn.ID, withdrawn.Time = id, e.Issued
			withdraw(&withdrawn, res)
			r.Emit(&withdrawn)
		}
	}
	return err
}
