package stream

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/monitor"
)

// An entry of the log is a monitor.Input as JSON, and then a frame of packed events for each partition.

// Few events share one entry, which takes one sync but is read by every partition. More go to each partition's own
// subject. The choice weighs a sync, and waking a worker for an entry, as so many bytes read.
const syncBytes, wakeBytes = 4608, 512

// appender stamps entries with the clock, and adds them to the log.
type appender struct {
	broker *broker
	clock  *Clock
}

// input adds a command, or just the time, to the log of one partition or of all.
func (a *appender) input(ctx context.Context, subject string, in monitor.Input, options ...jetstream.PublishOpt) (uint64, error) {
	in.Now = a.clock.Now()
	control, err := json.Marshal(in)
	if err != nil {
		return 0, err
	}
	seq, err := a.broker.publish(ctx, message(subject, joinFrames(control)), options...)
	return seq, busy(err)
}

// mark adds an entry that every partition reads, so that it can be waited for.
func (a *appender) mark(ctx context.Context) (uint64, error) {
	return a.input(ctx, logAll, monitor.Input{})
}

func (p partition) log() string { return logPrefix + p.String() }

// events adds events to the log. After an error, some partitions may have theirs.
func (a *appender) events(ctx context.Context, parts [][]clinical.Event) error {
	packers, now := make([]clinical.Packer, a.broker.partitions), a.clock.Now()
	var patient string
	var p partition
	for _, events := range parts {
		for _, e := range events {
			if a.clock.followsEvents && e.Time.After(now) {
				now = e.Time
			}
			if e.Patient != patient {
				patient, p = e.Patient, a.broker.partitionOf(e.Patient)
			}
			e.Received = now
			packers[p].Add(&e)
		}
	}
	control, err := json.Marshal(monitor.Input{Now: now})
	if err != nil {
		return err
	}
	var group errgroup.Group
	for _, entry := range a.entries(control, packers) {
		group.Go(func() error {
			_, err := a.broker.publish(ctx, entry)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return busy(err)
	}
	a.clock.advance(now)
	return nil
}

// entries returns the entries that take each partition its events. A clock that follows the events goes to all of them.
func (a *appender) entries(control []byte, packers []clinical.Packer) (entries []*nats.Msg) {
	shared, size := [][]byte{control}, 0
	for p := range packers {
		events := packers[p].Bytes()
		shared, size = append(shared, events), size+len(events)
		if len(events) > 0 || a.clock.followsEvents {
			own := slices.Concat([][]byte{control}, make([][]byte, p), [][]byte{events})
			entries = append(entries, message(partition(p).log(), joinFrames(own...)))
		}
	}
	if len(entries) > 1 && (size+wakeBytes)*len(packers) <= syncBytes*len(entries) {
		return []*nats.Msg{message(logAll, joinFrames(shared...))}
	}
	return entries
}

// decodeEntry reads a partition's share of an entry, with room for its events taken from buffer.
func decodeEntry(d delivery, p partition, buffer []clinical.Event) (monitor.Input, error) {
	in := monitor.Input{Seq: d.seq}
	frames, err := splitFrames(d.data, int(p)+2)
	if err != nil {
		return in, err
	}
	if err := json.Unmarshal(frames[0], &in); err != nil {
		return in, err
	}
	in.Events, err = clinical.Unpack(buffer[:0], frames[p+1])
	return in, err
}
