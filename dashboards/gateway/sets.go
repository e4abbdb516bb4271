package gateway

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/monitor"
)

// Observe charts a set of observations and drugs, or retractions of them, and returns once
// they show. The events are as for WhatIf. If one is wrong, none goes in. The set gets the entry's ID.
func (c *Charting) Observe(ctx context.Context, entry Entry, given []clinical.Event) error {
	return c.enter(ctx, entry, "enter observations", func(view *monitor.View) ([]clinical.Event, error) {
		events, err := c.complete(view, given, c.hospital.Now())
		if err != nil {
			return nil, err
		}
		var fresh, withdrawals []clinical.Event
		for _, e := range events {
			if e.Retracted {
				withdrawals = append(withdrawals, view.Record.Withdrawal(e)...)
			} else {
				fresh = append(fresh, e)
			}
		}
		timed := !slices.ContainsFunc(given, func(e clinical.Event) bool { return e.Time.IsZero() })
		nameValues(cmp.Or(entry.ID, rand.Text()), fresh)
		switch saved := firstSaved(view.Record, entry.ID); {
		case saved != nil && sameValues(saved, fresh, timed):
			return nil, nil
		case saved != nil:
			return nil, errUsedID
		case entry.ID == "" && timed && withdrawals == nil && allCharted(view.Chart, fresh):
			return nil, nil
		}
		return append(withdrawals, fresh...), c.checkSet(entry, view, fresh)
	})
}

// nameValues gives each event its ID in a set. The events of each further time make a further set.
func nameValues(id string, events []clinical.Event) {
	var times []time.Time
	uses := map[string]int{}
	for i := range events {
		e := &events[i]
		if !slices.ContainsFunc(times, e.Time.Equal) {
			times = append(times, e.Time)
		}
		set := id
		if n := slices.IndexFunc(times, e.Time.Equal); n > 0 {
			set = fmt.Sprint(id, "_", n+1)
		}
		e.ID = clinical.SetFactID(set, e.Code)
		uses[e.ID]++
		if uses[e.ID] > 1 {
			e.ID = fmt.Sprint(e.ID, "/", uses[e.ID])
		}
	}
}

// firstSaved returns the events that were first saved under a set's id, before any correction.
func firstSaved(record *clinical.Record, id string) (saved []clinical.Event) {
	if id == "" {
		return nil
	}
	for _, versions := range slices.Concat(record.Entered(clinical.SetFactID(id, "")), record.Entered(clinical.SetMark+id+"_")) {
		saved = append(saved, versions[0])
	}
	if saved == nil {
		return nil
	}
	first := slices.MinFunc(saved, func(a, b clinical.Event) int { return a.Issued.Compare(b.Issued) }).Issued
	return slices.DeleteFunc(saved, func(e clinical.Event) bool { return e.Issued.After(first) })
}

// sameValues compares times only if the person gave them.
func sameValues(saved, again []clinical.Event, timed bool) bool {
	lacks := func(e clinical.Event) bool {
		return !slices.ContainsFunc(saved, func(s clinical.Event) bool {
			return s.ID == e.ID && s.Value == e.Value && (!timed || s.Time.Equal(e.Time))
		})
	}
	return len(saved) == len(again) && !slices.ContainsFunc(again, lacks)
}

func allCharted(chart *clinical.Chart, events []clinical.Event) bool {
	return !slices.ContainsFunc(events, func(e clinical.Event) bool { return !chart.Has(&e) })
}

// checkSet refuses times outside the stay, and queries contradictions and times in the day before it.
func (c *Charting) checkSet(entry Entry, view *monitor.View, events []clinical.Event) error {
	var doubts []string
	for _, e := range events {
		if err := c.hospital.checkWithin(view, e.Time, clinical.LeadIn); err != nil {
			return err
		}
		if err := c.hospital.checkWithin(view, e.Time, 0); err != nil && doubts == nil {
			doubts = append(doubts, err.Error())
		}
	}
	return entry.ask(append(doubts, c.hospital.contradictions(events)...)...)
}

// A Change replaces the value that a person saw. It adds one if Was is empty, and withdraws Was if Value is.
type Change struct {
	Code  string         `json:"code"`
	Was   clinical.Value `json:"was,omitzero" doc:"The value to replace, as the set lists it; leave it out to add one"`
	Value clinical.Value `json:"value,omitzero" doc:"Leave it out to withdraw the value"`
	Unit  string         `json:"unit,omitempty" doc:"The unit of value"`
}

