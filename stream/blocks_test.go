package stream

import (
	"fmt"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/internal/testenv"
)

const pulses = 5 * 24 * 30

func pulse(patient string, i int, x float64) clinical.Event {
	at := opening.Add(time.Duration(2*i) * time.Minute)
	return clinical.Event{Time: at, Patient: patient, Kind: clinical.Observation, Code: "heart_rate", Value: clinical.Number(x), ID: fmt.Sprint("r", i, ".")}
}

// monitorTwo runs a process while the patients a and b have five days of a monitor's pulses.
func (r *rig) monitorTwo() {
	s := r.start()
	defer s.Close()
	for _, patient := range []string{"a", "b"} {
		events := []clinical.Event{admission(patient, "W", opening)}
		for i := range pulses {
			events = append(events, pulse(patient, i, float64(70+i%9)))
		}
		r.send(s, events...)
	}
	r.ok(s.Outputs.Stored(r.t.Context()))
}

// wholeChart returns a stay's chart with the readings of its thinned blocks.
func (r *rig) wholeChart(s *Stream, stay string) *clinical.Chart {
	r.t.Helper()
	view := must(s.Queries.Stay(r.t.Context(), stay))
	r.ok(s.Queries.Fill(r.t.Context(), view, view.Packed.Thinned()))
	r.ok(view.Unpack())
	return view.Chart
}

func TestBlocksOutliveABackupAndAnotherPatientsErasure(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	old, r := newRig(t), newRig(t)
	old.monitorTwo()
	must(r.upkeep().Restore(t.Context(), old.backUp()))
	s := r.start()
	r.ok(s.Log.Erase(t.Context(), "a"))
	if thin, whole := r.view(s, "sb").Chart.Len(), r.wholeChart(s, "sb").Len(); thin >= whole || whole != pulses+1 {
		t.Errorf("the chart has %d events thinned, and %d whole", thin, whole)
	}
}

func TestAMonitorsOldReadingsAreSealedCorrectedAndDeleted(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	r := newRig(t)
	r.monitorTwo()
	s := r.start()
	r.send(s, pulse("a", 500, 61), pulse("a", 1000, float64(70+1000%9)), clinical.Event{Patient: "a", ID: "r750.", Retracted: true})
	crash(s)
	s = r.start()

	thin, whole := r.view(s, "sa"), r.wholeChart(s, "sa")
	corrected, _ := whole.Observed("heart_rate").Latest(pulse("a", 500, 0).Time)
	if thin.Events != pulses || whole.Len() != pulses || thin.Chart.Len() >= pulses || corrected.Value != clinical.Number(61) {
		t.Errorf("%d events; the chart has %d thinned and %d whole; the corrected pulse is %v", thin.Events, thin.Chart.Len(), whole.Len(), corrected.Value)
	}

	blocks := func(patient string) int {
		stream := must(s.broker.js.Stream(t.Context(), blockStream))
		return len(must(stream.Info(t.Context(), jetstream.WithSubjectFilter(blocksKey(hashToken(patient))+".*"))).State.Subjects)
	}
	r.ok(r.trim(s, time.Now()))
	if blocks("a") == 0 || blocks("b") == 0 {
		t.Fatal("a trim took the blocks of patients in their beds")
	}
	r.ok(s.broker.purgeState(t.Context(), patientKey("b"))) // as when it expires
	if r.ok(r.trim(s, opening)); blocks("b") == 0 {
		t.Error("a trim took new blocks, whose record might have been on its way")
	}
	r.ok(r.trim(s, time.Now()))
	r.ok(s.Log.Erase(t.Context(), "a"))
	if blocks("a")+blocks("b") > 0 {
		t.Errorf("%d blocks of an erased patient are left, and %d of one whose record has expired", blocks("a"), blocks("b"))
	}
}
