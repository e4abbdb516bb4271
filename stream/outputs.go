package stream

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/clinical/result"
	"github.com/wardcast/wardcast/internal/retry"
	"github.com/wardcast/wardcast/store"
)

// Store is where outputs end up. It keeps its own place among each partition's, so one
// that is new, or restored from a backup, catches up by itself. The methods are [store.Store]'s.
type Store interface {
	Append(context.Context, store.Batch) error
	Events(ctx context.Context, patient string, knownAt time.Time) ([]clinical.Event, error)
	Erase(ctx context.Context, patients ...string) error
	Share(shared bool)
	Advance(ctx context.Context, log string, seq uint64, parts ...int) error
	Reached(ctx context.Context, log string, parts int) ([]uint64, error)
	Refuse(why error)
	Refusal() error
}

// output is a message for the store: patients to erase, and then rows to add.
// It travels in four frames: its JSON, and then each of its unexported fields.
type output struct {
	Erased   []string `json:"erased,omitempty"`
	Notified uint64   `json:"notified,omitempty"` // the last notice before the erasures
	// Results are for the hospital's record, not for the store. Each is known by its index, so an erasure leaves nil.
	Results []*result.Result `json:"results,omitempty"`
	store.Batch

	events []byte // packed
	// These are JSON Lines. They are encoded once, for subscribers and the store alike.
	forecasts, notices []byte
}

func (out output) encode() ([]byte, error) {
	if len(out.Events) > 0 {
		out.events, out.Events = clinical.Pack(slices.Values(out.Events)), nil
	}
	rest, err := json.Marshal(out)
	return joinFrames(rest, out.events, out.forecasts, out.notices), err
}

func joinLines(lines [][]byte) []byte { return bytes.Join(lines, []byte("\n")) }

func decodeOutput(data []byte) (out output, err error) {
	frames, err := splitFrames(data, 4)
	if err != nil || len(data) == 0 { // a worker's claim is empty
		return out, err
	}
	err = json.Unmarshal(frames[0], &out)
	out.events, out.forecasts, out.notices = frames[1], frames[2], frames[3]
	return out, err
}

// addTo adds the output's rows to a batch. After an error, it has added those that could be read.
func (out output) addTo(rows *store.Batch) (err error) {
	rows.Events, err = clinical.Unpack(rows.Events, out.events)
	for line := range bytes.Lines(out.forecasts) {
		err = cmp.Or(err, rows.AddEncodedForecast(line))
	}
	for line := range bytes.Lines(out.notices) {
		err = cmp.Or(err, rows.AddEncodedNotice(line))
	}
	rows.Forecasts, rows.Notices = append(rows.Forecasts, out.Forecasts...), append(rows.Notices, out.Notices...)
	rows.Deliveries, rows.Rejections = append(rows.Deliveries, out.Deliveries...), append(rows.Rejections, out.Rejections...)
	rows.Audit, rows.Occupancy = append(rows.Audit, out.Audit...), append(rows.Occupancy, out.Occupancy...)
	return err
}

// Outputs is the stream of rows on their way to the store.
type Outputs struct {
	broker *broker
	store  Store
}

// Note makes rows durable on their way to the store. It does not wait for the store.
func (o *Outputs) Note(ctx context.Context, rows store.Batch) error {
	data, err := output{Batch: rows}.encode()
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
		position, err := o.position(ctx)
		if err != nil || position >= outputs.LastSeq {
			return err
		}
		if position > reached {
			reached, progressed = position, time.Now()
		}
		_ = o.broker.conn.Publish(awaitedSubject, strconv.AppendUint(nil, outputs.LastSeq, 10)) // without it, the projectors only take longer
		return fmt.Errorf("the store is %w", errBehind)
	}))
}

// position returns the place up to which the store has every output. It fails while the store refuses reads.
func (o *Outputs) position(ctx context.Context) (uint64, error) {
	if err := o.store.Refusal(); err != nil {
		return 0, err
	}
	return o.broker.stored(ctx, o.store)
}

// guard has this process's store refuse to be read while it lacks history that the outputs cannot give back.
func (o *Outputs) guard(ctx context.Context) error {
	for {
		stored, err := o.broker.stored(ctx, o.store)
		var lost uint64
		if err == nil {
			lost, err = o.broker.lastLost(ctx, o.broker.outputs, stored)
		}
		if err == nil && lost > 0 {
			o.store.Refuse(damage([]Finding{lacking(stored, lost)}))
		} else if err == nil {
			o.store.Refuse(nil)
		}
		if !sleep(ctx, storeCheckInterval) {
			return nil
		}
	}
}

// stored returns the place up to which a store has every output.
func (b *broker) stored(ctx context.Context, history Store) (uint64, error) {
	positions, err := b.positions(ctx, history)
	return slices.Min(positions), err
}

// positions returns a store's place among the outputs of each partition, even with an error.
// A store from before a restore is good up to where the backup's outputs began.
func (b *broker) positions(ctx context.Context, history Store) ([]uint64, error) {
	positions, err := history.Reached(ctx, b.id, b.partitions)
	log := b.log.CachedInfo().Config.Metadata
	if slices.Min(positions) > 0 || err != nil || log["restore"] == "" {
		return positions, err
	}
	earlier, err := history.Reached(ctx, cmp.Or(log["restored_from"], log["id"]), b.partitions)
	for p := range positions {
		positions[p] = cmp.Or(positions[p], min(earlier[p], max(b.outputs.CachedInfo().Config.FirstSeq, 1)-1))
	}
	return positions, err
}
