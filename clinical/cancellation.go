package clinical

import "strings"

// WholeOrder ends the ID of a retraction that cancels an order. "A/#all" withdraws
// every result "A/…" that was not issued after it. Vitals stay, since a device
// sends all of its readings under one order.
const WholeOrder = "#all"

// settleOrder brings into or out of force the results that a changed fact cancels, or the fact itself.
func (r *Record) settleOrder(changed *fact) {
	order, cancels := strings.CutSuffix(changed.current.ID, WholeOrder)
	if !cancels {
		r.settleResult(changed)
		return
	}
	for _, f := range r.facts {
		if strings.HasPrefix(f.current.ID, order) {
			r.settleResult(f)
		}
	}
}

func (r *Record) settleResult(f *fact) {
	if cancelled := r.isCancelled(&f.current); cancelled != f.cancelled {
		r.enforce(f, -revocableEvent)
		f.cancelled = cancelled
		r.enforce(f, revocableEvent)
	}
}

func (r *Record) isCancelled(e *Event) bool {
	if e.Kind != Observation && e.Kind != Unusable {
		return false
	}
	for i := range len(e.ID) {
		if e.ID[i] != '/' {
			continue
		}
		order := r.facts[factKey{e.Patient, e.ID[:i+1] + WholeOrder}]
		if order != nil && order.current.Retracted && (order.current.undated() || !e.Issued.After(order.current.Issued)) {
			v := Standard().Find(e.Code)
			return v == nil || v.Group == LabGroup
		}
	}
	return false
}
