package stream

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/ingest"
	"github.com/wardcast/wardcast/internal/retry"
)

// Inbox is the stream that NATS producers publish to.
type Inbox struct {
	broker *broker
	log    *Log
	reader *ingest.Reader
	bucket Bucket
	routed atomic.Uint64 // the last message that this process moved to the log
}

// route checks what producers have published, and moves it from the inbox to the
// log. What is still in the inbox after a failure is routed
// again, and the charts drop the duplicates.
func (in *Inbox) route(ctx context.Context) error {
	waiting, err := in.broker.extent(ctx, in.broker.inbox)
	if err != nil {
		return err
	}
	relay := &ingest.Relay{Submit: func(b ingest.Batch) error {
		err := in.log.submit(ctx, b.Events, b.Rejections)
		if err == nil {
			in.reader.Unanswered(b.Rejections)
		}
		return err
	}}
	suspects := quarantine{
		bucket: in.bucket, process: thisProcess,
		route: func(batch []delivery) error {
			for _, d := range batch {
				if err := in.read(d, relay); err != nil {
					relay.Reject(unreadMessage(d, err))
				}
			}
			return relay.Flush()
		},
		setAside: func(d delivery) error {
			slog.Error("a message on NATS was set aside: see the rejections", "sender", senderOf(d), "cause", errPoison)
			relay.Reject(unreadMessage(d, errPoison))
			return relay.Flush()
		},
	}
	if err := suspects.open(ctx); err != nil {
		return err
	}
	inbox, sweep := in.broker.follow(ctx, in.broker.inbox, 0), time.NewTicker(time.Second)
	defer sweep.Stop()
	for routed, swept := uint64(0), uint64(0); ; {
		select {
		case batch, ok := <-inbox.batches:
			if !ok {
				return inbox.err
			}
			if batch[0].seq <= waiting.LastSeq { // it may be what ended the last process
				err = suspects.read(ctx, batch)
			} else {
				err = suspects.route(batch)
			}
			if err != nil {
				return err
			}
			routed = batch[len(batch)-1].seq
			in.routed.Store(routed)
		case <-sweep.C:
			if swept < routed {
				if err := in.broker.inbox.Purge(ctx, jetstream.WithPurgeSequence(routed+1)); err != nil {
					return err
				}
				swept = routed
			}
		}
	}
}

// Routed returns once all that producers have published so far is in the log.
func (in *Inbox) Routed(ctx context.Context) error {
	first, err := in.broker.extent(ctx, in.broker.inbox)
	if err != nil {
		return busy(err)
	}
	return busy(retry.Policy{First: 5 * time.Millisecond, If: retry.On(errBehind)}.Do(ctx, func() error {
		now, err := in.broker.extent(ctx, in.broker.inbox)
		if err == nil && now.Msgs > 0 && max(now.FirstSeq-1, in.routed.Load()) < first.LastSeq {
			return errBehind
		}
		return err
	}))
}

func unreadMessage(d delivery, why error) clinical.Rejection {
	rejection := damagedMessage(senderOf(d), d, why)
	rejection.Raw = strings.ToValidUTF8(string(d.data), "\uFFFD")
	return rejection
}

func senderOf(d delivery) string { return cmp.Or(d.header.Get(SenderHeader), "nats") }

func (in *Inbox) read(d delivery, into ingest.Sink) (err error) {
	defer func() {
		if fault := recover(); fault != nil { // one message must not stop all the others
			err = fmt.Errorf("internal error: %v", fault)
		}
	}()
	if d.subject == voidSubjects[inboxStream] { // the scrubber's padding
		return nil
	}
	format, ok := ingest.FormatOfSubject(strings.TrimPrefix(d.subject, inPrefix))
	if !ok {
		return fmt.Errorf("input goes to one of %s%s", inPrefix, strings.Join(ingest.Subjects(), ", "+inPrefix))
	}
	return in.reader.ReadReceived(bytes.NewReader(d.data), senderOf(d), format, d.stored, into)
}

// Refuse turns new events away with a reason that senders can retry on, or with
// nil takes them again. All else carries on, and what was acknowledged is processed.
func (in *Inbox) Refuse(ctx context.Context, why error) error {
	in.log.refusal.Store(&why)
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	inbox, err := in.broker.js.Stream(ctx, inboxStream)
	if err != nil {
		return err
	}
	config, limit := inbox.CachedInfo().Config, int64(inboxBytes)
	if why != nil {
		limit = 1 // so that JetStream itself tells producers that it is full
	}
	if config.MaxBytes == limit && config.Subjects[0] == InSubjects {
		return nil
	}
	if why != nil {
		// A lower limit drops what is over it, so the inbox is first shut and emptied.
		config.Subjects = []string{inPrefix + "shut.shut"}
		if _, err := in.broker.js.UpdateStream(ctx, config); err != nil {
			return err
		}
		if err := in.Routed(ctx); err != nil {
			return err
		}
	}
	config.Subjects, config.MaxBytes = []string{InSubjects}, limit
	_, err = in.broker.js.UpdateStream(ctx, config)
	return err
}
