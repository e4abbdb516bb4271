package alerts

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"time"

	"github.com/wardcast/wardcast/clinical"
)

// An episode is an alert, and what its rule must remember between findings.
// One that a person has resolved is kept for a while, so that the same readings
// do not raise it again.
type episode struct {
	Alert   Alert  `json:"alert"`
	Subject string `json:"subject,omitempty"` // a Condition's

	// Base is what worsening is measured from: the grade last announced, or a
	// better one that has lasted. Cause is the time of the readings announced.
	Base  grade     `json:"base"`
	Cause time.Time `json:"cause"`
	Shown grade     `json:"shown"` // what Alert's texts describe

	CalmSince   time.Time `json:"calm_since,omitzero"`
	BetterSince time.Time `json:"better_since,omitzero"`
	Peak        grade     `json:"peak,omitzero"`    // the worst since BetterSince
	Causes      []string  `json:"scored,omitempty"` // of all its active findings

	// Criticals are the critical readings that have not been repeated.
	Criticals []critical `json:"criticals,omitempty"`
	// Misdated are dangerous readings that are dated before the stay, and came while the alert was on show.
	Misdated []critical `json:"misdated,omitempty"`
	// HiddenBy is the time of the milder readings that were on the chart when the ones last announced came.
	HiddenBy time.Time `json:"hidden_by,omitzero"`
	// Expires is when the episode ends by itself, if no reading can clear it.
	Expires time.Time `json:"expires,omitzero"`

	// Last is the latest action that changed the alert, and Before is how it stood before its last answer.
	Last   request     `json:"last,omitzero"`
	Before *unanswered `json:"before,omitempty"`

	paging
}

func (e *episode) live() bool { return e != nil && e.Alert.State != Resolved }

func (e *episode) remember(f finding) {
	e.Criticals, e.HiddenBy = f.criticals, later(e.HiddenBy, f.hiddenBy)
	for _, cause := range f.causes {
		if !slices.Contains(e.Causes, cause) {
			e.Causes = append(e.Causes, cause)
		}
	}
}

// consider advances a rule's episode, which may be nil, by one finding.
func (r *review) consider(rule Rule, e *episode, f finding) {
	if e != nil && !e.live() {
		dismissed := f.at.Sub(e.Alert.Updated) < r.settings.ClearAfter.Duration() && !f.worseThan(e.Base) && !f.anew
		if dismissed && (f.status != calm || f.partial) {
			return
		}
		r.forget(e)
		e = nil
	}
	switch {
	case e == nil:
		if f.status == active && r.exclusion(rule) == "" && (r.inHospital() || r.Now.Sub(f.at) < historic) {
			r.announce(r.open(rule, f), f, Raised)
		}
	case f.status == active && r.relapsed(e, f):
		e.Base = f.grade
		r.announce(e, f, Worsened)
	case f.status == active && (f.worseThan(e.Base) || e.Alert.Muted == MutedSuperseded && f.muted == ""):
		r.announce(e, f, Worsened)
	case f.status == active:
		e.CalmSince = time.Time{}
		r.lowerBase(e, f)
		r.refresh(e, f)
	case f.partial:
	case f.status == lingering:
		e.CalmSince = time.Time{}
		r.lowerBase(e, f)
	default:
		r.lowerBase(e, f)
		r.settle(e, f)
	}
}

