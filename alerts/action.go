package alerts

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// An ActionKind is what a person can do to an alert.
type ActionKind string

// The kinds of action.
const (
	Ack     ActionKind = "ack"
	Snooze  ActionKind = "snooze" // needs a Reason and an Until
	Resolve ActionKind = "resolve"
	Record  ActionKind = "review" // needs a Review; it also acknowledges an open alert
	Undo    ActionKind = "undo"   // takes back the last Ack, Snooze or Resolve
)

// An Action is a person's response to an alert.
type Action struct {
	Alert string     `json:"alert"`
	Kind  ActionKind `json:"kind"`
	By    string     `json:"by"`
	// Revision is the one that the person saw. With zero, the action applies to the alert as it stands.
	Revision int            `json:"revision,omitzero"`
	Reason   string         `json:"reason,omitempty"`
	Until    time.Time      `json:"until,omitzero"`
	Review   *BedsideReview `json:"review,omitempty"`
	// Round is set in an Ack that was made on a pager, and is that of the page.
	Round int `json:"round,omitzero"`
}

// The errors of [Watch.Act].
var (
	ErrUnknown  = errors.New("no such alert")
	ErrResolved = errors.New("the alert is already resolved")
	ErrChanged  = errors.New("the alert has changed since you saw it")
	ErrInvalid  = errors.New("invalid action")
)

// The limits of an action.
const (
	MaxSnooze = 12 * time.Hour
	MaxReason = 500 // characters
)

// A request identifies an action, so that its repeat is known.
type request struct {
	Kind ActionKind `json:"kind"`
	By   string     `json:"by"`
	Seen int        `json:"seen"`
	Made int        `json:"made"` // the revision that it led to
}

// unanswered is what an Undo restores.
type unanswered struct {
	State        State     `json:"state"`
	Owner        string    `json:"owner,omitempty"`
	SnoozedUntil time.Time `json:"snoozed_until,omitzero"`
	Paging       paging    `json:"paging,omitzero"`
}

// Act applies a person's action, unless the alert has changed since the revision that they saw. Repeating one is harmless.
//
// Worsening breaks through each kind. After Resolve, the same readings raise
// no new alert until the ward's ClearAfter has passed.
func (w *Watch) Act(a Action, now time.Time) ([]Notice, error) {
	if err := a.Check(now); err != nil {
		return nil, err
	}
	alert, known := w.Find(a.Alert)
	e := w.episode(func(e *episode) bool { return e.Alert.ID == a.Alert })
	switch {
	case !known:
		return nil, ErrUnknown
	case a.Round > 0:
		return w.answerPage(e, a, now)
	case a.Revision > alert.Revision:
		return nil, fmt.Errorf("%w: the alert has no revision %d", ErrInvalid, a.Revision)
	case a.Revision > 0 && e != nil && e.Last == request{a.Kind, a.By, a.Revision, alert.Basis}:
		return nil, nil
	case a.Revision > 0 && a.Revision < alert.Basis:
		return nil, fmt.Errorf("%w: it is now %s", ErrChanged, alert.standing())
	}

	var notices []Notice
	var err error
	switch {
	case a.Kind == Undo:
		notices, err = w.undo(e, alert, a, now)
	case a.Kind == Record:
		notices = w.record(e, a, now)
	case e.live():
		notices = w.answer(e, a, now)
	case a.Kind != Resolve:
		err = ErrResolved
	}
	if e != nil && len(notices) > 0 {
		e.Last = request{a.Kind, a.By, a.Revision, notices[len(notices)-1].Revision}
	}
	return notices, err
}

// answerPage acknowledges on a pager's word. A pager is not told of changes that call for no page, so
// its page holds until the alert has called afresh, or is waiting to. It takes no alert from its owner.
func (w *Watch) answerPage(e *episode, a Action, now time.Time) ([]Notice, error) {
	switch {
	case !e.live():
		return nil, ErrResolved
	case e.Alert.State != Open && a.Round == e.Alert.Round:
		return nil, nil
	case a.Round != e.Alert.Round, (e.Held || e.Owed || e.Unsent) && a.Revision < e.Alert.Basis:
		return nil, fmt.Errorf("%w: it is now %s", ErrChanged, e.Alert.standing())
	}
	return w.answer(e, Action{Kind: Ack, By: a.By}, now), nil
}

