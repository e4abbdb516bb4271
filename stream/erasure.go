package stream

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/internal/retry"
	"github.com/wardcast/wardcast/monitor"
)

const (
	// erasedPrefix begins the key of each erasure, so that a restore can leave the patient out.
	erasedPrefix = "erased."
	// scrubKey is present while an erased patient may still be in some file. Each erasure gives it a new value.
	scrubKey = "scrub"
	// scrubPatience is how long Erase waits for the files to be rewritten.
	scrubPatience = 30 * time.Minute
)

type erasure struct {
	Patient string    `json:"patient"`
	Time    time.Time `json:"time"`
}

// Erase removes a patient, under every id that they have had, from the workers, the register, the store
// and the files of every stream. If it fails after the workers have heard, the rest still follows.
func (l *Log) Erase(ctx context.Context, patient string) error {
	if err := errors.Join(l.Settle(ctx), l.outputs.Stored(ctx)); err != nil {
		return err
	}
	events, err := l.outputs.store.Events(ctx, patient, time.Time{})
	if err != nil {
		return err
	}
	if err := l.command(ctx, l.broker.partitionOf(patient), monitor.Input{Handoff: &monitor.Handoff{To: patient, Erase: true}}); err != nil {
		return err
	}
	if err := l.Settle(ctx); err != nil {
		return err
	}
	if err := l.register.release(ctx, events); err != nil {
		return busy(err)
	}
	if err := l.outputs.Stored(ctx); err != nil {
		return err
	}
	return retry.Policy{First: 20 * time.Millisecond, Longest: time.Second, Limit: scrubPatience, If: retry.On(errBehind)}.Do(ctx, func() error {
		pending, err := Bucket{l.broker.shared, ""}.Get(ctx, scrubKey)
		if pending != nil {
			return busy(fmt.Errorf("the rewriting of the files is %w", errBehind))
		}
		return err
	})
}

// Holds reports whether a worker or a checkpoint has a record of a patient. That may outlast the store's.
func (l *Log) Holds(ctx context.Context, patient string) (bool, error) {
	held, err := askHolds.one(ctx, l.asker, l.broker.partitionOf(patient), patient)
	if held || err != nil {
		return held, err
	}
	saved, err := l.broker.readState(ctx, patientKey(patient))
	return saved != nil, busy(err)
}

var askHolds = newQuestion("holds", func(_ context.Context, w *worker, patient string) (bool, error) {
	return locked(w, func(m *monitor.Monitor) bool { return m.Knows(patient) }), nil
})

func (b *broker) noteErasures(ctx context.Context, patients []string) error {
	for _, id := range patients {
		value, _ := json.Marshal(erasure{id, time.Now().UTC()})
		if err := (Bucket{b.shared, erasedPrefix}).Put(ctx, hashToken(id), value); err != nil {
			return err
		}
	}
	return nil
}

func (b *broker) erasures(ctx context.Context) ([]erasure, error) {
	bucket := Bucket{b.shared, erasedPrefix}
	keys, err := bucket.Keys(ctx)
	erasures := make([]erasure, len(keys))
	for i, key := range keys {
		value, failed := bucket.Get(ctx, key)
		err = errors.Join(err, failed, json.Unmarshal(value, &erasures[i]))
	}
	return erasures, err
}

func (b *broker) requestScrub(ctx context.Context) error {
	return Bucket{b.shared, ""}.Put(ctx, scrubKey, []byte(rand.Text()))
}

// erasedAt has the place of each patient's last erasure in one stream. What came later is a new record.
type erasedAt map[string]uint64

func (e erasedAt) covers(patient string, seq uint64) bool { return seq < e[patient] }

func (b *broker) erasedInLog(ctx context.Context, after, last uint64) (erasedAt, error) {
	erased := erasedAt{}
	return erased, b.walk(ctx, b.log, after, last, func(d delivery) error {
		if in := decodeControl(d); in.Handoff != nil && in.Handoff.Erase {
			erased[in.Handoff.To] = d.seq
		}
		return nil
	})
}

