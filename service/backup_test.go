package service

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/clinical/simulate"
	"github.com/wardcast/wardcast/store"
)

var rewrite = flag.Bool("rewrite", false, "write testdata/backup-v1.zip anew; never after its format is released")

// days returns each day's events in a small simulated hospital.
func days(n int) (days [][]clinical.Event) {
	opening := time.Date(2020, 2, 1, 0, 0, 0, 0, time.UTC)
	hospital := must(simulate.New(simulate.Options{Seed: 3, Beds: 12, Start: opening, Full: true}))
	for day := range n {
		days = append(days, slices.Collect(hospital.Until(opening.AddDate(0, 0, day+1))))
	}
	return days
}

func send(t *testing.T, s *Service, events ...[]clinical.Event) {
	t.Helper()
	if err := s.Stream.Log.Submit(t.Context(), slices.Concat(events...), nil); err != nil || s.Stream.Log.Settle(t.Context()) != nil {
		t.Fatal(err)
	}
	eventually(t, "the store catches up", func() bool { return s.Stream.Outputs.Stored(t.Context()) == nil })
}

// contents is what a service holds, in its workers and in its store.
func contents(t *testing.T, s *Service) string {
	census := must(s.Stream.Queries.Census(t.Context(), ""))
	history, _, _ := s.Store.Alerts(t.Context(), store.AlertFilter{})
	events := must(s.Store.Events(t.Context(), census[0].Patient, time.Time{}))
	return string(must(json.MarshalIndent([]any{census, history, len(events)}, "", " ")))
}

func TestBackupAndRestore(t *testing.T) {
	events, path := days(6), filepath.Join(t.TempDir(), "backup.zip")
	if *rewrite {
		path = filepath.Join("testdata", "backup-v1.zip")
	}
	options := local(t, Options{EventClock: true})
	s := must(Open(t.Context(), options))
	send(t, s, events[:3]...)
	s.Close() // so that there are checkpoints, and then a tail of the log
	s = must(Open(t.Context(), options))
	send(t, s, events[3])
	if err := Backup(t.Context(), options, path); err != nil {
		t.Fatal(err)
	}
	if _, err := Restore(t.Context(), options, path); err == nil {
		t.Error("restored under a running service")
	}
	send(t, s, events[4:]...)
	want := contents(t, s)
	s.Close()

	t.Run("on a new machine", func(t *testing.T) {
		options := local(t, Options{EventClock: true})
		must(Restore(t.Context(), options, path))
		if err := Backup(t.Context(), options, filepath.Join(t.TempDir(), "again.zip")); err != nil {
			t.Errorf("a backup of what was just restored: %v", err)
		}
		s := running(t, must(Open(t.Context(), options)))
		conn := must(nats.Connect(s.NATSURL, nats.Token(token)))
		defer conn.Close()
		notices := must(must(jetstream.New(conn)).Stream(t.Context(), "WARDCAST_ALERTS")) // which may hold probes too
		if last, err := notices.GetLastMsgForSubject(t.Context(), "wardcast.alerts.>"); !errors.Is(err, jetstream.ErrMsgNotFound) || notices.CachedInfo().State.FirstSeq <= 1 {
			t.Errorf("old notices went out again: %+v, %v, in %+v", last, err, notices.CachedInfo().State)
		}
		send(t, s, events[4:]...)
		if diff := cmp.Diff(want, contents(t, s)); diff != "" {
			t.Error(diff)
		}
	})
	t.Run("the store alone, which catches up from the log", func(t *testing.T) {
		for _, file := range must(filepath.Glob(filepath.Join(options.Data, "*.db*"))) {
			must(0, os.Remove(file))
		}
		if done := must(Restore(t.Context(), options, path)); !strings.Contains(done, "only the store") {
			t.Error(done)
		}
		s := running(t, must(Open(t.Context(), options)))
		send(t, s)
		if diff := cmp.Diff(want, contents(t, s)); diff != "" {
			t.Error(diff)
		}
	})
	t.Run("not over another log", func(t *testing.T) {
		options := local(t, Options{})
		must(Open(t.Context(), options)).Close()
		if _, err := Restore(t.Context(), options, path); err == nil || !strings.Contains(err.Error(), "another log") {
			t.Error(err)
		}
	})
}

