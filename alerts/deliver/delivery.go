// Package deliver carries notices to people, through webhooks, e-mail,
// PagerDuty, Slack and ntfy.
//
// A [Sink] makes one attempt. A [Channel] is a named sink with its routes. The
// [Outbox] owns order and retries, and records each outcome as a [Delivery].
package deliver

import (
	"errors"
	"time"
)

// A State is how far a delivery has come.
type State string

// The states.
const (
	Delivered State = "delivered"
	Retrying  State = "retrying"
	Failed    State = "failed"   // given up
	Outdated  State = "outdated" // failed, and overtaken by events before a replay
)

// A Delivery is the latest outcome of sending one notice on one channel.
type Delivery struct {
	Key      string    `json:"key"`   // the notice's
	Alert    string    `json:"alert"` // the alert's id
	Channel  string    `json:"channel"`
	State    State     `json:"state"`
	Attempts int       `json:"attempts"`
	Error    string    `json:"error,omitempty"`
	Time     time.Time `json:"time"`
}

// After returns the delivery as it stands after an attempt that has just ended in err, or nil.
func (d Delivery) After(err error) Delivery {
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
	After     time.Duration // the wait that the service asked for, if any
}

func (e *Error) Error() string { return e.Cause }

// RetryAfter returns the wait that the service asked for, up to ten minutes.
func (e *Error) RetryAfter() time.Duration { return min(e.After, 10*time.Minute) }

func permanent(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Permanent
}
