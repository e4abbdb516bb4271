package stream

import (
	"context"
	"encoding/json"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/monitor"
)

// An entry of the log is a monitor.Input as JSON, and then a frame of packed events
// for each partition. One entry serves all partitions, so it takes one sync.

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

// events adds events to the log as one entry.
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
	frames, subject := [][]byte{control}, p.log()
	for i := range packers {
		frames = append(frames, packers[i].Bytes())
		if a.clock.followsEvents || partition(i) != p && len(packers[i].Bytes()) > 0 {
			subject = logAll
		}
	}
	if _, err := a.broker.publish(ctx, message(subject, joinFrames(frames...))); err != nil {
		return busy(err)
	}
	a.clock.advance(now)
	return nil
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
