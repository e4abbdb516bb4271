package stream

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/monitor"
)

// Retention says how long things are kept; zero is for ever. Whatever it says,
// nothing goes before all that depends on it has been checkpointed, stored and delivered.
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

// retain drops what is past its time, every hour.
func (s *Stream) retain(ctx context.Context) error {
	for sleep(ctx, time.Hour) {
		if s.options.Retention.Log == 0 {
			continue
		}
		if err := s.trim(ctx, time.Now().Add(-s.options.Retention.Log)); err != nil {
			return err
		}
	}
	return nil
}

// trim drops the messages from before a time that nobody needs any more.
func (s *Stream) trim(ctx context.Context, before time.Time) error {
	var channels []string
	for _, channel := range s.options.Channels {
		channels = append(channels, channel.Name)
	}
	checkpointed, delivered, err := s.doneWith(ctx, channels)
	if err != nil {
		return err
	}
	stored, _ := s.options.Store.Position(ctx, s.id) // 0 while the store is down, which keeps all outputs
	// A mark gives even a partition without patients something to checkpoint, so that it holds back no later trim.
	_, err = s.mark(ctx)
	return errors.Join(
		err,
		s.trimStream(ctx, s.log, checkpointed, before),
		s.trimStream(ctx, s.outputs, stored, before),
		s.trimStream(ctx, s.alerts, delivered, before),
		s.trimSpills(ctx, before),
		s.shared.PurgeDeletes(ctx),
	)
}

// doneWith returns how much of the log every partition has checkpointed, and how many notices some channels have all sent.
func (s *Stream) doneWith(ctx context.Context, channels []string) (checkpointed, delivered uint64, err error) {
	checkpointed, delivered = math.MaxUint64, math.MaxUint64
	for p := range partition(s.partitions) {
		var head monitor.Head
		data, err := s.readState(ctx, p.head())
		if err == nil && data != nil {
			err = json.Unmarshal(data, &head)
		}
		if err != nil {
			return 0, 0, err
		}
		checkpointed = min(checkpointed, head.Seq)
	}
	for _, channel := range channels {
		var q queue
		if _, _, err := s.getShared(ctx, queuePrefix+channel, &q); err != nil {
			return 0, 0, err
		}
		delivered = min(delivered, slices.Min(append(q.Unsent, q.Read+1))-1)
	}
	return checkpointed, delivered, nil
}

// trimStream drops the messages that are both done with and old.
func (s *Stream) trimStream(ctx context.Context, stream jetstream.Stream, done uint64, before time.Time) error {
	extent, err := s.extent(ctx, stream)
	if err != nil || extent.Msgs == 0 {
		return err
	}
	keep, end := extent.FirstSeq, min(done, extent.LastSeq)+1
	for keep < end { // a binary search for the first that is not old
		middle := keep + (end-keep)/2
		msg, err := stream.GetMsg(ctx, middle)
		if err != nil {
			return err
		}
		if msg.Time.Before(before) {
			keep = middle + 1
		} else {
			end = middle
		}
	}
	if keep == extent.FirstSeq {
		return nil
	}
	return stream.Purge(ctx, jetstream.WithPurgeSequence(keep))
}

// trimSpills drops the large bodies whose messages have gone.
func (s *Stream) trimSpills(ctx context.Context, before time.Time) error {
	for _, stream := range []jetstream.Stream{s.log, s.outputs} {
		extent, err := s.extent(ctx, stream)
		if err != nil {
			return err
		}
		if written := extent.FirstTime.Add(-time.Hour); extent.Msgs > 0 && written.Before(before) {
			before = written
		}
	}
	objects, err := s.objects.List(ctx)
	if errors.Is(err, jetstream.ErrNoObjectsFound) {
		return nil
	}
	for _, object := range objects {
		if err == nil && strings.HasPrefix(object.Name, spillPrefix) && object.ModTime.Before(before) {
			err = s.objects.Delete(ctx, object.Name)
		}
	}
	return err
}
