package planning

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"gonum.org/v1/gonum/floats"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
)

// threeWards admits 60 a day to "acute" for a day. A fifth then spend three days in "icu",
// where half die, and the rest five days in "east". Insulin is given daily in "icu".
var threeWards = queue{days: 120, peak: 60, course: func(r *rand.Rand, day float64) []clinical.Event {
	events := []clinical.Event{move(clinical.Admit, day, "acute")}
	if day += r.ExpFloat64(); r.Float64() >= 0.2 {
		return append(events, move(clinical.Transfer, day, "east"), leave(day+5*r.ExpFloat64(), clinical.Alive))
	}
	for d := range 3 {
		events = append(events, clinical.Event{Time: after(day + float64(d)), Kind: clinical.Drug, Code: "insulin"})
	}
	return append(events, move(clinical.Transfer, day, "icu"), leave(day+3, []clinical.Outcome{clinical.Alive, clinical.Died}[r.IntN(2)]))
}}

// With Poisson arrivals and exponential stays, the law of the census is known.
func TestMatchesQueueingTheory(t *testing.T) {
	const rate, stay = 100, 5
	h := At(queue{days: 90, peak: rate, course: exponential(stay)}.charts(1), after(90), nil, nil)
	census := float64(len(h.Beds))
	for d, point := range must(h.Forecast(Query{Days: new(28)}))(t).Points {
		kept := math.Exp(-float64(d) / stay)
		arrived := rate * stay * (1 - kept)
		near(t, "present", point.Present, census*kept, 8)
		near(t, "mean", point.Mean, census*kept+arrived, 15)
		width := 2 * 1.2816 * math.Sqrt(census*kept*(1-kept)+arrived)
		near(t, "width", float64(point.P90-point.P10), 1.1*width, 0.2*width)
	}
}

func TestPatientsMoveThroughTheWards(t *testing.T) {
	r := must(At(threeWards.charts(1), after(100), nil, nil).Forecast(Query{Days: new(21), Drugs: true}))(t)
	for i, beds := range []float64{60, 240, 36} { // Little's law
		near(t, r.Wards[i].Ward+" in three days", r.Wards[i].Points[3].Mean, beds, 0.15*beds)
		near(t, r.Wards[i].Ward+" in the end", last(r.Wards[i]).Mean, beds, 0.08*beds)
	}
	near(t, "admissions to acute", last(r.Wards[0]).Admissions, 60, 3)
	near(t, "moves into east", last(r.Wards[1]).Transfers, 48, 4)
	near(t, "deaths in intensive care", last(r.Levels[1]).Deaths, 6, 1)

	// In a week, 12 a day start insulin, and 24 more are still on it as the week begins.
	week := slices.DeleteFunc(r.Drugs, func(d DrugDemand) bool { return d.Week != 3 })
	near(t, "patients on insulin", week[0].Patients.Mean, 108, 12)
	near(t, "patient-days on insulin", week[0].PatientDays.Mean, 252, 25)
	near(t, "those in icu", week[3].PatientDays.Mean, week[0].PatientDays.Mean, 10)
	near(t, "sum of the wards", week[1].Patients.Mean+week[2].Patients.Mean+week[3].Patients.Mean, week[0].Patients.Mean, 1e-4)
}

func TestEverythingAddsUp(t *testing.T) {
	manyWards := queue{days: 30, peak: 40, course: func(r *rand.Rand, day float64) []clinical.Event {
		ward := func() string { return append([]string{"icu"}, "a", "b", "c", "d", "e", "f", "g", "h")[r.IntN(9)] }
		return []clinical.Event{move(clinical.Admit, day, ward()), move(clinical.Transfer, day+r.Float64(), ward()), leave(day+1+9*r.Float64(), clinical.Died)}
	}}
	charts := manyWards.charts(1)
	for _, day := range []float64{0.1, 1.3, 29} {
		h := At(charts, after(day), time.FixedZone("", 19800), nil)
		r := must(h.Forecast(Query{Days: new(9), Step: clinical.Span(MinStep), Distribution: true, Scenario: Scenario{Stays: 0.2}}))(t)
		for _, s := range r.AllSeries() {
			n := Backtest{Query: Query{Ward: s.Ward, Level: s.Level}}.census(charts, h.Now)
			if got, want := s.Points[0].Band, (Band{n, int(n), int(n), int(n)}); got != want {
				t.Errorf("day %v: %s starts at %v, want %v", day, s.Place().Name(), got, want)
			}
		}
		for i, whole := range r.Points {
			near(t, "moves in and out of the hospital", whole.Transfers, 0, 1e-3)
			near(t, "sum of the distribution", floats.Sum(whole.Distribution.Chances), 1, 1e-3)
			for _, parts := range [][]Series{r.Wards, r.Levels} {
				var beds, admissions, deaths float64
				for _, s := range parts {
					beds, admissions, deaths = beds+s.Points[i].Mean, admissions+s.Points[i].Admissions, deaths+s.Points[i].Deaths
				}
				near(t, "beds", beds, whole.Mean, 1e-4)
				near(t, "admissions", admissions, whole.Admissions, 1e-4)
				near(t, "deaths", deaths, whole.Deaths, 1e-4)
			}
		}
		alone := must(h.Forecast(Query{Ward: r.Wards[0].Ward, Days: new(9), Step: clinical.Span(MinStep), Scenario: Scenario{Stays: 0.2}}))(t)
		if diff := cmp.Diff(r.Wards[0], alone.Series); diff != "" {
			t.Errorf("a ward differs when asked for alone:\n%s", diff)
		}
	}
}

