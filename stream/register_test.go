package stream

import (
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/internal/testenv"
	"github.com/wardcast/wardcast/monitor"
)

func visit(patient, stay string, kind clinical.Kind, hour int, value string) clinical.Event {
	e := clinical.Event{Time: opening.Add(time.Duration(hour) * time.Hour), Patient: patient, Stay: stay, Kind: kind, Ward: "ward-" + patient}
	switch kind {
	case clinical.Observation:
		e.Ward, e.Code, e.Value = "", "potassium", clinical.ParseValue(value)
	case clinical.Admit:
	default:
		e.Value = clinical.Word(value)
	}
	return e
}

// leads insists that an id opens a patient's stay, which has an id of its own.
func (r *rig) leads(s *Stream, id, patient, stay string) *monitor.View {
	r.t.Helper()
	view := r.view(s, id)
	if view.Patient != patient || view.Stay != stay {
		r.t.Fatalf("%s leads to stay %s of %s, want %s of %s", id, view.Stay, view.Patient, stay, patient)
	}
	return view
}

var second = clinical.QualifyStay("V1", "b")

func TestTwoPatientsNeverShareAStay(t *testing.T) {
	r := newRig(t)
	s := r.start()
	r.send(s, visit("a", "V1", clinical.Admit, 0, ""))
	s.Close()

	s = r.start()
	sent := []clinical.Event{visit("b", "V1", clinical.Admit, 1, ""), visit("b", "V1", clinical.Observation, 2, "7.1")}
	r.send(s, sent...)
	if sent[0].Stay != "V1" {
		t.Error("the sender's events were changed")
	}
	if first, other := r.leads(s, "V1", "a", "V1"), r.leads(s, second, "b", second); len(first.Latest)+len(first.Alerts) != 0 || len(other.Alerts) != 1 {
		t.Errorf("the first has %+v, and the second %+v", first.Summary, other.Summary)
	}
	r.send(s, visit("c", "V2", clinical.Admit, 2, ""), visit("c", "V2", clinical.Renumber, 3, "V1"))
	third := clinical.QualifyStay("V1", "c")
	r.leads(s, "V2", "c", third)

	for _, patient := range []string{"a", "b", "c"} {
		r.send(s, visit(patient, "V1", clinical.Discharge, 4, "alive"))
	}
	s.Close()
	s = r.start() // which holds none of them
	r.leads(s, "V1", "a", "V1")
	r.leads(s, clinical.QualifyStay("V1", "a"), "a", "V1")
	r.leads(s, second, "b", second)
	r.leads(s, third, "c", third)
	if _, err := s.Queries.Stay(t.Context(), clinical.QualifyStay("V1", "nobody")); !errors.Is(err, monitor.ErrNotFound) {
		t.Errorf("an id of no patient: %v", err)
	}
}

func TestProcessesThatRaceForNumbersAgree(t *testing.T) {
	r := newRig(t)
	processes := []*Stream{r.start(), r.start()}
	want := 0
	for round, numbers := range []int{1, 3, 40, 40, 40, 300} { // alone and in batches
		var racing sync.WaitGroup
		for p, s := range processes {
			var events []clinical.Event
			for i := range numbers {
				events = append(events, visit(fmt.Sprint(p, "-", round, "-", i), fmt.Sprint("V", round, "-", i), clinical.Admit, 0, ""))
			}
			racing.Go(func() {
				if err := s.Log.Submit(t.Context(), events, nil); err != nil {
					t.Error(err)
				}
			})
		}
		racing.Wait()
		want += numbers
	}
	r.send(processes[0])
	ids, plain := map[string]bool{}, 0
	for _, bed := range must(processes[1].Queries.Census(t.Context(), "")) {
		ids[bed.Stay] = true
		if bed.Stay == clinical.StayNumber(bed.Stay) {
			plain++
		}
	}
	if len(ids) != 2*want || plain != want {
		t.Errorf("%d numbers gave %d ids, of which %d are plain", want, len(ids), plain)
	}
}

func TestABatchOfClaimsReplacesNone(t *testing.T) {
	r := newRig(t)
	c, first := r.start().Log.register.claims, use{"V2", "a"}
	must(c.claim(t.Context(), first))
	_, err := c.broker.publishAtomically(t.Context(), claimMessages(use{"V1", "b"}, use{"V2", "b"}, use{"V3", "b"}))
	if err == nil || must(c.read(t.Context(), "V2")) != first.token() || must(c.read(t.Context(), "V1")) != "" {
		t.Errorf("the batch was not refused whole: %v", err)
	}
}

