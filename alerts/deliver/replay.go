package deliver

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/wardcast/wardcast/alerts"
)

// replayPatience is how long a replay's outcome is waited for.
const replayPatience = attemptTime + 5*time.Second

// A Replay asks for one more attempt at a delivery that has failed.
type Replay struct {
	Failed Delivery      `json:"failed"`
	Notice alerts.Notice `json:"notice"` // empty if it is no longer known
	// Later are its alert's latest notices, in order.
	Later []alerts.Notice `json:"later"`

	// A result has these in place of Notice and Later. Result is filled in where it is stored,
	// and Superseded says that a later version has been tried.
	Result     Stored `json:"-"`
	Superseded bool   `json:"superseded,omitzero"`
}

func (r Replay) stored() Stored {
	if r.Result.ID != "" {
		return r.Result
	}
	return Stored{Notice: r.Notice}
}

// An Attempt calls [Outbox.Attempt] on the outbox that runs a recipient's queue.
type Attempt func(context.Context, Recipient, Replay) (State, error)

// Replay queues one more attempt unless the notice is superseded, and returns the state that it comes to,
// once that is recorded, or Waiting if it takes long. A request that is repeated sends nothing more.
// If the recipient has gone, the notice goes to those that the routes now choose.
func (o *Outbox) Replay(ctx context.Context, r Replay, attempt Attempt) (State, error) {
	if r.stored().ID == "" {
		return Outdated, o.storage.Record(ctx, []Delivery{r.Failed.outdated("the notice is no longer on record")})
	}
	same := slices.IndexFunc(o.recipients, func(to Recipient) bool { return to.Name == r.Failed.Channel && to.Address == r.Failed.Address })
	if same >= 0 {
		return attempt.all(ctx, r, o.recipients[same:same+1])
	}
	if r.Result.ID != "" {
		return Outdated, o.storage.Record(ctx, []Delivery{r.Failed.outdated("the recipient is no longer in use")})
	}
	heirs := o.heirs(r.Notice, func(to Recipient) bool { return to.Name == r.Failed.Channel })
	state, err := attempt.all(ctx, r, heirs)
	if err != nil {
		return state, err
	}
	return state, o.storage.Record(ctx, []Delivery{r.Failed.passedTo(heirs)})
}

// Attempt is Replay for one recipient, whose queue this outbox runs.
func (o *Outbox) Attempt(ctx context.Context, to Recipient, r Replay) (State, error) {
	q, err := o.queueOf(to)
	if err != nil {
		return Failed, err
	}
	item, err := q.replay(r)
	if err != nil {
		return Failed, err
	}
	state := Waiting
	select {
	case <-item.done:
		state = item.outcome.State
	case <-time.After(replayPatience):
	case <-ctx.Done():
	}
	return state, q.save(ctx)
}

// all returns the worst state that any of the recipients comes to, and Failed if there is none.
func (attempt Attempt) all(ctx context.Context, r Replay, recipients []Recipient) (State, error) {
	states := make([]State, len(recipients))
	var group errgroup.Group
	for i, to := range recipients {
		group.Go(func() (err error) {
			states[i], err = attempt(ctx, to, r)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return Failed, err
	}
	for _, state := range []State{Failed, Waiting, Delivered, Outdated} {
		if slices.Contains(states, state) {
			return state, nil
		}
	}
	return Failed, nil
}

// replay returns the item that a request has been given, now or before.
func (q *queue) replay(r Replay) (*item, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	request := fmt.Sprint(r.Failed.ID(), " ", r.Failed.Attempts, " ", r.Failed.Time.UnixNano())
	if known := q.replays[request]; known != nil {
		return known, nil
	}
	if q.ctx.Err() != nil {
		return nil, ErrNotReached
	}
	it := q.newItem(r.stored())
	it.outcome.Attempts, it.outcome.Place, it.lastAttempt = r.Failed.Attempts, r.Failed.Place, r.Failed.Attempts+1
	// The queue may have seen a notice that the sender of the request had not.
	if it.Result != nil {
		it.superseded = r.Superseded || q.hasLater(it)
	} else {
		it.superseded = slices.ContainsFunc(slices.Concat(r.Later, q.recent[it.ID]), func(later alerts.Notice) bool { return q.to.supersedes(later, r.Notice) })
	}
	q.replays[request] = it
	q.enqueue(it)
	return it, nil
}