func TestUsesOnlyThePast(t *testing.T) {
	events, now, q := threeWards.events(2), after(20.5), Query{Drugs: true}
	all := must(At(chartsOf(events), now, nil, nil).Forecast(q))(t)
	past := slices.DeleteFunc(events, func(e clinical.Event) bool { return e.Time.After(now) })
	if diff := cmp.Diff(must(At(chartsOf(past), now, nil, nil).Forecast(q))(t), all); diff != "" {
		t.Errorf("later events changed the forecast:\n%s", diff)
	}
}

func TestTodaysPatientsFollowTheirOwnForecasts(t *testing.T) {
	h := At(threeWards.charts(1), after(50), nil, nil)
	worsens, leaves := &forecast.Outlook{AsOf: h.Now}, &forecast.Outlook{AsOf: h.Now}
	for d := range worsens.Days {
		worsens.Days[d], leaves.Days[d] = forecast.Chances{ICU: 0.75, Dead: 0.25}, forecast.Chances{Discharged: 1}
	}
	worsens.Days[0].ICU, worsens.Days[0].Dead, worsens.Days[0].Ward, leaves.Days[0] = 0, 0, 1, forecast.Chances{Ward: 1}
	east := clinical.Place{Ward: "east", Level: clinical.WardLevel, Bed: "7"}
	h.Beds = []forecast.Bed{
		{Stay: "worsens", Place: east, Admitted: h.Now, Outlook: worsens, Drugs: map[string]float64{"insulin": 0.9}},
		{Stay: "leaves", Place: east, Admitted: h.Now, Outlook: leaves, Drugs: map[string]float64{"insulin": 0}},
		{Stay: "unwell", Place: east, Admitted: h.Now, Outlook: leaves, Drugs: map[string]float64{"insulin": 0}, Unwell: true},
	}
	h.History.leaving = flatRhythm(time.UTC)
	r := must(h.Forecast(Query{Days: new(1), Drugs: true, Scenario: Scenario{Admissions: -1}}))(t)
	near(t, "icu", last(r.Wards[2]).Mean, 0.75, 1e-6)
	near(t, "east", last(r.Wards[1]).Mean, 0, 1e-6)
	near(t, "deaths", last(r.Series).Deaths, 0.25, 1e-6)
	near(t, "patients on insulin", r.Drugs[0].Patients.Mean, 0.9, 1e-6)
	if want := []Leaver{{"leaves", "east", "7", 1}}; !slices.Equal(r.Leaving, want) {
		t.Errorf("leaving: got %v, want %v", r.Leaving, want)
	}
}

func TestPatientsLeaveInTheAfternoon(t *testing.T) {
	charts := queue{days: 60, peak: 50, course: func(r *rand.Rand, day float64) []clinical.Event {
		return []clinical.Event{move(clinical.Admit, day, "east"), leave(math.Ceil(day+4*r.ExpFloat64())+0.6, clinical.Alive)}
	}}.charts(1)
	points := must(At(charts, after(60), nil, nil).Forecast(Query{Step: clinical.Span(12 * time.Hour)}))(t).Points
	near(t, "morning", points[1].Discharges, 0, 1)
	near(t, "afternoon", points[2].Discharges, 50, 8)
}

func TestScenarios(t *testing.T) {
	byAge := queue{days: 90, peak: 100, course: func(r *rand.Rand, day float64) []clinical.Event {
		old := float64(r.IntN(2)) // the young stay two days, and the old four
		return append(exponential(2+2*old)(r, day), clinical.Event{Time: after(day), Kind: clinical.Observation, Code: "age", Value: clinical.Number(30 + 55*old)})
	}}
	h := At(byAge.charts(1), after(90), nil, nil)
	for _, c := range []struct {
		Scenario
		beds, admissions float64
	}{
		{Scenario{}, 300, 100},
		{Scenario{Admissions: 0.5}, 450, 150},
		{Scenario{Admissions: -1}, 0, 0},
		{Scenario{Stays: -0.5}, 150, 100},
		{Scenario{Stays: 0.25}, 375, 100},
		{Scenario{Doubling: 14}, 1025, 390}, // half of 400 × (2/(1 + 2g) + 4/(1 + 4g)), for growth g = ln 2/14
		{Scenario{PerDay: new(10.0), Ages: map[string]float64{"80+": 3}}, 40, 10},
		{Scenario{Ages: map[string]float64{"0-39": 3, "80+": 1}}, 250, 100},
	} {
		point := last(must(h.Forecast(Query{Days: new(28), Scenario: c.Scenario}))(t).Series)
		near(t, fmt.Sprintf("beds under %+v", c.Scenario), point.Mean, c.beds, 1+0.05*c.beds)
		near(t, fmt.Sprintf("admissions under %+v", c.Scenario), point.Admissions, c.admissions, 0.04*c.admissions)
	}
}

