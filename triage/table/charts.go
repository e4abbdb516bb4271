package table

import (
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/wardcast/wardcast/clinical"
)

// The columns that [FromCharts] adds to the observations.
const (
	Stay     = "stay"
	Patient  = "patient"
	Died     = "died"      // yes or no
	ICU      = "icu"       // yes if any of the stay was in intensive care
	StayDays = "stay_days" // from admission to discharge
	Grade    = "grade"     // see GradeByOutcome
	Drug     = "drug_"     // and a drug's name: yes if it was given at any time in the stay
)

// IsOutcome reports whether a column is one that is known only once a stay has ended.
func IsOutcome(name string) bool {
	name = Plain(name)
	return slices.Contains([]string{Died, ICU, StayDays, Grade}, name) || strings.HasPrefix(name, Drug)
}

// Plain spells a column's name as this package would.
func Plain(name string) string { return strings.ToLower(strings.ReplaceAll(name, " ", "_")) }

// Known returns what a chart holds at a moment, and when each was charted: the latest
// value of each variable, and yes for each drug given so far and for any intensive care.
func Known(chart *clinical.Chart, at time.Time) (Findings, map[string]time.Time) {
	findings, times := observed(chart, at, false), map[string]time.Time{}
	for code := range findings {
		reading, _ := chart.Observed(code).Latest(at)
		times[code] = reading.Time
	}
	for drug, doses := range chart.Drugs() {
		if doses.Search(at) > 0 {
			findings[Drug+drug], times[Drug+drug] = "yes", doses.At(0).Time
		}
	}
	if i := slices.IndexFunc(chart.Moves(), func(m clinical.Move) bool { return m.Level == clinical.ICU && !m.Time.After(at) }); i >= 0 {
		findings[ICU], times[ICU] = "yes", chart.Moves()[i].Time
	}
	return findings, times
}

func observed(chart *clinical.Chart, at time.Time, first bool) Findings {
	findings := Findings{}
	for code, series := range chart.Observations() {
		n := series.Search(at)
		if n == 0 || IsOutcome(code) {
			continue
		}
		value := series.At(n - 1).Value
		if first {
			value = firstValue(series, n)
		}
		findings[code] = value.String()
	}
	return findings
}

// firstValue is the first of n readings, or the mean of the first two if a day holds both and neither is a bound.
func firstValue(series *clinical.Series, n int) clinical.Value {
	a, b := series.At(0), series.At(min(1, n-1))
	x, ok := a.Value.Float()
	if y, both := b.Value.Float(); ok && both && a.Value.Comparator()+b.Value.Comparator() == "" && b.Time.Sub(a.Time) <= clinical.Day {
		return clinical.Number(math.Round((x+y)/2*1e6) / 1e6)
	}
	return a.Value
}

// Snapshot says how [FromCharts] reads each stay.
type Snapshot struct {
	At    time.Duration // after admission; nothing later is an input
	First bool          // take each variable's first value, not its latest
	Open  bool          // leave out the stays that had ended by then
}

// FromCharts returns a row for each stay: what was known early in it, and then
// how it went. An outcome that an open stay has not yet settled is empty.
func FromCharts(charts []*clinical.Chart, s Snapshot) *Table {
	given := map[string]bool{}
	for _, chart := range charts {
		for drug := range chart.Drugs() {
			given[drug] = true
		}
	}
	drugs := slices.Collect(maps.Keys(given))
	var rows []Findings
	for _, chart := range charts {
		if at := chart.Admitted().Add(s.At); !s.Open || chart.OpenAt(at) {
			row := observed(chart, at, s.First)
			row[Stay], row[Patient] = chart.Stay, chart.Patient
			maps.Copy(row, Outcomes(chart, drugs...))
			rows = append(rows, row)
		}
	}
	t := Of(rows...)
	for _, name := range []string{"bmi", "nlr"} {
		if values, err := t.Values(Measure(name)); err == nil && slices.ContainsFunc(values, func(v float64) bool { return !math.IsNaN(v) }) {
			t = t.With(name, func(row int) string { return FormatNumber(values[row]) })
		}
	}
	slices.SortStableFunc(t.Columns, func(a, b *Column) int { return place(a.Name) - place(b.Name) })
	return t
}

// place orders the columns: identifiers, observations, outcomes, drugs.
func place(name string) int {
	if strings.HasPrefix(name, Drug) {
		return 99
	}
	const observation = 2
	if i := slices.Index([]string{Stay, Patient, observation: "", Died, ICU, StayDays, Grade}, name); i >= 0 {
		return i
	}
	return observation
}

// Outcomes returns how a stay went, with the drugs that it had and some others. What is not yet settled is empty.
func Outcomes(chart *clinical.Chart, drugs ...string) Findings {
	row := Findings{}
	end, how, ended := chart.Discharged()
	ever := func(happened bool) string {
		switch {
		case happened:
			return "yes"
		case ended:
			return "no"
		}
		return ""
	}
	icu := slices.ContainsFunc(chart.Moves(), func(m clinical.Move) bool { return m.Level == clinical.ICU })
	row[Died], row[ICU], row[StayDays], row[Grade] = ever(how == clinical.Died), ever(icu), "", ""
	for _, drug := range drugs {
		row[Drug+drug] = ever(false)
	}
	for drug := range chart.Drugs() {
		row[Drug+drug] = "yes"
	}
	if ended {
		days := math.Round(end.Sub(chart.Admitted()).Hours()/24*100) / 100
		row[StayDays], row[Grade] = FormatNumber(days), Grades()[GradeByOutcome(how == clinical.Died, days)]
	}
	return row
}

// Grades names the grades of severity, mildest first.
func Grades() []string { return []string{"I", "II", "III", "IV"} }

// GradeMeanings says what each result of [GradeByOutcome] stands for.
func GradeMeanings() []string {
	return []string{"left alive within 14 days", "left alive after 14 days", "died after 7 days", "died within 7 days"}
}

// GradeByOutcome stands in for a clinician's grade of severity. It returns an index of [Grades].
func GradeByOutcome(died bool, days float64) int {
	switch {
	case died && days <= 7:
		return 3
	case died:
		return 2
	case days > 14:
		return 1
	}
	return 0
}
