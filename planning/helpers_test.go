package planning

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/wardcast/wardcast/clinical"
)

// monday is when the hospitals of these tests open.
var monday = time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)

func after(days float64) time.Time { return monday.Add(time.Duration(days * float64(clinical.Day))) }

// queue simulates a hospital whose law is known. Patients arrive as a Poisson
// process, and each goes through the events that course returns.
type queue struct {
	days   float64
	peak   float64                   // admissions a day, at most
	share  func(day float64) float64 // of the peak; nil is all of it
	course func(r *rand.Rand, day float64) []clinical.Event
}

func (q queue) events(seed uint64) (events []clinical.Event) {
	r := rand.New(rand.NewPCG(seed, 0))
	for day, n := r.ExpFloat64()/q.peak, 0; day < q.days; day, n = day+r.ExpFloat64()/q.peak, n+1 {
		if q.share != nil && r.Float64() >= q.share(day) {
			continue
		}
		for _, e := range q.course(r, day) {
			e.Patient, e.Stay = fmt.Sprint("p", n), fmt.Sprint("s", n)
			events = append(events, e)
		}
	}
	return events
}

func (q queue) charts(seed uint64) []*clinical.Chart { return chartsOf(q.events(seed)) }

func chartsOf(events []clinical.Event) []*clinical.Chart {
	var cohort clinical.Cohort
	for _, e := range events {
		cohort.Add(e)
	}
	return cohort.Charts()
}

func move(kind clinical.Kind, day float64, ward string) clinical.Event {
	e := clinical.Event{Time: after(day), Kind: kind, Ward: ward, Level: clinical.WardLevel}
	if ward == "icu" {
		e.Level = clinical.ICU
	}
	return e
}

func leave(day float64, outcome clinical.Outcome) clinical.Event {
	return clinical.Event{Time: after(day), Kind: clinical.Discharge, Value: clinical.Word(string(outcome))}
}

// exponential stays are in one ward, with a mean of so many days.
func exponential(mean float64) func(*rand.Rand, float64) []clinical.Event {
	return func(r *rand.Rand, day float64) []clinical.Event {
		return []clinical.Event{move(clinical.Admit, day, "east"), leave(day+mean*r.ExpFloat64(), clinical.Alive)}
	}
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(tb testing.TB) T {
		tb.Helper()
		if err != nil {
			tb.Fatal(err)
		}
		return value
	}
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s = %.4g, want %.4g ± %.2g", what, got, want, tolerance)
	}
}

func last(s Series) Point { return s.Points[len(s.Points)-1] }
