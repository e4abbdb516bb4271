package digests

import (
	"slices"
	"testing"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/store"
)

func TestALongRecordRestsUntilItIsAskedFor(t *testing.T) {
	s, err := store.Open(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	k, at := New(s), time.Date(2020, 2, 1, 0, 0, 0, 0, time.UTC)
	k.Share = func() func(string) bool { return func(patient string) bool { return patient != "another's" } }
	k.waiting.Add(1) // so that it takes no rest
	observe := func(patient string, n int) {
		var events []clinical.Event
		for range n {
			at = at.Add(time.Minute)
			events = append(events, clinical.Event{Time: at, Patient: patient, Stay: patient, Kind: clinical.Observation, Code: "spo2", Value: clinical.Number(97)})
		}
		if err := s.Append(t.Context(), store.Batch{Events: events}); err != nil {
			t.Fatal(err)
		}
	}
	pass := func(only func(string) bool, left ...string) {
		t.Helper()
		for _, patient := range []string{"another's", "long", "short"} {
			observe(patient, 1)
		}
		if err := k.pass(t.Context(), only); err != nil {
			t.Fatal(err)
		}
		if stale, err := s.Undigested(t.Context()); err != nil || !slices.Equal(stale, left) {
			t.Fatalf("%v are left, want %v; %v", stale, left, err)
		}
	}
	observe("long", 5000)
	pass(k.due(time.Now()), "another's")
	pass(k.due(time.Now().Add(interval)), "another's", "long")
	pass(nil)
	pass(k.due(time.Now().Add(time.Hour)), "another's")
}
