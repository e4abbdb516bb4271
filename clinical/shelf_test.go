package clinical

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

func TestACohortSealsALargeRecordAndLosesNothing(t *testing.T) {
	start, random := time.Date(2020, 2, 1, 0, 0, 0, 0, time.UTC), rand.New(rand.NewPCG(1, 1))
	var cohort Cohort
	whole := NewRecord("p")
	add := func(e Event) {
		cohort.Add(e)
		whole.Apply(e)
	}
	pulse := func(minute int) Event {
		at := start.Add(time.Duration(minute) * time.Minute)
		return Event{Time: at, Patient: "p", Kind: Observation, Code: "heart_rate", Value: Number(float64(60 + random.IntN(40))), ID: fmt.Sprint("r", minute, ".")}
	}
	add(Event{Time: start, Patient: "p", Stay: "s", Kind: Admit})
	for minute := range sealFrom + 100 {
		add(pulse(minute))
	}
	if held := len(cohort.Record("p").facts); held > 1000 {
		t.Errorf("the record holds %d facts", held)
	}
	moved := pulse(1000) // a marked correction finds its reading however far it moves it
	moved.Time, moved.Issued = start.AddDate(0, 0, 5), start.AddDate(0, 1, 0).Add(CorrectionRank)
	add(moved)
	if got, want := len(slices.Collect(cohort.Record("p").InForce)), len(slices.Collect(whole.InForce)); got != want {
		t.Errorf("%d events are in force after a reading was moved, want %d", got, want)
	}
	for range 10 {
		e := pulse(random.IntN(sealFrom))
		e.Issued, e.Retracted = start.AddDate(0, 1, 0), random.IntN(2) == 0
		add(e)
	}
	cohort.Add(Event{Time: start, Patient: "p", Kind: Merge, Value: Word("q")})
	same := func(a, b Event) bool { return a.Time.Equal(b.Time) && a.Value == b.Value && a.Stay == b.Stay }
	if !slices.EqualFunc(slices.Collect(cohort.Record("q").InForce), slices.Collect(whole.InForce), same) {
		t.Error("the events in force differ from those of a record that was never sealed")
	}
}