// The golden backup holds format 1 of the log, the outputs, the checkpoints and packed events.
func TestFormat1Opens(t *testing.T) {
	options := local(t, Options{EventClock: true})
	must(Restore(t.Context(), options, filepath.Join("testdata", "backup-v1.zip")))
	s := running(t, must(Open(t.Context(), options)))
	var got [3]int
	for _, stay := range must(s.Stream.Queries.Census(t.Context(), "")) {
		got[0], got[1] = got[0]+1, got[1]+stay.Events
	}
	history, _, _ := s.Store.Alerts(t.Context(), store.AlertFilter{Rule: alerts.NEWS2})
	if got[2] = len(history); got != [3]int{10, 1622, 2} {
		t.Errorf("open stays, their events, and NEWS2 alerts: %v", got)
	}
}

func TestADamagedBackupIsRefusedBeforeAnythingChanges(t *testing.T) {
	whole := must(os.ReadFile(filepath.Join("testdata", "backup-v1.zip")))
	damaged := [][]byte{whole[:len(whole)/2], whole[:len(whole)-1]}
	for _, at := range []int{100, len(whole) / 2, len(whole) - 300} {
		damaged = append(damaged, slices.Clone(whole))
		damaged[len(damaged)-1][at] ^= 4
	}
	for i, data := range damaged {
		options, path := local(t, Options{}), filepath.Join(t.TempDir(), "backup.zip")
		must(0, os.WriteFile(path, data, 0o600))
		_, checked := CheckBackup(path)
		_, restored := Restore(t.Context(), options, path)
		if checked == nil || restored == nil || !strings.Contains(restored.Error(), "not a whole backup") || len(must(os.ReadDir(options.Data))) > 0 {
			t.Errorf("damage %d: check gives %v, and restore %v", i, checked, restored)
		}
	}
	must(CheckBackup(filepath.Join("testdata", "backup-v1.zip")))
	if said := must(Restore(t.Context(), local(t, Options{}), filepath.Join("testdata", "backup-v1.zip"))); !strings.Contains(said, "revoke and erase them again") {
		t.Errorf("with nothing newer, a restore says: %s", said)
	}
}

func TestARestoreCutShortBeforeItMadeTheLogIsNoFirstStart(t *testing.T) {
	options, path := local(t, Options{EventClock: true}), filepath.Join("testdata", "backup-v1.zip")
	interrupted, interrupt := context.WithCancel(t.Context())
	interrupt()
	if _, err := Restore(interrupted, options, path); err == nil {
		t.Fatal("the restore was not interrupted")
	}
	if _, err := Restore(t.Context(), options, "mistyped.zip"); err == nil {
		t.Fatal("restored from no file")
	}
	s, opened := Open(t.Context(), options)
	if opened == nil {
		s.Close()
	}
	_, checked := Check(t.Context(), options)
	for _, err := range []error{opened, checked} {
		if err == nil || !strings.Contains(err.Error(), "a restore was cut short") {
			t.Fatalf("a start gives %v, and a check %v", opened, checked)
		}
	}
	must(Restore(t.Context(), options, path))
	s = running(t, must(Open(t.Context(), options)))
	if census := must(s.Stream.Queries.Census(t.Context(), "")); len(census) != 10 {
		t.Errorf("%d open stays", len(census))
	}
}

func TestCheckDoesNotCallADeletedStoreWhole(t *testing.T) {
	options := local(t, Options{EventClock: true})
	s := must(Open(t.Context(), options))
	send(t, s, days(1)...)
	s.Close()
	if said := must(Check(t.Context(), options)); !strings.Contains(said, "the store are whole") {
		t.Error(said)
	}
	for _, file := range must(filepath.Glob(filepath.Join(options.Data, "store.db*"))) {
		must(0, os.Remove(file))
	}
	if said := must(Check(t.Context(), options)); !strings.Contains(said, "the store is empty") {
		t.Error(said)
	}
}
