package clinical

import (
	"slices"
	"strings"
)

// WholeOrder marks the ID of a retraction that cancels an order. "A/#all" withdraws
// every result "A/…" that was not issued after it, and "A/#all/B" spares those of a
// Panel other than B. Vitals stay, since a device sends all of its readings under one order.
const WholeOrder = "#all"

// cancellation returns the start of the IDs that a fact cancels, and the panel if it names one.
func (f *fact) cancellation() (order, panel string, ok bool) { return cancelledBy(f.current.ID) }

func cancelledBy(id string) (order, panel string, ok bool) {
	order, rest, ok := strings.Cut(id, WholeOrder)
	panel, named := strings.CutPrefix(rest, "/")
	return order, panel, ok && strings.HasSuffix(order, "/") && (named || rest == "")
}

// ordererOf returns the patient id that an event belongs under. That is its own, but for a cancellation
// of an order whose results all came under an id that has since been merged into this one.
func (r *Record) ordererOf(e *Event) string {
	order, _, cancels := cancelledBy(e.ID)
	if !cancels || len(r.merges) == 0 || e.Patient != r.Patient {
		return e.Patient
	}
	ordered := map[string]bool{}
	for key, f := range r.facts {
		if _, _, isCancellation := f.cancellation(); !isCancellation && strings.HasPrefix(key.id, order) {
			ordered[key.patient] = true
		}
	}
	known := r.Known()
	return known[max(slices.IndexFunc(known, func(id string) bool { return ordered[id] }), 0)]
}

// settleOrder brings into or out of force the results that a changed fact cancels, or the fact itself.
func (r *Record) settleOrder(changed *fact) {
	order, _, cancels := changed.cancellation()
	if !cancels {
		r.settleResult(changed)
		return
	}
	if !slices.Contains(r.cancellations, changed) {
		r.cancellations = append(r.cancellations, changed)
	}
	for _, f := range r.facts {
		if strings.HasPrefix(f.current.ID, order) {
			r.settleResult(f)
		}
	}
}

func (r *Record) settleResult(f *fact) {
	cancelled := slices.ContainsFunc(r.cancellations, func(c *fact) bool { return c.cancels(&f.current) })
	if cancelled != f.cancelled {
		r.enforce(f, -revocableEvent)
		f.cancelled = cancelled
		r.enforce(f, revocableEvent)
	}
}

// cancels reports whether a cancellation withdraws an event.
func (f *fact) cancels(e *Event) bool {
	order, panel, _ := f.cancellation()
	result, inOrder := strings.CutPrefix(e.ID, order)
	switch c := &f.current; {
	case !inOrder, !c.Retracted, c.Patient != e.Patient, e.Kind != Observation && e.Kind != Unusable:
		return false
	case !c.undated() && e.Issued.After(c.Issued):
		return false
	case panel != "" && e.Panel != "" && e.Panel != panel && !strings.HasPrefix(result, panel+"/"):
		return false
	}
	v := Standard().Find(e.Code)
	return v == nil || v.Group == LabGroup
}
