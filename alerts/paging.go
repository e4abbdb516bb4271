package alerts

import (
	"cmp"
	"slices"
	"time"

	"github.com/wardcast/wardcast/clinical"
)

const (
	// Readings this old when they arrive are history, and page nobody.
	historic = clinical.Day
	// Readings this late wait for lateHold, in case they are the start of a
	// back-fill whose newer values are close behind. So do those of a patient who has no admission yet.
	late     = time.Hour
	lateHold = time.Second
	// replayedPaging is how long a High alert goes on paging in a replay of past events, which nobody answers.
	replayedPaging = clinical.Day
	// keptAudiences bounds Alert.Paged.
	keptAudiences = 32
)

// paging is the part of an episode that decides when a page goes out.
type paging struct {
	// Timer ends a hold, a snooze, or the wait before the next escalation.
	Timer time.Time `json:"timer,omitzero"`
	// Held means that a page goes out at Timer.
	Held bool `json:"held,omitzero"`
	// Owed means that a page goes out with the next active finding that is not muted.
	Owed bool `json:"owed,omitzero"`
	// Unsent means that a silent trial held back the last page.
	Unsent bool `json:"unsent,omitzero"`
	// Set holds the readings that the last round began with, until SetEnds.
	Set     []Input   `json:"set,omitempty"`
	SetTime time.Time `json:"set_time,omitzero"`
	SetEnds time.Time `json:"set_ends,omitzero"`
}

// exclusion says why a rule does not apply to the patient, if it does not.
func (r *review) exclusion(rule Rule) Exclusion {
	if defined := r.defined.Find(rule); defined != nil {
		return r.settings.leavesOut(defined, r.Chart, r.present())
	}
	return r.settings.scope(rule).excludes(r.Chart, r.present())
}

// take gives the alert an owner, until a snooze ends or for good.
func (e *episode) take(by string, until time.Time) {
	e.Alert.State, e.Alert.Owner, e.Alert.SnoozedUntil = Acknowledged, by, until
	e.paging = paging{Timer: until}
}

// call opens the alert and asks for a response to a finding: now,
// after a short hold, or, if it is muted, not yet.
func (r *review) call(e *episode, change Change, f finding) {
	a := &e.Alert
	why := r.muted(a, f)
	if r.isAboutReadings(why) && a.Round > 0 && a.Muted == "" {
		e.Owed = true // old readings neither reopen nor silence an alert that has paged
		r.note(e, Updated)
		return
	}
	a.State, a.Owner, a.SnoozedUntil, a.Muted, e.Owed = Open, "", time.Time{}, "", false
	a.Review, e.Before = nil, nil
	switch {
	case why != "":
		e.mute(why)
	case change == Worsened && !f.whole && r.sameSet(e, f.at):
		e.Held, e.Timer = true, e.SetEnds
	case f.hold > 0 && a.Round == 0:
		e.Held, e.Timer = true, r.Now.Add(f.hold)
	case r.Now.Sub(f.at) < late && r.placed() || r.Replay:
		r.startRound(e, change)
		return
	case !e.Held:
		e.Held, e.Timer = true, r.Now.Add(lateHold)
	}
	if change == Called {
		change = Updated
	}
	r.note(e, change)
}

// sameSet reports whether readings only add to the set that has just paged.
// One that is measured again starts a new set.
func (r *review) sameSet(e *episode, at time.Time) bool {
	gather := r.settings.Gather.Duration()
	if r.Chart == nil || !r.Now.Before(e.SetEnds) || at.Sub(e.SetTime) > gather {
		return false
	}
	return !slices.ContainsFunc(e.Set, func(was Input) bool {
		return e.SetTime.Sub(was.Time) <= gather && r.changed(func(c clinical.Change) bool { return c.Code == was.Code })
	})
}

func (r *review) startRound(e *episode, change Change) {
	e.paging = paging{Set: e.Alert.Inputs, SetTime: e.Cause, SetEnds: r.Now.Add(r.settings.Gather.Duration())}
	e.Alert.Round++
	if e.Alert.Rule.definition().life == 0 {
		e.Alert.Step = 0
	}
	r.page(e, change)
}

// notePaged adds the audience of a page to Paged. A route that takes one step takes all later ones,
// so an audience can stand for earlier ones of its ward and priority. It does so from the step
// where repeats begin, and to keep the list short.
func (a *Alert) notePaged(repeats int, now time.Time) {
	to := a.audience()
	to.At = now.UTC()
	paged := append(slices.Clone(a.Paged), to)
	if last := len(paged) - 2; last >= 0 && paged[last].isLike(to) && repeats <= paged[last].Step && paged[last].Step < to.Step {
		paged = foldAudience(paged, last)
	}
	for i := 0; len(paged) > keptAudiences && i < len(paged); i++ {
		paged = foldAudience(paged, i)
	}
	a.Paged = paged[max(len(paged)-keptAudiences, 0):]
}

func (a Audience) isLike(other Audience) bool {
	return a.Ward == other.Ward && a.Priority == other.Priority
}

// foldAudience lets the next audience that is like the one at i stand for both, if there is one.
func foldAudience(paged []Audience, i int) []Audience {
	old, later := paged[i], paged[i+1:]
	next := slices.IndexFunc(later, old.isLike)
	if next < 0 {
		return paged
	}
	later[next].Step, later[next].Since = max(later[next].Step, old.Step), cmp.Or(old.Since, old.At, later[next].Since)
	return slices.Delete(paged, i, i+1)
}

func (r *review) page(e *episode, change Change) {
	if r.withholds(e) {
		r.notices = append(r.notices, e.withhold(change, r.Now))
		return
	}
	a := &e.Alert
	a.notePaged(len(r.settings.Escalate.waits(a.Priority)), r.Now)
	n := a.revise(change, r.Now)
	n.Page = true
	r.notices = append(r.notices, n)
	r.awaitAnswer(e)
}

func (r *review) awaitAnswer(e *episode) {
	waits, life := r.settings.Escalate.waits(e.Alert.Priority), e.Alert.Rule.definition().life
	switch {
	case life > 0:
		e.Timer = r.Now.Add(life)
	case e.Alert.Step < len(waits):
		e.Timer = r.Now.Add(waits[e.Alert.Step].Duration())
	case e.Alert.Priority == High && len(waits) > 0 && (!r.Replay || r.Now.Sub(e.SetEnds) < replayedPaging):
		e.Timer = r.Now.Add(waits[len(waits)-1].Duration())
	}
}

// fireTimer acts on an episode's timer.
func (r *review) fireTimer(e *episode) {
	recovering := !e.CalmSince.IsZero()
	e.Timer = time.Time{}
	switch a := &e.Alert; {
	case a.Rule.definition().life > 0, e.Held && recovering && a.Round == 0:
		r.end(e, Cleared)
	case e.Held && recovering:
		e.Held, e.Owed = false, true
		r.awaitAnswer(e)
	case e.Held:
		r.startRound(e, Called)
	case a.State == Open:
		a.Step++
		r.page(e, Escalated)
	case recovering:
		a.SnoozedUntil, e.Owed = time.Time{}, true
		r.note(e, Woken)
	default:
		r.call(e, Woken, finding{at: r.Now})
	}
}
