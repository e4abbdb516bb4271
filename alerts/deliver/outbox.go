package deliver

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/internal/retry"
)

const (
	// sendsAtOnce is the most attempts under way on one channel.
	sendsAtOnce = 16
	// maxUnsent is the most notices that a channel holds in memory; the rest wait in Storage.
	maxUnsent    = 10_000
	saveInterval = 250 * time.Millisecond
	// maxAttempts take about a day.
	maxAttempts = 1440
)

// A Position says which of the stored notices a channel has yet to send: those after Read, and Unsent.
type Position struct {
	Read   uint64   `json:"read"`
	Unsent []uint64 `json:"unsent,omitempty"`
}

// Storage holds the notices, numbered in order, and each channel's position among them.
type Storage interface {
	// Follow calls take with each notice that a position has yet to send, in order, until
	// it fails or the context ends. A notice that is gone or unreadable is passed as empty.
	Follow(ctx context.Context, from Position, take func(seq uint64, n alerts.Notice)) error
	Position(ctx context.Context, channel string) (Position, error)
	// Save records outcomes, and then the position.
	Save(ctx context.Context, channel string, at Position, outcomes []Delivery) error
}

// An Outbox delivers each notice at least once on every channel that wants it. An alert's
// notices go in order, and one that is being retried holds up no other alert or channel.
type Outbox struct {
	channels []*Channel
	storage  Storage
	attempts *prometheus.CounterVec
	unsent   *prometheus.GaugeVec
}

// NewOutbox returns an outbox that sends nothing until [Outbox.Run]. Metrics may be nil.
func NewOutbox(channels []*Channel, storage Storage, metrics prometheus.Registerer) *Outbox {
	with := promauto.With(metrics)
	return &Outbox{
		channels: channels, storage: storage,
		attempts: with.NewCounterVec(prometheus.CounterOpts{Name: "wardcast_deliveries_total", Help: "Attempts to deliver a notice, by outcome."}, []string{"channel", "state"}),
		unsent:   with.NewGaugeVec(prometheus.GaugeOpts{Name: "wardcast_unsent_notices", Help: "Notices that a channel has yet to deliver."}, []string{"channel"}),
	}
}

// Redeliver makes one more attempt at a failed delivery, and returns the outcome for its caller to record.
func (o *Outbox) Redeliver(ctx context.Context, failed Delivery, notice alerts.Notice) Delivery {
	i := slices.IndexFunc(o.channels, func(c *Channel) bool { return c.Name == failed.Channel })
	if i < 0 {
		return failed.After(errors.New("the channel is no longer in use"))
	}
	failed.Attempts++
	outcome := failed.After(o.channels[i].Send(ctx, notice))
	o.attempts.WithLabelValues(outcome.Channel, string(outcome.State)).Inc()
	return outcome
}

// Run sends a channel's notices from its saved position, until Storage fails or
// the context ends. If two processes run one channel, notices are sent twice.
func (o *Outbox) Run(ctx context.Context, channel *Channel) error {
	from, err := o.storage.Position(ctx, channel.Name)
	if err != nil {
		return err
	}
	q := &queue{
		outbox: o, channel: channel, slots: make(chan struct{}, sendsAtOnce), room: make(chan struct{}, maxUnsent),
		read: from.Read, unsent: map[uint64]bool{}, lastDone: map[string]chan struct{}{},
	}
	for _, seq := range from.Unsent {
		q.unsent[seq] = true
	}
	running, stop := context.WithCancel(ctx)
	q.jobs.Go(func() { q.saveRegularly(running) })
	err = o.storage.Follow(running, from, func(seq uint64, n alerts.Notice) { q.add(running, seq, n) })
	stop()
	q.jobs.Wait()
	return errors.Join(err, q.save(context.WithoutCancel(ctx)))
}

// queue is the state of one channel's Run.
type queue struct {
	outbox  *Outbox
	channel *Channel
	slots   chan struct{} // an element for each attempt under way
	room    chan struct{} // an element for each notice in memory
	jobs    sync.WaitGroup

	mu       sync.Mutex
	read     uint64
	unsent   map[uint64]bool
	lastDone map[string]chan struct{} // by alert: closed when its latest notice is done
	outcomes []Delivery               // not yet saved
	changed  bool                     // since the last save
}

// add starts to send a notice after its alert's earlier ones, if the channel wants it. It waits for room.
func (q *queue) add(ctx context.Context, seq uint64, notice alerts.Notice) {
	wanted := q.channel.Wants(notice)
	if wanted {
		q.room <- struct{}{}
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.read, q.changed = max(q.read, seq), true
	if !wanted {
		delete(q.unsent, seq)
		return
	}
	previous, done := q.lastDone[notice.ID], make(chan struct{})
	q.unsent[seq], q.lastDone[notice.ID] = true, done
	q.jobs.Go(func() {
		defer func() { close(done); <-q.room }()
		if previous != nil {
			<-previous
		}
		if !q.send(ctx, notice) {
			return
		}
		q.mu.Lock()
		defer q.mu.Unlock()
		delete(q.unsent, seq)
		q.changed = true
		if q.lastDone[notice.ID] == done {
			delete(q.lastDone, notice.ID)
		}
	})
}

// send tries until a notice is delivered or given up, and reports false if the context ended first.
func (q *queue) send(ctx context.Context, notice alerts.Notice) bool {
	outcome := Delivery{Key: notice.Key, Alert: notice.ID, Channel: q.channel.Name, State: Retrying}
	policy := retry.Policy{First: time.Second, Longest: time.Minute, If: func(error) bool { return outcome.State == Retrying }}
	_ = policy.Do(ctx, func() error { // each error is recorded in an outcome
		if ctx.Err() != nil {
			return ctx.Err()
		}
		q.slots <- struct{}{}
		err := q.channel.Send(ctx, notice)
		<-q.slots
		if err != nil && ctx.Err() != nil {
			return err
		}
		outcome = outcome.After(err)
		outcome.Attempts++
		if err != nil && !permanent(err) && outcome.Attempts < maxAttempts {
			outcome.State = Retrying
		}
		q.outbox.attempts.WithLabelValues(outcome.Channel, string(outcome.State)).Inc()
		q.mu.Lock()
		defer q.mu.Unlock()
		q.outcomes, q.changed = append(q.outcomes, outcome), true
		return err
	})
	return outcome.State != Retrying
}

func (q *queue) saveRegularly(ctx context.Context) {
	for tick := time.Tick(saveInterval); ; {
		select {
		case <-tick:
			_ = q.save(ctx) // the next save includes what this one failed to write
		case <-ctx.Done():
			return
		}
	}
}

func (q *queue) save(ctx context.Context) error {
	q.mu.Lock()
	at, outcomes, changed := Position{q.read, slices.Sorted(maps.Keys(q.unsent))}, q.outcomes, q.changed
	q.outcomes, q.changed = nil, false
	q.mu.Unlock()
	q.outbox.unsent.WithLabelValues(q.channel.Name).Set(float64(len(at.Unsent)))
	if !changed {
		return nil
	}
	err := q.outbox.storage.Save(ctx, q.channel.Name, at, outcomes)
	if err != nil {
		q.mu.Lock()
		defer q.mu.Unlock()
		q.outcomes, q.changed = append(outcomes, q.outcomes...), true
	}
	return err
}
