package stream

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/monitor"
	"github.com/wardcast/wardcast/store"
)

// cursorHeader, on a partition's output, is the last entry of the log that it covers.
const cursorHeader = "Wardcast-Cursor"

// atomicWorthwhile is the number of notices from which an atomic batch is quicker than a sync for each.
const atomicWorthwhile = 16

func (p partition) out() string { return outPrefix + p.String() }

// claim deposes any other owner of the partition, and learns how far the last one came.
func (w *worker) claim(ctx context.Context) (err error) {
	if w.stateFence, err = w.broker.publish(ctx, message(w.partition.fence(), nil)); err != nil {
		return err
	}
	if w.outputFence, w.committed, err = w.broker.lastOutput(ctx, w.partition); err != nil {
		return err
	}
	return w.writeOutput(ctx, nil, w.committed)
}

// lastOutput returns the place and the cursor of a partition's last output; zeros if it has none.
func (b *broker) lastOutput(ctx context.Context, p partition) (seq, cursor uint64, err error) {
	last, err := lastOn(ctx, b.outputs, p.out())
	if err != nil {
		return 0, 0, err
	}
	cursor, _ = strconv.ParseUint(last.Header.Get(cursorHeader), 10, 64)
	return last.Sequence, cursor, nil
}

// writeOutput fails if anyone else has written for the partition since we did.
func (w *worker) writeOutput(ctx context.Context, data []byte, cursor uint64) (err error) {
	msg := message(w.partition.out(), data)
	msg.Header.Set(cursorHeader, strconv.FormatUint(cursor, 10))
	w.outputFence, err = w.broker.publish(ctx, msg, jetstream.WithExpectLastSequencePerSubject(w.outputFence))
	w.committed = cursor
	return err
}

// commit sends out what came of the entries up to next.Seq. Notices and handoffs
// go first: if the worker stops before the cursor moves, the next one sends the same
// again, and JetStream knows them by their ids.
func (w *worker) commit(ctx context.Context, out *monitor.Output, next *progress) error {
	if err := w.publishNotices(ctx, out.Notices); err != nil {
		return err
	}
	for _, handoff := range out.Handoffs {
		seq, err := w.appender.input(ctx, w.broker.partitionOf(handoff.To).log(), monitor.Input{Handoff: &handoff}, jetstream.WithMsgID(handoff.ID))
		if err != nil {
			return err
		}
		next.Forwarded = max(next.Forwarded, seq)
	}
	forecasts := make([][]byte, len(out.Forecasts))
	for i, f := range out.Forecasts {
		var err error
		if forecasts[i], err = f.MarshalJSON(); err != nil {
			return err
		}
	}
	if len(out.Events)+len(out.Forecasts)+len(out.Notices)+len(out.Rejections)+len(out.Erased)+len(out.Handoffs) > 0 {
		rows := output{Batch: store.Batch{Events: out.Events, Notices: out.Notices, Rejections: out.Rejections}}
		for _, erased := range out.Erased {
			rows.Erased = append(rows.Erased, erased.IDs...)
		}
		data, err := encodeOutput(rows, forecasts)
		if err != nil {
			return err
		}
		if err := w.writeOutput(ctx, data, next.Seq); err != nil {
			return err
		}
	}
	w.metrics.eventsProcessed.Add(float64(len(out.Events)))
	return w.broadcast(out, forecasts)
}

func (w *worker) publishNotices(ctx context.Context, notices []alerts.Notice) error {
	for part := range slices.Chunk(notices, maxBatch) {
		if len(part) >= atomicWorthwhile {
			// One notice that was sent before fails the whole batch; then each goes alone.
			if _, err := w.broker.publishAtomically(ctx, noticeMessages(part)); err == nil {
				continue
			}
		}
		for _, msg := range noticeMessages(part) {
			if _, err := w.broker.publish(ctx, msg); err != nil {
				return err
			}
		}
	}
	for _, n := range notices {
		w.metrics.notices.WithLabelValues(string(n.Rule), string(n.Change)).Inc()
	}
	return nil
}

// noticeMessages names each notice by its content. A key would not do, as one can
// come again with other news after an erasure or a restore.
func noticeMessages(notices []alerts.Notice) []*nats.Msg {
	msgs := make([]*nats.Msg, len(notices))
	for i, n := range notices {
		data, _ := json.Marshal(n) // a notice always encodes
		msgs[i] = message(alertPrefix+wardToken(n.Ward), data)
		msgs[i].Header.Set(jetstream.MsgIDHeader, hashToken(string(data)))
	}
	return msgs
}

// broadcast publishes forecasts and changed wards to current subscribers. Forecasts are kept in the store, not in a stream of their own.
func (w *worker) broadcast(out *monitor.Output, forecasts [][]byte) error {
	for i, data := range forecasts {
		if out.Forecasts[i].Silent {
			continue
		}
		if err := w.broker.conn.Publish(forecastPrefix+wardToken(out.Forecasts[i].Ward), data); err != nil {
			return err
		}
	}
	if len(out.Wards) == 0 {
		return nil
	}
	wards, _ := json.Marshal(slices.Collect(maps.Keys(out.Wards)))
	return w.broker.conn.Publish(changesSubject, wards)
}
