// Package crabns is the COVID-19 risk assessment Bayesian network (CRABNs).
// Sixteen factors, each of low, medium or high risk, feed four groups, and the
// groups a grade of severity from I to IV.
package crabns

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/wardcast/wardcast/internal/tabular"
	"github.com/wardcast/wardcast/triage/internal/banded"
	"github.com/wardcast/wardcast/triage/table"
)

//go:embed factors.csv
var definition string

const factorCount = 16

// defined returns the factors, the groups and the grade.
func defined() (factors, groups []banded.Factor, grade banded.Factor) {
	all := banded.Define(definition, "low", "medium", "high")
	groups = all[factorCount:]
	for i := range groups { // like the factors and the grade, from best to worst
		groups[i].Names, groups[i].Bands = []string{"good", "moderate", "poor"}, []int{2, 1, 0}
		groups[i].Range.High = 100
	}
	return all[:factorCount], groups, banded.Factor{Field: table.Field{
		Name: table.Grade, Label: "Grade of severity", Kind: table.Choice, States: table.Grades(),
	}}
}

// withPaperNames lets columns called X1 to X16, B1 to B4 and T stand for the variables.
func withPaperNames(t *table.Table) *table.Table {
	factors, groups, grade := defined()
	for i, f := range slices.Concat(factors, groups, []banded.Factor{grade}) {
		short := "T"
		if i < factorCount {
			short = fmt.Sprint("X", i+1)
		} else if i < factorCount+len(groups) {
			short = fmt.Sprint("B", i+1-factorCount)
		}
		if c := t.Column(short); c != nil && t.Column(f.Name) == nil {
			t = t.With(f.Name, c.Cell)
		}
	}
	return t
}

// Model is a fitted network. Its results are the groups, and last the grade.
type Model struct {
	banded.Network
	Grade  string `json:"grade"`  // the column that held the grades
	Scored []bool `json:"scored"` // for each group, whether experts had scored it
	Source Source `json:"source,omitempty"`
}

// grades reads each row's grade, from 0, and its score out of 100. The column
// holds I to IV, 1 to 4, or scores; a grade's score is the middle of its range.
func (m *Model) grades(t *table.Table) (grades, scores []float64, err error) {
	t = withPaperNames(t)
	column, err := t.Need(m.Grade)
	if err != nil {
		return nil, nil, err
	}
	_, _, grade := defined()
	grade.Name = m.Grade
	if !t.Numbers(column) {
		grades, err = t.Values(grade.Field)
		return grades, middles(grades), err
	}
	score := table.Field{Name: m.Grade, Kind: table.Number}
	score.Range.High = 100
	scores, err = t.Values(score)
	numbered := !slices.ContainsFunc(scores, func(s float64) bool { return s > 4 || s < 1 })
	for _, s := range scores {
		if !numbered {
			s = max(1, math.Ceil(s/gradeWidth))
		}
		grades = append(grades, math.Round(s)-1)
	}
	if numbered {
		scores = middles(grades)
	}
	return grades, scores, err
}

func middles(grades []float64) []float64 {
	scores := make([]float64, len(grades))
	for i, g := range grades {
		scores[i] = (g + 0.5) * gradeWidth
	}
	return scores
}

// Check vets a model that was read from a file, and readies it for use.
func (m *Model) Check() error {
	if len(m.Scored)+1 != len(m.Results) || len(m.Results[len(m.Scored)].Variable().States) != len(gradeWeights) {
		return errors.New("the network does not end in its groups and the four grades")
	}
	return m.Compile()
}

// Fields returns the factors.
func (m *Model) Fields() []table.Field { return banded.Fields(m.Inputs) }

// Considered returns all 16 factors.
func (m *Model) Considered() []string { return banded.Names(banded.Define(definition)[:factorCount]) }

// Rows reads the factors from a table.
func (m *Model) Rows(t *table.Table) ([][]float64, error) { return withPaperNames(t).Rows(m.Fields()) }

// shown keeps, of something for each group and then the grade, the grade's and
// those of the scored groups. The states of a hidden group mean nothing to a reader.
func shown[T any](m *Model, all []T) []T {
	kept := []T{all[len(m.Scored)]}
	for g, scored := range m.Scored {
		if scored {
			kept = append(kept, all[g])
		}
	}
	return kept
}

// Outcomes returns the grade, and then the groups that experts had scored.
func (m *Model) Outcomes() []table.Field { return banded.Outcomes(shown(m, m.Results)) }

// Truth reads the state of each outcome.
func (m *Model) Truth(t *table.Table) ([][]float64, error) {
	grades, _, err := m.grades(t)
	truth := [][]float64{grades}
	for _, group := range shown(m, m.Results)[1:] {
		states, fault := group.Read(withPaperNames(t))
		truth, err = append(truth, states), cmp.Or(err, fault)
	}
	return truth, err
}

// Chances returns the chances of each outcome, given the value of each factor.
func (m *Model) Chances(row []float64) ([][]float64, error) {
	chances, err := m.Ask(row)
	if err != nil {
		return nil, err
	}
	return shown(m, chances), nil
}

// Describe returns the network.
func (m *Model) Describe() []tabular.Table { return []tabular.Table{m.Structure()} }
