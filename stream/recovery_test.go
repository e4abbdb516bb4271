package stream

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/internal/testenv"
	"github.com/wardcast/wardcast/monitor"
	"github.com/wardcast/wardcast/store"
)

// outcome is all that must not depend on failures: the boards, and every notice, each sent once.
func (r *rig) outcome(s *Stream) (lines []string) {
	for _, stay := range must(s.Queries.Census(r.t.Context(), "")) {
		view := r.view(s, stay.Stay)
		lines = append(lines, string(must(json.Marshal(view.Summary))))
	}
	for seq := range must(s.broker.extent(r.t.Context(), s.broker.alerts)).LastSeq {
		lines = append(lines, string(must(s.broker.alerts.GetMsg(r.t.Context(), seq+1)).Data))
	}
	slices.Sort(lines)
	return lines
}

func TestFailuresChangeNothing(t *testing.T) {
	batches := slices.Collect(slices.Chunk(simulated(12), 5000))
	var want []string
	run := func(name string, between func(r *rig, s *Stream, batch int) *Stream) {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			s := r.start()
			for i, batch := range batches {
				r.ok(s.Log.Submit(t.Context(), batch, nil))
				s = between(r, s, i)
			}
			r.ok(s.Log.Settle(t.Context()))
			got := r.outcome(s)
			if want == nil {
				want = got
			}
			if diff := cmp.Diff(want, got); diff != "" || len(got) < 100 {
				t.Errorf("%d lines, which differ from an undisturbed run:\n%s", len(got), diff)
			}
		})
	}
	run("undisturbed", func(_ *rig, s *Stream, _ int) *Stream { return s })
	run("restarts and crashes", func(r *rig, s *Stream, batch int) *Stream {
		if batch%3 == 1 {
			s.Close()
		} else {
			crash(s)
		}
		return r.start()
	})
	run("processes join and die", func(r *rig, s *Stream, batch int) *Stream {
		switch batch {
		case 1, 2:
			return r.start()
		case 4:
			crash(s)
			return r.start()
		}
		return s
	})
}

func TestDeposedOwnerIsRefused(t *testing.T) {
	r := newRig(t)
	s := r.start()
	s.Close()
	old, successor := &worker{broker: s.broker}, &worker{broker: s.broker}
	r.ok(old.claim(t.Context()))
	r.ok(successor.claim(t.Context()))

	var refusal *jetstream.APIError
	if err := old.writeOutput(t.Context(), nil, 99); !errors.As(err, &refusal) {
		t.Errorf("its output: %v", err)
	}
	if err := old.writeState(t.Context(), stateMessages(patientKey("p"), []byte("stale"), 0)); !errors.As(err, &refusal) {
		t.Errorf("its checkpoint: %v", err)
	}
	if data := must(s.broker.readState(t.Context(), patientKey("p"))); data != nil {
		t.Errorf("it stored %q", data)
	}
	large := slices.Repeat([]byte("0123456789"), maxBody/4)
	r.ok(successor.writeState(t.Context(), stateMessages(patientKey("p"), large, time.Hour)))
	if data := must(s.broker.readState(t.Context(), patientKey("p"))); !slices.Equal(data, large) {
		t.Errorf("the successor's %d bytes came back as %d", len(large), len(data))
	}
}

func TestReleasedPatientsComeBack(t *testing.T) {
	r := newRig(t)
	s := r.start()
	admit := admission("p", "a", opening)
	r.send(s, admit, clinical.Event{Time: opening.Add(time.Hour), Patient: "p", Kind: clinical.Discharge, Value: clinical.Word("alive")})
	s.Close()

	s = r.start()
	if w := s.Queries.asker.local[s.broker.partitionOf("p")].Load(); locked(w, func(m *monitor.Monitor) bool { return m.Holds("p") }) {
		t.Error("a patient who has left is held in memory")
	}
	if view := r.view(s, "sp"); view.Open || view.Events != 2 {
		t.Errorf("from the checkpoint: %+v", view.Summary)
	}
	r.send(s, append(emergency("p", opening.Add(time.Minute)), admit)...)
	if view := r.view(s, "sp"); view.Open || view.Events != 5 {
		t.Errorf("after late results and a duplicate admission: %+v", view.Summary)
	}
}

func TestTrimKeepsOpenStays(t *testing.T) {
	r := newRig(t)
	s := r.start()
	r.send(s, append(emergency("p", opening), admission("p", "a", opening))...)
	r.ok(s.Outputs.Stored(t.Context()))
	logStart := func() uint64 { return must(s.broker.extent(t.Context(), s.broker.log)).FirstSeq }

	r.ok(r.trim(s, time.Now()))
	if logStart() != 1 {
		t.Fatal("entries went before any checkpoint")
	}
	s.Close()
	s = r.start()
	r.ok(r.trim(s, time.Now().Add(-time.Hour)))
	if logStart() != 1 {
		t.Fatal("entries went before their time")
	}
	r.ok(r.trim(s, time.Now()))
	if logStart() == 1 {
		t.Fatal("nothing went")
	}
	crash(s)
	if view := r.view(r.start(), "sp"); view.Events != 4 || len(view.Alerts) != 1 {
		t.Errorf("after a trim and a crash: %+v", view.Summary)
	}
}

