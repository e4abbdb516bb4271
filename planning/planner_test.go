package planning

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/clinical/simulate"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/forecast/train"
)

func TestPlannerOutlivesItsStore(t *testing.T) {
	charts, now := threeWards.charts(1), after(50)
	var beds []forecast.Bed
	var outage error
	p := &Planner{
		Capacity: func() Capacity { return Capacity{} },
		Now:      func() time.Time { return now }, Model: func() *forecast.Model { return nil },
		Beds:  func(context.Context) ([]forecast.Bed, error) { return beds, nil },
		Stays: func(context.Context, time.Time) ([]*clinical.Chart, error) { return charts, outage },
	}
	ask := func(what string, ward string, census int, admissions float64) {
		t.Helper()
		r := must(p.Forecast(t.Context(), Query{Ward: ward}))(t)
		near(t, what+": census", r.Points[0].Mean, float64(census), 0)
		near(t, what+": admissions", r.Points[1].Admissions, admissions, 6)
		if said := slices.ContainsFunc(r.Notes, func(n string) bool { return strings.Contains(n, "store") }); said != (outage != nil) {
			t.Errorf("%s: the notes are %q", what, r.Notes)
		}
		if err := r.WriteText(io.Discard); err != nil {
			t.Error(err)
		}
	}
	beds = At(charts, now, nil, nil).Beds
	ask("at first", All, len(beds), 60)

	beds = append(beds, forecast.Bed{Stay: "not yet stored", Place: clinical.Place{Ward: "new"}, Admitted: now})
	ask("in a ward that the store lacks", "new", 1, 0)

	now = after(55)
	beds, charts, outage = At(charts, now, nil, nil).Beds, nil, errors.New("down")
	ask("days into an outage", All, len(beds), 60)

	now, beds, outage = time.Time{}, nil, nil
	ask("before any event", All, 0, 0)
}

func simulated(tb testing.TB, beds int, days float64) []*clinical.Chart {
	hospital := must(simulate.New(simulate.Options{Seed: 1, Beds: beds, Start: monday, Full: true}))(tb)
	var cohort clinical.Cohort
	for e := range hospital.Until(after(days)) {
		cohort.Add(e)
	}
	return cohort.Charts()
}

// From an expected number and age mix of admissions to beds, with nothing but a model.
func TestAModelAloneTurnsAgesIntoBedDays(t *testing.T) {
	model := must(train.Fit(t.Context(), chartsOf(queue{days: 60, peak: 10, course: func(r *rand.Rand, day float64) []clinical.Event {
		years := 20 + 70*r.Float64()
		events := []clinical.Event{move(clinical.Admit, day, "east"), {Time: after(day), Kind: clinical.Observation, Code: "age", Unit: "a", Value: clinical.Number(years)}}
		if 100*r.Float64() < years-20 {
			events, day = append(events, move(clinical.Transfer, day+1, "icu")), day+6
		}
		return append(events, leave(day+1+2*r.ExpFloat64(), clinical.Alive))
	}}.events(1)), train.Options{Quick: true}))(t)

	icuDays := func(band string) float64 {
		q := Query{Level: clinical.ICU, Days: new(28), Scenario: Scenario{PerDay: new(10.0), Ages: map[string]float64{band: 1}}}
		return must(At(nil, monday, nil, model).Forecast(q))(t).BedDays
	}
	if young, old := icuDays("0-39"), icuDays("80+"); !(0 < young && 2*young < old) {
		t.Errorf("days in intensive care: %v for the young, and %v for the old", young, old)
	}
}

// BenchmarkQuery forecasts every ward for 28 days, from beds that have their outlooks.
func BenchmarkQuery(b *testing.B) {
	model := must(train.Fit(b.Context(), simulated(b, 120, 40), train.Options{Quick: true}))(b)
	for _, occupied := range []int{1000, 10_000} {
		charts := simulated(b, occupied*14/10, 10)
		h := At(charts, after(10), nil, model)
		h.Beds = h.Beds[:occupied]
		b.Run(fmt.Sprint(occupied, " beds"), func(b *testing.B) {
			for b.Loop() {
				must(h.Forecast(Query{Days: new(MaxDays)}))(b)
			}
		})
		b.Run(fmt.Sprint(occupied, " beds from their charts"), func(b *testing.B) {
			for b.Loop() {
				must(At(charts, after(10), nil, model).Forecast(Query{Days: new(MaxDays)}))(b)
			}
		})
	}
}

// BenchmarkLearn learns from 13 weeks of a hospital with 2,000 beds in use.
func BenchmarkLearn(b *testing.B) {
	hospital := threeWards
	hospital.peak = 360
	charts := hospital.charts(1)
	for b.Loop() {
		Diary{}.Learn(charts, after(110), nil, nil)
	}
}
