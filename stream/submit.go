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
	// slowest worker. Past that senders wait, so a flood cannot bury a page.
	entriesAhead = 8
)

type submission struct {
	events []clinical.Event
	done   chan error
	taken  atomic.Bool // by the writer, or back by a sender who has waited too long
}

// Submit returns once checked events, and the rejections that came with them,
// are durable. After an error some may be, and it is safe to submit all again.
func (s *Stream) Submit(ctx context.Context, events []clinical.Event, rejections []clinical.Rejection) error {
	if err := s.refused(); err != nil {
		return err
	}
	return s.submit(ctx, events, rejections)
}

func (s *Stream) submit(ctx context.Context, events []clinical.Event, rejections []clinical.Rejection) error {
	for part := range slices.Chunk(events, entryEvents) {
		sub := &submission{events: part, done: make(chan error, 1)}
		select {
		case s.submissions <- sub:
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
		case <-s.ctx.Done():
			return monitor.ErrBusy
		}
		eventsAccepted.Add(float64(len(part)))
	}
	for part := range slices.Chunk(rejections, maxBatch) {
		if err := s.Note(ctx, store.Batch{Rejections: part}); err != nil {
			return err
		}
		for _, r := range part {
			if !r.Replayed {
				rejected.WithLabelValues(string(r.Cause)).Inc()
			}
		}
	}
	return nil
}

// writeSubmissions packs whatever is waiting into each entry, so that senders share a sync.
func (s *Stream) writeSubmissions() {
	var marks []uint64 // a place in the log for each entryEvents written and perhaps not processed
	for unmarked := 0; ; {
		group, parts, size := s.nextGroup()
		if group == nil {
			return
		}
		var err error
		if len(marks) >= entriesAhead {
			if _, err = s.await(s.ctx, marks[0]); err == nil {
				marks = marks[1:]
			}
		}
		if err == nil {
			err = s.appendEvents(s.ctx, parts)
		}
		for _, sub := range group {
			sub.done <- err
		}
		if unmarked += size; err == nil && unmarked >= entryEvents {
			if seq, err := s.mark(s.ctx); err == nil {
				marks, unmarked = append(marks, seq), 0
			}
		}
	}
}

func (s *Stream) nextGroup() (group []*submission, parts [][]clinical.Event, size int) {
	for size < entryEvents && (group == nil || len(s.submissions) > 0) {
		select {
		case sub := <-s.submissions:
			if sub.taken.CompareAndSwap(false, true) {
				group, parts, size = append(group, sub), append(parts, sub.events), size+len(sub.events)
			}
		case <-s.ctx.Done():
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
func (s *Stream) Settle(ctx context.Context) error {
	for {
		seq, err := s.mark(ctx)
		if err != nil {
			return err
		}
		// A merge may have passed something on to a place behind the mark.
		if forwarded, err := s.await(ctx, seq); err != nil || forwarded <= seq {
			return err
		}
	}
}

// mark adds an entry that every partition reads, so that it can be waited for.
func (s *Stream) mark(ctx context.Context) (uint64, error) {
	return s.appendInput(ctx, logAll, monitor.Input{})
}

// await returns once every partition has reached a mark, with the place of the last handoff that any sent.
func (s *Stream) await(ctx context.Context, mark uint64) (forwarded uint64, err error) {
	all, err := askProgress.all(ctx, s, mark)
	for _, p := range all {
		forwarded = max(forwarded, p.Forwarded)
		s.witness(p.Now)
	}
	return forwarded, err
}
