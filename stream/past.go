package stream

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// A stored message cannot be edited. So an erasure drops the start of the log and of the outputs,
// after it has added copies without the patient to their ends, in packs. A reader whose place
// is before a stream's start reads the packs first, and finds each message at its old place.

// The last tokens of the subjects that hold no entry or output of their own.
const (
	pastToken = "past" // packs
	voidToken = "void" // padding
)

// carried is a message in a pack.
type carried struct {
	Seq     uint64
	Stored  time.Time
	Subject string
	Data    []byte
}

func nameOf(stream jetstream.Stream) string { return stream.CachedInfo().Config.Name }

// packSubjects has the subject of each stream that may hold packs.
var packSubjects = map[string]string{logStream: logPrefix + pastToken, outputStream: outPrefix + pastToken}

// voidSubjects has the subject of each stream's padding.
var voidSubjects = map[string]string{
	inboxStream: inPrefix + voidToken, logStream: logPrefix + voidToken, outputStream: outPrefix + voidToken,
	alertStream: alertPrefix + voidToken + "." + voidToken, stateStream: statePrefix + voidToken, blockStream: blockPrefix + voidToken,
	sharedStream: keyPrefix + voidToken,
}

// keyPrefix begins the subject of each key in the shared bucket.
const keyPrefix = "$KV." + bucketName + "."

// isFiller reports whether a message of the log or the outputs is a pack or padding.
func isFiller(stream, subject string) bool {
	return subject == packSubjects[stream] || subject == voidSubjects[stream]
}

// each calls take with the messages on a subject that a stream holds after one place and up to another.
func each(ctx context.Context, stream jetstream.Stream, subject string, after, last uint64, take func(delivery) error) error {
	for after < last {
		msg, err := stream.GetMsg(ctx, after+1, jetstream.WithGetMsgSubject(subject))
		if errors.Is(err, jetstream.ErrMsgNotFound) || err == nil && msg.Sequence > last {
			return nil
		} else if err != nil {
			return err
		}
		if err := take(delivery{msg.Sequence, msg.Time, msg.Subject, msg.Header, msg.Data}); err != nil {
			return err
		}
		after = msg.Sequence
	}
	return nil
}

// withBodies has take called with each message's whole body, even if that is in the object store.
func (b *broker) withBodies(ctx context.Context, take func(delivery) error) func(delivery) error {
	return func(d delivery) (err error) {
		if name := d.header.Get(spillHeader); name != "" {
			if d.data, err = b.object(ctx, name); err != nil {
				return fmt.Errorf("the body of message %d on %s: %w", d.seq, d.subject, err)
			}
		}
		return take(d)
	}
}

// recall calls take with the packed messages that lie between a place and the stream's start.
func (b *broker) recall(ctx context.Context, stream jetstream.Stream, after uint64, take func(delivery) error) error {
	subject := packSubjects[nameOf(stream)]
	if subject == "" {
		return nil
	}
	extent, err := b.extent(ctx, stream)
	if err != nil || after+1 >= extent.FirstSeq {
		return err
	}
	return each(ctx, stream, subject, 0, extent.LastSeq, b.withBodies(ctx, func(d delivery) error {
		var pack []carried
		if err := gob.NewDecoder(bytes.NewReader(d.data)).Decode(&pack); err != nil {
			return fmt.Errorf("message %d on %s: %w", d.seq, d.subject, err)
		}
		for _, c := range pack {
			if c.Seq <= after || c.Seq >= extent.FirstSeq { // from an erasure that was cut short
				continue
			}
			if err := take(delivery{seq: c.Seq, stored: c.Stored, subject: c.Subject, data: c.Data}); err != nil {
				return err
			}
			after = c.Seq
		}
		return nil
	}))
}

// walk calls take with every message of the log or the outputs after one place and up to another, packed or not.
func (b *broker) walk(ctx context.Context, stream jetstream.Stream, after, last uint64, take func(delivery) error) error {
	if err := b.recall(ctx, stream, after, take); err != nil {
		return err
	}
	return each(ctx, stream, ">", after, last, b.withBodies(ctx, take))
}

// lastLost returns the last place after the given one whose message is gone, or 0 if none is.
func (b *broker) lastLost(ctx context.Context, stream jetstream.Stream, after uint64) (lost uint64, err error) {
	extent, err := b.extent(ctx, stream)
	if err != nil || after >= extent.LastSeq {
		return 0, err
	}
	reached := after
	reach := func(d delivery) error {
		if d.seq > reached+1 {
			lost = d.seq - 1
		}
		reached = d.seq
		return nil
	}
	if err := b.recall(ctx, stream, after, reach); err != nil {
		return 0, err
	}
	if extent.Msgs > 0 && extent.Msgs == extent.LastSeq+1-extent.FirstSeq {
		_ = reach(delivery{seq: extent.FirstSeq})
		return lost, nil
	}
	err = each(ctx, stream, ">", reached, extent.LastSeq, reach)
	_ = reach(delivery{seq: extent.LastSeq + 1})
	return lost, err
}

// packer adds packs to a stream.
type packer struct {
	broker  *broker
	subject string
	pack    []carried
	size    int
}

func (p *packer) add(ctx context.Context, d delivery) error {
	const overhead = 100 // at most, for each message
	if p.size+len(d.data)+overhead > maxBody {
		if err := p.flush(ctx); err != nil {
			return err
		}
	}
	p.pack, p.size = append(p.pack, carried{d.seq, d.stored, d.subject, d.data}), p.size+len(d.data)+overhead
	return nil
}

func (p *packer) flush(ctx context.Context) error {
	if len(p.pack) == 0 {
		return nil
	}
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(p.pack); err != nil {
		return err
	}
	p.pack, p.size = nil, 0
	_, err := p.broker.publish(ctx, message(p.subject, data.Bytes()))
	return err
}

// skip moves a stream's end on to a place, and leaves a gap. Nothing else may write to the stream meanwhile.
func (b *broker) skip(ctx context.Context, stream jetstream.Stream, to uint64) error {
	extent, err := b.extent(ctx, stream)
	if err != nil || extent.LastSeq >= to {
		return err
	}
	if extent.Msgs == 0 {
		return stream.Purge(ctx, jetstream.WithPurgeSequence(to+1))
	}
	void := voidSubjects[nameOf(stream)]
	for seq := extent.LastSeq; seq < to; {
		if seq, err = b.publish(ctx, message(void, nil)); err != nil {
			return err
		}
	}
	return stream.Purge(ctx, jetstream.WithPurgeSubject(void), jetstream.WithPurgeSequence(to+1))
}
