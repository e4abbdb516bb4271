package clinical

import (
	"cmp"
	"slices"
	"time"
)

// keptVersions is how many outvoted versions of a feed's fact are remembered.
const keptVersions = 16

// fact holds the versions of an event that has an ID.
type fact struct {
	current Event
	// outvoted are the versions that lost to current, unless a surely later reading took their place on the chart. They are
	// remembered so that a duplicate of one is known as that. Of what a person entered, every other version is here.
	outvoted  []Event
	replaced  bool // by another fact: see Amends
	cancelled bool // with its order: see WholeOrder
}

// factKey names a fact. IDs are the patient's own, so two merged patients may have used the same.
type factKey struct{ patient, id string }

// compareFacts orders facts as a Series does, which is the quickest order to apply them in.
func compareFacts(f, g *fact) int { return compareReadings(&f.current, &g.current) }

func compareReadings(a, b *Event) int {
	if order := a.Time.Compare(b.Time); order != 0 {
		return order
	}
	return cmp.Or(a.Value.compare(b.Value), cmp.Compare(a.Patient, b.Patient), cmp.Compare(a.ID, b.ID))
}

// revise considers one more version of a fact, and reports whether it was new.
func (r *Record) revise(e Event) (fresh bool) {
	f := r.factOf(&e)
	if f == nil {
		e.Patient = r.ordererOf(&e)
		f = r.facts[factKey{e.Patient, e.ID}]
	}
	if f == nil {
		if r.facts == nil {
			r.facts = map[factKey]*fact{}
		}
		f = &fact{current: e}
		r.facts[factKey{e.Patient, e.ID}] = f
		r.enforce(f, revocableEvent)
		r.reconcile(f)
		r.settleOrder(f)
		return true
	}
	e.Patient = f.current.Patient
	if e.repeats(&f.current) || slices.ContainsFunc(f.outvoted, func(old Event) bool { return e.repeats(&old) }) {
		return false
	}
	if order := compareVersions(&e, &f.current); order < 0 || order == 0 && f.awaitsOriginal() {
		r.dispute(&e, r.rivals(f))
		f.outvote(e, &f.current)
		return true
	}
	displaced := f.current
	f.outvote(displaced, &e)
	if e.sameReading(&f.current) && r.struckBy(&e) == r.struckBy(&f.current) { // as when a preliminary result becomes final
		f.current = e
	} else {
		r.enforce(f, -revocableEvent)
		f.current = e
		r.enforce(f, revocableEvent)
		if displaced.claimsLaterThan(&e) && !f.replaced && !f.cancelled {
			r.reportDispute(&displaced, &e)
		}
	}
	r.reconcile(f)
	r.settleOrder(f)
	return true
}

// awaitsOriginal reports whether the version in force is a retraction that has overtaken the version that it withdraws.
func (f *fact) awaitsOriginal() bool {
	return f.current.Retracted && !slices.ContainsFunc(f.outvoted, func(old Event) bool { return compareVersions(&old, &f.current) == 0 })
}

// surelyOutranked reports whether the report times of two versions show which is the later. They do not if they
// put a correction before an uncorrected version, or if only its status puts a retraction after a reading.
func surelyOutranked(loser, winner *Event) bool {
	switch {
	case !loser.hasReportTime() || !winner.hasReportTime():
		return false
	case winner.Retracted:
		return winner.Issued.Sub(loser.Issued) >= time.Millisecond
	}
	return !loser.Issued.Equal(winner.Issued) && (!loser.isCorrection() || winner.isCorrection())
}

// outvote remembers a version that has lost, if it may need to be recognised again.
func (f *fact) outvote(loser Event, winner *Event) {
	switch {
	case loser.byHand():
		f.outvoted = append(f.outvoted, loser)
	case winner.Retracted, f.replaced, !surelyOutranked(&loser, winner):
		f.outvoted = append(f.outvoted, loser)
		if !winner.byHand() && len(f.outvoted) > keptVersions {
			f.outvoted = slices.Delete(f.outvoted, 0, 1)
		}
	}
}

// dispute reports a version that has just lost among rival facts, if it is a new value and may in truth be
// the later one. The first reading to come after a retraction is taken for the one that it withdraws.
func (r *Record) dispute(e *Event, rivals []*fact) {
	var others []Event
	for _, f := range rivals {
		others = append(others, f.outvoted...)
		if e != &f.current {
			others = append(others, f.current)
		}
	}
	others = slices.DeleteFunc(others, func(other Event) bool { return other.Retracted })
	known := slices.ContainsFunc(others, func(other Event) bool { return other.Code == e.Code && other.Value == e.Value })
	if inForce := &prevailing(rivals).current; len(others) > 0 && !known && !surelyOutranked(e, inForce) {
		r.reportDispute(e, inForce)
	}
}

// reportDispute tells the chart that watches a reading of a version that is not in force, but may be the right one.
func (r *Record) reportDispute(e, inForce *Event) {
	if e.Kind != Observation || e.Retracted || e.byHand() || r.struckBy(e) != nil {
		return
	}
	source := r.ChartOrNew(e.Stay)
	watching := r.Watching(source)
	if watching == nil {
		return
	}
	change := changeOf(watching, e, false)
	change.Elsewhere, change.Disputed = source.With(*e), true
	if !inForce.Retracted && inForce.Code == e.Code {
		change.InForce = inForce.Value
	}
	r.changes = append(r.changes, change)
}

// sameReading reports whether two events put the same reading on the same chart.
func (e *Event) sameReading(other *Event) bool {
	a := *e
	a.Issued, a.Name = other.Issued, other.Name
	return !e.Kind.IsMove() && a.same(other)
}

func (r *Record) enforce(f *fact, by support) {
	if !f.current.Retracted && !f.replaced && !f.cancelled {
		r.amend(&f.current, by)
	}
}

// factOf finds the fact that an event is a version of. After a merge, a sender
// corrects the other patient's events under the survivor's id.
func (r *Record) factOf(e *Event) *fact {
	if f := r.facts[factKey{e.Patient, e.ID}]; f != nil || len(r.merges) == 0 {
		return f
	}
	for _, patient := range r.Known() {
		if f := r.facts[factKey{patient, e.ID}]; f != nil && sameSubject(e, &f.current) {
			return f
		}
	}
	return nil
}

// sameSubject reports whether two events with one ID are plainly about the same thing.
func sameSubject(a, b *Event) bool {
	sameStay := StayNumber(a.Stay) == StayNumber(b.Stay) // the survivor's events may have the number qualified
	if a.isBareRetraction(b.Kind) || b.isBareRetraction(a.Kind) {
		return a.Stay == "" || b.Stay == "" || sameStay
	}
	return a.Kind == b.Kind && a.Code == b.Code && (a.Stay != "" && sameStay || a.Time.Equal(b.Time))
}

// isBareRetraction reports whether an event withdraws its ID, and says no more of what that was than some kind.
func (e *Event) isBareRetraction(kind Kind) bool {
	return e.Kind == "" || e.Retracted && e.Kind == kind && e.Code == "" && !kind.IsMove()
}
