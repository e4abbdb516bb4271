package deliver

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/clinical/result"
)

// A Position says which of the stored notices a recipient is owed: those after Read, and Unsent.
type Position struct {
	Channel string   `json:"channel,omitempty"`
	Address string   `json:"address,omitempty"`
	Read    uint64   `json:"read"`
	Unsent  []uint64 `json:"unsent,omitempty"`
	// Held is what Read was when an attempt last failed.
	Held uint64 `json:"held,omitempty"`
	// Failing lists the open alerts whose latest page has not got through.
	Failing []string `json:"failing,omitempty"`
	// New is set until the recipient's queue first saves.
	New bool `json:"new,omitempty"`
	// Backlog is set for a recipient of results.
	Backlog *Backlog `json:"backlog,omitempty"`
}

// Done returns the place up to which nothing is owed.
func (p Position) Done() uint64 {
	return slices.Min(append(slices.Clone(p.Unsent), p.Read+1)) - 1
}

func (p Position) owed() int {
	if p.Backlog != nil {
		return p.Backlog.Owed
	}
	return len(p.Unsent)
}

// A Stored notice has a place among all notices. One that is gone or unreadable is empty.
type Stored struct {
	alerts.Notice
	Result *result.Result // see [StoredResult]
	Seq    uint64
	Time   time.Time
}

// Storage holds the notices, numbered in order, and the position of each recipient by its ID.
type Storage interface {
	// Last returns the place of the latest notice.
	Last(ctx context.Context) (uint64, error)
	Get(ctx context.Context, seq uint64) (alerts.Notice, error)
	// Follow calls take with each notice after a place, in order, until it fails or the context ends.
	Follow(ctx context.Context, after uint64, take func(Stored)) error

	Position(ctx context.Context, id string) (Position, error)
	// Positions has one for each of the outbox's recipients, and for any that it had before.
	Positions(ctx context.Context) (map[string]Position, error)
	Save(ctx context.Context, id string, at Position) error
	Remove(ctx context.Context, id string) error
	// Record keeps outcomes for people to see.
	Record(ctx context.Context, outcomes []Delivery) error
}

// ErrNotReached says that a recipient's queue is not running, or has not come far enough.
var ErrNotReached = errors.New("the outbox is starting or behind")

// An Outbox delivers each notice at least once to every recipient that wants it, unless
// the notice is held up until a later one supersedes it. An alert's notices go in order,
// and one that is being retried holds up no other alert or recipient.
type Outbox struct {
	recipients []Recipient
	storage    Storage
	attempts   *prometheus.CounterVec
	unsent     *prometheus.GaugeVec

	mu      sync.Mutex
	running map[string]*queue // by the recipient's ID
}

// NewOutbox returns an outbox that sends nothing until [Outbox.Run]. Metrics may be nil.
func NewOutbox(recipients []Recipient, storage Storage, metrics prometheus.Registerer) *Outbox {
	with := promauto.With(metrics)
	return &Outbox{
		recipients: recipients, storage: storage, running: map[string]*queue{},
		attempts: with.NewCounterVec(prometheus.CounterOpts{Name: "wardcast_deliveries_total", Help: "Attempts to deliver a notice, by outcome."}, []string{"channel", "state"}),
		unsent:   with.NewGaugeVec(prometheus.GaugeOpts{Name: "wardcast_unsent_notices", Help: "Notices that a channel has yet to deliver."}, []string{"channel"}),
	}
}

// Successor returns an outbox for other recipients that shares this one's metrics. To change
// over, stop this one's Runs, call its [Outbox.Retire], and then the successor's [Outbox.HandOver].
func (o *Outbox) Successor(recipients []Recipient, storage Storage) *Outbox {
	return &Outbox{recipients: recipients, storage: storage, running: map[string]*queue{}, attempts: o.attempts, unsent: o.unsent}
}

// Run sends a recipient's notices from its saved position, until Storage fails or
// the context ends. If two processes run one recipient, notices are sent twice.
func (o *Outbox) Run(ctx context.Context, to Recipient) error {
	from, err := o.storage.Position(ctx, to.ID())
	if err != nil {
		return err
	}
	last, err := o.storage.Last(ctx)
	if err != nil {
		return err
	}
	running, stop := context.WithCancel(ctx)
	q := newQueue(running, o, to, from, last)
	o.setRunning(to, q)
	err = o.storage.Follow(running, from.Done(), q.take)
	o.setRunning(to, nil)
	stop()
	return errors.Join(err, q.close())
}

func (o *Outbox) setRunning(to Recipient, q *queue) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.running[to.ID()] = q
}

func (o *Outbox) queueOf(to Recipient) (*queue, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if q := o.running[to.ID()]; q != nil {
		return q, nil
	}
	return nil, fmt.Errorf("channel %s: %w", to.Name, ErrNotReached)
}

// Reached returns [ErrNotReached] unless a recipient's queue is running, and has read the notices up to a place.
func (o *Outbox) Reached(to Recipient, seq uint64) error {
	q, err := o.queueOf(to)
	if err == nil && !q.reached(seq) {
		return fmt.Errorf("channel %s: %w", to.Name, ErrNotReached)
	}
	return err
}

// Channels returns the names of the channels that a notice goes to, and the number of their recipients.
func (o *Outbox) Channels(n alerts.Notice) (names []string, recipients int) {
	for _, to := range o.recipients {
		if to.Wants(n) {
			names = append(names, to.Name)
		}
	}
	return slices.Compact(names), len(names)
}

// HasChannels reports whether there is any way to page.
func (o *Outbox) HasChannels() bool { return len(o.recipients) > 0 }
