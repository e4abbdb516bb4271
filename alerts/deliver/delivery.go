// Package deliver carries notices to people, through webhooks, e-mail,
// PagerDuty, Slack and ntfy.
//
// A [Channel] makes one attempt at a time. Its caller keeps the queue, asks
// [Retry] when to try again, and records each outcome as a [Delivery].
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

// The waits double from firstWait to longestWait, for about a day in all.
const (
	firstWait   = time.Second
	longestWait = time.Minute
	maxAttempts = 1440
)

// Retry says whether to try again after that many attempts, the last of which
// ended in err, and how long to wait first.
func Retry(err error, attempts int) (wait time.Duration, again bool) {
	wait = min(firstWait<<min(max(attempts-1, 0), 10), longestWait)
	if e, ok := errors.AsType[*Error](err); ok {
		if e.Permanent {
			return 0, false
		}
		wait = max(wait, min(e.After, 10*longestWait))
	}
	return wait, attempts < maxAttempts
}
