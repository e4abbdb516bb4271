package stream

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/clinical/result"
	"github.com/wardcast/wardcast/internal/retry"
	"github.com/wardcast/wardcast/store"
)

// Store is where outputs end up. It keeps its own place among them, so one that
// is new, or restored from a backup, catches up by itself.
type Store interface {
	Append(context.Context, store.Batch) error
	Events(ctx context.Context, patient string, knownAt time.Time) ([]clinical.Event, error)
	Erase(ctx context.Context, patients ...string) error
	// Position fails, as every read does, once Refuse has given a reason. Reached still answers.
	Position(ctx context.Context, log string) (uint64, error)
	Reached(ctx context.Context, log string) (uint64, error)
	Refuse(why error)
}

// output is a message for the store: patients to erase, and then rows to add.
// It travels in three frames: JSON, packed events, and forecasts as JSON Lines.
type output struct {
	Erased   []string `json:"erased,omitempty"`
	Notified uint64   `json:"notified,omitempty"` // the last notice before the erasures
	// Results are for the hospital's record, not for the store. Each is known by its index, so an erasure leaves nil.
	Results []*result.Result `json:"results,omitempty"`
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

// Outputs is the stream of rows on their way to the store.
type Outputs struct {
	broker *broker
	store  Store
}

// Note makes rows durable on their way to the store. It does not wait for the store.
func (o *Outputs) Note(ctx context.Context, rows store.Batch) error {
	data, err := encodeOutput(output{Batch: rows}, nil)
	if err != nil {
		return err
	}
	_, err = o.broker.publish(ctx, message(outNotes, data))
	return busy(err)
}

// Audit adds to the audit trail.
func (o *Outputs) Audit(ctx context.Context, access store.Access) error {
	return o.Note(ctx, store.Batch{Audit: []store.Access{access}})
}

// Stored returns once all that has been put out is in the store.
func (o *Outputs) Stored(ctx context.Context) error {
	outputs, err := o.broker.extent(ctx, o.broker.outputs)
	if err != nil {
		return busy(err)
	}
	// It waits for as long as the store makes progress.
	reached, progressed := uint64(0), time.Now()
	waiting := func(err error) bool { return errors.Is(err, errBehind) && time.Since(progressed) < patience }
	return busy(retry.Policy{First: time.Millisecond, Longest: 50 * time.Millisecond, If: waiting}.Do(ctx, func() error {
		position, err := o.store.Position(ctx, o.broker.id)
		if err != nil || position >= outputs.LastSeq {
			return err
		}
		if position > reached {
			reached, progressed = position, time.Now()
		}
		return fmt.Errorf("the store is %w", errBehind)
	}))
}
