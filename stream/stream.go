package stream

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/alerts/deliver"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/ingest"
)

const (
	// requestTime bounds one exchange with JetStream. It is short, as the answer
	// to a request that was in flight when a server failed never comes.
	requestTime = 3 * time.Second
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

	Rules alerts.Rules
	// Model, if nil, leaves the one in force. So does the one that was last given
	// here, if any is in force, so that a restart does not undo LoadModel.
	Model *forecast.Model

	Reader   *ingest.Reader
	Channels []*deliver.Channel
	Store    Store
	// PrivateStore is set if no other process writes to Store, so that this one must.
	PrivateStore bool
	Retention    Retention

	// Lead, if set, runs in one process at a time, until its context ends.
	Lead func(context.Context) error
}

// Stream is one process's part in the pipeline, and its way to all the others.
type Stream struct {
	topology
	options Options
	conn    *nats.Conn
	js      jetstream.JetStream

	workers     []atomic.Pointer[worker] // by partition; set while one serves here
	submissions chan *submission
	refusal     atomic.Pointer[error]
	eventClock  atomic.Int64  // Unix microseconds
	routed      atomic.Uint64 // how much of the inbox this process has routed
	roster      roster
	settings    atomic.Pointer[sharedSettings]
	models      modelCache

	ctx  context.Context // ends on Close
	stop context.CancelFunc
	jobs sync.WaitGroup
}

// Open joins the pipeline, and returns once every partition is being served.
func Open(ctx context.Context, conn *nats.Conn, options Options) (*Stream, error) {
	if options.Partitions < 0 || options.Partitions > maxPartitions {
		return nil, fmt.Errorf("partitions must be 1 to %d", maxPartitions)
	}
	s, err := attach(conn)
	if err != nil {
		return nil, err
	}
	s.options, s.submissions = options, make(chan *submission, 1024)
	s.roster.self, s.roster.heard = newProcessID(), map[string]time.Time{}
	s.ctx, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	if err := s.start(ctx); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// attach returns a Stream that can reach JetStream, and takes no part in the work.
func attach(conn *nats.Conn) (*Stream, error) {
	js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(requestTime))
	return &Stream{conn: conn, js: js}, err
}

func (s *Stream) start(ctx context.Context) error {
	// A cluster takes a while to elect its leaders, and other processes may be starting too.
	err := persist(ctx, time.Minute, func() (err error) {
		if s.topology, err = openTopology(ctx, s.js, newLog(s.options.Partitions)); err != nil {
			return err
		}
		if wanted := s.options.Partitions; wanted != 0 && wanted != s.partitions {
			return fmt.Errorf("%w: it has %d partitions, which cannot become %d", errMismatch, s.partitions, wanted)
		}
		s.workers = make([]atomic.Pointer[worker], s.partitions)
		return errors.Join(s.startQueues(ctx), s.configure(ctx))
	})
	if err != nil {
		return fmt.Errorf("JetStream: %w", err)
	}
	s.options.Reader.KeepOn(s.Bucket("ingest"))
	s.jobs.Go(s.writeSubmissions)
	s.jobs.Go(func() { keep(s.ctx, "settings", s.watchSettings) })
	s.jobs.Go(func() { keep(s.ctx, "membership", s.shareWork) })
	if s.options.PrivateStore {
		s.jobs.Go(func() { keep(s.ctx, "projector", s.project) })
	}
	return persist(ctx, time.Hour, func() error { return s.Settle(ctx) })
}

// Close hands this process's partitions on, with fresh checkpoints. It leaves the connection open.
func (s *Stream) Close() {
	s.stop()
	s.jobs.Wait()
}

// lead runs the duties that only one process has.
func (s *Stream) lead(ctx context.Context) {
	duties := map[string]func(context.Context) error{"router": s.route, "retention": s.retain}
	if !s.options.PrivateStore {
		duties["projector"] = s.project
	}
	if s.options.Lead != nil {
		duties["sentinels"] = s.options.Lead
	}
	for _, channel := range s.options.Channels {
		duties["channel "+channel.Name] = func(ctx context.Context) error { return s.notify(ctx, channel) }
	}
	var running sync.WaitGroup
	for name, duty := range duties {
		running.Go(func() { keep(ctx, name, duty) })
	}
	running.Wait()
}

// keep runs a duty until the context ends, and starts it again whenever it fails.
func keep(ctx context.Context, name string, duty func(context.Context) error) {
	var logged time.Time
	for {
		attempt, cancel := context.WithCancel(ctx)
		err := duty(attempt)
		cancel()
		if ctx.Err() != nil {
			return
		}
		if restarts.WithLabelValues(name).Inc(); time.Since(logged) > 10*time.Second {
			slog.Warn("starting again", "duty", name, "error", err)
			logged = time.Now()
		}
		if !sleep(ctx, retryPause) {
			return
		}
	}
}

// persist tries until it succeeds or the time is up, and returns the last error.
func persist(ctx context.Context, limit time.Duration, try func() error) error {
	for deadline := time.Now().Add(limit); ; {
		err := try()
		if err == nil || errors.Is(err, errMismatch) || time.Now().After(deadline) || !sleep(ctx, retryPause) {
			return err
		}
	}
}

// sleep reports whether the time passed before the context ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
