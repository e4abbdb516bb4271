package clinical

import (
	"math"
	"slices"
	"time"
)

const (
	// LeadIn is how long before its admission a chart takes the patient's observations from.
	LeadIn = Day
	// aftercare is how long after its end a stay answers for the patient's readings that belong to no admitted stay.
	aftercare = 30 * Day
)

// Watching returns the chart whose alerts cover a chart's readings: itself while it is open, else
// the patient's open stay, else the last that ended, else itself. It is nil for a reassigned stay.
func (r *Record) Watching(c *Chart) *Chart {
	if c.reassigned {
		return nil
	}
	if c.Open() {
		return c
	}
	last := c
	for _, other := range slices.Backward(r.charts) {
		if other.Open() {
			return other
		}
		if other.discharged.After(last.discharged) {
			last = other
		}
	}
	if len(c.moves) == 0 && last != c && c.Last().Sub(last.discharged) > aftercare {
		return c
	}
	return last
}

// amendReading changes the support for a reading on the chart that it names, and on those that borrow it.
func (r *Record) amendReading(e *Event, by support) (fresh bool) {
	source := r.ChartOrNew(e.Stay)
	if source.past {
		r.past.end = max(r.past.end, e.Time.UnixMicro())
	}
	before, after := source.amend(e, by)
	if (before.own() > 0) == (after.own() > 0) {
		return before != after
	}
	withdrawn := by < 0
	if (before > 0) != (after > 0) {
		r.report(source, e, withdrawn)
	}
	if superseded := r.plotter.superseded; superseded != nil && superseded.id == source.Stay {
		r.settle(Transfer) // the reading may show that the stay goes on
	}
	if source.reassigned {
		return true
	}
	by = loan
	if withdrawn {
		by = -loan
	}
	for _, c := range r.chartsFrom(e.Time.UnixMicro()) {
		if c == source || !c.borrows(e.Kind).has(e.Time.UnixMicro()) {
			continue
		}
		if before, after := c.amend(e, by); (before > 0) != (after > 0) {
			r.report(c, e, withdrawn)
		}
	}
	if watching := r.Watching(source); !watching.borrows(e.Kind).has(e.Time.UnixMicro()) {
		r.reportElsewhere(source, e, withdrawn)
	}
	return true
}

// report notes that a reading has come to a chart, or has been withdrawn from it.
func (r *Record) report(c *Chart, e *Event, withdrawn bool) {
	if c != r.stayless || r.Watching(c) == c {
		r.changes = append(r.changes, changeOf(c, e, withdrawn))
	}
}

// reportElsewhere tells the chart that watches another of a reading on that one.
func (r *Record) reportElsewhere(source *Chart, e *Event, withdrawn bool) {
	if watching := r.Watching(source); watching != nil && watching != source {
		change := changeOf(watching, e, withdrawn)
		change.Elsewhere = source
		r.changes = append(r.changes, change)
	}
}

func changeOf(c *Chart, e *Event, withdrawn bool) Change {
	change := Change{Chart: c, Since: e.Time, Kind: e.Kind, Code: e.Code, Value: e.Value, Unit: e.Unit, Withdrawn: withdrawn}
	if !withdrawn {
		change.Reported = e.Time
		if !e.Relayed && e.Issued.After(e.Time) {
			change.Reported = e.Issued
		}
	}
	return change
}

// reborrow brings a chart's borrowed readings into line with its new itinerary.
func (r *Record) reborrow(c *Chart, before itinerary) {
	for _, kind := range readingKinds {
		old, now := before.borrows(kind), c.borrows(kind)
		if old == now {
			continue
		}
		for _, source := range append(slices.Clip(r.chartsFrom(min(old.from, now.from))), r.stayless) {
			if source == nil || source == c || source.reassigned {
				continue
			}
			for _, lost := range old.without(now) {
				r.lend(source, c, kind, lost, -loan)
			}
			for _, gained := range now.without(old) {
				r.lend(source, c, kind, gained, loan)
			}
		}
	}
}

// setOwner marks a chart as another patient's, or as this one's again. Only the patient's own charts lend readings.
func (r *Record) setOwner(source *Chart, reassigned bool) {
	if source.reassigned == reassigned {
		return
	}
	source.reassigned = reassigned
	r.changes = append(r.changes, Change{Chart: source, Since: source.Admitted(), Kind: Reassign})
	by := loan
	if reassigned {
		by = -loan
	}
	for _, c := range r.charts {
		for _, kind := range readingKinds {
			if c != source {
				r.lend(source, c, kind, c.borrows(kind), by)
			}
		}
	}
}

// lend changes a chart's support for the source's own readings within a period.
func (r *Record) lend(source, to *Chart, kind Kind, within period, by support) {
	if within.from > within.to || kind.counted() && (source.readings == 0 || source.newest < within.from) {
		return
	}
	for code, series := range source.seriesOf(kind).all {
		for _, p := range series.within(within) {
			if !p.isOwn() {
				continue
			}
			reading := series.reading(p)
			e := Event{Time: reading.Time, Kind: kind, Code: code, Value: reading.Value, Unit: reading.Unit}
			if before, after := to.amend(&e, by); (before > 0) != (after > 0) {
				change := changeOf(to, &e, source.reassigned)
				change.Reported = time.Time{}
				r.changes = append(r.changes, change)
			}
		}
	}
}

// A period runs from one time to another, both included, in Unix microseconds.
type period struct{ from, to int64 }

const forever = math.MaxInt64 / 2

// borrows returns the period for which a stay takes the patient's readings of one kind from other charts.
func (it *itinerary) borrows(kind Kind) period {
	if len(it.moves) == 0 {
		return period{forever + 1, forever}
	}
	p := period{it.moves[0].Time.UnixMicro(), forever}
	if kind == Observation || kind == Unusable {
		p.from -= LeadIn.Microseconds()
	}
	if it.outcome != "" {
		p.to = it.discharged.UnixMicro()
	}
	return p
}

func (p period) has(micros int64) bool { return p.from <= micros && micros <= p.to }

// without returns the parts of a period before and after another. Either may be empty.
func (p period) without(other period) [2]period {
	return [2]period{{p.from, min(p.to, other.from-1)}, {max(p.from, other.to+1), p.to}}
}
