package stream

import (
	"cmp"
	"context"
	"errors"
	"math"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/wardcast/wardcast/clinical"
)

// Retention says how long things are kept; zero is for ever. Whatever it says,
// nothing goes before all that depends on it has been checkpointed, stored and delivered.
// Only results for the record are given up, after resultGrace more.
type Retention struct {
	Log     time.Duration // entries, outputs and notices
	History time.Duration // in the store, and so the most that is of use here
}

// charts is how long the record of a patient who has left can still be corrected.
// It outlasts the log, since a replay relies on the records that it finds.
func (r Retention) charts() time.Duration {
	const year = 365 * clinical.Day
	if r.Log == 0 {
		return 0
	}
	return max(r.Log+clinical.Day, min(cmp.Or(r.History, year), year))
}

// trimmer drops old messages and retired candidates, every hour.
type trimmer struct {
	broker   *broker
	appender *appender
	outputs  *Outputs
	channels func() []string // the ids of the recipients
	age      time.Duration   // zero is for ever
}

func (t *trimmer) run(ctx context.Context) error {
	for sleep(ctx, time.Hour) {
		if err := t.broker.deleteRetired(ctx); err != nil {
			return err
		}
		if t.age == 0 {
			continue
		}
		if err := t.trim(ctx, time.Now().Add(-t.age)); err != nil {
			return err
		}
	}
	return nil
}

// trim drops the messages from before a time that nobody needs any more.
func (t *trimmer) trim(ctx context.Context, before time.Time) error {
	checkpointed, delivered, err := t.broker.doneWith(ctx, t.channels())
	if err != nil {
		return err
	}
	stored, _ := t.outputs.position(ctx)            // 0 while the store is down, which keeps all outputs
	for p := range partition(t.broker.partitions) { // each one's last output is its worker's cursor and fence
		last, err := t.broker.lastOutput(ctx, p)
		if err != nil {
			return err
		}
		stored = min(stored, max(last.seq, 1)-1)
	}
	filed, err := t.broker.filed(ctx)
	if err != nil {
		return err
	}
	// A mark gives even a partition without patients something to checkpoint, so that it holds back no later trim.
	_, err = t.appender.mark(ctx)
	return errors.Join(
		err,
		t.trimStream(ctx, t.broker.log, checkpointed, before),
		t.trimStream(ctx, t.broker.outputs, min(stored, filed), before),
		t.trimStream(ctx, t.broker.outputs, stored, before.Add(-resultGrace)),
		t.trimStream(ctx, t.broker.alerts, delivered, before),
		t.trimSpills(ctx, before),
		t.trimBlocks(ctx, before),
		t.broker.shared.PurgeDeletes(ctx),
	)
}

// trimStream drops the messages that are both done with and old.
func (t *trimmer) trimStream(ctx context.Context, stream jetstream.Stream, done uint64, before time.Time) error {
	extent, err := t.broker.extent(ctx, stream)
	if err != nil || extent.Msgs == 0 {
		return err
	}
	first, end := extent.FirstSeq, min(done, extent.LastSeq)+1
	for first < end { // a binary search for the first that is not old
		middle := first + (end-first)/2
		msg, err := stream.GetMsg(ctx, middle, jetstream.WithGetMsgSubject(">")) // or the next, after a gap
		if err != nil && !errors.Is(err, jetstream.ErrMsgNotFound) {
			return err
		}
		if err == nil && msg.Time.Before(before) {
			first = middle + 1
		} else {
			end = middle
		}
	}
	if first == extent.FirstSeq {
		return nil
	}
	return stream.Purge(ctx, jetstream.WithPurgeSequence(first))
}

// trimSpills drops the large bodies whose messages have gone.
func (t *trimmer) trimSpills(ctx context.Context, before time.Time) error {
	for _, stream := range []jetstream.Stream{t.broker.log, t.broker.outputs} {
		extent, err := t.broker.extent(ctx, stream)
		if err != nil {
			return err
		}
		if written := extent.FirstTime.Add(-time.Hour); extent.Msgs > 0 && written.Before(before) {
			before = written
		}
	}
	return t.broker.shredSpills(ctx, func(o *jetstream.ObjectInfo) bool { return o.ModTime.Before(before) })
}

// doneWith returns how much of the log every partition has checkpointed, and how many notices some channels have all sent.
func (b *broker) doneWith(ctx context.Context, channels []string) (checkpointed, delivered uint64, err error) {
	checkpointed = math.MaxUint64
	for p := range partition(b.partitions) {
		head, err := b.readHead(ctx, p)
		if err != nil {
			return 0, 0, err
		}
		checkpointed = min(checkpointed, head.Seq)
	}
	delivered, err = b.delivered(ctx, channels)
	return checkpointed, delivered, err
}

func (b *broker) delivered(ctx context.Context, channels []string) (uint64, error) {
	delivered := uint64(math.MaxUint64)
	for _, channel := range channels {
		q, err := b.position(ctx, positionPrefix+channel)
		if err != nil && !errors.Is(err, jetstream.ErrKeyNotFound) {
			return 0, err
		}
		delivered = min(delivered, q.Done())
	}
	return delivered, nil
}
