package deliver

import (
	"context"
	"errors"
	"time"

	"github.com/wardcast/wardcast/internal/retry"
)

const (
	// sendsAtOnce is the most attempts under way for one recipient.
	sendsAtOnce = 16
	// maxAttempts take about a day.
	maxAttempts = 1440
	// lateAfter is the age from which a notice counts as held up, though no attempt has failed.
	lateAfter = time.Minute
)

// An item is a notice that a recipient is owed. A replayed one has no Seq. The queue's mutex guards its fields.
type item struct {
	Stored
	queued      time.Time
	outcome     Delivery
	lastAttempt int
	superseded  bool
	done        chan struct{} // closed once the outcome is final

	// retrying ends when the item is to be given up, and newest when a newer page waits behind it.
	retrying, newest       context.Context
	stopRetrying, overtake context.CancelFunc

	// It is not tried before turn ends. A result's answer ends the next one's.
	turn     context.Context
	answer   context.CancelFunc
	refusals int
}

func (q *queue) newItem(n Stored) *item {
	it := &item{Stored: n, queued: time.Now(), outcome: newDelivery(n.Notice, q.to.Name, q.to.Address), lastAttempt: maxAttempts, done: make(chan struct{})}
	it.retrying, it.stopRetrying = context.WithCancel(q.ctx)
	it.newest, it.overtake = context.WithCancel(context.Background())
	it.turn, it.answer = q.caughtUp, func() {}
	if n.Result != nil {
		it.outcome.Result, it.outcome.Place = n.Result.Kind, n.Seq
	}
	if n.Result != nil && n.Seq != 0 {
		q.takeTurn(it)
	}
	return it
}

// enqueue adds an item to its alert's lane, and starts the lane if it was empty. It is called with mu held.
func (q *queue) enqueue(it *item) {
	q.lanes[it.ID] = append(q.lanes[it.ID], it)
	if len(q.lanes[it.ID]) > 1 {
		return
	}
	q.jobs.Go(func() {
		for next := it; next != nil; next = q.advance(next) {
			<-next.turn.Done()
			_ = retry.Policy{First: time.Second, Longest: time.Minute}.Do(next.retrying, func() error { return q.attempt(next) })
		}
	})
}

// supersede is called with mu held.
func (q *queue) supersede(it *item, byPage bool) {
	it.superseded = true
	it.stopRetrying()
	if byPage {
		it.overtake()
	}
}

// isOutdated reports whether an item is superseded and was held up. A recipient that keeps up gets every notice.
func (q *queue) isOutdated(it *item) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return it.superseded && (it.Seq <= q.held || time.Since(it.Time) > lateAfter)
}

// attempt sends an item once, and returns an error if it is to be tried again.
func (q *queue) attempt(it *item) error {
	q.slots <- struct{}{}
	defer func() { <-q.slots }()
	if q.ctx.Err() != nil || q.isOutdated(it) {
		return nil
	}
	// An attempt that hangs keeps a newer page waiting no longer than an ordinary one would.
	ctx, cancel := context.WithCancel(q.ctx)
	defer cancel()
	defer context.AfterFunc(it.newest, func() { time.AfterFunc(attemptTime, cancel) })()
	err := q.checkErased(ctx, it)
	if err == nil {
		err = q.to.deliver(ctx, it.Stored)
	}
	if errors.Is(err, errErased) || err != nil && q.ctx.Err() != nil {
		return nil
	}

	q.mu.Lock()
	defer q.mu.Unlock()
	before := it.outcome
	it.outcome = it.outcome.after(err)
	it.outcome.Attempts++
	if refused(err) {
		it.refusals++
	}
	if err != nil && !permanent(err) && !it.isSpent() {
		it.outcome.State, q.held = Retrying, q.seen
	}
	if it.Result != nil {
		q.noteAnswer(it, err)
	}
	if it.Page && err == nil {
		delete(q.failing, it.ID)
	} else if it.Page && !it.superseded {
		q.failing[it.ID] = true
	}
	q.outbox.attempts.WithLabelValues(q.to.Name, string(it.outcome.State)).Inc()
	if it.Result == nil || it.outcome.State != before.State || it.outcome.Error != before.Error {
		q.record(it)
	}
	if it.outcome.State.Final() {
		return nil
	}
	return err
}

// isSpent reports whether an item has had all its attempts. Of those at a stored result, only refusals count.
func (it *item) isSpent() bool {
	if it.Result != nil && it.Seq != 0 {
		return it.refusals >= it.lastAttempt
	}
	return it.outcome.Attempts >= it.lastAttempt
}

// advance ends the first item of a lane, and returns the next. It returns nil if there is none, or the queue has stopped.
func (q *queue) advance(it *item) *item {
	q.mu.Lock()
	defer q.mu.Unlock()
	if !it.outcome.State.Final() {
		if q.ctx.Err() != nil {
			return nil
		}
		it.outcome = it.outcome.outdated(it.outcome.Error)
		q.record(it)
	}
	it.stopRetrying()
	it.answer()
	if it.Result != nil && len(q.recent) < maxUnsent {
		q.remember(it.Stored)
	}
	close(it.done)
	if it.Seq != 0 {
		<-q.room
	}
	q.lanes[it.ID], q.changed = q.lanes[it.ID][1:], true
	if len(q.lanes[it.ID]) == 0 {
		delete(q.lanes, it.ID)
		return nil
	}
	return q.lanes[it.ID][0]
}

// record is called with mu held.
func (q *queue) record(it *item) { q.outcomes, q.changed = append(q.outcomes, it.outcome), true }
