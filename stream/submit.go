package stream

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/monitor"
	"github.com/wardcast/wardcast/store"
)

const (
	// entryEvents is the number of events that fills an entry of the log.
	entryEvents = 8192
	// entriesAhead is how many full entries a process may write ahead of the
	// slowest worker. Past that senders wait, so a bulk load cannot delay a page by more.
	entriesAhead = 8
)

// Log takes events and commands, and waits for the workers to apply them.
type Log struct {
	broker   *broker
	appender *appender
	register *register
	clock    *Clock
	asker    *asker
	outputs  *Outputs
	metrics  *metrics

	submissions chan *submission
	refusal     atomic.Pointer[error] // why Submit fails at once, if it does
	closed      <-chan struct{}
}

type submission struct {
	events []clinical.Event
	done   chan error
	taken  atomic.Bool // by the writer, or back by a sender who has waited too long
}

// Submit returns once checked events, and the rejections that came with them,
// are durable. After an error some may be, and it is safe to submit all again.
func (l *Log) Submit(ctx context.Context, events []clinical.Event, rejections []clinical.Rejection) error {
	if err := l.refused(); err != nil {
		return err
	}
	return l.submit(ctx, events, rejections)
}

func (l *Log) refused() error {
	if why := l.refusal.Load(); why != nil {
		return busy(*why)
	}
	return nil
}

func (l *Log) submit(ctx context.Context, events []clinical.Event, rejections []clinical.Rejection) error {
	for part := range slices.Chunk(events, entryEvents) {
		sub := &submission{events: part, done: make(chan error, 1)}
		select {
		case l.submissions <- sub:
		default:
			return monitor.ErrBusy
		}
		select {
		case err := <-sub.done:
			if err != nil {
				return err
			}
		case <-time.After(patience):
			if sub.taken.CompareAndSwap(false, true) {
				return monitor.ErrBusy
			}
			if err := <-sub.done; err != nil {
				return err
			}
		case <-l.closed:
			return monitor.ErrBusy
		}
		l.metrics.eventsAccepted.Add(float64(len(part)))
	}
	for part := range slices.Chunk(rejections, maxBatch) {
		if err := l.outputs.Note(ctx, store.Batch{Rejections: part}); err != nil {
			return err
		}
		for _, r := range part {
			if !r.Replayed {
				l.metrics.rejections.WithLabelValues(string(r.Cause)).Inc()
			}
		}
	}
	return nil
}

// writeSubmissions packs whatever is waiting into each entry, so that senders share a sync.
func (l *Log) writeSubmissions(ctx context.Context) {
	var marks []uint64 // a place in the log for each entryEvents written and perhaps not processed
	for unmarked := 0; ; {
		group, parts, size := l.nextGroup()
		if group == nil {
			return
		}
		var err error
		if len(marks) >= entriesAhead {
			if _, err = l.await(ctx, marks[0]); err == nil {
				marks = marks[1:]
			}
		}
		if err == nil {
			err = busy(l.register.qualify(ctx, parts))
		}
		if err == nil {
			err = l.appender.events(ctx, parts)
		}
		for _, sub := range group {
			sub.done <- err
		}
		unmarked += size
		if err == nil && unmarked >= entryEvents {
			if seq, err := l.appender.mark(ctx); err == nil {
				marks, unmarked = append(marks, seq), 0
			}
		}
	}
}

func (l *Log) nextGroup() (group []*submission, parts [][]clinical.Event, size int) {
	for size < entryEvents && (group == nil || len(l.submissions) > 0) {
		select {
		case sub := <-l.submissions:
			if sub.taken.CompareAndSwap(false, true) {
				group, parts, size = append(group, sub), append(parts, sub.events), size+len(sub.events)
			}
		case <-l.closed:
			for _, sub := range group {
				sub.done <- monitor.ErrBusy
			}
			return nil, nil, 0
		}
	}
	return group, parts, size
}

// Settle returns once all that was submitted before has been processed, so that
// its forecasts and alerts can be read.
func (l *Log) Settle(ctx context.Context) error {
	for {
		seq, err := l.appender.mark(ctx)
		if err != nil {
			return err
		}
		// A merge may have passed something on to a place behind the mark.
		if forwarded, err := l.await(ctx, seq); err != nil || forwarded <= seq {
			return err
		}
	}
}

// await returns once every partition has reached a mark, with the place of the last handoff that any sent.
func (l *Log) await(ctx context.Context, mark uint64) (forwarded uint64, err error) {
	all, err := askProgress.all(ctx, l.asker, mark)
	for _, p := range all {
		forwarded = max(forwarded, p.Forwarded)
		l.clock.advance(p.Now)
	}
	return forwarded, err
}