func TestMergesCrossPartitions(t *testing.T) {
	testenv.Slow(t)
	r := newRig(t)
	s := r.start()
	merge := func(from, to string) clinical.Event {
		return clinical.Event{Time: opening, Patient: from, Kind: clinical.Merge, Value: clinical.Word(to)}
	}
	a, b := "p0", "p1"
	if s.broker.partitionOf(a) == s.broker.partitionOf(b) {
		t.Fatal("choose patients in different partitions")
	}
	events := append(emergency(a, opening), admission(a, "a", opening), admission(b, "a", opening.Add(-time.Hour)))
	for i := range 60_000 { // a record too large for one message
		events = append(events, clinical.Event{Time: opening, Patient: a, Kind: clinical.Observation, Code: "x", Value: clinical.Number(float64(i) / 7), ID: fmt.Sprint(i)})
	}
	r.send(s, events...)
	alert := r.view(s, "s"+a).Alerts[0]

	r.send(s, merge(a, b), merge(b, a), merge(a, b)) // both partitions hand over at once
	r.send(s, emergency(b, opening.Add(time.Minute))...)
	for _, stay := range []string{"s" + a, "s" + b} {
		if view := r.view(s, stay); view.Patient != a || len(view.Record.Charts()) != 2 {
			t.Errorf("%s belongs to %s, who has %d stays", stay, view.Patient, len(view.Record.Charts()))
		}
	}
	if view := r.view(s, "s"+a); view.Events != len(events)+2 || len(view.Alerts) != 1 || view.Alerts[0].ID != alert.ID {
		t.Errorf("%d events, and alerts %+v", view.Events, view.Alerts)
	}
	if acked := must(s.Log.Act(t.Context(), alerts.Action{Alert: alert.ID, Kind: alerts.Ack, By: "nurse"})); acked.State != alerts.Acknowledged {
		t.Errorf("after an acknowledgement: %+v", acked)
	}
}

func TestErasureOutlastsAReplay(t *testing.T) {
	testenv.Slow(t)
	r := newRig(t)
	s := r.start()
	r.send(s, append(emergency("p", opening), admission("p", "a", opening), admission("q", "a", opening))...)
	r.ok(s.Log.Erase(t.Context(), "p"))
	crash(s)

	r.options.Store = must(store.Open(t.Context(), t.TempDir())) // and a store that is built again from the outputs
	r.options.PrivateStore = true
	rebuilt := r.options.Store.(*store.Store)
	t.Cleanup(func() { rebuilt.Close() })
	s = r.start()
	r.ok(s.Outputs.Stored(t.Context()))
	if _, err := s.Queries.Stay(t.Context(), "sp"); !errors.Is(err, monitor.ErrNotFound) {
		t.Errorf("the stay: %v", err)
	}
	for _, history := range []*store.Store{r.store, rebuilt} {
		if _, err := history.Export(t.Context(), "p"); !errors.Is(err, store.ErrNotFound) {
			t.Errorf("the erased patient: %v", err)
		}
		if kept := must(history.Export(t.Context(), "q")); len(kept.Events) != 1 {
			t.Errorf("the other patient: %+v", kept)
		}
	}
}

func TestErasureLeavesNoIDInTheCheckpoints(t *testing.T) {
	testenv.Slow(t)
	const old, survivor = "erased-0", "erased-1"
	for _, by := range []string{old, survivor} {
		r := newRig(t)
		s := r.start()
		r.send(s, admission(old, "a", opening), clinical.Event{Time: opening, Patient: old, Kind: clinical.Merge, Value: clinical.Word(survivor)})
		r.ok(s.Log.Erase(t.Context(), by))
		s.Close()
		for seq := range must(s.broker.extent(t.Context(), s.broker.state)).LastSeq {
			if msg, err := s.broker.state.GetMsg(t.Context(), seq+1); err == nil && bytes.Contains(msg.Data, []byte("erased")) {
				t.Errorf("erasing %s left %s", by, msg.Data)
			}
		}
		s = r.start()
		if r.send(s, admission(old, "a", opening)); r.view(s, "s"+old).Patient != old {
			t.Errorf("after erasing %s, the ids are still joined", by)
		}
	}
}

func TestOnlyAnExactRepeatOfANoticeIsDropped(t *testing.T) {
	r := newRig(t)
	pages := r.addPager("pager", true)
	s := r.start()
	r.send(s, append(emergency("p", opening), admission("p", "wrong", opening))...)
	pages.expect(t, alerts.Raised)
	r.ok(s.Log.Erase(t.Context(), "p"))
	pages.expect(t, alerts.Erased)
	r.send(s, append(emergency("p", opening), admission("p", "right", opening))...)
	if again := pages.expect(t, alerts.Raised); again.Ward != "right" {
		t.Errorf("the pager heard %+v", again)
	}
}

