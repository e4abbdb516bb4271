// Package indicator forecasts each variable's mean reading in the slices ahead.
//
// The network remembers one step, so its rollout soon forgets that a patient has
// a level of their own. A small regression draws it back towards their readings.
package indicator

import (
	"errors"
	"math"
	"slices"
	"time"

	"github.com/wardcast/wardcast/forecast/internal/inputs"
	"github.com/wardcast/wardcast/internal/learn"
)

// Slices is how many slices ahead are forecast.
const Slices = 4

// Model holds corrections by variable, then by slice.
type Model [][Slices]Correction

// Correction improves on the rollout.
type Correction struct {
	// Shift is added to its mean.
	Shift learn.Linear `json:"shift"`
	// Spread multiplies its deviation: for a variable that has not been measured, then for one that has.
	Spread [2]float64 `json:"spread"`
	// Widening weighs a case's illness. The exponent of the sum multiplies the deviation too.
	Widening [2]float64 `json:"widening,omitzero"`
}

// Check reports whether the model is sound for so many variables.
func (m Model) Check(variables int) error {
	misfit := func(c Correction) bool { return len(c.Shift.Weights) > Terms || c.Spread[0] < 0 || c.Spread[1] < 0 }
	if len(m) != variables || slices.ContainsFunc(m, func(c [Slices]Correction) bool { return slices.ContainsFunc(c[:], misfit) }) {
		return errors.New("the indicators' corrections do not fit the variables")
	}
	return nil
}

// Terms is the number of a Case's terms. A correction of format 1 weighs only the first five.
const Terms = 8

// Case is the rollout of one variable over one slice, with what its correction reads.
type Case struct {
	inputs.Estimate
	Terms    [Terms]float64
	Measured int // 0 or 1
	// Illness is how ill the patient is, and how abnormal this variable is. Both run from 0 to about 2.
	Illness [2]float64
}

// Correct returns the forecast of a case.
func (c *Correction) Correct(of *Case) inputs.Estimate {
	return inputs.Estimate{
		Mean:      of.Mean + c.Shift.Score(of.Terms[:len(c.Shift.Weights)]),
		Deviation: of.Deviation * c.Spread[of.Measured] * math.Exp(c.Widening[0]*of.Illness[0]+c.Widening[1]*of.Illness[1]),
	}
}

// Cases rolls the network forward so many slices from a moment, whose row is given. The result
// is by variable, then by slice, and is zero for a variable that is no indicator.
func Cases(layout *inputs.Layout, reader *inputs.Reader, row []float64, at time.Time, ahead int) [][Slices]Case {
	perSlice := int(layout.Slice / layout.Step)
	cases := make([][Slices]Case, len(layout.Variables))
	for step, estimates := range reader.Rollout(at, ahead*perSlice)[1:] {
		for i, e := range estimates {
			c := &cases[i][step/perSlice]
			c.Mean, c.Deviation = c.Mean+e.Mean/float64(perSlice), c.Deviation+e.Deviation/float64(perSlice)
		}
	}
	ill, grades := min(row[inputs.Burden]/6, 2), make([]float64, len(layout.Variables))
	for _, s := range layout.Signs() {
		if s.Variable >= 0 && row[s.Column(inputs.DayGrade)] > grades[s.Variable] {
			grades[s.Variable] = row[s.Column(inputs.DayGrade)]
		}
	}
	for i := range layout.Variables {
		for slice := range ahead {
			cases[i][slice].Illness, cases[i][slice].Terms[5] = [2]float64{ill, grades[i] / 2}, ill
		}
		v, of := &layout.Variables[i], row[layout.Column(i, 0):]
		if !v.Indicator() || math.IsNaN(of[inputs.Last]) {
			continue
		}
		last, day, stay := v.Score(of[inputs.Last]), v.Score(of[inputs.DayMean]), v.Score(of[inputs.Mean])
		for slice := range ahead {
			c := &cases[i][slice]
			c.Measured = 1
			apart := day - c.Mean
			c.Terms = [Terms]float64{apart, apart * math.Exp(-of[inputs.Age]/3), last - day, stay - day, c.Mean, ill, apart * ill, apart * c.Illness[1]}
		}
	}
	return cases
}
