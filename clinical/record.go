package clinical

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"time"
)

// Change says that a chart now reads differently from some moment on.
type Change struct {
	Chart *Chart
	Since time.Time
	Kind  Kind
	Code  string // the variable or drug, if the change is to one
	// Withdrawn is set when a reading was taken away by a correction or retraction.
	Withdrawn bool
}

// Record gathers one patient's events into a chart for each stay.
type Record struct {
	Patient string

	charts   []*Chart // in order of admission
	stayless Chart    // readings that name no stay; each also stands in the stay that covers it
	moves    []Event
	merges   []Event // of other patients into this one
	identity Event
	struck   []Event // readings that may never be in force
	facts    map[factKey]*fact
	amended  map[string]bool // the families of facts that hold an amendment
	changes  []Change
}

// NewRecord returns a patient's empty record.
func NewRecord(patient string) *Record {
	return &Record{Patient: patient, stayless: Chart{Patient: patient}}
}

// Name returns the patient's latest name, if any event gave one.
func (r *Record) Name() string { return r.identity.Name }

// Charts returns the stays in order of admission, after those whose admission
// has not arrived. Do not change the result.
func (r *Record) Charts() []*Chart { return r.charts }

// Chart returns the chart of a stay, or nil.
func (r *Record) Chart(stay string) *Chart {
	for _, c := range slices.Backward(r.charts) {
		if c.Stay == stay {
			return c
		}
	}
	return nil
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
		}
	case e.Kind == Identity:
	case e.ID != "":
		fresh = r.revise(e)
	case e.Retracted && !e.Kind.IsMove():
		fresh = r.strike(e)
	default:
		fresh = r.amend(&e, plainEvent)
	}
	return r.changes, fresh || renamed
}

// nameStay names an admission that came without an id. The name leaves the hospital in webhooks, so it does not spell out the patient's.
func nameStay(patient string, admitted time.Time) string {
	sum := sha256.Sum256([]byte(patient + "@" + admitted.UTC().Format(time.RFC3339)))
	return hex.EncodeToString(sum[:10])
}

// Events yields events that, applied to a new record, give this one again.
func (r *Record) Events(yield func(Event) bool) {
	events := slices.Clone(r.struck)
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
	for _, c := range slices.Concat(r.charts, []*Chart{&r.stayless}) {
		for e, held := range c.events {
			if held&plainEvent != 0 && !yield(e) {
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
	switch {
	case e.Kind.IsMove():
		return r.amendMoves(e, by)
	case r.isStruck(e):
		return false
	case e.Stay != "":
		return r.amendChart(r.chartOrNew(e.Stay), e, by)
	}
	fresh, changed := r.stayless.amend(e, by)
	if c := r.Covering(e.Time); changed && c != nil {
		r.amendChart(c, e, revocableEvent*support(cmp.Compare(by, 0)))
	}
	return fresh
}

func (r *Record) amendChart(c *Chart, e *Event, by support) bool {
	fresh, changed := c.amend(e, by)
	if changed {
		r.changes = append(r.changes, Change{c, e.Time, e.Kind, e.Code, by < 0})
	}
	return fresh
}

func (r *Record) amendMoves(e *Event, by support) bool {
	i := slices.IndexFunc(r.moves, func(held Event) bool { return e.same(&held) })
	switch {
	case by < 0:
		r.moves = slices.Delete(r.moves, i, i+1)
	case i < 0:
		r.moves = append(r.moves, *e)
	default:
		return false
	}

	var homes []*Chart
	for reading := range r.stayless.events {
		homes = append(homes, r.Covering(reading.Time))
	}
	r.replot(e.Kind)
	for reading := range r.stayless.events {
		r.rehome(&reading, homes[0], r.Covering(reading.Time))
		homes = homes[1:]
	}
	return true
}

func (r *Record) replot(cause Kind) {
	stays := itineraries(r.moves)
	for stay := range stays {
		r.chartOrNew(stay)
	}
	for _, c := range r.charts {
		if since, differ := c.divergence(stays[c.Stay]); differ {
			c.itinerary = stays[c.Stay]
			r.changes = append(r.changes, Change{Chart: c, Since: since, Kind: cause})
		}
	}
	slices.SortFunc(r.charts, func(a, b *Chart) int {
		return cmp.Or(a.Admitted().Compare(b.Admitted()), cmp.Compare(a.Stay, b.Stay))
	})
}

// rehome moves a reading that names no stay to the one that now covers it.
func (r *Record) rehome(e *Event, from, to *Chart) {
	if from == to {
		return
	}
	if from != nil {
		r.amendChart(from, e, -revocableEvent)
	}
	if to != nil {
		r.amendChart(to, e, revocableEvent)
	}
}

func (r *Record) chartOrNew(stay string) *Chart {
	c := r.Chart(stay)
	if c == nil {
		c = &Chart{Stay: stay, Patient: r.Patient}
		r.charts = slices.Insert(r.charts, 0, c)
	}
	return c
}
