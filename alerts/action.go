package alerts

import (
	"errors"
	"time"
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

// A Condition is the present state of a problem of a ward or the hospital.
// Conditions with the same Rule, Ward and Subject are the same problem.
type Condition struct {
	Rule     Rule     `json:"rule"`
	Ward     string   `json:"ward,omitempty"` // empty for the hospital
	Subject  string   `json:"subject,omitempty"`
	Priority Priority `json:"priority"`
	Summary  string   `json:"summary"`
	Advice   string   `json:"advice,omitempty"`
	Active   bool     `json:"active"`
}
