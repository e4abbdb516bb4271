package stream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/alerts/deliver"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/ingest"
	"github.com/wardcast/wardcast/internal/retry"
)

const (
	// requestTime bounds one exchange with JetStream. It is short, as the answer
	// to a request that was in flight when a server failed never comes.
	requestTime = 3 * time.Second
	// stallTime takes its place for the writes and checkpoints of an embedded server, whose answers can only
	// be late, as when the disk stalls. A worker that gave up would have to restore all of its patients.
	stallTime = 30 * time.Second
	// patience is how long a caller waits for a partition to find an owner.
	patience = 15 * time.Second
	// retryPause separates a duty's failure from its next start.
	retryPause = 250 * time.Millisecond
)

// Options say what a process does with the stream.
type Options struct {
	// Partitions is fixed when the log is made. Zero takes the log's, or the default.
	Partitions int
	// EventClock takes the present from the newest event, and not from the wall.
	EventClock bool

	// Rules are put in force, unless other processes are running with later ones.
	Rules alerts.Rules
	// Model, if nil, leaves the one in force. So does the one that was last given
	// here, if any is in force, so that a restart does not undo LoadModel.
	Model *forecast.Model
	// Starter, if set, gives the model for a service that has never had one.
	Starter func() (*forecast.Model, error)
	// Trial makes the whole service a silent trial, until a process starts without it.
	Trial bool

	Reader   *ingest.Reader
	Channels []*deliver.Channel
	Store    Store
	// PrivateStore is set if no other process writes to Store, so that this one must.
	PrivateStore bool
	Retention    Retention
	// Folder keeps the ledger. Without it, the streams are checked only against each other.
	Folder *Folder

	// Metrics, if set, is where the stream registers its own.
	Metrics prometheus.Registerer

	// Lead, if set, runs in one process at a time, until its context ends.
	Lead func(context.Context) error
}

// Stream is one process's share of the pipeline. Its parts answer for all processes.
type Stream struct {
	Clock   *Clock
	Log     *Log
	Inbox   *Inbox
	Queries *Queries
	Config  *Config
	Outputs *Outputs
	Notices *Notices
	Outbox  *Outbox
	Health  *Health

	Processes *Processes

	broker  *broker
	stop    context.CancelFunc
	jobs    sync.WaitGroup
	closing sync.Once
}