func TestDailyCountsAlone(t *testing.T) {
	r := must(At(nil, after(80), nil, nil).Forecast(Query{Daily: daily(80, func(int) float64 { return 50 })}))(t)
	near(t, "beds now", r.Points[0].Mean, 50*guessedStay, 3)
	near(t, "beds in a week", last(r.Series).Mean, 50*guessedStay, 3)
	if now := r.Points[0]; now.P10 > 50*4 || now.P90 < 50*13 {
		t.Errorf("%+v leaves out stays of 4 or of 13 days", now.Band)
	}
	near(t, "discharges", last(r.Series).Discharges, 50, 1)
}

func TestOverflow(t *testing.T) {
	h := At(threeWards.charts(1), after(100), nil, nil)
	h.Capacity = Capacity{Wards: map[string]int{"acute": 100, "east": 300, "icu": 60, "empty": 10}}
	active := func(s Scenario) (r *Result, names []string) {
		r = must(h.Forecast(Query{Step: clinical.Span(MinStep), Scenario: s}))(t)
		for _, w := range h.Capacity.Warnings(r) {
			if w.Active {
				names = append(names, fmt.Sprint(w.Ward, "/", w.Level, "/", w.Soon))
			}
		}
		return r, names
	}
	if r, names := active(Scenario{}); names != nil || *r.Capacity != 470 || *r.Levels[1].Capacity != 60 || len(h.Capacity.Warnings(r)) != 7 {
		t.Errorf("a calm hospital of %d beds warns of %v", *r.Capacity, names)
	}
	if r, names := active(Scenario{Closed: map[string]int{"icu": 40}}); !slices.Equal(names, []string{"icu//true"}) || *r.Capacity != 430 {
		t.Errorf("with beds closed, a hospital of %d beds warns of %v", *r.Capacity, names)
	}
	r, _ := active(Scenario{Admissions: 0.6})
	east := r.Wards[1]
	first := slices.IndexFunc(east.Points, func(p Point) bool { return p.P50 > 300 })
	if first < 2 || !east.Overflows.Equal(east.Points[first].Time) {
		t.Errorf("overflow is likely from %v, but the median passes the capacity at point %d", east.Overflows, first)
	}
	wavering := &Result{Series: Series{Capacity: new(1), Ward: All, Peaks: []Peak{{Overflow: new(0.4)}}}}
	if got := h.Capacity.Warnings(wavering); got != nil {
		t.Errorf("a chance near the threshold gives %v, and would make the alert flap", got)
	}
}

func TestRefusesBadQueries(t *testing.T) {
	h := At(threeWards.charts(1), after(10), nil, nil)
	h.Capacity.Wards = map[string]int{"icu": 5}
	for want, queries := range map[error][]Query{
		ErrUnknownWard: {{Ward: "west"}, {Scenario: Scenario{Closed: map[string]int{"west": 1}}}},
		ErrQuery: {
			{Days: new(29)}, {Days: new(-1)}, {Step: clinical.Span(time.Hour)}, {Step: clinical.Span(16 * time.Hour)}, {Level: "hdu"},
			{Scenario: Scenario{Admissions: math.NaN()}}, {Scenario: Scenario{Stays: -1}}, {Scenario: Scenario{PerDay: new(-1.0)}},
			{Days: new(28), Scenario: Scenario{Doubling: 1}}, {Scenario: Scenario{Ages: map[string]float64{"old": 1}}},
			{Scenario: Scenario{Closed: map[string]int{"icu": 6}}}, {Scenario: Scenario{Closed: map[string]int{"east": 1}}},
			{Daily: []DailyCount{{"1/2/24", 1}}}, {Daily: []DailyCount{{"2020-01-01", 1}}},
		},
	} {
		for _, q := range queries {
			if _, err := h.Forecast(q); !errors.Is(err, want) {
				t.Errorf("%+v: got %v, want %v", q, err, want)
			}
		}
	}
}

func TestBacktestCovers(t *testing.T) {
	scores := must(Backtest{Query: Query{Days: new(3)}}.Run(t.Context(), queue{days: 250, peak: 20, course: exponential(2)}.charts(1)))(t)
	mean := scores[len(scores)-1]
	near(t, "coverage", mean.Cover80, 0.83, 0.06)
	if len(scores) != 3 || mean.MAE > 0.9*mean.NaiveMAE {
		t.Errorf("got %+v", scores)
	}
}
