package clinical

import (
	"slices"
	"strings"
)

// strike applies a retraction that has no ID. It takes one reading off the charts for good, whichever
// events assert it. With no value, it does so for each reading of its code and time. See spares for what stays.
func (r *Record) strike(e Event) (fresh bool) {
	if slices.ContainsFunc(r.struck, func(old Event) bool { return old.isReading(&e) && !old.precedes(&e) }) {
		return false
	}
	if e.Value.IsZero() {
		for _, value := range r.valuesAt(&e) {
			named := e
			named.Value = value
			r.strike(named)
		}
	}
	var spared []*fact
	for _, f := range r.facts {
		if e.isReading(&f.current) && e.spares(&f.current) {
			spared = append(spared, f)
		}
	}
	slices.SortFunc(spared, compareFacts)
	for _, f := range spared {
		r.enforce(f, -revocableEvent)
	}
	r.struck = append(r.struck, e)
	for c := range r.allCharts {
		if c.strike(&e) {
			r.report(c, &e, true)
			r.reportElsewhere(c, &e, true)
		}
	}
	for _, f := range spared {
		r.enforce(f, revocableEvent)
	}
	r.settle(Transfer)
	return true
}

// valuesAt returns the values in force for an event's code and time.
func (r *Record) valuesAt(e *Event) (values []Value) {
	for c := range r.allCharts {
		series := c.seriesOf(e.Kind).find(e.Code)
		for i := series.Search(e.Time) - 1; i >= 0 && series.At(i).Time.Equal(e.Time); i-- {
			if value := series.At(i).Value; !value.IsZero() {
				values = append(values, value)
			}
		}
	}
	return values
}

// precedes reports whether a feed issued a retraction before another event.
func (e *Event) precedes(other *Event) bool {
	return e.By == "" && !e.Issued.IsZero() && other.Issued.After(e.Issued)
}

// spares reports whether a retraction leaves a reading alone: a person entered it, or it has an ID and was issued later.
func (e *Event) spares(reading *Event) bool {
	return reading.byHand() || reading.ID != "" && e.precedes(reading)
}

// struckBy returns the retraction that keeps a reading off the charts, or nil. One that names its value comes first.
func (r *Record) struckBy(e *Event) (found *Event) {
	for i := range r.struck {
		switch s := &r.struck[i]; {
		case s.Code != e.Code || s.Kind != e.Kind || !s.Time.Equal(e.Time) || s.spares(e):
		case s.Value == e.Value:
			return s
		case s.Value.IsZero():
			found = s
		}
	}
	return found
}

// amendUnlessStruck is amendReading for a reading that may have been withdrawn. A new value that comes
// after a retraction with none may be the one that was meant, or its rerun, so it is charted as unusable.
func (r *Record) amendUnlessStruck(e *Event, by support) (fresh bool) {
	switch retraction := r.struckBy(e); {
	case retraction == nil:
		return r.amendReading(e, by)
	case e.Kind != Observation || !retraction.Value.IsZero():
		return false
	}
	doubted := *e
	doubted.Kind, doubted.Unit = Unusable, ""
	doubted.Value = Word(strings.TrimSpace(e.Value.String()+" "+e.Unit) + ", after the test was cancelled")
	return r.amendReading(&doubted, by)
}
