package stream

import (
	"context"
	"errors"
	"math"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/alerts/deliver"
)

// Notices is the stream of changes to alerts. Probes pass through it too, and are read as empty notices.
type Notices struct{ broker *broker }

// Last returns the place of the latest notice.
func (n *Notices) Last(ctx context.Context) (uint64, error) {
	extent, err := n.broker.extent(ctx, n.broker.alerts)
	return extent.LastSeq, err
}

// Get returns the notice at a place, which is empty if it has gone.
func (n *Notices) Get(ctx context.Context, seq uint64) (alerts.Notice, error) {
	msg, err := n.broker.alerts.GetMsg(ctx, seq)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return alerts.Notice{}, nil
	} else if err != nil {
		return alerts.Notice{}, err
	}
	return decodeNotice(msg.Data), nil
}

// Follow calls take with each notice after a place, until the context ends.
func (n *Notices) Follow(ctx context.Context, after uint64, take func(deliver.Stored)) error {
	return n.read(ctx, after, math.MaxUint64, take)
}

// Since calls take with each notice that is stored after a place, and returns without waiting for more.
func (n *Notices) Since(ctx context.Context, after uint64, take func(uint64, alerts.Notice)) error {
	last, err := lastOn(ctx, n.broker.alerts, alertPrefix+">") // the stream's own last place may be a gap
	if err != nil || last.Sequence <= after {
		return busy(err)
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return busy(n.read(ctx, after, last.Sequence, func(s deliver.Stored) { take(s.Seq, s.Notice) }))
}

func (n *Notices) read(ctx context.Context, after, last uint64, take func(deliver.Stored)) error {
	notices := n.broker.follow(ctx, n.broker.alerts, after)
	for batch := range notices.batches {
		for _, d := range batch {
			take(deliver.Stored{Notice: decodeNotice(d.data), Seq: d.seq, Time: d.stored})
		}
		if batch[len(batch)-1].seq >= last {
			return nil
		}
	}
	return notices.err
}

// anyText lets bytes that are not UTF-8 through as U+FFFD.
var anyText = jsontext.AllowInvalidUTF8(true)

// decodeNotice returns an empty notice for a message that is not one.
func decodeNotice(data []byte) (notice alerts.Notice) {
	if json.Unmarshal(data, &notice) != nil {
		return alerts.Notice{}
	}
	return notice
}
