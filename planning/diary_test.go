package planning

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
)

func says(notes []string, text string) bool {
	return slices.ContainsFunc(notes, func(note string) bool { return strings.Contains(note, text) })
}

func booking(patient string, made, due float64) clinical.Event {
	return clinical.Event{Time: after(made), Patient: patient, Stay: patient, Kind: clinical.Planned, Value: clinical.DueAt(after(due)), Ward: "surgery"}
}

// electives adds to 30 emergencies a day ten patients for surgery, who stay for two days. They are booked ten days
// ahead if that is after the bookings began, and two more are booked who never come.
func electives(bookingsBegin float64) []clinical.Event {
	events := queue{days: 80, peak: 30, course: exponential(4)}.events(1)
	for day := 0.4; day < 80; day++ {
		for i := range 12 {
			id := fmt.Sprint("e", int(day), "-", i)
			admit, discharge := move(clinical.Admit, day, "surgery"), leave(day+1.7+0.06*float64(i), clinical.Alive)
			admit.Patient, admit.Stay, discharge.Patient, discharge.Stay = id, id, id, id
			if i < 10 {
				events = append(events, admit, discharge)
			}
			if day > bookingsBegin {
				events = append(events, booking(id, max(day-10, bookingsBegin), day))
			}
		}
	}
	return events
}

func withBookings(events []clinical.Event, now float64) *Hospital {
	var cohort clinical.Cohort
	for _, e := range events {
		cohort.Add(e)
	}
	return Diary{Bookings: cohort.Bookings()}.At(cohort.Charts(), after(now), nil, nil)
}

func TestPlannedAdmissions(t *testing.T) {
	const now, east, surgery = 60, 0, 1
	ask := func(events []clinical.Event) *Result { return must(withBookings(events, now).Forecast(Query{}))(t) }
	unbooked := ask(electives(math.Inf(1)))
	for begin, more := range map[float64]float64{0: 0, now: 4} { // a first list cannot show that two a day will not come
		r := ask(electives(begin))
		near(t, "the hospital with an ordinary list", last(r.Series).Mean, last(unbooked.Series).Mean+more, 3)
		near(t, "surgery with an ordinary list", last(r.Wards[surgery]).Mean, last(unbooked.Wards[surgery]).Mean+more, 3)
		near(t, "the census", r.Points[0].Mean, unbooked.Points[0].Mean, 0)
	}

	usual, extra, cancelled := ask(electives(0)), electives(0), electives(0)
	for i := range 24 {
		extra = append(extra, booking(fmt.Sprint("x", i), now-1, now+2.4))
	}
	for i := range 12 {
		id := fmt.Sprint("e62-", i)
		cancelled = append(cancelled, clinical.Event{Time: after(now - 1), Patient: id, Stay: id, Kind: clinical.Planned, Retracted: true})
	}
	for change, r := range map[float64]*Result{20: ask(extra), -10: ask(cancelled)} { // five in six come
		near(t, "surgery", r.Wards[surgery].Points[3].Mean-usual.Wards[surgery].Points[3].Mean, change, 1.5)
		near(t, "another ward", r.Wards[east].Points[3].Mean, usual.Wards[east].Points[3].Mean, 0.5)
		near(t, "surgery when they have left", last(r.Wards[surgery]).Mean, last(usual.Wards[surgery]).Mean, 1)
		for i, whole := range r.Points {
			near(t, "the wards", r.Wards[east].Points[i].Mean+r.Wards[surgery].Points[i].Mean, whole.Mean, 1e-4)
			near(t, "moves in and out of the hospital", whole.Transfers, 0, 1e-3)
		}
	}
}

func TestABookedPatientWhoHasComeCountsOnce(t *testing.T) {
	h := withBookings(append(electives(math.Inf(1)), booking("early", 50, 61.5)), 60)
	expected := func() float64 { return must(h.Forecast(Query{}))(t).Points[2].Admissions }
	before := expected()
	h.Beds = append(h.Beds, forecast.Bed{Stay: "another number", Patient: "early", Place: clinical.Place{Ward: "surgery"}, Admitted: h.Now})
	near(t, "admissions", expected(), before-1, 1e-4)
}

func TestABookingForAWardWithNoStay(t *testing.T) {
	var cohort clinical.Cohort
	for _, e := range append(queue{days: 20, peak: 10, course: exponential(4)}.events(1), booking("a", 19, 20.9), booking("b", 19, 20.9)) {
		cohort.Add(e)
	}
	ask := func(wards ...string) *Result {
		return must(Diary{Bookings: cohort.Bookings(), Wards: wards}.At(cohort.Charts(), after(20), nil, nil).Forecast(Query{}))(t)
	}
	opened, unknown := ask("surgery"), ask()
	near(t, "admissions to the new ward", opened.Wards[1].Points[1].Admissions, 2, 0.01)
	near(t, "admissions in all", opened.Points[1].Admissions, unknown.Points[1].Admissions, 0.01)
	if opened.Wards[1].NoData || says(opened.Notes, "surgery") || !says(unknown.Notes, "surgery") {
		t.Errorf("with a capacity: %q; without: %q", opened.Notes, unknown.Notes)
	}
}

