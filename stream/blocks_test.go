package stream

import (
	"fmt"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/internal/testenv"
)

func TestAMonitorsOldReadingsAreSealedCorrectedAndDeleted(t *testing.T) {
	testenv.Slow(t)
	const readings = 5 * 24 * 30
	r := newRig(t)
	s := r.start()
	pulse := func(patient string, i int, x float64) clinical.Event {
		at := opening.Add(time.Duration(2*i) * time.Minute)
		return clinical.Event{Time: at, Patient: patient, Kind: clinical.Observation, Code: "heart_rate", Value: clinical.Number(x), ID: fmt.Sprint("r", i, ".")}
	}
	for _, patient := range []string{"a", "b"} {
		events := []clinical.Event{admission(patient, "W", opening)}
		for i := range readings {
			events = append(events, pulse(patient, i, float64(70+i%9)))
		}
		r.send(s, events...)
	}
	s.Close()
	s = r.start()
	r.send(s, pulse("a", 500, 61), pulse("a", 1000, float64(70+1000%9)), clinical.Event{Patient: "a", ID: "r750.", Retracted: true})
	crash(s)
	s = r.start()

	thin, whole := r.view(s, "sa"), must(s.Queries.Stay(t.Context(), "sa"))
	r.ok(s.Queries.Fill(t.Context(), whole, whole.Packed.Thinned()))
	r.ok(whole.Unpack())
	corrected, _ := whole.Chart.Observed("heart_rate").Latest(pulse("a", 500, 0).Time)
	if thin.Events != readings || whole.Chart.Len() != readings || thin.Chart.Len() >= readings || corrected.Value != clinical.Number(61) {
		t.Errorf("%d events; the chart has %d thinned and %d whole; the corrected pulse is %v", thin.Events, thin.Chart.Len(), whole.Chart.Len(), corrected.Value)
	}

	blocks := func(patient string) int {
		state := must(s.broker.js.Stream(t.Context(), stateStream))
		return len(must(state.Info(t.Context(), jetstream.WithSubjectFilter(blocksKey(hashToken(patient))+".*"))).State.Subjects)
	}
	r.ok(r.trim(s, opening))
	if blocks("a") == 0 || blocks("b") == 0 {
		t.Fatal("a trim took the blocks of patients in their beds")
	}
	r.ok(s.broker.purgeState(t.Context(), patientKey("b"))) // as when it expires
	r.ok(r.trim(s, opening))
	r.ok(s.Log.Erase(t.Context(), "a"))
	if blocks("a")+blocks("b") > 0 {
		t.Errorf("%d blocks of an erased patient are left, and %d of one whose record has expired", blocks("a"), blocks("b"))
	}
}
