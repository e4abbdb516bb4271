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
)

// An Action is a person's response to an alert.
type Action struct {
	Alert  string     `json:"alert"`
	Kind   ActionKind `json:"kind"`
	By     string     `json:"by"`
	Reason string     `json:"reason,omitempty"`
	Until  time.Time  `json:"until,omitzero"`
}

// The errors of [Watch.Act].
var (
	ErrUnknown  = errors.New("no such alert")
	ErrResolved = errors.New("the alert is already resolved")
	ErrInvalid  = errors.New("invalid action")
)

// The limits of an action.
const (
	MaxSnooze = 12 * time.Hour
	MaxReason = 500 // characters
)

// Act applies a person's action. Repeating one is harmless.
//
// Worsening breaks through each kind. After Resolve, the same readings raise
// no new alert until the ward's ClearAfter has passed.
func (w *Watch) Act(a Action, now time.Time) ([]Notice, error) {
	if err := a.check(now); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	i := slices.IndexFunc(w.Episodes, func(e *episode) bool { return e.live() && e.Alert.ID == a.Alert })
	if i < 0 {
		switch {
		case !slices.ContainsFunc(w.Past, func(past Alert) bool { return past.ID == a.Alert }):
			return nil, ErrUnknown
		case a.Kind != Resolve:
			return nil, ErrResolved
		}
		return nil, nil
	}

	// A page that is held for the rest of its set goes out first, as its routes may reach more people.
	e, r := w.Episodes[i], review{Watch: w, Situation: Situation{Now: now}}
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
		return nil, nil
	}
	n.By, n.Reason = a.By, a.Reason
	return append(r.notices, n), nil
}

func (a Action) check(now time.Time) error {
	switch {
	case utf8.RuneCountInString(a.Reason) > MaxReason:
		return fmt.Errorf("a reason may have at most %d characters", MaxReason)
	case a.Kind == Ack || a.Kind == Resolve:
		return nil
	case a.Kind != Snooze:
		return fmt.Errorf("%q is not ack, snooze or resolve", a.Kind)
	case strings.TrimSpace(a.Reason) == "":
		return errors.New("a snooze needs a reason")
	case !a.Until.After(now):
		return errors.New("a snooze needs an end in the future")
	case a.Until.Sub(now) > MaxSnooze:
		return fmt.Errorf("a snooze may last at most %.0f hours", MaxSnooze.Hours())
	}
	return nil
}