func findSet(view *monitor.View, id string) (*clinical.Set, error) {
	if set := view.Record.Set(view.Chart, id); set != nil {
		return set, nil
	}
	return nil, Refuse(http.StatusNotFound, "this stay has no such set of observations")
}

// Correct changes some values of a set, all or none, and leaves its others as they stand. It refuses
// to change a value that is not as the person saw it, or that has changed since their version, unless that is 0.
func (c *Charting) Correct(ctx context.Context, entry Entry, id string, version int, changes []Change) error {
	entry.set = id
	return c.enter(ctx, entry, "correct observations", func(view *monitor.View) (events []clinical.Event, err error) {
		set, err := findSet(view, id)
		if err != nil {
			return nil, err
		}
		var unseen []clinical.Correction
		if version > 0 {
			unseen = set.Corrections[min(version, set.Version())-1:]
		}
		known := c.hospital.contradictions(set.Values)
		for _, change := range changes {
			wanted := clinical.Event{
				Time: set.Time, Patient: view.Patient, Kind: clinical.Observation, Code: change.Code, Value: change.Value, Unit: change.Unit,
			}
			if !wanted.Value.IsZero() {
				if err := c.check(view.Chart, &wanted); err != nil {
					return nil, err
				}
			} else if v := c.hospital.Catalogue.Find(change.Code); v != nil {
				wanted.Code = v.Name
			}
			made, err := c.replace(set, unseen, change.Was, wanted)
			if err != nil {
				return nil, err
			}
			events = append(events, made...)
		}
		doubts := slices.DeleteFunc(c.hospital.contradictions(set.Values), func(d string) bool { return slices.Contains(known, d) })
		return events, entry.ask(doubts...)
	})
}

// replace puts a value in the place of another among the set's values, and returns the events that do so.
func (c *Charting) replace(set *clinical.Set, unseen []clinical.Correction, was clinical.Value, wanted clinical.Event) ([]clinical.Event, error) {
	find := func(v clinical.Value) int {
		return slices.IndexFunc(set.Values, func(e clinical.Event) bool { return e.Code == wanted.Code && e.Value == v })
	}
	// stands reports whether the set has a value or, for the empty one, has none of the variable.
	stands := func(v clinical.Value) bool {
		return find(v) >= 0 || v.IsZero() && !slices.ContainsFunc(set.Values, func(e clinical.Event) bool { return e.Code == wanted.Code })
	}
	switch {
	case was == wanted.Value, !stands(was) && stands(wanted.Value): // as when it is sent again
		return nil, nil
	case !stands(was), slices.ContainsFunc(unseen, func(c clinical.Correction) bool { return c.Code == wanted.Code }):
		return nil, c.changedMeanwhile(set, wanted.Code)
	}

	var events []clinical.Event
	wanted.ID = clinical.SetFactID(set.ID, wanted.Code)
	if i := find(was); i >= 0 {
		old := set.Values[i]
		set.Values, old.Retracted = slices.Delete(set.Values, i, i+1), true
		if old.ID == "" || wanted.Value.IsZero() {
			events = append(events, old)
		}
		// A feed may have sent several values of the variable, so each replacement is named after its own.
		wanted.ID, wanted.Stay = cmp.Or(old.ID, wanted.ID+"/"+was.String()), old.Stay
	}
	if !wanted.Value.IsZero() {
		set.Values, events = append(set.Values, wanted), append(events, wanted)
	}
	return events, nil
}

func (c *Charting) changedMeanwhile(set *clinical.Set, code string) error {
	who, now := "someone", "withdrawn"
	for _, correction := range set.Corrections {
		if correction.Code == code {
			who = cmp.Or(correction.By, who)
		}
	}
	for _, e := range set.Values {
		if e.Code == code {
			now = c.hospital.Units().Write(code, e.Value, e.Unit)
		}
	}
	reason := fmt.Sprintf("%s changed %s since you saw it, and it is now %s", who, c.hospital.Catalogue.Label(code), now)
	return refusal{ValueError{code, reason}, http.StatusConflict}
}
