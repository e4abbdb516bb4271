package stream

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/internal/testenv"
	"github.com/wardcast/wardcast/store"
)

// refusal starts a process that must not start, and checks that it names the cause.
func (r *rig) refusal(cause string) {
	r.t.Helper()
	conn := must(r.server.Connect())
	defer conn.Close()
	r.options.Folder = newFolder()
	r.options.Folder.exclusive = true // so that it does not wait for others
	s, err := Open(r.t.Context(), conn, r.options)
	if r.options.Folder = nil; err == nil {
		s.Close()
	}
	if err == nil || !strings.Contains(err.Error(), cause) {
		r.t.Fatalf("a start gives %v, want %q", err, cause)
	}
}

// aged returns a stopped process whose two patients are only in the checkpoints and the store.
func (r *rig) aged() *Stream {
	s := r.start()
	r.send(s, append(emergency("p", opening), admission("p", "a", opening), admission("q", "a", opening))...)
	s.Close()
	s = r.start()
	r.ok(s.Outputs.Stored(r.t.Context()))
	r.ok(r.trim(s, time.Now()))
	s.Close()
	return s
}

func TestWithNoLedgerTheStreamsVouchForEachOther(t *testing.T) {
	for cause, harm := range map[string]func(context.Context, *broker) error{
		"1 of a partition's": func(ctx context.Context, b *broker) error { return b.purgeState(ctx, patientKey("p")) },
		"and the log starts at": func(ctx context.Context, b *broker) error {
			return b.purgeState(ctx, b.partitionOf("p").head())
		},
		"the settings are missing":         func(ctx context.Context, b *broker) error { return b.shared.Purge(ctx, settingsKey) },
		"(WARDCAST_STATE): it is missing":  func(ctx context.Context, b *broker) error { return b.js.DeleteStream(ctx, stateStream) },
		"(WARDCAST_BLOCKS): it is missing": func(ctx context.Context, b *broker) error { return b.js.DeleteStream(ctx, blockStream) },
		"(WARDCAST_LOG): it ends at message 0": func(ctx context.Context, b *broker) error {
			err := b.js.DeleteStream(ctx, logStream)
			return errors.Join(err, b.open(ctx, manifest{Log: b.log.CachedInfo().Config.Metadata}))
		},
	} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			b := r.aged().broker
			b.folder = nil
			if strings.Contains(cause, logStream) { // an entry that no checkpoint covers
				s := r.start()
				r.send(s, emergency("q", opening)...)
				r.ok(s.Outputs.Stored(t.Context()))
				crash(s)
			}
			r.ok(harm(t.Context(), b))
			r.refusal(cause)
			must(r.upkeep().Repair(t.Context()))
			s := r.start()
			if view := r.view(s, "sp"); view.Events != 4 || len(view.Alerts) != 1 || !r.view(s, "sq").Open {
				t.Errorf("after a repair: %+v", view.Summary)
			}
		})
	}
}

// As when a machine goes back to a snapshot, and ClickHouse does not.
func TestADataFolderThatIsOlderThanTheStoreIsFound(t *testing.T) {
	dir, snapshot, r := t.TempDir(), t.TempDir(), newRig(t)
	moveTo := func(dir string) {
		r.server.Close()
		r.options.Folder = must(OpenFolder(dir, true))
		r.server = must(StartServer(filepath.Join(dir, ServerFolder), "127.0.0.1:0", nil))
	}
	serve := func(events ...clinical.Event) {
		moveTo(dir)
		s := r.start()
		r.send(s, events...)
		r.ok(s.Outputs.Stored(t.Context()))
		s.Close()
		r.server.Close()
	}
	serve(admission("p", "a", opening))
	r.ok(os.CopyFS(snapshot, os.DirFS(dir)))
	serve(admission("q", "a", opening))

	moveTo(snapshot)
	if s, err := Open(t.Context(), must(r.server.Connect()), r.options); !errors.Is(err, ErrDamaged) {
		if err == nil {
			s.Close()
		}
		t.Fatalf("a start gives %v", err)
	}
	must(must(NewUpkeep(must(r.server.Connect()), r.options.Folder, r.store)).Repair(t.Context()))
	if s := r.start(); !r.view(s, "sp").Open || !r.view(s, "sq").Open {
		t.Error("a stay has not come back")
	}
}

