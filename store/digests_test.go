package store_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/store"
)

// digested brings the digests up to date, calling meanwhile after the records have been read, and returns them.
func digested(t *testing.T, s *store.Store, version uint64, meanwhile func()) (all []string) {
	t.Helper()
	check(t, s.Redigest(t.Context(), store.Digester{Version: version, Rest: meanwhile, Make: func(h store.History) store.Digest {
		return store.Digest{From: hour(1), Until: hour(5), Packed: fmt.Appendf(nil, "v%d %s %d %d", version, h.Record.Patient, len(h.Events), len(h.Notices))}
	}}))
	check(t, s.Digests(t.Context(), hour(5), hour(6), func(packed []byte) error {
		all = append(all, string(packed))
		return nil
	}))
	slices.Sort(all)
	return all
}

func digestsFollowTheRecord(t *testing.T, s *store.Store) {
	first := events(admit("a", "s1", 1), admit("b", "s2", 1), admit("c", "s3", 1))
	first.Notices = []alerts.Notice{notice("n1", "a", 1, alerts.Open)}
	put(t, s, first, first)
	equal(t, "after a replay", digested(t, s, 1, nil), []string{"v1 a 1 1", "v1 b 1 0", "v1 c 1 0"})
	equal(t, "still to do", must(s.Undigested(t.Context()))(t), nil)

	put(t, s, events(merge("a", "b", 2)))
	equal(t, "after a merge", digested(t, s, 1, nil), []string{"v1 b 3 1", "v1 c 1 0"})

	put(t, s, events(observe("c", "s3", 2, "spo2", 90)))
	digested(t, s, 1, func() { put(t, s, events(observe("c", "s3", 3, "spo2", 91))) })
	equal(t, "after a change during the digesting", digested(t, s, 1, nil), []string{"v1 b 3 1", "v1 c 3 0"})

	erase := func() { check(t, s.Erase(t.Context(), "b")) }
	equal(t, "after an erasure during the digesting", digested(t, s, 2, erase), []string{"v2 c 3 0"})
	check(t, s.Digests(t.Context(), hour(0), hour(1), func([]byte) error { return fmt.Errorf("a digest from outside the span was read") }))
}

func TestAnotherProcessLeavesALeasedPatientStale(t *testing.T) {
	dir := t.TempDir()
	leader, other := open(t, dir), open(t, dir)
	put(t, leader, events(admit("a", "s1", 1)))
	digested(t, other, 1, nil)
	put(t, leader, events(observe("a", "s1", 2, "spo2", 90))) // writes no mark
	equal(t, "the digest", digested(t, other, 1, nil), []string{"v1 a 2 0"})
}

func TestALeaderThatReturnsMarksAgain(t *testing.T) {
	dir := t.TempDir()
	first, second := open(t, dir), open(t, dir)
	for i, leader := range []*store.Store{first, second, first} {
		leader.Share(false)
		put(t, leader, events(observe("a", "s1", i, "spo2", 90)), store.Batch{Position: store.Position{Log: "log", Seq: uint64(i + 1)}})
		equal(t, "the digest", digested(t, second, 1, nil), []string{fmt.Sprintf("v1 a %d 0", i+1)})
	}
}
