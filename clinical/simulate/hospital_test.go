package simulate

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/wardcast/wardcast/clinical"
)

var start = time.Date(2026, 1, 5, 0, 0, 0, 0, time.UTC)

func open(t rapid.TB, o Options) *Hospital {
	t.Helper()
	o.Start = start
	h, err := New(o)
	if err != nil {
		t.Fatal(err)
	}
	return h
}

func TestEventsAreValidOrderedAndFitTheBeds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		beds := rapid.IntRange(MinBeds, 250).Draw(t, "beds")
		h := open(t, Options{Seed: rapid.Uint64().Draw(t, "seed"), Beds: beds, Full: rapid.Bool().Draw(t, "full")})
		free, total := map[string]int{}, 0
		for _, w := range h.Wards() {
			free[w.Name] = w.Beds
			total += w.Beds
		}
		if total != beds {
			t.Fatalf("the wards hold %d beds", total)
		}

		places, taken, last := map[string]clinical.Place{}, map[clinical.Place]bool{}, start
		for e := range h.Until(start.Add(days(150 / float64(beds)))) {
			checked := e
			if err := clinical.Standard().Check(&checked); err != nil || checked != e {
				t.Fatalf("%+v is checked to %+v, %v", e, checked, err)
			}
			was, admitted := places[e.Stay]
			if e.Time.Before(last) || admitted == (e.Kind == clinical.Admit) {
				t.Fatalf("out of order: %+v", e)
			}
			last = e.Time
			if e.Kind == clinical.Transfer || e.Kind == clinical.Discharge {
				free[was.Ward]++
				delete(taken, was)
				delete(places, e.Stay)
			}
			if e.Kind == clinical.Transfer || e.Kind == clinical.Admit {
				place := clinical.Place{Ward: e.Ward, Level: e.Level, Bed: e.Bed}
				if free[e.Ward]--; taken[place] || free[e.Ward] < 0 {
					t.Fatalf("no room for %+v", e)
				}
				places[e.Stay], taken[place] = place, true
			}
		}
	})
}

func TestThePastDependsOnTheSeedAlone(t *testing.T) {
	end := start.Add(3 * clinical.Day)
	whole := slices.Collect(open(t, Options{Seed: 1}).Until(end))

	h := open(t, Options{Seed: 1, Live: end})
	var pieces []clinical.Event
	for e := range h.Events() {
		if pieces = append(pieces, e); len(pieces) == 5 {
			break
		}
	}
	pieces = slices.AppendSeq(pieces, h.Until(start.Add(clinical.Day)))
	if pieces = slices.AppendSeq(pieces, h.Until(end)); !slices.Equal(pieces, whole) {
		t.Error("pausing, or monitors that come on later, changed the events")
	}
	if slices.Equal(whole, slices.Collect(open(t, Options{Seed: 2}).Until(end))) {
		t.Error("two seeds gave the same events")
	}
}

func TestALiveHospitalReportsEveryFewSeconds(t *testing.T) {
	live := start.Add(3 * clinical.Week)
	moments := map[time.Time]bool{}
	for e := range open(t, Options{Live: live}).Until(live.Add(2 * time.Minute)) {
		if e.Time.After(live) {
			moments[e.Time] = true
		}
	}
	if len(moments) < 15 {
		t.Errorf("only %d reports in the first two minutes", len(moments))
	}
}

func TestItResemblesAHospital(t *testing.T) {
	var cohort clinical.Cohort
	const span = 120
	for e := range open(t, Options{}).Until(start.Add(days(span))) {
		cohort.Add(e)
	}
	var ended, died, escalated, bedDays, byDay, scoreAtDeath, scoreAtHome float64
	for _, chart := range cohort.Charts() {
		end, outcome, ok := chart.Discharged()
		if !ok {
			continue
		}
		ended++
		bedDays += end.Sub(chart.Admitted()).Hours() / 24
		if daytime(chart.Admitted()) {
			byDay++
		}
		if slices.ContainsFunc(chart.Moves()[1:], func(m clinical.Move) bool { return m.Level == clinical.ICU }) {
			escalated++
		}
		score := clinical.NEWS2(chart, end, clinical.NEWS2Window)
		if len(score.Missing) > 0 {
			t.Fatalf("%s lacks %v", chart.Stay, score.Missing)
		}
		if outcome == clinical.Died {
			died++
			scoreAtDeath += float64(score.Total)
		} else {
			scoreAtHome += float64(score.Total)
		}
	}
	for _, c := range []struct {
		what           string
		got, low, high float64
	}{
		{"mortality", died / ended, 0.03, 0.10},
		{"share moved to intensive care", escalated / ended, 0.04, 0.15},
		{"mean stay in days", bedDays / ended, 4, 9},
		{"occupancy", bedDays / span / DefaultBeds, 0.7, 0.92},
		{"share admitted in nine daytime hours", byDay / ended, 0.5, 0.65},
		{"NEWS2 before death", scoreAtDeath / died, 9, 18},
		{"NEWS2 before going home", scoreAtHome / (ended - died), 0, 1.5},
	} {
		t.Logf("%s: %.3f", c.what, c.got)
		if !(c.low <= c.got && c.got <= c.high) {
			t.Errorf("%s is outside %g to %g", c.what, c.low, c.high)
		}
	}
}

func TestSizeIsLimited(t *testing.T) {
	for _, beds := range []int{-1, MinBeds - 1, MaxBeds + 1} {
		if _, err := New(Options{Beds: beds}); err == nil {
			t.Errorf("%d beds were accepted", beds)
		}
	}
}

// BenchmarkEvents reports the cost of one event in the largest hospital.
func BenchmarkEvents(b *testing.B) {
	n := 0
	for range open(b, Options{Beds: MaxBeds, Full: true}).Events() {
		if n++; n == b.N {
			break
		}
	}
}
