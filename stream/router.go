package stream

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/wardcast/wardcast/ingest"
)

var inboxFormats = map[string]ingest.Format{"events": ingest.JSONLines, "hl7": ingest.HL7, "fhir": ingest.FHIR}

// route checks what producers have published, and moves it from the inbox to the
// log. The inbox is its cursor: what is still there after a failure is routed
// again, and the charts drop the duplicates.
func (s *Stream) route(ctx context.Context) error {
	inbox, sweep := s.follow(ctx, s.inbox, 0), time.NewTicker(time.Second)
	defer sweep.Stop()
	var read ingest.Batch
	for routed, swept := uint64(0), uint64(0); ; {
		select {
		case batch, ok := <-inbox.batches:
			if !ok {
				return inbox.err
			}
			read.Events, read.Rejections = read.Events[:0], read.Rejections[:0]
			for _, d := range batch {
				if err := s.read(d, &read); err != nil {
					rejection := damagedMessage("nats", d, err)
					rejection.Raw = strings.ToValidUTF8(string(d.data), "\uFFFD")
					read.Reject(rejection)
				}
			}
			if err := s.submit(ctx, read.Events, read.Rejections); err != nil {
				return err
			}
			routed = batch[len(batch)-1].seq
			s.routed.Store(routed)
		case <-sweep.C:
			if swept < routed {
				if err := s.inbox.Purge(ctx, jetstream.WithPurgeSequence(routed+1)); err != nil {
					return err
				}
				swept = routed
			}
		}
	}
}

// Routed returns once all that producers have published so far is in the log.
func (s *Stream) Routed(ctx context.Context) error {
	first, err := s.extent(ctx, s.inbox)
	for inbox := first; err == nil && inbox.Msgs > 0 && max(inbox.FirstSeq-1, s.routed.Load()) < first.LastSeq; {
		sleep(ctx, 5*time.Millisecond)
		inbox, err = s.extent(ctx, s.inbox)
	}
	return busy(err)
}

func (s *Stream) read(d delivery, into *ingest.Batch) (err error) {
	defer func() {
		if fault := recover(); fault != nil { // one message must not stop all the others
			err = fmt.Errorf("internal error: %v", fault)
		}
	}()
	format, ok := inboxFormats[strings.TrimPrefix(d.subject, inPrefix)]
	if !ok {
		return fmt.Errorf("input goes to %sevents, %[1]shl7 or %[1]sfhir", inPrefix)
	}
	return s.options.Reader.ReadBytes(d.data, cmp.Or(d.header.Get(SenderHeader), "nats"), format, into)
}
