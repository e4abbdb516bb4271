package store_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/store"
)

func eventsReadBack(t *testing.T, s *store.Store) {
	const odd = "o'Brien\\ ? $1 @x {final} \x00\t李"
	want := []clinical.Event{
		{Patient: odd, ID: "gone", Retracted: true},
		{Patient: odd, Stay: odd, Kind: clinical.Admit, Time: time.Date(1969, 1, 1, 0, 0, 0, 0, time.UTC), Ward: odd, Level: clinical.ICU, Bed: "4", Name: odd},
		{Patient: odd, Kind: clinical.Observation, Time: time.Date(2180, 1, 1, 0, 0, 0, 123456000, time.UTC), Code: "crp", Value: clinical.Bound("<", 0.01), Unit: "mg/L"},
		{Patient: odd, Kind: clinical.Observation, Time: hour(1), Code: "spo2_scale", Value: clinical.Word("2")},
		{Patient: odd, Kind: clinical.Observation, Time: hour(1), Code: "spo2_scale", Value: clinical.Number(2)},
		{Patient: odd, Kind: clinical.Drug, Time: hour(1), Code: "insulin", Value: clinical.Number(0)},
		{Patient: odd, Kind: clinical.Drug, Time: hour(1), Code: "insulin"},
		{Patient: odd, Kind: clinical.Observation, Time: hour(2), Code: "ph", Value: clinical.Number(1.0 / 3), ID: "x", Issued: hour(3), Received: hour(4)},
		{Patient: odd, Kind: clinical.Unusable, Time: hour(2), Code: "spo2", Value: clinical.Word("400"), Issued: hour(3), Relayed: true, By: odd, Received: hour(4)},
		{Patient: odd, Kind: clinical.OutcomeEvent, Time: hour(2), Code: "sepsis", Received: hour(4)},
	}
	put(t, s, events(want...), events(admit("other", "s", 0)))
	equal(t, "events", must(s.Events(t.Context(), odd, always))(t), want)
	equal(t, "patient", must(s.Patient(t.Context(), odd))(t), odd)
	equal(t, "events of nobody", must(s.Events(t.Context(), "' OR 1 --", always))(t), nil)
}

// The log is replayed from any point, and cut into other batches each time.
func anyBatchingGivesTheSameRecord(t *testing.T, s *store.Store) {
	random := rand.New(rand.NewPCG(1, 2))
	log := []clinical.Event{admit("p", "s", 0)}
	for i := range 60 { // corrections that only their order of arrival tells apart
		e := observe("p", "s", 1, "spo2", float64(40+i))
		e.ID = fmt.Sprint(random.IntN(5))
		log = append(log, e)
	}
	for stored := 0; stored < len(log); {
		from := max(stored-random.IntN(8), 0)
		stored = min(stored+1+random.IntN(10), len(log))
		put(t, s, events(log[from:stored]...))
	}
	again := log[3]
	again.Received = hour(9)
	put(t, s, events(log[:20]...), events(again))
	equal(t, "events", must(s.Events(t.Context(), "p", always))(t), log)
}

func knownAt(t *testing.T, s *store.Store) {
	early, first := observe("p", "", 1, "crp", 5), observe("p", "s", 2, "spo2", 80)
	first.ID = "o1"
	corrected, placed := first, early
	corrected.Value, corrected.Received, placed.Stay = clinical.Number(98), hour(6), "s"
	admission := admit("p", "s", 0)
	admission.Received = hour(2)
	put(t, s, events(early), events(admission, placed, first), events(corrected))

	spo2 := func(known time.Time) clinical.Value {
		reading, _ := must(s.Record(t.Context(), "s", known))(t).Chart("s").Observed("spo2").Latest(hour(9))
		return reading.Value
	}
	equal(t, "before the correction", spo2(hour(5)), clinical.Number(80))
	equal(t, "now", spo2(always), clinical.Number(98))
	equal(t, "events", must(s.Events(t.Context(), "p", always))(t), []clinical.Event{placed, admission, first, corrected})
	for stay, known := range map[string]time.Time{"s": hour(0), "unheard of": always} {
		if _, err := s.Record(t.Context(), stay, known); !errors.Is(err, store.ErrNotFound) {
			t.Errorf("stay %q: got %v, want ErrNotFound", stay, err)
		}
	}
}

