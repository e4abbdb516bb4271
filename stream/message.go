package stream

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	// maxBody leaves room for headers in the 1 MiB that NATS allows a message.
	maxBody = 900 << 10
	// maxBatch is the most messages in an atomic batch.
	maxBatch = 1000

	spillHeader = "Wardcast-Object"
	spillPrefix = "spill/"
)

// publish stores a message, and returns its place in the stream once that is durable.
// A body too large for a message is put in the object store, where follow finds it.
func (b *broker) publish(ctx context.Context, msg *nats.Msg, options ...jetstream.PublishOpt) (uint64, error) {
	ctx, cancel := context.WithTimeout(ctx, b.exchangeTime(len(msg.Data)))
	defer cancel()
	if len(msg.Data) > maxBody {
		name := spillPrefix + rand.Text()
		if _, err := b.objects.PutBytes(ctx, name, msg.Data); err != nil {
			return 0, err
		}
		msg.Data = nil
		msg.Header.Set(spillHeader, name)
	}
	ends := b.folder.ends()
	ack, err := b.js.PublishMsg(ctx, msg, options...)
	if err != nil {
		return 0, err
	}
	if b.folder == nil || ack.Duplicate {
		return ack.Sequence, nil
	}
	return ack.Sequence, b.folder.reach(ack.Stream, ends[ack.Stream]+1, ack.Sequence)
}

// exchangeTime bounds an exchange of so many bytes.
func (b *broker) exchangeTime(size int) time.Duration {
	if isEmbedded(b.conn) {
		return stallTime
	}
	return requestTime + time.Duration(size/maxBody)*time.Second
}

// chunkPrefix, with an object's id, is the subject of its bytes.
const chunkPrefix = "$O." + bucketName + ".C."

// object reads a model or a spilled body. It asks for one chunk at a time, so
// no deadline covers the whole, and a chunk that is gone is not waited for.
func (b *broker) object(ctx context.Context, name string) ([]byte, error) {
	info, err := b.objects.GetInfo(ctx, name)
	if err != nil {
		return nil, err
	}
	chunks, err := b.js.Stream(ctx, objectStream)
	if err != nil {
		return nil, err
	}
	var data []byte
	digest := sha256.New()
	err = each(ctx, chunks, chunkPrefix+info.NUID, 0, math.MaxUint64, func(chunk delivery) error {
		data = append(data, chunk.data...)
		digest.Write(chunk.data)
		return nil
	})
	if err == nil && jetstream.GetObjectDigestValue(digest) != info.Digest {
		err = jetstream.ErrDigestMismatch
	}
	return data, err
}

// objectIsLost tells an object that is absent or damaged from a failure of NATS.
func objectIsLost(err error) bool {
	return errors.Is(err, jetstream.ErrObjectNotFound) || errors.Is(err, jetstream.ErrBadObjectMeta) || errors.Is(err, jetstream.ErrDigestMismatch)
}

// publishAtomically stores all of the messages or none, and returns the place of the last.
// It syncs once however many there are, but costs as much as a dozen single messages.
func (b *broker) publishAtomically(ctx context.Context, msgs []*nats.Msg, options ...jetstream.PublishOpt) (uint64, error) {
	id := rand.Text()
	for i, msg := range msgs {
		msg.Header.Set("Nats-Batch-Id", id)
		msg.Header.Set("Nats-Batch-Sequence", strconv.Itoa(i+1))
	}
	last := msgs[len(msgs)-1]
	last.Header.Set("Nats-Batch-Commit", "1")
	for _, msg := range msgs[:len(msgs)-1] {
		if err := b.conn.PublishMsg(msg); err != nil {
			return 0, err
		}
	}
	return b.publish(ctx, last, options...)
}

func message(subject string, data []byte) *nats.Msg {
	return &nats.Msg{Subject: subject, Data: data, Header: nats.Header{}}
}

// lastOn returns the last message stored under a subject, or an empty one with sequence 0.
func lastOn(ctx context.Context, stream jetstream.Stream, subject string) (*jetstream.RawStreamMsg, error) {
	msg, err := stream.GetLastMsgForSubject(ctx, subject)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return &jetstream.RawStreamMsg{}, nil
	}
	return msg, err
}

// joinFrames puts each of several parts after its length.
func joinFrames(frames ...[]byte) []byte {
	room := 0
	for _, frame := range frames {
		room += binary.MaxVarintLen32 + len(frame)
	}
	data := make([]byte, 0, room)
	for _, frame := range frames {
		data = append(binary.AppendUvarint(data, uint64(len(frame))), frame...)
	}
	return data
}

// splitFrames returns the first n parts. Any that are absent are empty.
func splitFrames(data []byte, n int) ([][]byte, error) {
	frames := make([][]byte, n)
	for i := 0; i < n && len(data) > 0; i++ {
		length, size := binary.Uvarint(data)
		if size <= 0 || length > uint64(len(data)-size) {
			return nil, fmt.Errorf("part %d of the message is cut short", i+1)
		}
		frames[i], data = data[size:][:length], data[size:][length:]
	}
	return frames, nil
}
