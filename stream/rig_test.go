package stream

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"testing"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/clinical/simulate"
	"github.com/wardcast/wardcast/ingest"
	"github.com/wardcast/wardcast/monitor"
	"github.com/wardcast/wardcast/store"
)

var opening = time.Date(2020, 2, 1, 0, 0, 0, 0, time.UTC)

// rig is a real NATS server and a real store, on which processes can be started.
type rig struct {
	t       *testing.T
	server  *Server
	store   *store.Store
	options Options
}

func newRig(t *testing.T) *rig {
	t.Helper()
	r := &rig{t: t, server: must(StartServer(t.TempDir(), "127.0.0.1:0", nil)), store: must(store.Open(t.Context(), t.TempDir()))}
	t.Cleanup(func() { r.server.Close(); r.store.Close() })
	r.options = Options{EventClock: true, Rules: alerts.Defaults(), Reader: &ingest.Reader{}, Store: r.store}
	return r
}

// start joins one more process.
func (r *rig) start() *Stream {
	conn := must(r.server.Connect())
	s := must(Open(r.t.Context(), conn, r.options))
	r.t.Cleanup(func() { s.Close(); conn.Close() })
	return s
}

// crash stops a process with no chance to write anything more.
func crash(s *Stream) {
	s.broker.conn.Close()
	s.Close()
}

func (r *rig) send(s *Stream, events ...clinical.Event) {
	r.t.Helper()
	r.ok(s.Log.Submit(r.t.Context(), events, nil))
	r.ok(s.Log.Settle(r.t.Context()))
}

func (r *rig) upkeep() *Upkeep {
	conn := must(r.server.Connect())
	r.t.Cleanup(conn.Close)
	return must(NewUpkeep(conn, nil, r.options.Store.(*store.Store)))
}

func (r *rig) backUp() *Archive {
	var streams, rows bytes.Buffer
	backup := must(r.upkeep().BeginBackup(r.t.Context()))
	r.ok(errors.Join(r.store.Dump(r.t.Context(), &rows), backup.Dump(r.t.Context(), &streams)))
	opener := func(dump *bytes.Buffer) func() (io.ReadCloser, error) {
		return func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(dump.Bytes())), nil }
	}
	return must(OpenArchive(opener(&streams), opener(&rows)))
}

func (r *rig) trim(s *Stream, before time.Time) error {
	return (&trimmer{broker: s.broker, appender: s.Log.appender, outputs: s.Outputs, channels: func() []string { return nil }}).trim(r.t.Context(), before)
}

func (r *rig) view(s *Stream, stay string) *monitor.View {
	r.t.Helper()
	view, err := s.Queries.Stay(r.t.Context(), stay)
	r.ok(err)
	r.ok(view.Unpack())
	return view
}

func (r *rig) ok(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) eventually(what string, holds func() bool) {
	r.t.Helper()
	ctx, cancel := context.WithTimeout(r.t.Context(), time.Minute)
	defer cancel()
	for !holds() {
		if !sleep(ctx, 10*time.Millisecond) {
			r.t.Fatal("never came about:", what)
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// simulated returns some days in a small simulated hospital.
func simulated(days int) []clinical.Event {
	hospital := must(simulate.New(simulate.Options{Seed: 1, Beds: 60, Start: opening, Full: true}))
	return slices.Collect(hospital.Until(opening.AddDate(0, 0, days)))
}

// admission returns the start of stay "s"+patient.
func admission(patient, ward string, at time.Time) clinical.Event {
	return clinical.Event{Time: at, Patient: patient, Stay: "s" + patient, Kind: clinical.Admit, Ward: ward}
}

// emergency returns a set of observations whose NEWS2 is 9.
func emergency(patient string, at time.Time) (events []clinical.Event) {
	for code, x := range map[string]float64{"resp_rate": 30, "spo2": 85, "heart_rate": 140} {
		events = append(events, clinical.Event{Time: at, Patient: patient, Kind: clinical.Observation, Code: code, Value: clinical.Number(x)})
	}
	return events
}