// Open joins the pipeline, and returns once every partition is being served.
func Open(ctx context.Context, conn *nats.Conn, o Options) (*Stream, error) {
	if o.Partitions < 0 || o.Partitions > maxPartitions {
		return nil, fmt.Errorf("partitions must be 1 to %d", maxPartitions)
	}
	b, err := newBroker(conn)
	if err != nil {
		return nil, err
	}
	// A cluster takes a while to elect its leaders, and other processes may be starting too.
	starting := retry.Policy{First: retryPause, Limit: time.Minute, If: func(err error) bool { return !errors.Is(err, errMismatch) && !errors.Is(err, ErrDamaged) }}
	o.Folder = cmp.Or(o.Folder, newFolder())
	if err := starting.Do(ctx, func() error { return b.enter(ctx, o) }); err != nil {
		return nil, fmt.Errorf("JetStream: %w", err)
	}
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	s, members := assemble(b, o, running.Done())
	supervisor := members.supervisor
	s.stop = stop
	o.Reader.KeepOn(s.Bucket("ingest"))

	// The model is stored, or its damaged copy mended, before anything loads it.
	if err := starting.Do(ctx, func() error { return s.Config.models.save(ctx, o.Model) }); err != nil {
		s.Close()
		return nil, fmt.Errorf("JetStream: %w", err)
	}
	// The settings are in the log before this process adds any event, or runs any worker.
	s.jobs.Go(func() { supervisor.supervise(running, "settings", s.Config.copyToLog) })
	err = starting.Do(ctx, func() error {
		return errors.Join(s.Outbox.routing.Load().place(ctx), s.Config.start(ctx, o))
	})
	if err != nil {
		s.Close()
		return nil, fmt.Errorf("JetStream: %w", err)
	}
	s.jobs.Go(func() { supervisor.supervise(running, "membership", members.shareWork) })
	s.jobs.Go(func() {
		supervisor.superviseAll(running, map[string]job{
			"ledger":      func(ctx context.Context) error { return o.Folder.keep(ctx, b) },
			"store guard": s.Outputs.guard,
			"positions":   s.Outbox.watch,
		})
	})
	starting.Limit = time.Hour
	err = starting.Do(ctx, func() error { return s.Config.agree(ctx, o.Rules) })
	if err == nil {
		err = starting.Do(ctx, func() error { return s.Log.registerHeldStays(ctx) })
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	s.jobs.Go(func() { s.Log.writeSubmissions(running) })
	return s, nil
}

// assemble makes the parts, and starts none.
func assemble(b *broker, o Options, closed <-chan struct{}) (*Stream, *membership) {
	meters, clock, models, processes := newMetrics(o.Metrics, b.conn), &Clock{followsEvents: o.EventClock}, &modelStore{broker: b, failed: map[string]uint64{}}, newRoster()
	entries := &appender{broker: b, clock: clock}
	owners := &asker{conn: b.conn, roster: processes, local: make([]atomic.Pointer[worker], b.partitions)}

	s := &Stream{broker: b, Clock: clock}
	s.Outputs = &Outputs{broker: b, store: o.Store}
	s.Log = &Log{broker: b, appender: entries, register: newRegister(b), clock: clock, asker: owners, outputs: s.Outputs, metrics: meters, submissions: make(chan *submission, 1024), closed: closed}
	s.Inbox = &Inbox{broker: b, log: s.Log, reader: o.Reader, bucket: s.Bucket("inbox"), asker: owners}
	s.Queries = &Queries{broker: b, clock: clock, asker: owners}
	s.Config = &Config{broker: b, appender: entries, asker: owners, models: models, replay: o.EventClock, settle: s.Log.Settle}
	s.Notices = &Notices{broker: b}
	storage := &outboxStorage{Notices: s.Notices, outputs: s.Outputs, replay: o.EventClock, prefix: positionPrefix}
	s.Outbox = &Outbox{asker: owners, positions: map[string]deliver.Position{}}
	s.Outbox.route(newRouting(deliver.NewOutbox(nil, storage, o.Metrics), *storage, o.Channels))
	s.Processes = &Processes{broker: b, asker: owners}
	processes.bring(o.Rules)
	probes := &prober{log: s.Log, outbox: s.Outbox, passed: meters.probed, result: errUnproven}
	s.Health = &Health{broker: b, log: s.Log, asker: owners, roster: processes, prober: probes, metrics: meters}

	restarter := &supervisor{restarts: meters.restarts}
	jobs := &duties{
		member: map[string]job{"queues": (&holder{outbox: s.Outbox, asker: owners, crew: newCrew(restarter)}).run},
		leader: map[string]job{
			"sweeper":   s.Inbox.sweep,
			"outbox":    s.Outbox.lead,
			"retention": (&trimmer{broker: b, appender: entries, outputs: s.Outputs, channels: s.Outbox.recipientIDs, age: o.Retention.Log}).run,
			"scrubber":  (&scrubber{broker: b, log: s.Log, inbox: s.Inbox, age: o.Retention.Log}).run,
		},
		partitions: b.partitions, privateStore: o.PrivateStore, route: s.Inbox.route,
		work: func(ctx context.Context, p partition) error {
			w := &worker{broker: b, appender: entries, clock: clock, asker: owners, models: models, metrics: meters, partition: p, chartLife: o.Retention.charts()}
			return w.work(ctx)
		},
		project: func(ctx context.Context, own []partition) error {
			return (&projector{broker: b, store: o.Store, private: o.PrivateStore, own: own}).run(ctx)
		},
	}
	if o.Lead != nil {
		jobs.leader["watchdog"] = o.Lead
	}
	return s, &membership{conn: b.conn, clock: clock, roster: processes, supervisor: restarter, duties: jobs}
}

// Close hands this process's partitions on, with fresh checkpoints. It leaves the connection open.
func (s *Stream) Close() {
	s.closing.Do(func() {
		// With a last entry that every checkpoint covers, the log of a stopped service holds nothing that they lack.
		if s.broker.folder.exclusive {
			briefly(s.Log.Settle)
			briefly(s.Outputs.Stored)
		}
		s.stop()
		s.jobs.Wait()
		briefly(func(ctx context.Context) error { return s.broker.folder.update(ctx, s.broker) })
	})
}

// briefly tries a step that a stop can do without.
func briefly(step job) {
	ctx, cancel := context.WithTimeout(context.Background(), requestTime)
	defer cancel()
	_ = step(ctx)
}
