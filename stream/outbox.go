package stream

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/alerts/deliver"
	"github.com/wardcast/wardcast/internal/retry"
)

// Outbox spreads a [deliver.Outbox] over the processes, and lets each reach all of it.
type Outbox struct {
	routing atomic.Pointer[routing]
	asker   *asker
	dealt   atomic.Pointer[deal] // while this process leads, and is not handing over
	// changing keeps a handover from taking the next routing's new recipients for ones that have gone.
	changing sync.Mutex

	mu        sync.Mutex
	positions map[string]deliver.Position // by subject, as last saved; Failing is sorted
}

// routing is the outbox of one set of channels and routes.
type routing struct {
	*deliver.Outbox
	storage *outboxStorage
	// records is the outbox of the channels that lead to the hospital's record.
	records *deliver.Outbox
	results resultStorage
	queues  map[string]queue // of both outboxes, by name
	id      string           // the same in processes that would deliver alike
	inUse   context.Context  // ends when another takes its place
	replace context.CancelFunc
}

// newRouting returns the routing of some channels, which shares an earlier outbox's metrics.
func newRouting(earlier *deliver.Outbox, storage outboxStorage, channels []*deliver.Channel) *routing {
	var records []deliver.Recipient
	storage.recipients = nil
	for _, to := range deliver.Recipients(channels) {
		if to.IsRecord() {
			records = append(records, to)
		} else {
			storage.recipients = append(storage.recipients, to)
		}
	}
	r := &routing{storage: &storage, results: newResultStorage(&storage, records)}
	r.Outbox, r.records = earlier.Successor(storage.recipients, r.storage), earlier.Successor(records, r.results)
	r.inUse, r.replace = context.WithCancel(context.Background())
	r.queues = map[string]queue{}
	for _, to := range deliver.Recipients(channels) {
		r.queues[queueName(to)], r.id = queue{r.outboxFor(to.IsRecord()), to}, hashToken(r.id+queueName(to)+" "+to.Settings)
	}
	r.id = hashToken(fmt.Sprint(r.id, storage.replay))
	return r
}

func (r *routing) outboxFor(results bool) *deliver.Outbox {
	if results {
		return r.records
	}
	return r.Outbox
}

// queue is a recipient in its outbox.
type queue struct {
	outbox *deliver.Outbox
	to     deliver.Recipient
}

func (q queue) run(ctx context.Context) error { return q.outbox.Run(ctx, q.to) }

func queueName(to deliver.Recipient) string {
	if to.IsRecord() {
		return "record " + to.ID()
	}
	return "channel " + to.ID()
}

// place gives each new recipient a position, so that it misses nothing from now on.
func (r *routing) place(ctx context.Context) error {
	_, pagesErr := r.storage.Positions(ctx)
	_, resultsErr := r.results.Positions(ctx)
	return errors.Join(pagesErr, resultsErr)
}

// route has this process deliver by a routing from now on.
func (o *Outbox) route(next *routing) {
	old := o.routing.Swap(next)
	if old != nil {
		old.replace()
	}
}

func (o *Outbox) storage() *outboxStorage { return o.routing.Load().storage }

// Use replaces this process's channels. What is owed goes to whoever the new routes choose,
// and an attempt that is under way is made again.
func (o *Outbox) Use(ctx context.Context, channels []*deliver.Channel) error {
	o.changing.Lock()
	defer o.changing.Unlock()
	next := newRouting(o.routing.Load().Outbox, *o.storage(), channels)
	if err := next.place(ctx); err != nil {
		return busy(err)
	}
	o.route(next)
	return nil
}

func (o *Outbox) recipientIDs() (ids []string) {
	for _, to := range o.storage().recipients {
		ids = append(ids, to.ID())
	}
	return ids
}

// outboxRequest asks for a replay or, without one, whether the notices have been read up to a place.
type outboxRequest struct {
	Replay  *deliver.Replay `json:"replay,omitempty"`
	Reached uint64          `json:"reached,omitempty"`
}

func outboxSubject(leader string) string { return askPrefix + leader + ".outbox" }

// lead deals the queues, and answers for all of them, until the context ends.
func (o *Outbox) lead(ctx context.Context) error {
	asker := o.asker
	sub, err := asker.conn.Subscribe(outboxSubject(asker.roster.self), func(msg *nats.Msg) {
		go replyWith(msg, func(request outboxRequest) (any, error) { return o.answer(ctx, request) })
	})
	if err != nil {
		return err
	}
	none := &deal{asker: asker, routing: o.routing.Load()}
	none.recall(ctx)
	for err == nil {
		err = o.deliver(ctx, asker)
	}
	return errors.Join(err, sub.Unsubscribe())
}

