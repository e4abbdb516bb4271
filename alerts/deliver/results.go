package deliver

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/wardcast/wardcast/alerts"
)

// A queue of results differs from one of pages in three ways. They go one at a time and in order, but
// for those that were refused, which are retried aside. Only refusals count towards giving up. And a
// recipient that is down is tried with one result, however many it is owed.

// ResultStorage is the Storage of an outbox whose recipients take results.
type ResultStorage interface {
	Storage
	// Erased reports whether a patient has been erased since a moment.
	Erased(ctx context.Context, patient string, since time.Time) (bool, error)
}

// A Backlog is how a recipient of results stands.
type Backlog struct {
	Name string `json:"name"`
	// Owed counts up to 10,000 results, and Oldest is when the first of them was made.
	Owed   int       `json:"owed"`
	Oldest time.Time `json:"oldest,omitzero"`
	// Error is that of the latest attempt, if it failed.
	Error string `json:"error,omitempty"`
	// Delivered and Failed are when a result last got through, and when one was last given up.
	Delivered time.Time `json:"delivered,omitzero"`
	Failed    time.Time `json:"failed,omitzero"`
}

// Full reports whether more may be owed than are counted.
func (b Backlog) Full() bool { return b.Owed >= maxUnsent }

var errErased = errors.New("the patient has been erased")

// takeTurn has a result wait until the one before it has been answered. It is called with mu held.
func (q *queue) takeTurn(it *item) {
	var answered context.Context
	answered, it.answer = context.WithCancel(q.ctx)
	it.turn, q.lastTurn = q.lastTurn, answered
}

// checkErased returns errErased for the result of a patient who has been erased since it was made.
func (q *queue) checkErased(ctx context.Context, it *item) error {
	storage, ok := q.outbox.storage.(ResultStorage)
	if !ok || it.Result == nil {
		return nil
	}
	erased, err := storage.Erased(ctx, it.Result.Patient, it.Time)
	if erased {
		return errErased
	}
	return err
}

// noteAnswer keeps the backlog up to date after an attempt at a result. It is called with mu held.
func (q *queue) noteAnswer(it *item, err error) {
	q.backlog.Error, q.changed = it.outcome.Error, true
	switch it.outcome.State {
	case Delivered:
		q.backlog.Delivered = it.outcome.Time
	case Failed:
		q.backlog.Failed = it.outcome.Time
	}
	if refused(err) {
		it.answer()
		if len(q.lanes[it.ID]) > 1 {
			q.supersede(it, false)
		}
	}
}

// outdates reports whether a later version makes a result not worth sending. A first version
// is sent all the same, unless it was refused: a record may not take a correction without it.
func outdates(later Stored, earlier *item) bool {
	return later.Revision > earlier.Revision && (earlier.Result.Status.Revises() || earlier.refusals > 0)
}

// hasLater reports whether a later version of a result is owed, or has lately been tried. It is called with mu held.
func (q *queue) hasLater(it *item) bool {
	return slices.ContainsFunc(q.lanes[it.ID], func(other *item) bool { return other.Revision > it.Revision }) ||
		slices.ContainsFunc(q.recent[it.ID], func(other alerts.Notice) bool { return other.Revision > it.Revision })
}

// withBacklog completes the position of a queue of results, and moves it back to before the first
// that is yet to be answered, so that Unsent need list only those that were refused. It is called with mu held.
func (q *queue) withBacklog(at Position) Position {
	backlog := q.backlog
	backlog.Owed, backlog.Oldest = len(at.Unsent), time.Time{}
	for _, lane := range q.lanes {
		for _, it := range lane {
			if it.Seq != 0 && (backlog.Oldest.IsZero() || it.Time.Before(backlog.Oldest)) {
				backlog.Oldest = it.Time
			}
			if it.Seq > q.from.Read && it.refusals == 0 {
				at.Read = min(at.Read, it.Seq-1)
			}
		}
	}
	at.Backlog, at.Unsent = &backlog, slices.DeleteFunc(at.Unsent, func(seq uint64) bool { return seq > at.Read })
	return at
}