func TestAnErasureFreesOnlyANumberThatNobodyElseHas(t *testing.T) {
	testenv.Slow(t)
	r := newRig(t)
	s, other := r.start(), r.start()
	r.send(other, visit("a", "V1", clinical.Admit, 0, ""), visit("b", "V1", clinical.Admit, 1, ""), visit("c", "V2", clinical.Admit, 1, ""),
		visit("wrong", "V3", clinical.Admit, 1, ""), visit("wrong", "V3", clinical.Reassign, 2, "right"))
	for _, patient := range []string{"a", "c", "wrong"} {
		r.ok(s.Log.Erase(t.Context(), patient))
	}
	r.send(s, visit("b", "V1", clinical.Admit, 1, ""), visit("d", "V2", clinical.Admit, 3, ""), visit("e", "V3", clinical.Admit, 3, ""))
	r.send(other, visit("c", "V2", clinical.Admit, 4, "")) // whose cache still gives the number to c
	r.leads(s, second, "b", second)
	for number, owner := range map[string][2]string{"V2": {"d", "c"}, "V3": {"right", "e"}} {
		qualified := clinical.QualifyStay(number, owner[1])
		r.leads(s, number, owner[0], number)
		r.leads(s, qualified, owner[1], qualified)
	}
}

func TestAReassignedStayIsTheOtherPatients(t *testing.T) {
	r := newRig(t)
	r.options.Partitions = 1
	s := r.start()
	r.send(s, visit("a", "V1", clinical.Admit, 0, ""), visit("a", "V1", clinical.Observation, 1, "4"), visit("a", "V1", clinical.Reassign, 2, "b"))
	r.send(s, visit("b", "V1", clinical.Observation, 3, "4.5"), visit("b", "V1", clinical.Discharge, 4, "alive"))
	s.Close()
	s = r.start()
	r.send(s, visit("a", "V9", clinical.Admit, 5, "")) // so that the worker holds a, and not b
	if view := r.leads(s, "V1", "b", "V1"); view.Open || view.Chart.Observed("potassium").Len() != 2 {
		t.Errorf("%+v", view.Summary)
	}
}

func TestAnAlertWithNoAdmissionKeepsItsPatient(t *testing.T) {
	r := newRig(t)
	s := r.start()
	r.send(s, visit("b", "V1", clinical.Observation, 0, "7.1"), visit("c", "", clinical.Observation, 0, "7.1"))
	r.send(s, visit("a", "V1", clinical.Admit, 1, ""))
	check := func() {
		r.leads(s, "V1", "a", "V1")
		for id, patient := range map[string]string{second: "b", clinical.QualifyStay(clinical.StaylessID("c"), "c"): "c"} {
			if view := r.leads(s, id, patient, id); len(view.History) != 1 {
				t.Errorf("%s has the alerts %+v", patient, view.History)
			}
		}
	}
	check()
	for _, a := range must(s.Queries.Alerts(t.Context())) {
		must(s.Log.Act(t.Context(), alerts.Action{Alert: a.ID, Kind: alerts.Resolve, Reason: "treated"}))
	}
	r.send(s, visit("z", "V9", clinical.Admit, 72, ""))
	s.Close()
	s = r.start()
	check()
}

// The claims are removed before the backup, as the first release made none.
func TestStaysFromBeforeTheRegisterAreInIt(t *testing.T) {
	r := newRig(t)
	s := r.start()
	r.send(s, visit("left", "V0", clinical.Admit, 0, ""), visit("left", "V0", clinical.Discharge, 1, "alive"), visit("open", "V2", clinical.Admit, 0, ""),
		visit("old", "V3", clinical.Admit, 0, ""), visit("old", "", clinical.Merge, 1, "survivor"))
	r.ok(s.Log.appender.events(t.Context(), [][]clinical.Event{{visit("b", "V1", clinical.Admit, 2, ""), visit("a", "V1", clinical.Admit, 1, "")}}))
	r.send(s)
	s.Close()
	for _, stay := range []string{"V0", "V2"} {
		r.ok(s.broker.state.Purge(t.Context(), jetstream.WithPurgeSubject(claimKey(stay))))
	}
	backup := r.backUp()

	restored := newRig(t)
	restored.options.Store = r.store
	must(restored.upkeep().Restore(t.Context(), backup))
	s = restored.start()
	r.leads(s, "V1", "a", "V1")
	r.leads(s, second, "b", second)
	for number, owner := range map[string]string{"V0": "left", "V2": "open", "V3": "survivor"} {
		newcomer := "new-" + number
		r.send(s, visit(newcomer, number, clinical.Admit, 5, ""))
		r.leads(s, number, owner, number)
		r.leads(s, clinical.QualifyStay(number, newcomer), newcomer, clinical.QualifyStay(number, newcomer))
	}
}
