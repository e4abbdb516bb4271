package stream

import (
	"errors"
	"fmt"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/alerts/deliver"
	"github.com/wardcast/wardcast/monitor"
	"github.com/wardcast/wardcast/planning"
)

var (
	// errNotYet has the asker try again.
	errNotYet = errors.New("the partition has no owner, or is behind")
	// errBehind says that what is being waited for has not happened yet.
	errBehind = errors.New("behind")
)

// errorCodes name the errors that keep their identity from one process to another. The first match is sent.
var errorCodes = []struct {
	code string
	err  error
}{
	{"not_yet", errNotYet}, {"busy", monitor.ErrBusy}, {"not_found", monitor.ErrNotFound}, {"invalid_query", planning.ErrQuery},
	{"unknown_alert", alerts.ErrUnknown}, {"resolved", alerts.ErrResolved}, {"invalid_action", alerts.ErrInvalid},
	{"changed", alerts.ErrChanged}, {"not_reached", deliver.ErrNotReached},
}

func codeOf(err error) string {
	for _, known := range errorCodes {
		if errors.Is(err, known.err) {
			return known.code
		}
	}
	return "failed"
}

// remoteError is another process's error.
type remoteError struct{ code, text string }

func (e remoteError) Error() string { return e.text }

func (e remoteError) Unwrap() error {
	for _, known := range errorCodes {
		if known.code == e.code {
			return known.err
		}
	}
	return nil
}

// busy marks a failure of NATS, such as a full disk or an election, as worth another try.
func busy(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w (%w)", monitor.ErrBusy, err)
}