// deliver deals the queues of the present routing until the context ends, or returns nil once that has been replaced. No queue may be running.
func (o *Outbox) deliver(ctx context.Context, asker *asker) error {
	o.changing.Lock()
	r := o.routing.Load()
	err := r.HandOver(ctx)
	o.changing.Unlock()
	if err != nil {
		return err
	}
	running, stop := context.WithCancel(ctx)
	defer stop()
	defer context.AfterFunc(r.inUse, stop)()
	none := &deal{asker: asker, routing: r}
	none.keep(running, o.dealt.Store)
	o.dealt.Store(nil)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	none.recall(ctx)
	return r.Retire(ctx)
}

func (o *Outbox) answer(ctx context.Context, request outboxRequest) (deliver.State, error) {
	d := o.dealt.Load()
	if d == nil || d.routing != o.routing.Load() {
		return "", deliver.ErrNotReached
	}
	if request.Replay == nil {
		return "", d.reached(ctx, request.Reached)
	}
	replay, err := d.routing.withResult(ctx, *request.Replay)
	if err != nil {
		return "", err
	}
	return d.routing.outboxFor(replay.Failed.Result != "").Replay(ctx, replay, d.attempt)
}

// attempt gives a replay to a queue that runs in this process.
func (r *routing) attempt(ctx context.Context, name string, replay deliver.Replay) (deliver.State, error) {
	replay, err := r.withResult(ctx, replay)
	if err != nil {
		return "", err
	}
	return r.queues[name].outbox.Attempt(ctx, r.queues[name].to, replay)
}

// withResult fills in the result that a replay is of, if it is of one.
func (r *routing) withResult(ctx context.Context, replay deliver.Replay) (_ deliver.Replay, err error) {
	if replay.Failed.Result != "" {
		replay.Result, err = r.results.result(ctx, replay.Failed.Place)
	}
	return replay, err
}

// ask waits for the outbox if it is changing hands.
func (o *Outbox) ask(ctx context.Context, request outboxRequest) (state deliver.State, err error) {
	again := func(err error) bool { return errors.Is(err, errNotYet) || errors.Is(err, deliver.ErrNotReached) }
	err = retry.Policy{First: 5 * time.Millisecond, Longest: retryPause, Limit: patience, If: again}.Do(ctx, func() error {
		return o.asker.request(ctx, outboxSubject(leaderOf(o.asker.roster.living())), request, &state)
	})
	if errors.Is(err, errNotYet) {
		err = deliver.ErrNotReached
	}
	return state, busy(err)
}

// Replay is [deliver.Outbox.Replay], in whichever processes run the queues.
func (o *Outbox) Replay(ctx context.Context, r deliver.Replay) (deliver.State, error) {
	return o.ask(ctx, outboxRequest{Replay: &r})
}

// Channels is [deliver.Outbox.Channels].
func (o *Outbox) Channels(n alerts.Notice) (names []string, recipients int) {
	return o.routing.Load().Channels(n)
}

// HasChannels is [deliver.Outbox.HasChannels].
func (o *Outbox) HasChannels() bool { return o.routing.Load().HasChannels() }

// Backlogs says how each recipient of results stands, in order of name. It does not need the store.
func (o *Outbox) Backlogs(ctx context.Context) (backlogs []deliver.Backlog, err error) {
	results := o.routing.Load().results
	for _, to := range results.recipients {
		at, err := results.Position(ctx, to.ID())
		if err != nil {
			return nil, busy(err)
		}
		backlog := *cmp.Or(at.Backlog, &deliver.Backlog{})
		backlog.Name = to.Name
		backlogs = append(backlogs, backlog)
	}
	return backlogs, nil
}

// Failing names the channels on which an open alert's latest page has not got through. It does not need the store.
func (o *Outbox) Failing(alert string) (channels []string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, at := range o.positions {
		if _, failing := slices.BinarySearch(at.Failing, alert); failing {
			channels = append(channels, at.Channel)
		}
	}
	slices.Sort(channels)
	return slices.Compact(channels)
}

// watch keeps a copy of every position, for Failing.
func (o *Outbox) watch(ctx context.Context) error {
	values, err := o.storage().broker.followKeys(ctx, positionPrefix+">")
	if err != nil {
		return err
	}
	for batch := range values.batches {
		o.mu.Lock()
		for _, d := range batch {
			var at deliver.Position
			_ = json.Unmarshal(d.data, &at) // a key that was deleted has no value
			o.positions[d.subject] = at
		}
		o.mu.Unlock()
	}
	return values.err
}
