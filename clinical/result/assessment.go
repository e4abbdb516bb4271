package result

import "time"

// An Assessment is a forecast for one stay.
type Assessment struct {
	Model    string   `json:"model"`
	Severity int      `json:"severity"` // from 1 to 4
	Chances  []Chance `json:"chances"`
}

// A Chance is one figure of a forecast. Code is its name, such as p_death.
type Chance struct {
	Code   string        `json:"code"`
	Label  string        `json:"label"`
	Chance float64       `json:"chance"`          // from 0 to 1
	Within time.Duration `json:"within,omitzero"` // zero is before the stay ends
}

// Graded is the code of the chance that Severity grades.
const Graded = "p_deteriorate_7d"
