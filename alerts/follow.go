package alerts

import (
	"cmp"
	"slices"
	"time"

	"github.com/wardcast/wardcast/clinical"
)

// TakeOver moves another Watch's episodes to this one, as when its patient has gone on to another stay.
// Where both have an alert of one rule, the other's ends. Review this Watch next, as after a transfer.
func (w *Watch) TakeOver(from *Watch, now time.Time) []Notice {
	var notices []Notice
	for _, e := range from.Episodes {
		own := w.episodeOf(e.Alert.Rule)
		_, known := w.Find(e.Alert.ID)
		switch {
		case known, own != nil && !e.live():
		case own.live():
			own.Criticals = append(own.Criticals, e.Criticals...)
			notices = append(notices, from.resolve(e, Joined, now))
		default:
			w.forget(own)
			w.Episodes = append(w.Episodes, e)
		}
	}
	w.Raised = max(w.Raised, from.Raised)
	from.Episodes, from.Timers = nil, nil
	return notices
}

// Idle reports whether the Watch has no episode and no timer.
func (w *Watch) Idle() bool { return len(w.Episodes) == 0 && len(w.Timers) == 0 }

// follow keeps an alert with its patient. A ward that receives an unanswered one is owed a page.
func (r *review) follow(e *episode) {
	a := &e.Alert
	change := Updated
	if a.Ward != r.place.Ward || a.Bed != r.place.Bed || a.Patient != r.Chart.Patient || a.Stay != r.Chart.Stay {
		if a.State == Open && a.Ward != r.place.Ward {
			e.Owed, r.received = true, append(r.received, e)
		}
		a.Ward, a.Bed, a.Patient, a.Stay, change = r.place.Ward, r.place.Bed, r.Chart.Patient, r.Chart.Stay, Moved
	}
	switch why := r.mutedNow(a); {
	case why != "" && why != a.Muted:
		e.mute(why)
	case why == "" && a.Muted != "" && !r.isAboutReadings(a.Muted):
		switch {
		case !e.isSetAside():
			a.Muted = ""
		case e.CalmSince.IsZero():
			a.Muted, r.received = "", append(r.received, e)
		default:
			a.Muted = MutedSuperseded
		}
	case change != Moved:
		return
	}
	r.note(e, change)
}

// Following returns a resolved alert at the place where the patient's record now puts its stay.
// Any other alert is returned as it is: one that is not resolved moves by a notice.
func (a *Alert) Following(record *clinical.Record) Alert {
	moved := *a
	if a.State != Resolved || a.Stay == "" || record == nil {
		return moved
	}
	if place, known := record.Whereabouts(a.Stay); known {
		moved.Ward, moved.Bed = place.Ward, place.Bed
	}
	return moved
}

// pageNewWard sends the page that a ward is owed for an alert that it has just received, where the
// chart shows too little to say whether the problem goes on.
func (r *review) pageNewWard(e *episode) {
	if !e.live() || !e.Owed || e.Alert.Muted != "" || !e.CalmSince.IsZero() || !slices.Contains(r.received, e) {
		return
	}
	f := finding{at: r.Now}
	if e.Alert.Round == 0 {
		f.at = e.Cause // it may be history
	}
	r.call(e, Called, f)
}

// endStay ends the alerts of a stay that was discharged or cancelled. Those that were raised after it stay, and
// so does one about a dangerous value whose page had not gone out yet, or that a person raised.
func (r *review) endStay() {
	for _, e := range slices.Clone(r.Episodes) {
		switch {
		case r.Chart.Reassigned():
			r.end(e, Corrected)
		case !e.Expires.IsZero(), e.live() && e.Alert.Rule.Manual():
		case e.live() && e.Held && e.Alert.Rule.definition().dangerousValues:
			if r.ended() {
				r.setAside(e, cmp.Or(r.mutedNow(&e.Alert), MutedDischarged))
			}
		default:
			r.end(e, Discharged)
		}
	}
	r.Timers, r.Trails = nil, nil
}
