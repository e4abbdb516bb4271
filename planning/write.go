package planning

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/wardcast/wardcast/internal/percent"
	"github.com/wardcast/wardcast/internal/tabular"
)

// WriteCSV writes the points of each ward, and then those of the place that was asked about,
// each with the peak of its day. It leaves out Levels, so that the wards add up to the rows of All.
func (r *Result) WriteCSV(w io.Writer) error {
	t := tabular.Table{Header: []string{
		"ward", "time", "mean", "p10", "p50", "p90", "capacity", "p_overflow", "present", "admissions", "transfers", "discharges", "deaths",
		"peak_time", "peak_mean", "peak_p10", "peak_p50", "peak_p90", "peak_p_overflow", "level", "scenario",
	}}
	for _, s := range append(slices.Clip(r.Wards), r.Series) {
		for _, p := range s.Points {
			peak := s.PeakOn(p.Time)
			t.Add(s.Ward, p.Time.Format(time.RFC3339), exact(p.Mean), p.P10, p.P50, p.P90, optional(s.Capacity, strconv.Itoa), optional(p.Overflow, exact),
				exact(p.Present), exact(p.Admissions), exact(p.Transfers), exact(p.Discharges), exact(p.Deaths),
				peak.Time.Format(time.RFC3339), exact(peak.Mean), peak.P10, peak.P50, peak.P90, optional(peak.Overflow, exact), s.Level, r.Scenario)
		}
	}
	return tabular.WriteCSV(w, t)
}

// WriteDrugCSV writes the demand for drugs.
func (r *Result) WriteDrugCSV(w io.Writer) error {
	t := tabular.Table{Header: []string{
		"drug", "ward", "week", "from", "patients", "patients_p10", "patients_p50", "patients_p90",
		"patient_days", "patient_days_p10", "patient_days_p50", "patient_days_p90", "until", "level", "scenario",
	}}
	for _, d := range r.Drugs {
		p, days := d.Patients, d.PatientDays
		t.Add(d.Drug, d.Ward, d.Week, d.From.Format(time.RFC3339), exact(p.Mean), p.P10, p.P50, p.P90, exact(days.Mean), days.P10, days.P50, days.P90,
			d.Until.Format(time.RFC3339), d.Level, r.Scenario)
	}
	return tabular.WriteCSV(w, t)
}

// FileName names a download of "beds" or "drugs" by its place, moment and scenario.
func (r *Result) FileName(what string) string {
	const longest = 160 // bytes, which leaves room within the 255 that file systems allow
	name := fmt.Sprint(what, " ", r.AsOf.Format("2006-01-02 1504"), " ", r.Place().Name(), " ", r.Scenario)
	name = strings.Join(strings.FieldsFunc(name, func(c rune) bool {
		return !unicode.In(c, unicode.Letter, unicode.Mark, unicode.Digit) && !strings.ContainsRune("+-.", c)
	}), "_")
	return strings.ToValidUTF8(name[:min(len(name), longest)], "") + ".csv"
}

// WriteText writes all but the notes as tables for people.
func (r *Result) WriteText(w io.Writer) error {
	tables := []tabular.Table{r.table()}
	if r.Scenario != "" {
		tables[0].Note = "Scenario: " + r.Scenario
	}
	for _, s := range slices.Concat(r.Levels, r.Wards) {
		if s.BedDays > 0 {
			tables = append(tables, s.table())
		}
	}
	leaving := tabular.Table{Title: "Likely to leave within 24 hours", Header: []string{"stay", "ward", "bed", "chance"}}
	for _, l := range r.Leaving {
		leaving.Add(l.Stay, l.Ward, l.Bed, percent.Chance(l.Chance))
	}
	drugs := tabular.Table{Title: "Drug demand", Header: []string{"drug", "ward", "week from", "patients (80%)", "patient-days (80%)"}}
	for _, d := range r.Drugs {
		drugs.Add(d.Drug, d.Ward, d.From.Format(clockLayout), d.Patients.interval(), d.PatientDays.interval())
	}
	return tabular.Write(w, append(tables, leaving, drugs)...)
}

const (
	dayLayout   = "Mon 2 Jan"
	clockLayout = dayLayout + " 15:04"
)

func (s *Series) table() tabular.Table {
	t := tabular.Table{
		Title:  fmt.Sprintf("%s: %.0f bed days", s.Place().subject(), s.BedDays),
		Header: []string{"time", "beds (80%)", "admitted", "moved", "discharged", "died", "day's peak (80%)"},
	}
	if s.Capacity != nil {
		t.Title += fmt.Sprintf(" in %d beds", *s.Capacity)
	}
	if s.Worst() != nil {
		t.Header = append(t.Header, "overflow at the peak")
	}
	if !s.Overflows.IsZero() {
		t.Title += "; likely to overflow on " + s.Overflows.Format(dayLayout)
	}
	for _, p := range s.Points {
		peak := s.PeakOn(p.Time)
		row := []any{p.Time.Format(clockLayout), p.interval(), tenths(p.Admissions), tenths(p.Transfers), tenths(p.Discharges), tenths(p.Deaths), peak.interval(), optional(peak.Overflow, percent.Chance)}
		t.Add(row[:len(t.Header)]...)
	}
	return t
}

// interval gives the mean and the 80% interval.
func (b Band) interval() string { return fmt.Sprintf("%.1f (%d–%d)", b.Mean, b.P10, b.P90) }

// Scores are the rows of a back-test.
type Scores []Score

// WriteCSV writes a row for each horizon.
func (s Scores) WriteCSV(w io.Writer) error { return tabular.WriteCSV(w, s.table()) }

// WriteText writes the same as a table for people.
func (s Scores) WriteText(w io.Writer) error { return tabular.Write(w, s.table()) }

func (s Scores) table() tabular.Table {
	t := tabular.Table{Title: "Back-test, beside assuming no change", Header: []string{"days", "forecasts", "mae", "naive_mae", "bias", "cover_80"}}
	for _, score := range s {
		days := "mean"
		if score.Days > 0 {
			days = strconv.Itoa(score.Days)
		}
		t.Add(days, score.Forecasts, score.MAE, score.NaiveMAE, score.Bias, score.Cover80)
	}
	return t
}

// WriteCSV writes a row for each date.
func (a *Admissions) WriteCSV(w io.Writer) error {
	t := tabular.Table{Header: []string{"date", "mean", "p10", "p50", "p90", "total", "total_p10", "total_p50", "total_p90"}}
	for _, d := range a.Dates {
		t.Add(d.Date, exact(d.Mean), d.P10, d.P50, d.P90, exact(d.Total.Mean), d.Total.P10, d.Total.P50, d.Total.P90)
	}
	return tabular.WriteCSV(w, t)
}

// WriteText writes the same as a table for people.
func (a *Admissions) WriteText(w io.Writer) error {
	t := tabular.Table{Title: "Admissions", Header: []string{"date", "admissions (80%)", "so far (80%)"}}
	for _, d := range a.Dates {
		t.Add(d.Date, d.interval(), d.Total.interval())
	}
	return tabular.Write(w, t)
}

func exact(x float64) string  { return strconv.FormatFloat(x, 'f', -1, 64) }
func tenths(x float64) string { return strconv.FormatFloat(round(math.Round(10*x)/10), 'f', 1, 64) }

func optional[T any](value *T, format func(T) string) string {
	if value == nil {
		return ""
	}
	return format(*value)
}