func merges(t *testing.T, s *store.Store) {
	put(t, s, events(admit("a", "", 0), observe("b", "", 1, "spo2", 90), merge("a", "b", 2), merge("b", "c", 3), merge("c", "a", 4), admit("d", "other", 0)))
	var cohort clinical.Cohort
	cohort.Add(admit("a", "", 0))
	stay := cohort.Charts()[0].Stay
	record := must(s.Record(t.Context(), stay, always))(t)
	equal(t, "survivor", record.Patient, "c")
	equal(t, "readings", record.Chart(stay).Observed("spo2").Len(), 1)
	equal(t, "before the merges", must(s.Record(t.Context(), stay, hour(1)))(t).Patient, "a")
	for _, id := range []string{"a", "b", "c"} {
		equal(t, "events of "+id, len(must(s.Events(t.Context(), id, always))(t)), 5)
	}
}

func stayOf(c *clinical.Chart) string { return c.Stay }

func recentStays(t *testing.T, s *store.Store) {
	mistake := discharge("p3", "undone", 12)
	mistake.ID = "d"
	put(t, s, events(
		admit("p1", "old", 0), discharge("p1", "old", 2), admit("p1", "new", 11),
		observe("p1", "new", 11, "age", 70), observe("p1", "new", 11, "spo2", 95),
		clinical.Event{Time: hour(12), Received: hour(12), Patient: "p1", Kind: clinical.Drug, Code: "insulin"},
		admit("p2", "ended", 1), discharge("p2", "ended", 15), admit("p4", "sooner", 2), discharge("p4", "sooner", 14),
		admit("p3", "undone", 10), mistake, clinical.Event{Patient: "p3", ID: "d", Retracted: true, Received: hour(13)},
	), store.Batch{Forecasts: []forecast.Forecast{foresee("p2", "ended", 3, 0.5)}})

	stays := must(s.Stays(t.Context(), hour(10)))(t)
	equal(t, "stays", each(stays, stayOf), []string{"ended", "sooner", "undone", "new"})
	equal(t, "open", each(stays, (*clinical.Chart).Open), []bool{false, false, true, true})
	outline := stays[3]
	equal(t, "age, drug and vital", []int{outline.Observed("age").Len(), outline.Given("insulin").Len(), outline.Observed("spo2").Len()}, []int{1, 1, 0})

	found, whole := must(s.Foreseen(t.Context(), "m1", 0, []string{"ended"}))(t)["ended"], foresee("p2", "ended", 3, 0.5)
	equal(t, "figures", found, []forecast.Forecast{{
		Made: found[0].Made, Stay: "ended", AsOf: whole.AsOf, Model: whole.Model, Risk: forecast.Risk{Death: whole.Death, Deteriorate24h: whole.Deteriorate24h},
		RemainingP10: whole.RemainingP10, RemainingP50: whole.RemainingP50, RemainingP90: whole.RemainingP90,
	}})
}

// More patients than one statement names, over more months than one insert may touch.
func manyPatients(t *testing.T, s *store.Store) {
	var b store.Batch
	var want []string
	for i := range 1200 {
		id := fmt.Sprint("p", i)
		b.Events, want = append(b.Events, admit(id, id, 1000*i)), append(want, id)
		b.Forecasts = append(b.Forecasts, foresee(id, id, 1000*i, 0.5))
	}
	put(t, s, b, events(merge("p0", "p999", 0)))
	equal(t, "stays", each(must(s.Stays(t.Context(), always))(t), stayOf), want)
	equal(t, "forecasts", len(must(s.Forecasts(t.Context(), time.Hour, want...))(t)), len(want))
}
