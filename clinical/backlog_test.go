package clinical

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestABacklogGivesTheChartsOfACohort(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		var backlog Backlog
		var want Cohort
		patients := rapid.SampledFrom([]string{"p", "q", "r", "s"})
		for _, e := range slices.Concat(anyEvents(r), anyEvents(r)) {
			e.Patient = patients.Draw(r, "patient")
			switch rapid.IntRange(0, 40).Draw(r, "turn") {
			case 20:
				e = Event{Time: e.Time, Patient: e.Patient, Kind: Merge, Value: Word(patients.Draw(r, "survivor"))}
			case 21, 22, 23:
				backlog.endRun()
			}
			backlog.Add(e)
			want.Add(e)
		}
		got, err := backlog.Cohort(t.Context(), func(float64) {})
		if err != nil {
			r.Fatal(err)
		}
		if got, want := describe(got.Charts()), describe(want.Charts()); got != want {
			r.Fatalf("\n got %s\nwant %s", got, want)
		}
		if got, want := len(got.Unadmitted()), len(want.Unadmitted()); got != want {
			r.Fatalf("%d stays have no admission, want %d", got, want)
		}
	})
}

func TestABacklogHoldsLittleForAnEventWithAnID(t *testing.T) {
	const events, patients, mostBytes = 100_000, 200, 50
	live := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	before := live()
	var backlog Backlog
	for i := range events {
		e := Event{Time: epoch.Add(time.Duration(i) * time.Second), Patient: fmt.Sprint(i % patients), Kind: Admit, ID: fmt.Sprint("order/", i)}
		e.Stay = e.Patient
		if i >= patients {
			e.Kind, e.Code, e.Value = Observation, fmt.Sprint("x", i%7), Number(float64(i%90))
		}
		backlog.Add(e)
	}
	backlog.endRun()
	if each := (live() - before) / events; each > mostBytes {
		t.Errorf("a packed event takes %d bytes", each)
	}
	cohort, err := backlog.Cohort(t.Context(), func(float64) {})
	if err != nil {
		t.Fatal(err)
	}
	if each := (live() - before) / events; each > mostBytes {
		t.Errorf("a charted event takes %d bytes", each)
	}
	if charts := cohort.Charts(); len(charts) != patients || charts[0].Len() != events/patients {
		t.Errorf("there are %d charts, and the first has %d events", len(charts), charts[0].Len())
	}
}

func TestABacklogStopsWhenItIsCancelled(t *testing.T) {
	var backlog Backlog
	backlog.Add(event("0 admit"))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := backlog.Cohort(ctx, func(float64) {}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
