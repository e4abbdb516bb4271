package clinical

import "time"

// Cause is why some input did not become an event.
type Cause string

// The causes of a rejection.
const (
	Unreadable  Cause = "unreadable"  // malformed or incomplete
	Implausible Cause = "implausible" // readable, but physically impossible
	Unmapped    Cause = "unmapped"    // a sender's code that no mapping explains
)

// Rejection is input that was set aside, kept so that it can be seen and replayed.
type Rejection struct {
	ID      string    `json:"id"`
	Time    time.Time `json:"time"`              // when it was rejected
	Source  string    `json:"source"`            // the file or sender
	Format  string    `json:"format"`            // how to read Raw again
	Line    int       `json:"line"`              // where in the source, from 1
	Patient string    `json:"patient,omitempty"` // if that much could be read
	Cause   Cause     `json:"cause"`
	Code    string    `json:"code,omitempty"` // the variable or local code at fault
	Reason  string    `json:"reason"`
	Raw     string    `json:"raw,omitempty"` // enough of the input to read it again
	// Replayed is set once the input has been read again and went in, or a person has dismissed it.
	Replayed bool `json:"replayed,omitempty"`
}
