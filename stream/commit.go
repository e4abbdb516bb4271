package stream

import (
	"context"
	"maps"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/monitor"
	"github.com/wardcast/wardcast/store"
)

// The headers of a partition's output: the last entry of the log that it covers, and the place of its last notice.
const (
	cursorHeader = "Wardcast-Cursor"
	noticeHeader = "Wardcast-Notice"
)

// atomicWorthwhile is the number of notices from which an atomic batch is quicker than a sync for each.
const atomicWorthwhile = 16

func (p partition) out() string { return outPrefix + p.String() }

// claim deposes any other owner of the partition, and learns how far the last one came.
func (w *worker) claim(ctx context.Context) (err error) {
	if w.stateFence, err = w.broker.publish(ctx, message(w.partition.fence(), nil)); err != nil {
		return err
	}
	last, err := w.broker.lastOutput(ctx, w.partition)
	if err != nil {
		return err
	}
	w.outputFence, w.notified = last.seq, last.notice
	return w.writeOutput(ctx, nil, last.cursor)
}

// outputMark is an output's place, and the last entry and the last notice that it covers.
type outputMark struct{ seq, cursor, notice uint64 }

// lastOutput returns zeros if the partition has none.
func (b *broker) lastOutput(ctx context.Context, p partition) (outputMark, error) {
	last, err := lastOn(ctx, b.outputs, p.out())
	if err != nil {
		return outputMark{}, err
	}
	cursor, _ := strconv.ParseUint(last.Header.Get(cursorHeader), 10, 64)
	notice, _ := strconv.ParseUint(last.Header.Get(noticeHeader), 10, 64)
	return outputMark{last.Sequence, cursor, notice}, nil
}

// writeOutput fails if anyone else has written for the partition since we did.
func (w *worker) writeOutput(ctx context.Context, data []byte, cursor uint64) (err error) {
	msg := message(w.partition.out(), data)
	msg.Header.Set(cursorHeader, strconv.FormatUint(cursor, 10))
	msg.Header.Set(noticeHeader, strconv.FormatUint(w.notified, 10))
	w.outputFence, err = w.broker.publish(ctx, msg, jetstream.WithExpectLastSequencePerSubject(w.outputFence))
	w.committed = cursor
	return err
}

// commit sends out what came of the entries up to next.Seq. Erasures, notices and handoffs
// go first: if the worker stops before the cursor moves, the next one sends the same
// again, and JetStream knows the last two by their ids.
func (w *worker) commit(ctx context.Context, out *monitor.Output, next *progress) error {
	rows := output{Batch: store.Batch{Events: out.Events, Rejections: out.Rejections}}
	for i := range out.Results {
		rows.Results = append(rows.Results, &out.Results[i])
	}
	if err := w.noteErasures(ctx, out.Erased); err != nil {
		return err
	}
	notices, stored, err := encodeNotices(out.Notices)
	if err != nil {
		return err
	}
	if err := w.publishNotices(ctx, notices); err != nil {
		return err
	}
	for _, n := range out.Notices {
		w.metrics.notices.WithLabelValues(string(n.Rule), string(n.Change)).Inc()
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
		if forecasts[i], err = f.MarshalJSON(); err != nil {
			return err
		}
	}
	if len(out.Events)+len(out.Forecasts)+len(out.Notices)+len(out.Rejections)+len(out.Erased)+len(out.Handoffs)+len(out.Results) > 0 {
		rows.forecasts, rows.notices = joinLines(forecasts), joinLines(stored)
		data, err := rows.encode()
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

// noteErasures tells every projector of erasures, the scrubber which notices came before them, and any later restore.
func (w *worker) noteErasures(ctx context.Context, erasures []monitor.Erasure) error {
	if len(erasures) == 0 {
		return nil
	}
	notices, err := w.broker.extent(ctx, w.broker.alerts)
	if err != nil {
		return err
	}
	order := output{Notified: notices.LastSeq}
	for _, erased := range erasures {
		order.Erased = append(order.Erased, erased.IDs...)
	}
	data, err := order.encode()
	if err != nil {
		return err
	}
	if err := w.broker.noteErasures(ctx, order.Erased); err != nil {
		return err
	}
	_, err = w.broker.publish(ctx, message(outErasures, data), jetstream.WithExpectLastSequenceForSubject(w.outputFence, w.partition.out()))
	return err
}

type encodedNotice struct {
	subject string
	data    []byte
}

// encodeNotices also returns the JSON of those that the store is to have.
func encodeNotices(notices []alerts.Notice) (all []encodedNotice, stored [][]byte, err error) {
	for i := range notices {
		n := &notices[i]
		data, err := json.Marshal(n, anyText, json.Deterministic(true), json.FormatNilSliceAsNull(true))
		if err != nil {
			return nil, nil, err
		}
		all = append(all, encodedNotice{alertPrefix + wardToken(n.Ward), data})
		if !n.IsErased() {
			stored = append(stored, data)
		}
	}
	return all, stored, nil
}

func (w *worker) publishNotices(ctx context.Context, notices []encodedNotice) error {
	for part := range slices.Chunk(notices, maxBatch) {
		if len(part) >= atomicWorthwhile {
			// One notice that was sent before fails the whole batch; then each goes alone.
			if seq, err := w.broker.publishAtomically(ctx, noticeMessages(part)); err == nil {
				w.notified = seq
				continue
			}
		}
		for _, msg := range noticeMessages(part) {
			seq, err := w.broker.publish(ctx, msg)
			if err != nil {
				return err
			}
			w.notified = max(w.notified, seq)
		}
	}
	return nil
}

// noticeMessages names each notice by its content. A key would not do, as one can
// come again with other news after an erasure or a restore.
func noticeMessages(notices []encodedNotice) []*nats.Msg {
	msgs := make([]*nats.Msg, len(notices))
	for i, n := range notices {
		msgs[i] = message(n.subject, n.data)
		msgs[i].Header.Set(jetstream.MsgIDHeader, hashToken(string(n.data)))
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
	wards, _ := json.Marshal(slices.Collect(maps.Keys(out.Wards)), anyText)
	return w.broker.conn.Publish(changesSubject, wards)
}