// Of two versions with no report time the later to arrive is in force, so a repair must keep their order.
func TestARepairKeepsCorrectionsAndPagesWhatIsCritical(t *testing.T) {
	potassium := func(patient string, x float64) clinical.Event {
		return clinical.Event{Time: opening, Patient: patient, Stay: "s" + patient, Kind: clinical.Observation, Code: "potassium", Value: clinical.Number(x), Unit: "mmol/L", ID: "k"}
	}
	for name, lost := range map[string][]string{"the checkpoints": {stateStream}, "the settings too": {stateStream, sharedStream}, "the log too": {stateStream, sharedStream, logStream}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			s := r.start()
			r.send(s, admission("up", "a", opening), admission("down", "a", opening), admission("worried", "a", opening), potassium("up", 4.1), potassium("down", 7.1))
			s.Close()
			s = r.start()
			r.ok(s.Outputs.Stored(t.Context()))
			r.ok(r.trim(s, time.Now()))
			r.send(s, slices.Concat(emergency("other", opening.Add(time.Minute)), []clinical.Event{potassium("up", 7.1), potassium("down", 4.1)})...)
			must(s.Log.Raise(t.Context(), alerts.Worry{Patient: "worried", Stay: "sworried", By: "nurse", Priority: alerts.High, Reason: "grey"}))
			r.ok(s.Outputs.Stored(t.Context()))
			crash(s)

			upkeep := r.upkeep()
			must(upkeep.Check(t.Context()))
			b := upkeep.broker
			unprocessed := potassium("down", 4.4)
			r.ok((&appender{broker: b, clock: &Clock{followsEvents: true}}).events(t.Context(), [][]clinical.Event{{unprocessed}}))
			r.ok(upkeep.folder.watch(t.Context(), b))
			b.folder = nil
			for _, stream := range lost {
				r.ok(b.js.DeleteStream(t.Context(), stream))
			}
			must(upkeep.Repair(t.Context()))
			notices := must(b.extent(t.Context(), b.alerts)).LastSeq

			s = r.start()
			r.send(s, potassium("up", 4.1), potassium("down", 7.1)) // the senders repeat themselves
			want := map[string]float64{"sup": 7.1, "sdown": 4.4}
			if slices.Contains(lost, logStream) {
				want["sdown"] = 4.1
			} else if len(r.view(s, "sworried").Alerts) != 1 {
				t.Error("the concern is lost")
			}
			for stay, x := range want {
				view := r.view(s, stay)
				if got := view.Chart.Observed("potassium"); got.Len() != 1 || got.At(0).Value != clinical.Number(x) || (len(view.Alerts) == 1) != (x > 7) {
					t.Errorf("%s should have a potassium of %v, and has %+v", stay, x, view.Summary)
				}
			}
			r.ok(b.walk(t.Context(), b.alerts, notices, math.MaxUint64, func(d delivery) error {
				if strings.Contains(string(d.data), "sdown") {
					t.Errorf("a value that had been corrected gave %s", d.data)
				}
				return nil
			}))
		})
	}
}

func TestACutInsideTheCheckpointsIsFound(t *testing.T) {
	dir, r := t.TempDir(), newRig(t)
	restart := func(harm func(*Folder)) {
		r.server.Close()
		harm(&Folder{dir: dir})
		r.options.Folder = must(OpenFolder(dir, true))
		r.server = must(StartServer(filepath.Join(dir, ServerFolder), "127.0.0.1:0", nil))
	}
	restart(func(*Folder) {})
	s := r.start()
	for i := range 12 { // records that no head names, over several files
		for _, msg := range stateMessages(patientKey(fmt.Sprint(i)), make([]byte, maxBody-1), time.Hour) {
			must(s.broker.publish(t.Context(), msg))
		}
	}
	s.Close()
	restart(func(f *Folder) {
		path := filepath.Join(f.blocks(stateStream), "2.blk")
		data := must(os.ReadFile(path))
		data[len(data)/2] ^= 1
		r.ok(os.WriteFile(path, data, 0o600))
	})
	for range 2 { // the server has cut the file, so the second time only the ledger knows
		findings := must(must(NewUpkeep(must(r.server.Connect()), r.options.Folder, r.store)).Check(t.Context()))
		if len(findings) != 1 || !strings.Contains(findings[0].What, "2.blk could not be read") {
			t.Fatal(findings)
		}
		restart(func(*Folder) {})
	}
}

func TestALogThatGoesBackUnderTheServiceAcknowledgesNothing(t *testing.T) {
	r := newRig(t)
	s := r.start()
	r.send(s, admission("p", "a", opening))
	r.ok(s.broker.js.DeleteStream(t.Context(), logStream))
	must(s.broker.js.CreateStream(t.Context(), s.broker.log.CachedInfo().Config))
	if err := s.Log.Submit(t.Context(), emergency("p", opening), nil); !errors.Is(err, ErrDamaged) {
		t.Errorf("a sender is told: %v", err)
	}
	if err := s.Broken(t.Context()); err == nil || !strings.Contains(err.Error(), "(WARDCAST_LOG): it went back") {
		t.Errorf("the service stops with: %v", err)
	}
}

