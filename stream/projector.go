package stream

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"time"

	"golang.org/x/time/rate"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/store"
)

// Store is where outputs end up. It keeps its own place among them, so one that
// is new, or restored from a backup, catches up by itself.
type Store interface {
	Append(context.Context, store.Batch) error
	Erase(ctx context.Context, patient string) error
	Position(ctx context.Context, log string) (uint64, error)
}

// output is a message for the store: patients to erase, and then rows to add.
// It travels in three frames: JSON, packed events, and forecasts as JSON Lines.
type output struct {
	Erased []string `json:"erased,omitempty"`
	store.Batch
}

// encodeOutput takes the forecasts ready encoded, since subscribers need them so too.
func encodeOutput(out output, forecasts [][]byte) ([]byte, error) {
	var events clinical.Packer
	for i := range out.Events {
		events.Add(&out.Events[i])
	}
	out.Events = nil
	rest, err := json.Marshal(out)
	return joinFrames(rest, events.Bytes(), bytes.Join(forecasts, []byte("\n"))), err
}

func decodeOutput(data []byte) (out output, packedEvents, forecasts []byte, err error) {
	frames, err := splitFrames(data, 3)
	if err != nil || len(data) == 0 { // a worker's claim is empty
		return out, nil, nil, err
	}
	err = json.Unmarshal(frames[0], &out)
	return out, frames[1], frames[2], err
}

// Note makes rows durable on their way to the store. It does not wait for the store.
func (s *Stream) Note(ctx context.Context, rows store.Batch) error {
	data, err := encodeOutput(output{Batch: rows}, nil)
	if err != nil {
		return err
	}
	_, err = s.publish(ctx, message(outNotes, data))
	return busy(err)
}

// Audit adds to the audit trail.
func (s *Stream) Audit(ctx context.Context, access store.Access) error {
	return s.Note(ctx, store.Batch{Audit: []store.Access{access}})
}

// Stored returns once all that has been put out is in the store.
func (s *Stream) Stored(ctx context.Context) error {
	outputs, err := s.extent(ctx, s.outputs)
	if err != nil {
		return busy(err)
	}
	reached, deadline := uint64(0), time.Now().Add(patience)
	for pause := time.Millisecond; ; pause = min(2*pause, 50*time.Millisecond) {
		position, err := s.options.Store.Position(ctx, s.id)
		if err != nil || position >= outputs.LastSeq {
			return busy(err)
		}
		if position > reached {
			reached, deadline = position, time.Now().Add(patience)
		}
		if time.Now().After(deadline) || !sleep(ctx, pause) {
			return busy(errors.New("the store is behind"))
		}
	}
}

// A backlog is stored in inserts of about this size. In a large hospital each row changes
// another page of an index, and a larger insert writes a page once for several rows.
const insertBytes, insertEvents = 8 << 20, 100_000

// project copies outputs to the store.
func (s *Stream) project(ctx context.Context) error {
	position, err := s.options.Store.Position(ctx, s.id)
	if err != nil {
		return err
	}
	// ClickHouse wants about one insert a second. A trickle need not wait for that, nor a backlog.
	pace := rate.NewLimiter(1, 20)
	if s.options.PrivateStore {
		pace.SetLimit(10)
	}
	outputs := s.follow(ctx, s.outputs, position)
	var rows store.Batch
	for batch := range outputs.batches {
		rows = store.Batch{Events: rows.Events[:0]}
		taken := 0
		for len(batch) > 0 {
			if err := s.collect(ctx, batch, &rows); err != nil {
				return err
			}
			if taken, batch = taken+size(batch), nil; taken < insertBytes && len(rows.Events) < insertEvents {
				batch = outputs.waiting()
			}
		}
		if err := s.options.Store.Append(ctx, rows); err != nil {
			return err
		}
		if taken < batchBytes/2 {
			_ = pace.Wait(ctx) // if the context has ended, so has the feed
		}
	}
	return outputs.err
}

// collect adds a batch of outputs to the rows that are to be stored next.
func (s *Stream) collect(ctx context.Context, batch []delivery, rows *store.Batch) error {
	for _, d := range batch {
		out, packed, forecasts, err := decodeOutput(d.data)
		if len(out.Erased) > 0 {
			if err := s.erase(ctx, *rows, out.Erased); err != nil {
				return err
			}
			*rows = store.Batch{}
		}
		if err == nil {
			rows.Events, err = clinical.Unpack(rows.Events, packed)
		}
		for line := range bytes.Lines(forecasts) {
			err = cmp.Or(err, rows.AddEncodedForecast(line))
		}
		if errors.Is(err, clinical.ErrNewerPack) {
			return err
		} else if err != nil {
			out.Rejections = append(out.Rejections, damagedMessage("outputs", d, err))
		}
		rows.Forecasts, rows.Notices = append(rows.Forecasts, out.Forecasts...), append(rows.Notices, out.Notices...)
		rows.Deliveries, rows.Rejections = append(rows.Deliveries, out.Deliveries...), append(rows.Rejections, out.Rejections...)
		rows.Audit, rows.Occupancy = append(rows.Audit, out.Audit...), append(rows.Occupancy, out.Occupancy...)
		rows.Position = store.Position{Log: s.id, Seq: d.seq}
	}
	return nil
}

// erase stores the rows that came before an erasure, and then carries it out.
func (s *Stream) erase(ctx context.Context, before store.Batch, patients []string) error {
	err := s.options.Store.Append(ctx, before)
	for _, patient := range patients {
		if err == nil {
			err = s.options.Store.Erase(ctx, patient)
		}
	}
	return err
}

func size(batch []delivery) (total int) {
	for _, d := range batch {
		total += len(d.data)
	}
	return total
}
