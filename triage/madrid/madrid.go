// Package madrid is the prognostic network of Bernaola, Bielza and Larrañaga
// (2022, medRxiv 2022.10.24.22281436). From any of a patient's history, first
// vital signs and first tests, it gives the chances of death, intensive care,
// each length of stay, and the drugs that similar patients had.
package madrid

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/wardcast/wardcast/internal/tabular"
	"github.com/wardcast/wardcast/triage/internal/banded"
	"github.com/wardcast/wardcast/triage/table"
)

// Model is a fitted network. Its first outcome is death.
type Model struct {
	banded.Network
	Death    table.Target `json:"death"`
	Pruned   []string     `json:"pruned,omitempty"` // inputs that add no information to the others
	Accuracy float64      `json:"accuracy"`         // on death, leaving one out, by which the search chose
}

// Check vets a model that was read from a file, and readies it for use.
func (m *Model) Check() error { return m.Compile() }

// Fields returns the inputs, and then the outcomes that can be seen to have
// come about during a stay: intensive care and each drug.
func (m *Model) Fields() []table.Field {
	fields := banded.Fields(m.Inputs)
	for _, f := range m.Results {
		if soFar(f) {
			f.Group = "So far in this stay"
			fields = append(fields, f.Field)
		}
	}
	return fields
}

// Considered returns all of the paper's inputs.
func (m *Model) Considered() []string { return banded.Names(banded.Define(definition)) }

func soFar(f banded.Factor) bool { return f.Name != table.Died && f.Kind == table.Choice }

// Outcomes returns death and whichever of intensive care, stay and drugs were learned.
func (m *Model) Outcomes() []table.Field { return banded.Outcomes(m.Results) }

// StayBand returns the state of the outcome "stay_days" for a stay of some length, or 0 if the model has no such outcome.
func (m *Model) StayBand(length time.Duration) int {
	for _, f := range m.Results {
		if f.Name == table.StayDays {
			return int(f.State(length.Hours() / 24))
		}
	}
	return 0
}

// Rows reads the fields. In a table of past stays, which has their deaths,
// intensive care and drugs are outcomes too, and so are not read.
func (m *Model) Rows(t *table.Table) ([][]float64, error) {
	if t.Column(m.Death.Column) != nil {
		for _, f := range m.Results {
			t = t.Without(f.Name)
		}
	}
	return t.Rows(m.Fields())
}

// Truth reads the state of each outcome.
func (m *Model) Truth(t *table.Table) ([][]float64, error) {
	truth := make([][]float64, len(m.Results))
	var err error
	truth[0], err = t.Classes(m.Death)
	for i := 1; i < len(truth) && err == nil; i++ {
		truth[i], err = m.Results[i].Read(t)
	}
	return truth, err
}

// Chances returns the chances of each outcome, given the value of each field.
func (m *Model) Chances(row []float64) ([][]float64, error) {
	values, rest := slices.Clone(row[:len(m.Inputs)]), row[len(m.Inputs):]
	for _, f := range m.Results {
		values = append(values, math.NaN())
		if soFar(f) {
			values[len(values)-1], rest = rest[0], rest[1:]
		}
	}
	return m.Ask(values)
}

// Describe returns the network, and how it was chosen.
func (m *Model) Describe() []tabular.Table {
	search := tabular.Table{Title: "The search"}
	search.Add("leave-one-out accuracy on death", fmt.Sprintf("%.3f (it chose the network, so it flatters it)", m.Accuracy))
	if m.Pruned != nil {
		search.Add("pruned by d-separation", m.Pruned)
	}
	return []tabular.Table{m.Structure(), search}
}
