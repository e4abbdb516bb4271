package stream

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// batchBytes is how much a reader takes at once when it has fallen behind.
const batchBytes = 1 << 20

// A reader asks for pullBytes ahead, since all other replies on the connection wait behind those, its own large bodies too.
// So few bytes never hold pullMessages, which leaves room in the client's queue for the server's status messages.
const pullBytes, pullMessages = 2 << 20, 1 << 15

// delivery is a stored message.
type delivery struct {
	seq     uint64
	stored  time.Time
	subject string
	header  nats.Header
	data    []byte
}

// cursor yields a stream's messages in order, in batches of whatever is waiting.
type cursor struct {
	// batches is closed on a failure, or when the context ends; err then says why.
	batches chan []delivery
	err     error
}

// follow reads the messages after a place in a stream: those on some subjects, or all.
func (b *broker) follow(ctx context.Context, stream jetstream.Stream, after uint64, subjects ...string) *cursor {
	c := &cursor{batches: make(chan []delivery)}
	singles := make(chan delivery)
	ended := make(chan error, 1)
	go func() {
		defer close(singles)
		ended <- b.consume(ctx, stream, after, subjects, singles)
	}()
	go func() {
		defer close(c.batches)
		gather(ctx, singles, c.batches)
		c.err = <-ended
	}()
	return c
}

// followKeys reads the values in the shared bucket under a key or a wildcard, and then each new one.
func (b *broker) followKeys(ctx context.Context, keys string) (*cursor, error) {
	bucket, err := b.js.Stream(ctx, sharedStream)
	if err != nil {
		return nil, err
	}
	return b.follow(ctx, bucket, 0, "$KV."+bucketName+"."+keys), nil
}

// readUpTo returns the place up to which a stream has nothing unread, given how far each of some subjects has been read.
func (b *broker) readUpTo(ctx context.Context, stream jetstream.Stream, read map[string]uint64) (uint64, error) {
	before, err := b.js.Stream(ctx, nameOf(stream))
	if err != nil {
		return 0, err
	}
	reached := before.CachedInfo().State.LastSeq
	for subject, seq := range read {
		if seq >= reached {
			continue
		}
		next, err := stream.GetMsg(ctx, seq+1, jetstream.WithGetMsgSubject(subject))
		if err == nil {
			reached = min(reached, next.Sequence-1)
		} else if !errors.Is(err, jetstream.ErrMsgNotFound) {
			return 0, err
		}
	}
	after, err := b.js.Stream(ctx, nameOf(stream))
	if err != nil || serverOf(after) != serverOf(before) { // a new leader may answer before it has caught up
		return 0, err
	}
	return reached, nil
}

// serverOf names the server that led a stream when it was last described.
func serverOf(stream jetstream.Stream) string {
	return cmp.Or(stream.CachedInfo().Cluster, &jetstream.ClusterInfo{}).Leader
}

// waiting returns the next batch if there is one already.
func (c *cursor) waiting() []delivery {
	select {
	case batch := <-c.batches:
		return batch
	default:
		return nil
	}
}

// consume uses an ordered consumer: a durable one may reorder messages when it fails over.
func (b *broker) consume(ctx context.Context, stream jetstream.Stream, after uint64, subjects []string, to chan<- delivery) error {
	yield := func(d delivery) error {
		select {
		case to <- d:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	err := b.recall(ctx, stream, after, func(d delivery) error {
		if len(subjects) > 0 && !slices.Contains(subjects, d.subject) {
			return nil
		}
		return yield(d)
	})
	if err != nil {
		return err
	}
	if stream != b.inbox { // whose headers are a producer's
		yield = b.withBodies(ctx, yield)
	}
	setup, cancel := context.WithTimeout(ctx, requestTime)
	defer cancel()
	consumer, err := stream.OrderedConsumer(setup, jetstream.OrderedConsumerConfig{
		FilterSubjects: subjects, DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: after + 1,
		InactiveThreshold: time.Minute, MaxResetAttempts: 1,
	})
	if err != nil {
		return err
	}
	ahead := max(pullBytes, 2*int(b.conn.MaxPayload())) // a message over the limit would never come
	messages, err := consumer.Messages(jetstream.PullMaxMessagesWithBytesLimit(pullMessages, ahead), jetstream.PullHeartbeat(time.Second))
	if err != nil {
		return err
	}
	defer messages.Stop()
	for {
		msg, err := messages.Next(jetstream.NextContext(ctx))
		if err != nil {
			return err
		}
		metadata, err := msg.Metadata()
		if err != nil {
			return err
		}
		if err := yield(delivery{metadata.Sequence.Stream, metadata.Timestamp, msg.Subject(), msg.Headers(), msg.Data()}); err != nil {
			return err
		}
	}
}

// gather adds messages to a batch until its reader takes it, or it reaches batchBytes.
func gather(ctx context.Context, singles <-chan delivery, batches chan<- []delivery) {
	var batch []delivery
	for size := 0; ; {
		in, out := singles, batches
		if size >= batchBytes {
			in = nil
		} else if len(batch) == 0 {
			out = nil
		}
		select {
		case d, ok := <-in:
			if !ok {
				return
			}
			batch, size = append(batch, d), size+len(d.data)+len(d.subject)
		case out <- batch:
			batch, size = nil, 0
		case <-ctx.Done():
			return
		}
	}
}
