package stream

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/alerts/deliver"
	"github.com/wardcast/wardcast/store"
)

const (
	// sendsAtOnce is the most attempts under way on one channel.
	sendsAtOnce = 16
	// maxUnsent is the most notices that a channel holds in memory; the rest wait in the stream.
	maxUnsent = 10_000
)

// queue is a channel's place among the notices.
type queue struct {
	Read   uint64   `json:"read"`
	Unsent []uint64 `json:"unsent,omitempty"` // of those read
}

const queuePrefix = "queue."

// startQueues has each new channel begin with the next notice, and not with all of history.
func (s *Stream) startQueues(ctx context.Context) error {
	extent, err := s.extent(ctx, s.alerts)
	if err != nil {
		return err
	}
	data, _ := json.Marshal(queue{Read: extent.LastSeq})
	for _, channel := range s.options.Channels {
		if _, err := s.shared.Create(ctx, queuePrefix+channel.Name, data); err != nil && !errors.Is(err, jetstream.ErrKeyExists) {
			return err
		}
	}
	if !s.options.EventClock {
		return nil
	}
	// A channel that sits out a replay must not be sent its pages afterwards.
	queues := Bucket{s.shared, queuePrefix}
	names, err := queues.Keys(ctx)
	for _, name := range names {
		if !slices.ContainsFunc(s.options.Channels, func(c *deliver.Channel) bool { return c.Name == name }) {
			err = errors.Join(err, queues.Delete(ctx, name))
		}
	}
	return err
}

// notifier delivers one channel's notices at least once. Those of one alert go in
// order, and one that is being retried holds up no other alert.
type notifier struct {
	*Stream
	channel *deliver.Channel
	slots   chan struct{}
	sending sync.WaitGroup

	mu       sync.Mutex
	read     uint64
	unsent   map[uint64]bool
	turns    map[string]chan struct{} // by alert: closed when its last notice is done
	outcomes []deliver.Delivery
	changed  bool
}

func (s *Stream) notify(ctx context.Context, channel *deliver.Channel) error {
	var q queue
	if held, _, err := s.getShared(ctx, queuePrefix+channel.Name, &q); err != nil {
		return err
	} else if held == nil {
		return errors.Join(errors.New("the channel has no place among the notices"), s.startQueues(ctx))
	}
	n := &notifier{
		Stream: s, channel: channel, slots: make(chan struct{}, sendsAtOnce),
		read: q.Read, unsent: map[uint64]bool{}, turns: map[string]chan struct{}{},
	}
	ctx, stop := context.WithCancel(ctx)
	defer n.sending.Wait()
	defer stop()
	for _, seq := range q.Unsent {
		if msg, err := s.alerts.GetMsg(ctx, seq); err == nil {
			n.take(ctx, seq, msg.Data)
		} else if !errors.Is(err, jetstream.ErrMsgNotFound) {
			return err
		}
	}
	err := n.run(ctx, s.follow(ctx, s.alerts, q.Read))
	stop()
	n.sending.Wait()
	return errors.Join(err, n.save(context.WithoutCancel(ctx)))
}

func (n *notifier) run(ctx context.Context, notices *feed) error {
	save := time.NewTicker(250 * time.Millisecond)
	defer save.Stop()
	for batches := notices.batches; ctx.Err() == nil; {
		select {
		case batch, ok := <-batches:
			if !ok {
				return notices.err
			}
			for _, d := range batch {
				n.take(ctx, d.seq, d.data)
			}
		case <-save.C:
			_ = n.save(ctx) // what is not saved now is saved with the next, and sending must go on
		}
		n.mu.Lock()
		if batches = notices.batches; len(n.unsent) >= maxUnsent {
			batches = nil
		}
		unsentNotices.WithLabelValues(n.channel.Name).Set(float64(len(n.unsent)))
		n.mu.Unlock()
	}
	return nil
}

// take starts a notice on its way, if the channel wants it.
func (n *notifier) take(ctx context.Context, seq uint64, data []byte) {
	var notice alerts.Notice
	wanted := json.Unmarshal(data, &notice) == nil && n.channel.Wants(notice)
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.read, n.changed = max(n.read, seq), true; !wanted {
		return
	}
	previous, turn := n.turns[notice.ID], make(chan struct{})
	n.unsent[seq], n.turns[notice.ID] = true, turn
	n.sending.Go(func() {
		defer close(turn)
		if previous != nil {
			<-previous
		}
		if !n.send(ctx, notice) {
			return
		}
		n.mu.Lock()
		defer n.mu.Unlock()
		if delete(n.unsent, seq); n.turns[notice.ID] == turn {
			delete(n.turns, notice.ID)
		}
		n.changed = true
	})
}

// send tries until a notice is delivered or given up, and reports false if it was interrupted.
func (n *notifier) send(ctx context.Context, notice alerts.Notice) bool {
	for attempts := 1; ctx.Err() == nil; attempts++ {
		n.slots <- struct{}{}
		err := n.channel.Send(ctx, notice)
		<-n.slots
		if err != nil && ctx.Err() != nil {
			break
		}
		outcome := deliver.Delivery{Key: notice.Key, Alert: notice.ID, Channel: n.channel.Name, Attempts: attempts}.After(err)
		var wait time.Duration
		var again bool
		if err != nil {
			if wait, again = deliver.Retry(err, attempts); again {
				outcome.State = deliver.Retrying
			}
		}
		deliveries.WithLabelValues(n.channel.Name, string(outcome.State)).Inc()
		n.mu.Lock()
		n.outcomes, n.changed = append(n.outcomes, outcome), true
		n.mu.Unlock()
		if !again {
			return true
		}
		sleep(ctx, wait)
	}
	return false
}

// Redeliver makes one more attempt at a failed delivery, and returns the outcome for its caller to record.
func (s *Stream) Redeliver(ctx context.Context, failed deliver.Delivery, notice alerts.Notice) deliver.Delivery {
	i := slices.IndexFunc(s.options.Channels, func(c *deliver.Channel) bool { return c.Name == failed.Channel })
	if i < 0 {
		return failed.After(errors.New("the channel is no longer in use"))
	}
	failed.Attempts++
	outcome := failed.After(s.options.Channels[i].Send(ctx, notice))
	deliveries.WithLabelValues(outcome.Channel, string(outcome.State)).Inc()
	return outcome
}

// save records the outcomes so far, and then the channel's place.
func (n *notifier) save(ctx context.Context) (err error) {
	n.mu.Lock()
	q, outcomes, changed := queue{n.read, slices.Sorted(maps.Keys(n.unsent))}, n.outcomes, n.changed
	n.outcomes, n.changed = nil, false
	n.mu.Unlock()
	if len(outcomes) > 0 {
		err = n.Note(ctx, store.Batch{Deliveries: outcomes})
	}
	if err == nil && changed {
		err = n.putShared(ctx, queuePrefix+n.channel.Name, q)
	}
	if err != nil {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.outcomes, n.changed = append(outcomes, n.outcomes...), true
	}
	return err
}
