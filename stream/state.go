package stream

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// The streams of state and of blocks keep the last value of each key, in as many parts as it needs.

const (
	partsHeader   = "Wardcast-Parts"
	patientPrefix = statePrefix + "patient."
	fencePrefix   = statePrefix + "fence."
)

// errUnreadable is also what a reader sees if a value of several parts is overwritten meanwhile.
var errUnreadable = errors.New("a checkpoint cannot be read")

func (p partition) fence() string { return fencePrefix + p.String() }
func (p partition) head() string  { return statePrefix + "head." + p.String() }

func patientKey(id string) string { return patientPrefix + hashToken(id) }

// stayKey leads from a stay to its patient, once they have been released.
func stayKey(id string) string { return statePrefix + "stay." + hashToken(id) }

// stateMessages returns the parts of a value that is kept for a while or, if that is zero, for good.
func stateMessages(key string, data []byte, life time.Duration) []*nats.Msg {
	msgs := make([]*nats.Msg, len(data)/maxBody+1)
	for i := range msgs {
		msgs[i] = message(key+"."+strconv.Itoa(i), data[i*maxBody:min(len(data), (i+1)*maxBody)])
		msgs[i].Header.Set(partsHeader, strconv.Itoa(len(msgs)))
		if life > 0 {
			msgs[i].Header.Set(jetstream.MsgTTLHeader, life.String())
		}
	}
	return msgs
}

// writeState stores values all at once, unless another worker has claimed the partition.
func (w *worker) writeState(ctx context.Context, msgs []*nats.Msg) (err error) {
	msgs = append(msgs, message(w.partition.fence(), nil))
	w.stateFence, err = w.broker.publishAtomically(ctx, msgs, jetstream.WithExpectLastSequencePerSubject(w.stateFence))
	return err
}

// stateBatch stores many values with few syncs.
type stateBatch struct {
	broker *broker
	msgs   []*nats.Msg
	size   int
}

// add keeps the given messages in one batch.
func (s *stateBatch) add(ctx context.Context, msgs ...*nats.Msg) error {
	for _, msg := range msgs {
		s.msgs, s.size = append(s.msgs, msg), s.size+len(msg.Data)
	}
	if len(s.msgs) < stepPatients && s.size < stepBytes {
		return nil
	}
	return s.flush(ctx)
}

func (s *stateBatch) flush(ctx context.Context) (err error) {
	if len(s.msgs) > 0 {
		_, err = s.broker.publishAtomically(ctx, s.msgs)
	}
	s.msgs, s.size = nil, 0
	return err
}

// streamOf returns the stream that holds a key.
func (b *broker) streamOf(key string) jetstream.Stream {
	if strings.HasPrefix(key, blockPrefix) {
		return b.blocks
	}
	return b.state
}

// purgeState deletes a key's parts.
func (b *broker) purgeState(ctx context.Context, key string, options ...jetstream.StreamPurgeOpt) error {
	return b.streamOf(key).Purge(ctx, append(options, jetstream.WithPurgeSubject(key+".*"))...)
}

// readState returns a key's value, or nil if it has none.
func (b *broker) readState(ctx context.Context, key string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, b.exchangeTime(0))
	defer cancel()
	first, err := lastOn(ctx, b.streamOf(key), key+".0")
	if err != nil {
		return nil, err
	}
	data := first.Data
	parts, _ := strconv.Atoi(first.Header.Get(partsHeader))
	for i := 1; i < parts; i++ {
		part, err := lastOn(ctx, b.streamOf(key), key+"."+strconv.Itoa(i))
		if err != nil {
			return nil, err
		}
		if part.Sequence != first.Sequence+uint64(i) {
			return nil, fmt.Errorf("%w: part %d of %d is missing or of another version", errUnreadable, i+1, parts)
		}
		data = append(data, part.Data...)
	}
	return data, nil
}
