// Package demand forecasts whether each drug will be given. A drug's logit node
// rests mostly on its own recent use, and on whether the patient will still be
// there when the next dose falls due.
package demand

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast/internal/future"
	"github.com/wardcast/wardcast/forecast/internal/inputs"
	"github.com/wardcast/wardcast/internal/learn"
)

// Model holds a logit node for each drug and window.
type Model struct {
	// Scaler makes the terms that describe the patient. They follow those of [Patient.Use].
	Scaler  learn.Scaler `json:"scaler"`
	Windows []Window     `json:"windows"`
}

// Window is a stretch of time ahead, from just after From to To.
type Window struct {
	From clinical.Span `json:"from"`
	To   clinical.Span `json:"to"`
	// Drugs gives each drug's log odds, for a stay that is open at From.
	Drugs []learn.Linear `json:"drugs"`
}

// Find returns the window between two times ahead, or nil.
func (m *Model) Find(from, to time.Duration) *Window {
	for i := range m.Windows {
		if w := &m.Windows[i]; w.From.Duration() == from && w.To.Duration() == to {
			return w
		}
	}
	return nil
}

// Check reports whether the model is sound for so many drugs, and rows of the given length.
func (m *Model) Check(drugs, length int) error {
	misfit := func(node learn.Linear) bool { return len(node.Weights) != UseTerms+m.Scaler.Len() }
	for _, w := range m.Windows {
		if len(w.Drugs) != drugs || slices.ContainsFunc(w.Drugs, misfit) {
			return fmt.Errorf("the drug nodes from %v to %v do not fit the inputs", w.From, w.To)
		}
	}
	return m.Scaler.Check(length)
}

const (
	// UseTerms is how many terms [Patient.Use] gives.
	UseTerms = 12
	// Running is the position of the one that is 1 while a drug is running, and else 0.
	Running = 7
)

// Patient is what the terms of [Patient.Use] need to know of a stay.
type Patient struct {
	at                    time.Time
	future                *future.Distribution
	icu, elapsed, staying float64
}

// NewPatient describes a stay by its row and its course, which must reach a week ahead.
func NewPatient(at time.Time, row []float64, c *future.Distribution) Patient {
	staying := math.Log((c.InBed(0.5) + 2*c.InBed(2) + 4*c.InBed(5) + 0.01) / 4)
	return Patient{at, c, row[inputs.InICU], math.Log1p(min(row[inputs.Elapsed], 60)) - 1, staying}
}

// Use returns the terms that describe a drug's own doses. Its use is either
// running, with a dose in the last day, or lapsed, or yet to begin.
func (p *Patient) Use(doses *clinical.Series) [UseTerms]float64 {
	n := doses.Search(p.at)
	if n == 0 {
		justAdmitted := math.Exp(-3 * (p.elapsed + 1))
		return [UseTerms]float64{p.staying, p.elapsed, p.icu, justAdmitted}
	}
	age, history := p.at.Sub(doses.At(n-1).Time).Hours()/24, math.Log(float64(min(n, 30)))
	if age >= 1 {
		return [UseTerms]float64{p.staying, p.elapsed, p.icu, 0, 1, math.Exp(1 - age), history}
	}
	due := learn.Logit(min(max(p.future.InBed(1-age), 0.01), 0.995))
	return [UseTerms]float64{Running: 1, due / 2, 2*age - 1, history, p.icu}
}

// Chances returns each drug's chance of being given in a window.
func (m *Model) Chances(w *Window, drugs []string, chart *clinical.Chart, row []float64, p *Patient) map[string]float64 {
	terms := m.Scaler.Append(make([]float64, UseTerms, UseTerms+m.Scaler.Len()), row)
	open := p.future.InBed(w.From.Duration().Hours() / 24)
	chances := make(map[string]float64, len(drugs))
	for i, drug := range drugs {
		use := p.Use(chart.Given(drug))
		copy(terms, use[:])
		chances[drug] = open * learn.Sigmoid(w.Drugs[i].Score(terms))
	}
	return chances
}
