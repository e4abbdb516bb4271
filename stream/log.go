package stream

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/monitor"
)

// An entry of the log is a monitor.Input as JSON, and then a frame of packed events
// for each partition. One entry serves all partitions, so it takes one sync.

// appendInput adds a command, or just the time, to the log of one partition or of all.
func (s *Stream) appendInput(ctx context.Context, subject string, in monitor.Input, options ...jetstream.PublishOpt) (uint64, error) {
	in.Now = s.Now()
	control, err := json.Marshal(in)
	if err != nil {
		return 0, err
	}
	seq, err := s.publish(ctx, message(subject, joinFrames(control)), options...)
	return seq, busy(err)
}

func (p partition) log() string { return logPrefix + p.String() }

// appendEvents stamps events with the clock, and adds them to the log as one entry.
func (s *Stream) appendEvents(ctx context.Context, parts [][]clinical.Event) error {
	packers, now := make([]clinical.Packer, len(s.workers)), s.Now()
	var patient string
	var p partition
	for _, events := range parts {
		for _, e := range events {
			if s.options.EventClock && e.Time.After(now) {
				now = e.Time
			}
			if e.Patient != patient {
				patient, p = e.Patient, s.partitionOf(e.Patient)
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
		if s.options.EventClock || partition(i) != p && len(packers[i].Bytes()) > 0 {
			subject = logAll
		}
	}
	if _, err := s.publish(ctx, message(subject, joinFrames(frames...))); err != nil {
		return busy(err)
	}
	s.witness(now)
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

// busy marks a failure of NATS, such as a full disk or an election, as worth another try.
func busy(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w (%w)", monitor.ErrBusy, err)
}