// erasedInOutputs also returns where the erasures lie among the notices.
func (b *broker) erasedInOutputs(ctx context.Context, last uint64) (inOutputs, inNotices erasedAt, err error) {
	inOutputs, inNotices = erasedAt{}, erasedAt{}
	return inOutputs, inNotices, b.walk(ctx, b.outputs, 0, last, func(d delivery) error {
		if isFiller(outputStream, d.subject) {
			return nil
		}
		out, _ := decodeOutput(d.data) // the projector sets aside what cannot be read
		for _, id := range out.Erased {
			inOutputs[id], inNotices[id] = d.seq, out.Notified+1
		}
		return nil
	})
}

// stillErased returns the patients whom a stretch of the outputs erases, and then has no events of.
func (b *broker) stillErased(ctx context.Context, after, last uint64) ([]string, error) {
	erased := map[string]bool{}
	err := b.walk(ctx, b.outputs, after, last, func(d delivery) error {
		if isFiller(outputStream, d.subject) {
			return nil
		}
		out, _ := decodeOutput(d.data) // the projector sets aside what cannot be read
		for _, id := range out.Erased {
			erased[id] = true
		}
		return clinical.Unpacked(out.events, func(e *clinical.Event) { delete(erased, e.Patient) })
	})
	if err != nil {
		return nil, err
	}
	return slices.Collect(maps.Keys(erased)), nil
}

// decodeControl reads an entry without its events. What is no entry gives an empty input.
func decodeControl(d delivery) (in monitor.Input) {
	if frames, err := splitFrames(d.data, 1); err == nil && !isFiller(logStream, d.subject) && json.Unmarshal(frames[0], &in) == nil {
		return in
	}
	return monitor.Input{}
}

// redactEntry returns an entry without the erased patients, and without people's answers to the given alerts.
func (e erasedAt) redactEntry(d delivery, partitions int, theirAlerts map[string]bool) ([]byte, error) {
	in := decodeControl(d)
	if in.Handoff != nil && !in.Handoff.Erase && e.covers(in.Handoff.To, d.seq) ||
		in.Action != nil && theirAlerts[in.Action.Alert] || in.Worry != nil && e.covers(in.Worry.Patient, d.seq) {
		control, err := json.Marshal(monitor.Input{Now: in.Now})
		return joinFrames(control), err
	}
	frames, err := splitFrames(d.data, partitions+1)
	for i := 1; i < len(frames) && err == nil; i++ {
		frames[i], err = e.redactEvents(frames[i], d.seq)
	}
	return joinFrames(frames...), err
}

func (e erasedAt) redactEvents(packed []byte, seq uint64) ([]byte, error) {
	events, err := clinical.Unpack(nil, packed)
	return clinical.Pack(slices.Values(slices.DeleteFunc(events, func(event clinical.Event) bool { return e.covers(event.Patient, seq) }))), err
}

// redactOutput returns an output without the erased patients' rows, but for the audit trail.
func (e erasedAt) redactOutput(d delivery) ([]byte, error) {
	out, err := decodeOutput(d.data)
	if err != nil || len(d.data) == 0 {
		return nil, err
	}
	if out.events, err = e.redactEvents(out.events, d.seq); err != nil {
		return nil, err
	}
	gone := func(patient string) bool { return e.covers(patient, d.seq) }
	out.Drop(gone)
	for i, r := range out.Results {
		if r != nil && gone(r.Patient) {
			out.Results[i] = nil
		}
	}
	for _, lines := range []*[]byte{&out.forecasts, &out.notices} {
		if *lines, err = withoutPatients(*lines, gone); err != nil {
			return nil, err
		}
	}
	return out.encode()
}

// withoutPatients drops the lines of JSON that are about some patients.
func withoutPatients(lines []byte, gone func(patient string) bool) ([]byte, error) {
	var kept [][]byte
	for line := range bytes.Lines(lines) {
		var about struct {
			Patient string `json:"patient"`
		}
		if err := jsonv2.Unmarshal(line, &about, anyText); err != nil {
			return nil, err
		}
		if !gone(about.Patient) {
			kept = append(kept, bytes.TrimSpace(line))
		}
	}
	return joinLines(kept), nil
}
