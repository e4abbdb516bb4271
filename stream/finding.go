package stream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
)

// ErrDamaged marks stored state that is short, stale or unreadable.
var ErrDamaged = errors.New("the stored data are damaged")

// A Finding is one piece of damage.
type Finding struct {
	What string
	// Loss is what a repair cannot bring back. It is empty if another copy holds everything.
	Loss string

	mend func(context.Context) error
	// preliminary is set if what it costs shows only in the findings that follow its mending.
	preliminary bool
}

func (f Finding) String() string {
	if f.preliminary {
		return f.What + "."
	}
	return f.What + ". " + cmp.Or(f.Loss, "Nothing is lost, as another copy holds it") + "."
}

// storeName stands for the store among the names of streams.
const storeName = "store"

const checkpointLoss = "The store gives back the open stays, but their alerts start afresh and may page again. Have each ward raise again any concern that is no longer shown"

// parts describes each stream to an operator, with what is lost when no copy of it is left.
var parts = map[string]struct{ name, loss string }{
	logStream:    {"The log", "The store gives back the events that it has. Senders must repeat their latest, and people their latest answers to alerts"},
	inboxStream:  {"The inbox", "NATS producers must repeat their latest messages"},
	alertStream:  {"The stream of notices", "Some pages may not have been sent: have each ward look through its open alerts"},
	outputStream: {"The stream of outputs", "History lacks the rows that had not been stored"},
	stateStream:  {"The stream of checkpoints", checkpointLoss},
	blockStream:  {"The stream of the checkpoints' blocks", checkpointLoss},
	sharedStream: {"The bucket of settings and tokens", "The latest tokens may be gone, and pages that were waiting may not be sent: check `wardcast token list` and the open alerts"},
	objectStream: {"The bucket of models", "A model that is in no backup must be loaded again"},
	storeName:    {"The store", "History lacks the rows that are in neither a backup nor the outputs"},
}

func newFinding(stream, cause string, lossy bool) Finding {
	f := Finding{What: parts[stream].name + ": " + cause}
	if stream != storeName {
		f.What = fmt.Sprintf("%s (%s): %s", parts[stream].name, stream, cause)
	}
	if lossy {
		f.Loss = parts[stream].loss
	}
	return f
}

func (f Finding) mendedBy(mend func(context.Context) error) []Finding {
	f.mend = mend
	return []Finding{f}
}

// Advice says what to do about damage.
const Advice = "Stop every wardcast process, and run `wardcast restore` with the latest backup or, if there is none, `wardcast check --repair`. Both keep all that survives."

// damage returns the error for some findings, or nil for none.
func damage(findings []Finding) error {
	if len(findings) == 0 {
		return nil
	}
	var lines []string
	for _, f := range findings {
		lines = append(lines, f.What+".")
	}
	return fmt.Errorf("%w. %s %s", ErrDamaged, strings.Join(lines, " "), Advice)
}
