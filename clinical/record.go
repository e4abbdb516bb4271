package clinical

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// Change says that a chart now reads differently from some moment on, or that
// the patient whom it watches has a reading elsewhere.
type Change struct {
	Chart *Chart
	Since time.Time
	Kind  Kind
	// Code, Value and Unit are set if the change is to a reading, which was taken at Since.
	Code  string
	Value Value
	Unit  string
	// Withdrawn is set when the reading was taken away by a correction or retraction.
	Withdrawn bool
	// Reported is when the reading was taken or, if its sender says so, reported. It is set
	// only for a reading that is new to the patient, and not for one that passes between charts.
	Reported time.Time
	// Elsewhere is the chart that holds the reading, if Chart does not. See [Record.Watching].
	Elsewhere *Chart
	// Disputed is set if the reading is in force nowhere, as another version with its ID outranks it, though perhaps wrongly.
	// InForce is that version's value, if it has one, and Elsewhere is a copy of a chart with the reading added.
	Disputed bool
	InForce  Value
}

// Record gathers one patient's events into a chart for each stay.
type Record struct {
	Patient string

	charts        []*Chart // in order of admission
	past          past
	unsorted      bool              // charts may be out of order
	numbered      map[string]*Chart // charts by stay number
	stayless      *Chart            // holds the readings that name no stay, if there are any
	moves         []Event           // in the order of compareMoves
	renamed       bool              // a move may renumber or reassign a stay
	cancelled     time.Time         // the latest time in any cancellation of a move
	batch         batch
	plotter       plotter
	owners        map[string]string // by stay number, the patient to whom a stay was reassigned
	numbers       map[string]string // by a stay's former number, its present one
	merges        []Event           // of other patients into this one
	identity      Event
	planned       []Event // every version of the bookings
	struck        []Event // readings that may never be in force
	facts         map[factKey]*fact
	amended       map[string]bool // the families of facts that hold an amendment
	cancellations []*fact         // of orders
	sealed        map[slot]seal
	changes       []Change
}

// NewRecord returns a patient's empty record.
func NewRecord(patient string) *Record { return &Record{Patient: patient} }

// Name returns the patient's latest name, if any event gave one.
func (r *Record) Name() string { return r.identity.Name }

// Charts returns the stays in order of admission, after those whose admission
// has not arrived. Do not change the result.
func (r *Record) Charts() []*Chart { return r.charts }

// Chart returns the chart that has an id, or nil. The readings that name no stay have a chart with an id of its own.
func (r *Record) Chart(stay string) *Chart {
	if last := len(r.charts) - 1; last >= 0 && r.charts[last].Stay == stay {
		return r.charts[last]
	}
	if c := r.numbered[StayNumber(stay)]; c != nil {
		return c
	}
	if r.stayless != nil && r.stayless.Stay == StayNumber(stay) {
		return r.stayless
	}
	return nil
}

// named returns the chart of the events that name a stay, or that name none. It is nil if there is no such chart.
func (r *Record) named(stay string) *Chart {
	if stay == "" {
		return r.stayless
	}
	return r.Chart(stay)
}

// Covering returns the last-admitted stay that covers t, or nil.
func (r *Record) Covering(t time.Time) *Chart {
	for _, c := range slices.Backward(r.charts) {
		if c.covers(t) {
			return c
		}
	}
	return nil
}

// Known returns the patient's id, and those that were merged into it.
func (r *Record) Known() []string {
	ids := []string{r.Patient}
	for _, e := range r.merges {
		ids = append(ids, e.Patient)
	}
	return ids
}

// Apply adds a checked event. It returns what that changed, valid until the next
// call, and whether the event was fresh rather than a duplicate.
//
// A merge is applied to the survivor, followed by the Events of the other record.
func (r *Record) Apply(e Event) (changes []Change, fresh bool) {
	r.changes = r.changes[:0]
	if e.Time.Nanosecond()%1000 != 0 {
		e.Time = e.Time.Truncate(time.Microsecond)
	}
	if e.Kind == Admit && e.Stay == "" && !e.Retracted {
		e.Stay = nameStay(e.Patient, e.Time)
	}
	renamed := e.Name != "" && !e.Retracted && r.rename(&e)
	switch {
	case e.Kind == Merge:
		fresh = !slices.Contains(r.Known(), e.Patient)
		if fresh {
			r.merges = append(r.merges, e)
			r.replot(Reassign) // a stay that was reassigned to the merged patient comes back
		}
	case e.Kind == Identity:
	case e.Kind == Planned:
		fresh = r.book(e)
	case e.ID != "":
		fresh = r.revise(e)
	case e.Retracted && !e.Kind.IsMove():
		fresh = r.strike(e)
	default:
		fresh = r.amend(&e, plainEvent)
	}
	return r.changes, fresh || renamed
}

