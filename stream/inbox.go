package stream

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/ingest"
)

// Inbox is the stream that NATS producers publish to.
type Inbox struct {
	broker *broker
	log    *Log
	reader *ingest.Reader
	bucket Bucket
	asker  *asker
	// trying lets one lane at a time read under quarantine, so that none is blamed for another's message.
	trying sync.Mutex
}

// route checks what producers have published to a lane, and adds it to the log.
// What is still in the inbox when a router starts is routed again, and the charts drop the duplicates.
func (in *Inbox) route(ctx context.Context, l lane) error {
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
		bucket: in.bucket, lane: l.suffix, process: thisProcess,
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
	var routed atomic.Uint64
	sub, err := in.tellRouted(l, &routed)
	if err != nil {
		return err
	}
	defer sub.Unsubscribe() //nolint:errcheck // fails only if the connection has gone
	inbox := in.broker.follow(ctx, in.broker.inbox, 0, l.subjects)
	for batch := range inbox.batches {
		if batch[0].seq <= waiting.LastSeq { // it may be what ended the last process
			in.trying.Lock()
			err = suspects.read(ctx, batch)
			in.trying.Unlock()
		} else {
			err = suspects.route(batch)
		}
		if err != nil {
			return err
		}
		routed.Store(batch[len(batch)-1].seq)
	}
	return inbox.err
}

func unreadMessage(d delivery, why error) clinical.Rejection {
	d.subject = inPrefix + formatToken(d.subject) // as its producer knows it, and not its lane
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
	format, ok := ingest.FormatOfSubject(formatToken(d.subject))
	if !ok {
		return fmt.Errorf("%q is no format: input goes to one of %s%s", formatToken(d.subject), inPrefix, strings.Join(ingest.Subjects(), ", "+inPrefix))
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
	if config.MaxBytes == limit && slices.Contains(config.Subjects, unkeyedSubjects) {
		return nil
	}
	if why != nil {
		// A lower limit drops what is over it, so the inbox is first shut and emptied.
		config.Subjects = []string{laneSubjects}
		if _, err := in.broker.js.UpdateStream(ctx, config); err != nil {
			return err
		}
		if err := in.Routed(ctx); err != nil {
			return err
		}
	}
	config.MaxBytes = limit
	_, err = in.broker.js.UpdateStream(ctx, withLanes(config, in.broker.partitions))
	return err
}
