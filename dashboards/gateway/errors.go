package gateway

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/monitor"
	"github.com/wardcast/wardcast/planning"
	"github.com/wardcast/wardcast/store"
)

// refusal is an error that knows its HTTP status.
type refusal struct {
	error
	status int
}

func (r refusal) Unwrap() error { return r.error }

// Refuse returns an error for which [Status] gives status.
func Refuse(status int, format string, args ...any) error {
	return refusal{fmt.Errorf(format, args...), status}
}

func invalid(format string, args ...any) error {
	return Refuse(http.StatusUnprocessableEntity, format, args...)
}

// ErrNoModel answers a question that only a model could.
var ErrNoModel = errors.New("the service has no model: start it with --model, or run wardcast model load")

// Status returns the HTTP status for an error of this package. After a 503 the request may be repeated.
func Status(err error) int {
	if r, ok := errors.AsType[refusal](err); ok {
		return r.status
	}
	is := func(targets ...error) bool {
		for _, target := range targets {
			if errors.Is(err, target) {
				return true
			}
		}
		return false
	}
	switch {
	case err == nil:
		return http.StatusOK
	case is(store.ErrCursor, planning.ErrQuery):
		return http.StatusBadRequest
	case is(monitor.ErrNotFound, store.ErrNotFound, alerts.ErrUnknown, planning.ErrUnknownWard, ErrNoModel):
		return http.StatusNotFound
	case is(alerts.ErrResolved, alerts.ErrChanged, monitor.ErrNoEarlierModel, monitor.ErrModelsChanged, monitor.ErrNotPromotable, monitor.ErrNoStays):
		return http.StatusConflict
	case is(alerts.ErrInvalid):
		return http.StatusUnprocessableEntity
	case is(monitor.ErrBusy, store.ErrUnavailable, context.DeadlineExceeded, context.Canceled):
		return http.StatusServiceUnavailable
	}
	return http.StatusInternalServerError
}