// Owner returns the patient to whom a stay has been reassigned, or "" if it is this one's.
func (r *Record) Owner(stay string) string { return r.owners[StayNumber(stay)] }

// ForOwner returns what must be applied to another patient's record after an event was fresh here:
// nothing, unless the event's stay is reassigned; then the event or, if it reassigned the stay, all of the stay's.
func (r *Record) ForOwner(e Event) []Event {
	owner := r.Owner(e.Stay)
	if owner == "" {
		return nil
	}
	events := []Event{e}
	if e.Kind == Reassign {
		events = slices.DeleteFunc(slices.Collect(r.Events), func(held Event) bool { return StayNumber(held.Stay) != StayNumber(e.Stay) })
		slices.SortStableFunc(events, func(a, b Event) int {
			return cmp.Or(compareBools(b.Kind == Reassign, a.Kind == Reassign), a.Time.Compare(b.Time))
		})
	}
	for i := range events {
		events[i].Patient, events[i].Name = owner, ""
	}
	return events
}

// Events yields events that, applied to a new record, give this one again, but for its sealed blocks.
func (r *Record) Events(yield func(Event) bool) {
	events := slices.Concat(r.struck, r.planned)
	if r.Name() != "" {
		events = append(events, r.identity)
	}
	for _, e := range r.moves {
		if e.ID == "" {
			events = append(events, e)
		}
	}
	for _, e := range events {
		if !yield(e) {
			return
		}
	}
	for _, f := range slices.SortedFunc(maps.Values(r.facts), compareFacts) {
		for _, e := range f.outvoted {
			if !yield(e) {
				return
			}
		}
		if !yield(f.current) {
			return
		}
	}
	for c := range r.allCharts {
		for e := range c.eventsWith(plainEvent) {
			e.Stay = r.stayNamedBy(c)
			if !yield(e) {
				return
			}
		}
	}
	slices.Values(r.merges)(yield) // last, or facts that two patients gave one id could be taken for versions of each other
}

func (r *Record) rename(e *Event) bool {
	newer := cmp.Or(e.known().Compare(r.identity.Time), cmp.Compare(e.Name, r.Name())) > 0
	if newer {
		r.identity = Event{Time: e.known(), Patient: r.Patient, Kind: Identity, Name: e.Name}
	}
	return newer
}

// amend puts an event in force or, with negative support, takes it out again.
func (r *Record) amend(e *Event, by support) (fresh bool) {
	if e.Kind.IsMove() {
		return r.amendMoves(e, by)
	}
	return r.amendUnlessStruck(e, by)
}

// ChartOrNew returns the chart for the events that name a stay, or that name none.
func (r *Record) ChartOrNew(stay string) *Chart {
	if stay == "" {
		if r.stayless == nil {
			r.stayless = &Chart{Stay: StaylessID(r.Patient), Patient: r.Patient}
		}
		return r.stayless
	}
	c := r.Chart(stay)
	if c == nil {
		c = &Chart{Stay: stay, Patient: r.Patient, reassigned: r.Owner(stay) != ""}
		if r.numbered == nil {
			r.numbered = map[string]*Chart{}
		}
		r.charts, r.numbered[StayNumber(stay)], r.unsorted = slices.Insert(r.charts, 0, c), c, true
		r.past.recent = slices.Insert(r.past.recent, 0, c)
	} else if len(c.moves) == 0 && len(stay) > len(c.Stay) {
		c.Stay, r.unsorted = stay, true
	}
	return c
}

// allCharts yields the stays' charts, and then that of the readings that name none.
func (r *Record) allCharts(yield func(*Chart) bool) {
	for _, c := range r.charts {
		if !yield(c) {
			return
		}
	}
	if r.stayless != nil {
		yield(r.stayless)
	}
}
