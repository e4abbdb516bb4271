package stream

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"slices"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/alerts/deliver"
	"github.com/wardcast/wardcast/store"
)

// positionPrefix begins the key of each channel's position.
const positionPrefix = "queue."

// Notices is the stream of changes to alerts. It is the outbox's [deliver.Storage].
type Notices struct {
	broker   *broker
	outputs  *Outputs
	channels []string
	replay   bool
}

// addChannels has each new channel begin with the next notice, and not with all of history.
func (n *Notices) addChannels(ctx context.Context) error {
	extent, err := n.broker.extent(ctx, n.broker.alerts)
	if err != nil {
		return err
	}
	data, _ := json.Marshal(deliver.Position{Read: extent.LastSeq})
	for _, channel := range n.channels {
		if _, err := n.broker.shared.Create(ctx, positionPrefix+channel, data); err != nil && !errors.Is(err, jetstream.ErrKeyExists) {
			return err
		}
	}
	if !n.replay {
		return nil
	}
	// A channel that is left out of a replay must not be sent its pages afterwards.
	positions := Bucket{n.broker.shared, positionPrefix}
	names, err := positions.Keys(ctx)
	for _, name := range names {
		if !slices.Contains(n.channels, name) {
			err = errors.Join(err, positions.Delete(ctx, name))
		}
	}
	return err
}

// Position returns a channel's position. If that has gone it fails, and makes a new one for the next call.
func (n *Notices) Position(ctx context.Context, channel string) (deliver.Position, error) {
	at, err := n.broker.position(ctx, channel)
	if errors.Is(err, jetstream.ErrKeyNotFound) {
		err = errors.Join(errors.New("the channel has no place among the notices"), n.addChannels(ctx))
	}
	return at, err
}

func (b *broker) position(ctx context.Context, channel string) (at deliver.Position, err error) {
	entry, err := b.shared.Get(ctx, positionPrefix+channel)
	if err == nil {
		err = json.Unmarshal(entry.Value(), &at)
	}
	return at, err
}

// Save sends outcomes to the store, and then records a channel's position.
func (n *Notices) Save(ctx context.Context, channel string, at deliver.Position, outcomes []deliver.Delivery) error {
	if len(outcomes) > 0 {
		if err := n.outputs.Note(ctx, store.Batch{Deliveries: outcomes}); err != nil {
			return err
		}
	}
	data, _ := json.Marshal(at)
	_, err := n.broker.shared.Put(ctx, positionPrefix+channel, data)
	return err
}

// Follow calls take with a position's unsent notices and then with each later one, until the context ends.
func (n *Notices) Follow(ctx context.Context, from deliver.Position, take func(uint64, alerts.Notice)) error {
	for _, seq := range from.Unsent {
		switch msg, err := n.broker.alerts.GetMsg(ctx, seq); {
		case err == nil:
			take(seq, decodeNotice(msg.Data))
		case errors.Is(err, jetstream.ErrMsgNotFound):
			take(seq, alerts.Notice{})
		default:
			return err
		}
	}
	return n.read(ctx, from.Read, math.MaxUint64, take)
}

// Since calls take with each notice that is stored after a place, and returns without waiting for more.
func (n *Notices) Since(ctx context.Context, after uint64, take func(uint64, alerts.Notice)) error {
	extent, err := n.broker.extent(ctx, n.broker.alerts)
	if err != nil || extent.Msgs == 0 || extent.LastSeq <= after {
		return busy(err)
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return busy(n.read(ctx, after, extent.LastSeq, take))
}

func (n *Notices) read(ctx context.Context, after, last uint64, take func(uint64, alerts.Notice)) error {
	notices := n.broker.follow(ctx, n.broker.alerts, after)
	for batch := range notices.batches {
		for _, d := range batch {
			take(d.seq, decodeNotice(d.data))
		}
		if batch[len(batch)-1].seq >= last {
			return nil
		}
	}
	return notices.err
}

// decodeNotice returns an empty notice for a message that is not one.
func decodeNotice(data []byte) (notice alerts.Notice) {
	if json.Unmarshal(data, &notice) != nil {
		return alerts.Notice{}
	}
	return notice
}
