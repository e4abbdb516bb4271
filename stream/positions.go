package stream

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/wardcast/wardcast/alerts/deliver"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/store"
)

// positionPrefix begins the key of each recipient's position.
const positionPrefix = "queue."

// position is a recipient's value in the bucket.
type position struct {
	deliver.Position
	// Replay says that it was saved under the event clock.
	Replay bool `json:"replay,omitempty"`
	saved  time.Time
}

// position asks the bucket's leader. The bucket's own Get may be answered by a replica that lacks the last save,
// and a queue that started from that would repeat pages, or miss those that were handed over to it.
func (b *broker) position(ctx context.Context, key string) (at position, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTime)
	defer cancel()
	js, err := b.conn.JetStream()
	if err != nil {
		return at, err
	}
	msg, err := js.GetLastMsg(sharedStream, keyPrefix+key, nats.Context(ctx))
	if errors.Is(err, nats.ErrMsgNotFound) || err == nil && msg.Header.Get("KV-Operation") != "" { // or was deleted
		return at, jetstream.ErrKeyNotFound
	} else if err != nil {
		return at, err
	}
	at.saved = msg.Time
	err = json.Unmarshal(msg.Data, &at)
	return at, err
}

// outboxStorage is the outbox's [deliver.Storage].
type outboxStorage struct {
	*Notices
	outputs    *Outputs
	recipients []deliver.Recipient
	replay     bool
	prefix     string // of the positions' keys
}

// Position makes a recipient a new position if it has lost its own.
func (s *outboxStorage) Position(ctx context.Context, id string) (deliver.Position, error) {
	at, err := s.broker.position(ctx, s.prefix+id)
	if errors.Is(err, jetstream.ErrKeyNotFound) {
		all, err := s.Positions(ctx)
		return all[id], err
	}
	return at.Position, err
}

// Positions first gives each new recipient a position. That is at the next notice,
// or where a recipient that was in use until now stopped reading.
func (s *outboxStorage) Positions(ctx context.Context) (map[string]deliver.Position, error) {
	start, err := s.Last(ctx)
	if err != nil {
		return nil, err
	}
	ids, err := Bucket{s.broker.shared, s.prefix}.Keys(ctx)
	if err != nil {
		return nil, err
	}
	all := map[string]deliver.Position{}
	for _, id := range ids {
		at, err := s.broker.position(ctx, s.prefix+id)
		gone := !slices.ContainsFunc(s.recipients, func(r deliver.Recipient) bool { return r.ID() == id })
		switch {
		case errors.Is(err, jetstream.ErrKeyNotFound): // the leader has just handed it over
			continue
		case err != nil:
			return nil, err
		case gone && (s.replay || at.Replay): // a replay's pages go to nobody who was left out of it
			if err := s.Remove(ctx, id); err != nil {
				return nil, err
			}
			continue
		case gone && time.Since(at.saved) < clinical.Day:
			start = min(start, at.Read)
		}
		all[id] = at.Position
	}
	for _, to := range s.recipients {
		if _, known := all[to.ID()]; known {
			continue
		}
		all[to.ID()] = deliver.Position{Channel: to.Name, Address: to.Address, Read: start, New: true}
		if _, err := s.broker.shared.Create(ctx, s.prefix+to.ID(), s.encode(all[to.ID()])); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (s *outboxStorage) encode(at deliver.Position) []byte {
	data, _ := json.Marshal(position{Position: at, Replay: s.replay}) // it always encodes
	return data
}

func (s *outboxStorage) Save(ctx context.Context, id string, at deliver.Position) error {
	_, err := s.broker.shared.Put(ctx, s.prefix+id, s.encode(at))
	return err
}

func (s *outboxStorage) Remove(ctx context.Context, id string) error {
	if err := s.broker.shared.Delete(ctx, s.prefix+id); !errors.Is(err, jetstream.ErrKeyNotFound) {
		return err
	}
	return nil
}

func (s *outboxStorage) Record(ctx context.Context, outcomes []deliver.Delivery) error {
	if len(outcomes) == 0 {
		return nil
	}
	return s.outputs.Note(ctx, store.Batch{Deliveries: outcomes})
}