// standing completes "it is now …".
func (a *Alert) standing() string {
	switch {
	case a.State == Resolved:
		return "resolved"
	case !a.SnoozedUntil.IsZero():
		return "snoozed by " + a.Owner
	case a.State == Acknowledged:
		return "acknowledged by " + a.Owner
	}
	return fmt.Sprintf("open and %s (%s)", a.Priority, a.Summary)
}

// answer acknowledges, snoozes or resolves a live alert.
func (w *Watch) answer(e *episode, a Action, now time.Time) []Notice {
	before := &unanswered{e.Alert.State, e.Alert.Owner, e.Alert.SnoozedUntil, e.paging}
	// A page that is held for the rest of its set goes out first, as its routes may reach more people.
	r := review{Watch: w, Situation: Situation{Now: now}}
	if e.Held && e.Alert.Round > 0 && e.CalmSince.IsZero() {
		r.startRound(e, Called)
	}
	var n Notice
	switch {
	case a.Kind == Resolve:
		n = w.resolve(e, Closed, now)
	case a.Kind == Snooze && !e.Alert.SnoozedUntil.Equal(a.Until):
		e.take(a.By, a.Until.UTC())
		n = e.Alert.revise(Snoozed, now)
	case a.Kind == Ack && (e.Alert.State == Open || !e.Alert.SnoozedUntil.IsZero()):
		e.take(a.By, time.Time{})
		n = e.Alert.revise(Taken, now)
	default:
		return nil
	}
	e.Before = before
	return append(r.notices, a.sign(n))
}

func (a Action) sign(n Notice) Notice {
	n.By, n.Reason = a.By, a.Reason
	return n
}

// undo puts an alert back as it was before its last answer, with the same time for its next escalation.
// One that is open again pages in a new round, as those who were paged have been told to stand down.
func (w *Watch) undo(e *episode, current Alert, a Action, now time.Time) ([]Notice, error) {
	switch {
	case current.State == Open:
		return nil, nil
	case e == nil:
		return nil, fmt.Errorf("%w, and can no longer be opened again", ErrResolved)
	case e.Before == nil:
		return nil, fmt.Errorf("%w: there is no answer to undo", ErrInvalid)
	}
	w.Past = slices.DeleteFunc(w.Past, func(past Alert) bool { return past.ID == current.ID })
	current.State, current.Owner, current.SnoozedUntil = e.Before.State, e.Before.Owner, e.Before.SnoozedUntil
	e.Alert, e.paging, e.Before = current, e.Before.Paging, nil
	if current.Muted != "" {
		e.mute(current.Muted)
	}
	if !e.Timer.IsZero() {
		e.Timer = later(e.Timer, now.Add(lateHold))
	}
	pages := current.State == Open && current.Muted == "" && current.Round > 0 && !e.Held
	if pages && w.withholds(e) {
		return []Notice{a.sign(e.withhold(Undone, now))}, nil
	}
	if pages {
		e.Alert.Round++
		e.Alert.notePaged(0, now)
	}
	n := e.Alert.revise(Undone, now)
	n.Page = pages
	return []Notice{a.sign(n)}, nil
}

// Check returns an [ErrInvalid] for an action that no alert would take.
func (a Action) Check(now time.Time) error {
	var problem string
	switch {
	case utf8.RuneCountInString(a.Reason) > MaxReason:
		problem = fmt.Sprintf("a reason may have at most %d characters", MaxReason)
	case a.Revision < 0:
		problem = "revisions count from 1"
	case a.Kind == Record:
		return a.Review.check()
	case a.Kind == Ack || a.Kind == Resolve || a.Kind == Undo:
		return nil
	case a.Kind != Snooze:
		problem = fmt.Sprintf("%q is not ack, snooze, resolve, review or undo", a.Kind)
	case strings.TrimSpace(a.Reason) == "":
		problem = "a snooze needs a reason"
	case !a.Until.After(now):
		problem = "a snooze needs an end in the future"
	case a.Until.Sub(now) > MaxSnooze:
		problem = fmt.Sprintf("a snooze may last at most %.0f hours", MaxSnooze.Hours())
	default:
		return nil
	}
	return fmt.Errorf("%w: %s", ErrInvalid, problem)
}
