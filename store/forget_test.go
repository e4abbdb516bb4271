package store_test

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/store"
)

func dump(t *testing.T, s *store.Store) []byte {
	t.Helper()
	var out bytes.Buffer
	check(t, s.Dump(t.Context(), &out))
	return out.Bytes()
}

func unzip(t *testing.T, zipped []byte) []byte {
	t.Helper()
	reader := must(zstd.NewReader(bytes.NewReader(zipped)))(t)
	defer reader.Close()
	return must(io.ReadAll(reader))(t)
}

func eraseLeavesNothingOfThePatient(t *testing.T, s *store.Store) {
	erased := everything("erased-1")
	erased.Audit = nil
	put(t, s, erased, everything("kept-2"), events(merge("erased-1", "erased-3", 6)))
	for range 2 {
		check(t, s.Erase(t.Context(), "erased-3"))
	}
	if text := unzip(t, dump(t, s)); bytes.Contains(text, []byte("erased")) {
		t.Errorf("the store still holds:\n%s", text)
	}
	if _, err := s.Patient(t.Context(), "stay-erased-1"); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("got %v, want ErrNotFound", err)
	}
	equal(t, "alerts", len(rows(s.Alerts(t.Context(), store.AlertFilter{}))(t)), 1)
	equal(t, "the other patient", contents(t, s, "kept-2"), everything("kept-2"))
}

func TestErasureReachesTheDisk(t *testing.T) {
	dir := t.TempDir()
	s, b := open(t, dir), everything("erased-1")
	b.Audit = nil
	onDisk := func() (found bool) {
		for _, file := range must(filepath.Glob(filepath.Join(dir, "*")))(t) {
			found = found || bytes.Contains(must(os.ReadFile(file))(t), []byte("erased-1"))
			equal(t, "mode of "+file, must(os.Stat(file))(t).Mode().Perm(), 0o600)
		}
		return found
	}
	put(t, s, b)
	equal(t, "before", onDisk(), true)
	check(t, s.Erase(t.Context(), "erased-1"))
	equal(t, "after", onDisk(), false)
}

func expireSparesOpenAndActiveRecords(t *testing.T, s *store.Store) {
	over, going := notice("over", "", 2, alerts.Resolved), notice("going", "", 1, alerts.Open)
	put(t, s, everything("idle-1"), store.Batch{Notices: []alerts.Notice{over, going}}, events(
		admit("in bed", "open", 0), observe("in bed", "open", 1, "spo2", 90),
		admit("straddles", "long", 0), discharge("straddles", "long", 200),
		admit("old id", "merged", 0), discharge("old id", "merged", 1), merge("old id", "new id", 2), observe("new id", "", 200, "crp", 4),
		admit("idle-2", "gone", 0), discharge("idle-2", "gone", 1), merge("idle-2", "idle-3", 2),
	))
	check(t, s.Expire(t.Context(), hour(100)))

	equal(t, "stays", each(must(s.Stays(t.Context(), always))(t), stayOf), []string{"long", "merged", "open"})
	equal(t, "events of the open stay", len(must(s.Events(t.Context(), "in bed", always))(t)), 2)
	equal(t, "alerts", rows(s.Alerts(t.Context(), store.AlertFilter{}))(t), []alerts.Alert{going.Alert})
	text := string(unzip(t, dump(t, s)))
	for _, gone := range []string{"idle", `"over"`, "deliveries", "rejections", "audit", "occupancy"} {
		if strings.Contains(text, gone) {
			t.Errorf("%s is still in:\n%s", gone, text)
		}
	}
}

func dumpAndLoad(t *testing.T, s *store.Store) {
	put(t, s, everything("p"), everything("p"))
	equal(t, "stored", contents(t, s, "p"), everything("p"))
	dumped, restored := dump(t, s), open(t, t.TempDir())

	for _, damaged := range [][]byte{nil, []byte("time,patient\n"), dumped[:len(dumped)-5]} {
		if restored.Load(t.Context(), bytes.NewReader(damaged)) == nil {
			t.Errorf("loaded %d bytes that are no whole dump", len(damaged))
		}
	}
	check(t, restored.Load(t.Context(), bytes.NewReader(dumped)))
	equal(t, "restored", contents(t, restored, "p"), everything("p"))
}
