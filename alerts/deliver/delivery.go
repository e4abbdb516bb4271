// Package deliver carries notices to people, through webhooks, e-mail,
// PagerDuty, Slack and ntfy, and results to the hospital's record, as HL7 or FHIR.
//
// A [Sink] makes one attempt. A [Channel] is a named sink with its routes. The [Outbox] owns
// order, retries and superseding for each [Recipient], and records each outcome as a [Delivery].
package deliver

import (
	"errors"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/clinical/result"
)

// A State is how far a delivery has come.
type State string

// The states.
const (
	Waiting   State = "waiting" // no attempt has ended yet
	Delivered State = "delivered"
	Retrying  State = "retrying"
	Failed    State = "failed"   // given up
	Outdated  State = "outdated" // held up until a later notice superseded it, or passed to another recipient
)

// Final reports whether the outbox has finished with the delivery.
func (s State) Final() bool { return s != Waiting && s != Retrying }

// A Delivery is the latest outcome of sending one notice to one recipient.
type Delivery struct {
	Key      string    `json:"key"`   // the notice's
	Alert    string    `json:"alert"` // the alert's id, or the result's
	Channel  string    `json:"channel"`
	Address  string    `json:"address,omitempty"` // on a channel that has several
	State    State     `json:"state"`
	Attempts int       `json:"attempts"`
	Error    string    `json:"error,omitempty"`
	Time     time.Time `json:"time"`

	// What the notice is about.
	Ward     string          `json:"ward,omitempty"`
	Rule     alerts.Rule     `json:"rule,omitempty"`
	Priority alerts.Priority `json:"priority,omitempty"`
	Change   alerts.Change   `json:"change,omitempty"`

	// Result is the kind of a result for the record, and Place where it is stored.
	Result result.Kind `json:"result,omitempty"`
	Place  uint64      `json:"place,omitzero"`
}

// ID is the same for all outcomes of one notice and recipient.
func (d Delivery) ID() string {
	if d.Address == "" {
		return d.Key + "/" + d.Channel
	}
	return d.Key + "/" + d.Channel + "/" + d.Address
}

func (d Delivery) outdated(cause string) Delivery {
	d.State, d.Error, d.Time = Outdated, cause, time.Now()
	return d
}

// after returns the delivery as it stands after an attempt that has just ended in err, or nil.
func (d Delivery) after(err error) Delivery {
	d.State, d.Error, d.Time = Delivered, "", time.Now()
	if err != nil {
		d.State, d.Error = Failed, err.Error()
	}
	return d
}

// An Error is a failed attempt. Its text holds no secret and no patient data.
type Error struct {
	Cause     string
	Permanent bool          // the same message will never be accepted
	Refused   bool          // the recipient is up, and may accept other messages
	After     time.Duration // the wait that the service asked for, if any
}

func (e *Error) Error() string { return e.Cause }

// RetryAfter returns the wait that the service asked for, up to ten minutes.
func (e *Error) RetryAfter() time.Duration { return min(e.After, 10*time.Minute) }

func permanent(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Permanent
}

func refused(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Refused
}
