package table

import (
	"math"
	"slices"
	"strconv"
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
	Grade    = "grade"     // see gradeByOutcome
	Drug     = "drug_"     // and a drug's name: yes if it was given at any time in the stay
)

// IsOutcome reports whether a column is one that is known only once a stay has ended.
func IsOutcome(name string) bool {
	name = Plain(name)
	return slices.Contains([]string{Died, ICU, StayDays, Grade}, name) || strings.HasPrefix(name, Drug)
}

// Plain spells a column's name as this package would.
func Plain(name string) string { return strings.ToLower(strings.ReplaceAll(name, " ", "_")) }

// Known returns what a chart holds at a moment: the latest value of each
// variable, and yes for each drug given so far and for any intensive care.
func Known(chart *clinical.Chart, at time.Time) Findings {
	findings := observed(chart, at, false)
	for drug, doses := range chart.Drugs() {
		if doses.Search(at) > 0 {
			findings[Drug+drug] = "yes"
		}
	}
	if slices.ContainsFunc(chart.Moves(), func(m clinical.Move) bool { return m.Level == clinical.ICU && !m.Time.After(at) }) {
		findings[ICU] = "yes"
	}
	return findings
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
		if x, ok := value.Float(); ok {
			value = clinical.Number(x)
		}
		findings[code] = value.String()
	}
	return findings
}

// firstValue is the first of n readings, or the mean of the first two if a day holds both.
func firstValue(series *clinical.Series, n int) clinical.Value {
	a, b := series.At(0), series.At(min(1, n-1))
	x, ok := a.Value.Float()
	if y, both := b.Value.Float(); ok && both && b.Time.Sub(a.Time) <= clinical.Day {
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
	drugs := map[string]bool{}
	for _, chart := range charts {
		for drug := range chart.Drugs() {
			drugs[drug] = true
		}
	}
	var rows []Findings
	for _, chart := range charts {
		if at := chart.Admitted().Add(s.At); !s.Open || chart.OpenAt(at) {
			row := observed(chart, at, s.First)
			row[Stay], row[Patient] = chart.Stay, chart.Patient
			addOutcomes(row, chart, drugs)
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

func addOutcomes(row Findings, chart *clinical.Chart, drugs map[string]bool) {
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
	for drug := range drugs {
		row[Drug+drug] = ever(chart.Given(drug).Len() > 0)
	}
	if ended {
		days := end.Sub(chart.Admitted()).Hours() / 24
		row[StayDays], row[Grade] = FormatNumber(math.Round(days*100)/100), gradeByOutcome(how == clinical.Died, days)
	}
}

// gradeByOutcome stands in for a clinician's grade of severity: I and II left
// alive within and after 14 days; III and IV died after and within 7 days.
func gradeByOutcome(died bool, days float64) string {
	switch {
	case died && days <= 7:
		return "IV"
	case died:
		return "III"
	case days > 14:
		return "II"
	}
	return "I"
}

// FormatNumber writes a number as a cell, which is empty for NaN.
func FormatNumber(x float64) string {
	if math.IsNaN(x) {
		return ""
	}
	return strconv.FormatFloat(x, 'f', -1, 64)
}
