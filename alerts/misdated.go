package alerts

import (
	"slices"
	"time"

	"github.com/wardcast/wardcast/clinical"
)

// A device whose clock was reset dates its readings as history. They page nobody, but a dangerous one is shown.

// isUnexplained reports whether a change is an observation that is dated as history, but has come
// for a patient who is in hospital, and belongs to no other stay.
func (r *review) isUnexplained(c clinical.Change) bool {
	return c.Kind == clinical.Observation && !c.Reported.IsZero() && !r.isNews(c) && r.Chart.Open() &&
		(c.Elsewhere == nil || c.Elsewhere.Admitted().IsZero() && !r.inOtherStay(c.Since))
}

// mayBeMisdated reports whether a change may raise an alert that stands as history. For a rule that has another on show, see noteMisdated.
func (r *review) mayBeMisdated(e *episode, c clinical.Change) bool {
	return r.isUnexplained(c) && (!e.live() || e.Alert.Muted == MutedHistory)
}

// inOtherStay reports whether a time lies in another of the patient's stays, or in the day before one.
func (r *review) inOtherStay(t time.Time) bool {
	return r.Record != nil && slices.ContainsFunc(r.Record.Charts(), func(c *clinical.Chart) bool {
		left, _, _ := c.Discharged()
		return c != r.Chart && !t.After(left) && !t.Before(c.Admitted().Add(-clinical.LeadIn))
	})
}

// dropExplainedHistory ends the alerts about old readings whose own stay has been loaded since.
func (r *review) dropExplainedHistory() {
	explained := func(in Input) bool {
		own, _ := r.Chart.Observed(in.Code).Latest(in.Time)
		return !own.Time.Equal(in.Time) && r.inOtherStay(in.Time)
	}
	unexplained := func(c critical) bool { return !explained(input(c.Code, c.Reading)) }
	for _, e := range slices.Clone(r.Episodes) {
		if e.Alert.Muted == MutedHistory && slices.ContainsFunc(e.Alert.Inputs, explained) && !slices.ContainsFunc(e.Criticals, unexplained) {
			r.end(e, Cleared)
		}
	}
}

// noteMisdated adds to an alert that is on show each variable's furthest dangerous reading
// that is dated before the stay, until the variable is measured again.
func (r *review) noteMisdated(e *episode) {
	if !e.live() || e.Alert.Muted == MutedHistory {
		return
	}
	limits, added := r.limitsOf(e.Alert.Rule), false
	for _, c := range r.Changed {
		e.Misdated = slices.DeleteFunc(e.Misdated, func(old critical) bool {
			return old.Code == c.Code && r.isNews(c) || c.Withdrawn && old.is(c.Code, c.Since, c.Value)
		})
		if !r.isUnexplained(c) || !c.Since.Before(r.Chart.Admitted().Add(-clinical.LeadIn)) {
			continue
		}
		mark := limits.mark(c.Code, c.Value)
		asBad := func(old critical) bool { return old.Code == c.Code && limits.mark(old.Code, old.Value) >= mark }
		if mark < criticalMark || slices.ContainsFunc(e.Misdated, asBad) {
			continue
		}
		worst := critical{Code: c.Code, Reading: clinical.Reading{Value: c.Value, Unit: c.Unit, Time: c.Since.UTC()}}
		e.Misdated = append(slices.DeleteFunc(e.Misdated, func(old critical) bool { return old.Code == c.Code }), worst)
		added = true
	}
	if !added {
		return
	}
	r.showMisdated(e)
	e.Alert.Basis = e.Alert.Revision + 1
	r.note(e, Updated)
}

// limitsOf returns the limits at which one reading is dangerous under a rule, if it has any.
func (r *review) limitsOf(rule Rule) Limits {
	switch rule {
	case NEWS2:
		return r.settings.Vitals.Limits
	case CriticalLab:
		return r.settings.Labs.Limits
	case CriticalVital:
		return r.vitalLimits()
	}
	return nil
}

// showMisdated adds to an alert's texts the misdated readings that they lack.
func (r *review) showMisdated(e *episode) {
	for _, c := range e.Misdated {
		if a, in := &e.Alert, input(c.Code, c.Reading); !a.shows(in) {
			in.Text = r.word(in)
			a.Inputs = append(slices.Clip(a.Inputs), in)
			a.Summary += ". Also sent, but dated before this stay, so measure it again: " + in.Text
		}
	}
}