func TestARestoreThatIsCutShortStartsNothing(t *testing.T) {
	r := newRig(t)
	r.aged()
	whole := r.backUp()
	cut := *whole
	cut.store = func() (io.ReadCloser, error) { return nil, errors.New("killed in the store's phase") }

	moved := newRig(t)
	if _, err := moved.upkeep().Restore(t.Context(), &cut); err == nil {
		t.Fatal("it was not cut short")
	}
	moved.refusal("a restore was cut short")
	if _, err := moved.upkeep().BeginBackup(t.Context()); err == nil {
		t.Error("half a restore was backed up")
	}
	must(moved.upkeep().Restore(t.Context(), whole))
	moved.options.PrivateStore = true
	if moved.view(moved.start(), "sp").Events != 4 || len(must(moved.store.Export(t.Context(), "p")).Events) != 4 {
		t.Error("the second restore is not whole")
	}
}

func TestASharedStoreThatLacksHistoryIsLoudAndStopsNoPage(t *testing.T) {
	r := newRig(t)
	pages := r.addPager("pager", true)
	r.aged()
	pages.expect(t, alerts.Raised)
	backup := r.backUp()
	wiped := must(store.Open(t.Context(), t.TempDir()))
	t.Cleanup(func() { wiped.Close() })
	r.options.Store = wiped
	s := r.start()
	r.send(s, emergency("q", opening)...)
	pages.expect(t, alerts.Raised)
	r.eventually("the status names it", func() bool {
		return strings.Contains(must(s.Health.Status(t.Context())).StoreError, "wiped, replaced")
	})
	if _, err := wiped.Export(t.Context(), "p"); !errors.Is(err, store.ErrUnavailable) {
		t.Errorf("a read of history: %v", err)
	}
	s.Close()
	wiped.Refuse(nil) // as in a new process
	must(r.upkeep().Restore(t.Context(), backup))
	r.ok(r.start().Outputs.Stored(t.Context()))
	for _, patient := range []string{"p", "q"} {
		if events := must(wiped.Export(t.Context(), patient)).Events; len(events) != 4 {
			t.Errorf("%s has %d events", patient, len(events))
		}
	}
}

func TestAScrubKeepsWhatOthersNeed(t *testing.T) {
	testenv.Slow(t)
	r := newRig(t)
	r.options.Retention = Retention{Log: clinical.Day}
	s := r.start()
	events := []clinical.Event{admission("large", "a", opening), admission("left", "a", opening), admission("x", "a", opening), admission("y", "a", opening),
		{Time: opening.Add(time.Hour), Patient: "left", Kind: clinical.Discharge, Value: clinical.Word("alive")}}
	for i := range 3000 {
		events = append(events, clinical.Event{Time: opening, Patient: "large", Kind: clinical.Observation, Code: "x", Value: clinical.Number(float64(i)), ID: fmt.Sprintf("%0500d", i)})
	}
	r.send(s, events...)
	r.ok(s.Bucket("b").Put(t.Context(), "key", []byte("value")))
	s.Close()
	s = r.start()
	r.ok(errors.Join(s.Log.Erase(t.Context(), "x"), s.Log.Erase(t.Context(), "y")))
	r.send(s, admission("x", "again", opening))
	r.ok(s.Log.Erase(t.Context(), "y"))
	if record := must(lastOn(t.Context(), s.broker.state, patientKey("left")+".0")); record.Header.Get(jetstream.MsgTTLHeader) == "" {
		t.Error("the record of a patient who left no longer expires")
	}
	whole := func(when string) {
		if r.view(s, "slarge").Events != 3001 || r.view(s, "sleft").Open || r.view(s, "sx").Ward != "again" || string(must(s.Bucket("b").Get(t.Context(), "key"))) != "value" {
			t.Errorf("%s, something is lost", when)
		}
		if census := must(s.Queries.Census(t.Context(), "")); len(census) != 2 {
			t.Errorf("%s, %d patients", when, len(census))
		}
	}
	crash(s)
	s = r.start()
	whole("from the checkpoints")
	crash(s)
	r.ok(r.upkeep().broker.js.DeleteStream(t.Context(), stateStream))
	if done := must(r.upkeep().Repair(t.Context())); done.Mended[len(done.Mended)-1].Loss != "" {
		t.Errorf("the log alone does not mend the checkpoints: %v", done.Mended)
	}
	s = r.start()
	whole("from the log")
}
