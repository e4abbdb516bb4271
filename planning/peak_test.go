package planning

import (
	"bytes"
	"encoding/csv"
	"errors"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/internal/percent"
)

// This hospital fills through the morning and discharges at 14:24, so that the evening is its emptiest time.
func TestADaysPeakIsTheSameWhereverItIsRead(t *testing.T) {
	charts := queue{days: 60, peak: 50, course: func(r *rand.Rand, day float64) []clinical.Event {
		return []clinical.Event{move(clinical.Admit, day, "east"), leave(math.Ceil(day+4*r.ExpFloat64())+0.6, clinical.Alive)}
	}}.charts(1)
	h := At(charts, after(59.75), nil, nil)
	h.Capacity = Capacity{Hospital: len(h.Beds) + 20}
	daily := must(h.Forecast(Query{}))(t)
	fine := must(h.Forecast(Query{Days: new(9), Step: clinical.Span(MinStep)}))(t)
	highest := map[string]float64{}
	for _, p := range fine.Points {
		date := p.Time.Format(time.DateOnly)
		highest[date] = max(highest[date], *p.Overflow)
	}
	var file bytes.Buffer
	must(0, daily.WriteCSV(&file))(t)
	rows := must(csv.NewReader(&file).ReadAll())(t)
	column, rows := slices.Index(rows[0], "peak_p_overflow"), rows[len(rows)-8:]
	for i, peak := range daily.Peaks {
		if *peak.Overflow != highest[peak.Date] || rows[i][column] != exact(highest[peak.Date]) {
			t.Errorf("%s peaks at %v, and in the CSV at %s; want %v", peak.Date, *peak.Overflow, rows[i][column], highest[peak.Date])
		}
	}
	if !slices.EqualFunc(daily.Points, fine.Every(clinical.Day)[:8], func(a, b Point) bool { return a.Band == b.Band && math.Abs(a.Discharges-b.Discharges) < 1e-5 }) {
		t.Error("the step changes the daily points")
	}
	if slices.ContainsFunc(daily.Points, func(p Point) bool { return *p.Overflow >= 0.5 }) {
		t.Fatal("the evenings overflow, so this does not test the peaks")
	}
	active := slices.DeleteFunc(h.Capacity.Warnings(daily), func(w Warning) bool { return !w.Active })
	if len(active) != 1 || !strings.Contains(active[0].Summary, "("+percent.Chance(*daily.PeakOn(daily.Overflows).Overflow)+")") {
		t.Errorf("the warnings are %+v", active)
	}
}

func TestCapacityAndClosedBedsOfEachPlace(t *testing.T) {
	h := At(threeWards.charts(1), after(20), nil, nil)
	const unknown = -1
	for _, c := range []struct {
		Capacity
		closed string
		want   [5]int // east, icu, ward-level care, intensive care, the hospital
	}{
		{Capacity{ICU: 10}, "", [5]int{unknown, 10, unknown, 10, unknown}},
		{Capacity{ICU: 10}, "all:icu=2", [5]int{unknown, 8, unknown, 8, unknown}},
		{Capacity{ICU: 10, Hospital: 400}, "icu=2,east=5,all=1", [5]int{unknown, 8, unknown, 8, 392}},
		{Capacity{ICU: 10, Wards: map[string]int{"acute": 70, "east": 250}}, "acute=3,east=5", [5]int{245, 10, 312, 10, 322}},
	} {
		h.Capacity = c.Capacity
		r := must(h.Forecast(Query{Days: new(0), Scenario: Scenario{Closed: must(ParsePairs[int](c.closed))(t)}}))(t)
		var got [5]int
		for i, s := range r.AllSeries()[1:] {
			got[i] = unknown
			if s.Capacity != nil {
				got[i] = *s.Capacity
			}
		}
		if got != c.want {
			t.Errorf("%+v less %q: got %v, want %v", c.Capacity, c.closed, got, c.want)
		}
	}
}

func TestNoDataGivesNoChanceOfOverflow(t *testing.T) {
	for name, h := range map[string]*Hospital{"hospital": At(nil, monday, nil, nil), "ward": At(threeWards.charts(1), after(5), nil, nil)} {
		h.Capacity.Wards = map[string]int{"west": 10}
		r := must(h.Forecast(Query{Ward: "west"}))(t)
		if !r.NoData || r.Worst() != nil || last(r.Series).Overflow != nil {
			t.Errorf("an unknown %s gives %+v", name, r.Series)
		}
	}
}

func TestParsePairs(t *testing.T) {
	for text, want := range map[string]map[string]int{
		"":                                 {},
		"a=1, b = 2,a=3,":                  {"a": 4, "b": 2},
		"Ward 7, North=2,内科, 3=1":          {"Ward 7, North": 2, "内科, 3": 1},
		`"Ward 7, North"=2,St "Anne's"=1`:  {"Ward 7, North": 2, `St "Anne's"`: 1},
		`=east=5,"a=1,""b"""=2,"A" wing=3`: {"=east": 5, `a=1,"b"`: 2, `"A" wing`: 3},
		"east":                             nil,
		"east=x,icu=2":                     nil,
		"east=1.5":                         nil,
		"=2":                               nil,
	} {
		got, err := ParsePairs[int](text)
		if !maps.Equal(got, want) || errors.Is(err, ErrQuery) != (want == nil) {
			t.Errorf("%q: got %v, %v; want %v", text, got, err, want)
		}
	}
}

func TestACapacityForICUWhereNoWardHasThatName(t *testing.T) {
	events := threeWards.events(1)
	for i := range events {
		events[i].Ward = strings.Replace(events[i].Ward, "icu", "critical care", 1)
	}
	h := At(chartsOf(events), after(10), nil, nil)
	h.Capacity.Set(map[string]int{"icu": 10})
	r := must(h.Forecast(Query{Level: clinical.ICU}))(t)
	if r.Capacity == nil || *r.Capacity != 10 || slices.Contains(r.KnownWards, "icu") {
		t.Errorf("the capacity is %v, and the wards are %q", r.Capacity, r.KnownWards)
	}
}
