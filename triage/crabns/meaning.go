package crabns

import (
	"math"

	"github.com/wardcast/wardcast/triage/table"
)

// Source is where the grades that a model learned from came from. It is empty in a file of version 1.
type Source string

// The sources.
const (
	ByOutcome Source = "outcome" // as in [table.FromCharts]
	Given     Source = "given"
)

// sourceOf tells whether every grade of a table is the one that its stay's outcome gives.
func sourceOf(t *table.Table, grades []float64) Source {
	rows, err := t.Quiet().Rows([]table.Field{table.YesNo(table.Died, "", ""), {Name: table.StayDays, Kind: table.Number}})
	for _, i := range table.KnownRows(grades) {
		if err != nil || math.IsNaN(rows[i][0]+rows[i][1]) || float64(table.GradeByOutcome(rows[i][0] == 1, rows[i][1])) != grades[i] {
			return Given
		}
	}
	return ByOutcome
}

// Meanings says what each grade stands for, and what the grades are as a whole.
func (m *Model) Meanings() (each []string, whole string) {
	const scale = " The score gives each grade 25 points, and is the middle of the likely range. Neither is the board's severity of 1 to 4."
	order := []string{"mildest", "second mildest", "second most severe", "most severe"}
	switch m.Source {
	case ByOutcome:
		return table.GradeMeanings(), "The grades are how past stays ended, not a clinician's judgement." + scale
	case Given:
		return order, "The grades are those given to past patients in the table that the model learned from." + scale
	}
	whole = "If the model learned from a table that wardcast made, the grades are how past stays ended."
	for i, meaning := range table.GradeMeanings() {
		whole += " " + table.Grades()[i] + ": " + meaning + "."
	}
	return order, whole + scale
}