func TestReadPlanned(t *testing.T) {
	for text, want := range map[string]string{
		"date,ward,count\n2024-01-13,east,2\n2024-01-15,,1\n":      "east 13T12,east 13T12, 15T12",
		"Waiting list\n\nMRN;Admission date\np;13.01.2024 07:30\n": "p 13T07",
		"date,count\n2024-01-13,many\n":                            ":2:",
		"date,count\n2024-01-13,9000000\n":                         "at most",
		"when,count\n2024-01-13,1\n":                               "no column",
	} {
		path := filepath.Join(t.TempDir(), "planned.csv")
		must(0, os.WriteFile(path, []byte(text), 0o600))(t)
		bookings, err := ReadPlanned(path, time.UTC, "")
		var got []string
		for _, b := range bookings {
			got = append(got, b.Patient+b.Ward+expectedAt(&b).Format(" 02T15"))
		}
		if strings.Join(got, ",") != want && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%q: got %q, %v", text, got, err)
		}
	}
}

func TestHolidays(t *testing.T) {
	holidays := Holidays{"2024-01-17", "2024-01-30", "02-15", "2024-02-26", "03-06"} // days 16, 29, 45, 56 and 65
	charts := queue{days: 63, peak: 100, course: exponential(3), share: func(day float64) float64 {
		if slices.Contains([]int{16, 29, 45, 56}, int(day)) {
			return 0.2
		}
		return []float64{1, 1, 1, 1, 1, 0.6, 0.6}[int(day)%7]
	}}.charts(1)
	admissions := func(h Holidays, day int) float64 {
		return must(Diary{Holidays: h}.At(charts, after(63), nil, nil).Forecast(Query{}))(t).Points[day].Admissions
	}
	near(t, "the day before", admissions(holidays, 2), 100, 8)
	near(t, "a holiday like the last four", admissions(holidays, 3), 28, 8)
	near(t, "the first holiday, like a Sunday", admissions(holidays[4:], 3), 60, 8)
	if (Holidays{"25/12"}).Check() == nil {
		t.Error("25/12 was taken for a date")
	}
}

func TestASilentFeedIsUnknownNotZero(t *testing.T) {
	events := threeWards.events(1)
	silent := func(from, to, now float64) *Result {
		heard := slices.DeleteFunc(slices.Clone(events), func(e clinical.Event) bool { return e.Time.After(after(from)) && e.Time.Before(after(to)) })
		return must(At(chartsOf(heard), after(now), nil, nil).Forecast(Query{Days: new(14)}))(t)
	}
	working := silent(0, 0, 60)
	if says(working.Notes, "silent") || !working.SilentSince.IsZero() {
		t.Errorf("a working feed: %q", working.Notes)
	}
	for _, days := range []float64{0.5, 3, 400} {
		r := silent(60, 999, 60+days)
		near(t, "beds in two weeks", last(r.Series).Mean, last(working.Series).Mean, 15)
		near(t, "silent since", inDays(r.SilentSince.Sub(monday)), 60, 0.1)
		if !says(r.Notes[:1], "seems silent") || r.Points[0].P90-r.Points[0].P10 != 0 || r.Points[1].P90-r.Points[1].P10 <= working.Points[1].P90-working.Points[1].P10 {
			t.Errorf("after %v days: %q, %+v", days, r.Notes, r.Points[:2])
		}
	}
	resumed := silent(60, 63, 64)
	near(t, "admissions once it is back", resumed.Points[1].Admissions, 60, 6)
	if !says(resumed.Notes, "have been silent") || !resumed.SilentSince.IsZero() {
		t.Errorf("once it is back: %q", resumed.Notes)
	}
}

// Some feeds give only dates, so that nothing happens between their two times of day.
func TestFixedHoursAreNoSilenceAndNoBias(t *testing.T) {
	charts := queue{days: 70, peak: 200, course: func(r *rand.Rand, day float64) []clinical.Event {
		day = math.Floor(day)
		return []clinical.Event{move(clinical.Admit, day+11.0/24, "east"), leave(day+float64(r.IntN(9))+15.0/24, clinical.Alive)}
	}}.charts(1)
	r := must(At(charts, after(70), nil, nil).Forecast(Query{Days: new(14)}))(t)
	near(t, "beds at midnight", last(r.Series).Mean, 200*4, 20)
	if says(r.Notes, "silent") {
		t.Error(r.Notes)
	}
}