func (r *review) open(rule Rule, f finding) *episode {
	r.Raised++
	a := Alert{Rule: rule, Ward: r.place.Ward, Bed: r.place.Bed, Opened: r.Now.UTC()}
	if r.Chart != nil {
		a.Stay, a.Patient = r.Chart.Stay, r.Chart.Patient
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %s %d %d", a.Patient, a.Stay, rule, r.Raised, f.at.UnixMicro()))
	a.ID = hex.EncodeToString(sum[:8])
	e := &episode{Alert: a, Subject: r.subject}
	r.Episodes = append(r.Episodes, e)
	return e
}

// announce opens the alert at a new grade, whoever had taken it, and calls for a response.
func (r *review) announce(e *episode, f finding, change Change) {
	if e.Alert.Muted == MutedSuperseded && f.muted == "" {
		e.Base = grade{} // nobody was paged about that grade
	}
	e.Base, e.Cause, e.Expires = e.Base.upper(f.grade), f.at, time.Time{}
	e.CalmSince, e.BetterSince = time.Time{}, time.Time{}
	r.show(e, f)
	r.call(e, change, f)
}

func (r *review) show(e *episode, f finding) {
	was := e.Alert
	e.Shown, e.Alert.Priority = f.grade, e.Base.Priority
	f.describe(&e.Alert)
	r.showMisdated(e)
	if e.Alert.Summary != was.Summary || e.Alert.Priority != was.Priority {
		e.Alert.Basis = was.Revision + 1 // a notice always follows
	}
	e.Alert.Inputs = slices.Clone(e.Alert.Inputs)
	for i, in := range e.Alert.Inputs {
		e.Alert.Inputs[i].Text = r.word(in)
	}
}

// refresh keeps an alert's texts up to date, and sends a page that is owed, or
// was held for a set that is now whole or a back-fill that has reached the present.
func (r *review) refresh(e *episode, f finding) {
	const noticeable = 0.5
	ready := e.Held && (e.Alert.Round == 0 || f.whole) && r.Now.Sub(f.at) < late && f.hold == 0
	switch {
	case (e.Owed || ready) && r.muted(&e.Alert, f) == "":
		r.show(e, f)
		e.Cause = f.at
		r.call(e, Called, f)
	case f.news || r.inputWithdrawn(e) || f.exceeds(e.Shown, noticeable) || e.Shown.exceeds(f.grade, noticeable) || e.Alert.Priority != e.Base.Priority:
		r.show(e, f)
		r.note(e, Updated)
	}
}

// inputWithdrawn reports whether a reading that an alert shows has just been corrected or withdrawn.
func (r *review) inputWithdrawn(e *episode) bool {
	return r.changed(func(c clinical.Change) bool {
		return c.Withdrawn && slices.ContainsFunc(e.Alert.Inputs, func(in Input) bool { return in.Code == c.Code && in.Time.Equal(c.Since) })
	})
}

// lowerBase lowers the base once the patient has been clearly better for a while,
// so that a relapse pages although it is no worse than the first time.
func (r *review) lowerBase(e *episode, f finding) {
	switch {
	case f.partial:
	case !e.Base.exceeds(f.grade, 1):
		e.BetterSince = time.Time{}
	case e.BetterSince.IsZero():
		e.BetterSince, e.Peak = f.at, f.grade
	default:
		e.Peak = e.Peak.upper(f.grade)
		if f.at.Sub(e.BetterSince) >= r.settings.ClearAfter.Duration() && e.Peak.Priority != "" {
			e.Base, e.BetterSince = e.Base.lower(e.Peak), time.Time{}
		}
	}
}

// relapsed reports whether an active finding ends a better spell that has lasted.
// That is checked here because a patient who is better may have no reading between the two.
func (r *review) relapsed(e *episode, f finding) bool {
	lasted := func(since time.Time) bool {
		return !since.IsZero() && f.at.Sub(since) >= r.settings.ClearAfter.Duration()
	}
	return lasted(e.CalmSince) || lasted(e.BetterSince) && f.worseThan(e.Peak)
}

// settle counts a calm finding. An alert that only history raised ends at once. One about
// a dangerous value whose page has yet to go out stays on show instead.
func (r *review) settle(e *episode, f finding) {
	if e.CalmSince.IsZero() {
		e.CalmSince = f.at
	}
	a := &e.Alert
	over := a.Muted == MutedHistory || f.at.Sub(e.CalmSince) >= f.clearAfter
	due := e.Held || e.Owed && a.Round == 0 && a.Muted == "" && slices.Contains(r.received, e)
	switch {
	case e.isSetAside() && !r.changed(func(c clinical.Change) bool { return c.Withdrawn }):
	case due && a.Rule.definition().dangerousValues && (over || a.Round == 0):
		r.setAside(e, MutedSuperseded)
	case over:
		r.end(e, Cleared)
	}
}

// recheck looks again at the readings last announced, if any that old was
// withdrawn, and reports whether that has removed or lessened the cause. If so
// it tells whoever was paged, and the present finding needs no more attention.
func (r *review) recheck(e *episode, present finding, d detector) bool {
	if !e.live() || !r.changed(func(c clinical.Change) bool { return c.Withdrawn && !c.Since.After(e.Cause) }) {
		return false
	}
	then := d.find(r, e, e.Cause)
	if then.status == unknown {
		then = present
	}
	switch {
	case then.status == active && !e.Base.worseThan(then.grade), present.status == active && present.worseThan(e.Base):
		return false
	case present.status == active:
		then = present
	case then.status != active:
		e.Alert.Trend = "A reading behind this alert was corrected or withdrawn"
		r.end(e, Corrected)
		return true
	}
	e.Base, e.Cause, e.BetterSince = then.grade, then.at, time.Time{}
	r.show(e, then)
	r.note(e, Corrected)
	return true
}

func (r *review) end(e *episode, change Change) {
	if e.live() {
		n := r.resolve(e, change, r.Now)
		if change == Discharged {
			n.Outcome = r.outcome()
		}
		r.notices = append(r.notices, n)
	}
	r.forget(e)
}

func (w *Watch) forget(e *episode) {
	w.Episodes = slices.DeleteFunc(w.Episodes, func(other *episode) bool { return other == e })
}

// note records a change that pages nobody.
func (r *review) note(e *episode, change Change) {
	r.notices = append(r.notices, e.Alert.revise(change, r.Now))
}
