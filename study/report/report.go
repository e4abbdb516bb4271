package report

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/wardcast/wardcast/alerts"
)

// A Report holds the figures of one period, or of two to compare.
type Report struct {
	AsOf        time.Time       `json:"as_of"`
	Zone        string          `json:"zone"`
	Wards       []string        `json:"wards,omitempty" doc:"Absent for the whole hospital"`
	Priority    alerts.Priority `json:"priority,omitempty" doc:"Lower alerts are left out"`
	Definitions []Definition    `json:"definitions"`
	Periods     []Period        `json:"periods" doc:"The one asked for, and then any to compare it with"`
	Notes       []string        `json:"notes,omitempty"`
	Pending     int             `json:"pending,omitzero" doc:"Patients whose latest changes are not counted yet"`
}

// CheckWard says so if no period has a patient on a ward, whose name may then be misspelt.
func (r *Report) CheckWard(ward string) error {
	for _, p := range r.Periods {
		if slices.ContainsFunc(p.Wards, func(row Row) bool { return row.Ward == ward }) {
			return nil
		}
	}
	return fmt.Errorf("no patient was on a ward named %q in these dates", ward)
}

// A Period is the figures between two dates.
type Period struct {
	Dates
	Total     Row         `json:"total"`
	Wards     []Row       `json:"wards,omitempty"`
	Weeks     []Row       `json:"weeks,omitempty"`
	Cells     []Row       `json:"cells,omitempty" doc:"Each ward in each week"`
	Unalerted []Unalerted `json:"unalerted,omitempty" doc:"Newest first. Only for those who may view patients"`
	Trial     *Dates      `json:"trial,omitempty" doc:"The first and last days on which a silent trial held back a page"`
	Notes     []string    `json:"notes,omitempty"`
}

// A Row is the figures of one ward or all, in one week or the whole period.
type Row struct {
	Ward        string            `json:"ward,omitempty"`
	Week        string            `json:"week,omitempty" doc:"Its first day in the period"`
	PatientDays float64           `json:"patient_days"`
	Figures     map[string]Figure `json:"figures"`
}

// A Figure is a value with the counts behind it, or the reason why it has none.
type Figure struct {
	Value *float64 `json:"value,omitempty"`
	Count int64    `json:"count"`
	Of    float64  `json:"of"`
	Why   string   `json:"why,omitempty" enum:"none,too few,not recorded,not watched,silent trial,unanswered" doc:"Why there is no value"`
}

// Unalerted is a deterioration that had no alert before it.
type Unalerted struct {
	Time       time.Time `json:"time"`
	Ward       string    `json:"ward"`
	Kind       string    `json:"kind" doc:"intensive care, death, or the name of an outcome"`
	Stay       string    `json:"stay,omitempty" doc:"Absent if the stay is now outside the viewer's wards"`
	Palliative bool      `json:"palliative,omitzero"`
	InICU      bool      `json:"in_intensive_care,omitzero"`
	// LastWard decides who may open the stay.
	LastWard string `json:"-"`
}

// Care names what may explain the lack of an alert, or is empty.
func (u Unalerted) Care() string {
	switch {
	case u.Palliative:
		return "in palliative care"
	case u.InICU:
		return "in intensive care"
	}
	return ""
}

// A Unit says what a figure's value is.
type Unit string

// The units.
const (
	Share   Unit = "share" // of 1
	Rate    Unit = "per 100 patient-days"
	Minutes Unit = "minutes"
)

// A Definition describes a figure.
type Definition struct {
	Name    string `json:"name"`
	Label   string `json:"label"`
	Unit    Unit   `json:"unit"`
	Of      string `json:"of" doc:"What the figure's counts are of"`
	Meaning string `json:"meaning"`
}

// Text writes a figure's value for people, or why it has none. Only none and all read as 0% and 100%.
func (d Definition) Text(f Figure) string {
	if f.Value == nil {
		return f.Why
	}
	switch x := *f.Value; {
	case d.Unit == Rate:
		return fmt.Sprintf("%.1f", x)
	case d.Unit == Minutes && x < 1:
		return fmt.Sprintf("%.0f s", 60*x)
	case d.Unit == Minutes:
		return fmt.Sprintf("%.0f min", x)
	case x > 0 && x < 0.005:
		return "<1%"
	case x >= 0.995 && x < 1:
		return ">99%"
	default:
		return fmt.Sprintf("%.0f%%", 100*x)
	}
}

// Counts writes the counts behind a figure, such as "12 of 40". It is empty if there are none.
func (d Definition) Counts(f Figure) string {
	switch {
	case f.Count == 0 && f.Of == 0:
		return ""
	case d.Unit == Rate:
		return fmt.Sprintf("%d in %.0f", f.Count, f.Of)
	}
	return fmt.Sprintf("%d of %.0f", f.Count, f.Of)
}

// Change writes how a figure differs from an earlier one. It is empty unless both have a value.
func (d Definition) Change(f, earlier Figure) string {
	if f.Value == nil || earlier.Value == nil {
		return ""
	}
	change, unit := *f.Value-*earlier.Value, ""
	switch d.Unit {
	case Share:
		change, unit = 100*change, " points"
	case Minutes:
		unit = " min"
	}
	if math.Abs(change) < 0.05 {
		return "no change"
	}
	return fmt.Sprintf("%+.1f%s", change, unit)
}

// Headlines returns the figures that tables of wards and weeks show.
func (r *Report) Headlines() (chosen []Definition) {
	for _, d := range r.Definitions {
		switch d.Name {
		case OnTime, AlertRate, MedianDelay, LongDelay, Escalated, Reviewed, ThenDeteriorated, NoAlertBefore:
			chosen = append(chosen, d)
		}
	}
	return chosen
}