func TestAStoreThatOutlivedItsLogCarriesOn(t *testing.T) {
	r := newRig(t)
	s := r.start()
	backup := r.backUp()
	for i := range 30 {
		r.send(s, admission(fmt.Sprint(i), "a", opening))
	}
	r.ok(s.Outputs.Stored(t.Context()))
	s.Close()

	moved := newRig(t)
	moved.options.Store = r.store
	for _, want := range []bool{true, false} {
		if done := must(moved.upkeep().Restore(t.Context(), backup)); done.Whole != want {
			t.Errorf("restored: %+v", done)
		}
	}
	s = moved.start()
	moved.send(s, admission("p", "a", opening))
	r.ok(s.Outputs.Stored(t.Context()))
	if _, err := r.store.Export(t.Context(), "p"); err != nil {
		t.Error(err)
	}
	if census := must(s.Queries.Census(t.Context(), "")); len(census) != 31 {
		t.Errorf("%d patients, want those too whom only the store knew", len(census))
	}
}

func TestALargeRecordThatIsMergedLeavesNoPartBehind(t *testing.T) {
	testenv.Slow(t)
	r := newRig(t)
	s := r.start()
	events := []clinical.Event{admission("p", "a", opening)}
	for i := range 3000 {
		events = append(events, clinical.Event{Time: opening, Patient: "p", Kind: clinical.Observation, Code: "x", Value: clinical.Number(1), ID: fmt.Sprintf("%0500d", i)})
	}
	secondPart := func() uint64 { return must(lastOn(t.Context(), s.broker.state, patientKey("p")+".1")).Sequence }
	r.send(s, events...)
	if s.Close(); secondPart() == 0 {
		t.Fatal("the record fits in one message")
	}
	s = r.start()
	r.send(s, clinical.Event{Time: opening, Patient: "p", Kind: clinical.Merge, Value: clinical.Word("q")})
	if s.Close(); secondPart() != 0 {
		t.Error("part of the record is kept for ever")
	}
	s = r.start()
	if r.send(s, emergency("p", opening)...); r.view(s, "sp").Events != 5 {
		t.Error("the old id no longer leads to the survivor")
	}
}

func TestFormatOneIsUpgraded(t *testing.T) {
	r := newRig(t)
	s := r.start()
	r.send(s, admission("p", "a", opening))
	s.Close()
	config := s.broker.log.CachedInfo().Config
	config.Metadata["format"] = "1"
	must(s.broker.js.UpdateStream(t.Context(), config))
	must(s.broker.shared.Put(t.Context(), settingsKey, []byte(`{"revision":9999999999999,"rules":{},"previous":"m1","given":"m2"}`)))
	format := func(b *broker) string {
		metadata := must(b.js.Stream(t.Context(), logStream)).CachedInfo().Config.Metadata
		return metadata["upgraded_from"] + ">" + metadata["format"]
	}
	backup := r.backUp()
	if got := format(s.broker); got != ">1" {
		t.Errorf("a backup left the log as %s", got)
	}
	restored := newRig(t)
	must(restored.upkeep().Restore(t.Context(), backup))

	for _, r := range []*rig{r, restored} {
		s := r.start()
		held := must(decodeSettings(must(s.broker.shared.Get(t.Context(), settingsKey)).Value()))
		if format(s.broker) != "1>2" || !r.view(s, "sp").Open || held.Previous != "m1" || held.Given != "m2" || held.Settings.Revision != 1e13 {
			t.Errorf("format %s, and settings %+v", format(s.broker), held)
		}
	}
}

func TestAPauseRestartsNoWorkerOfAnEmbeddedServer(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	s := r.start()
	r.send(s, admission("p", "a", opening))
	claimed := func() uint64 { return must(lastOn(t.Context(), s.broker.state, hospitalPartition.fence())).Sequence }
	before, roster := claimed(), s.Processes.asker.roster
	r.eventually("it finds that it has been silent", func() bool {
		roster.mu.Lock()
		defer roster.mu.Unlock()
		_, heard := roster.heard[roster.self]
		if heard {
			roster.heard[roster.self] = time.Now().Add(-2 * beatTimeout)
		}
		return !heard
	})
	time.Sleep(2 * beatInterval)
	r.send(s, admission("q", "a", opening))
	if claimed() != before {
		t.Error("a worker claimed its partition again")
	}
}

func TestAWriteWaitsForAnEmbeddedServerThatStalls(t *testing.T) {
	t.Parallel()
	o := newBareOutputs(t)
	must(o.broker.conn.Subscribe("stalled", func(msg *nats.Msg) {
		time.Sleep(requestTime + time.Second)
		_ = msg.Respond([]byte(`{"stream":"STALLED","seq":7}`))
	}))
	if seq, err := o.broker.publish(t.Context(), message("stalled", nil)); seq != 7 || err != nil {
		t.Errorf("the write gave %d, %v", seq, err)
	}
}
