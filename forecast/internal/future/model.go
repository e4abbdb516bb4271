// Package future is the one distribution of a stay's future, from which every
// risk, length of stay and chance of a bed is read.
//
// It is a mixture (Larson and Dinse 1985). The patient either survives the stay
// or does not; given which, they move between ward and intensive care, and
// leave, at rates that are constant within each of a few spans of time ahead.
package future

import (
	"errors"
	"math"
	"slices"

	"github.com/wardcast/wardcast/forecast/internal/inputs"
	"github.com/wardcast/wardcast/internal/learn"
)

// Limits of a model's size, which let a [Distribution] live on the stack.
const (
	MaxSpans = 16
	maxTerms = 24
)

// Model makes courses from rows of inputs and scores.
type Model struct {
	// Starts are the days ahead at which each span begins. The first is 0, and the last span has no end.
	Starts []float64 `json:"starts"`
	// Scaler makes the terms of all that follows, and Products adds one for each of some pairs of them.
	Scaler   learn.Scaler `json:"scaler"`
	Products [][2]int     `json:"products,omitempty"`
	// Fate is the log odds of death.
	Fate learn.Linear `json:"fate"`

	Discharge Hazard `json:"discharge"` // of those who survive; shifted in intensive care
	Death     Hazard `json:"death"`     // of those who do not; shifted only in format 1
	Escalate  Hazard `json:"escalate"`  // from ward to intensive care; shifted for those who will die
	StepDown  Hazard `json:"step_down"` // and back; likewise

	// Setback gives the chances, by one day and by seven, of a deterioration other than
	// death for one who is alive by then. It is nil if none was seen, and in format 1.
	Setback *Onset `json:"setback,omitempty"`
	Rhythm  Rhythm `json:"rhythm,omitempty"`
}

// Hazard has a rate for each span. It is empty for a move that was never seen.
type Hazard []Rate

// Rate is the log of events a day, and what is added to that in a second case.
type Rate struct {
	learn.Linear
	Shift float64 `json:"shift"`
}

// at returns the events a day in both cases. They are kept between one in ten years and one an hour, and then multiplied by a factor.
func (h Hazard) at(span int, terms []float64, factor float64) (plain, shifted float64) {
	if len(h) == 0 {
		return 0, 0
	}
	bounded := func(logRate float64) float64 { return factor * math.Exp(min(max(logRate, -8.2), 3.2)) }
	logRate := h[span].Score(terms)
	plain = bounded(logRate)
	if h[span].Shift == 0 {
		return plain, plain
	}
	return plain, bounded(logRate + h[span].Shift)
}

// Check reports whether the model is sound for rows of the given length.
func (m *Model) Check(length int) error {
	spans, terms := len(m.Starts), m.Scaler.Len()+len(m.Products)
	if spans == 0 || spans > MaxSpans || m.Starts[0] != 0 || !slices.IsSorted(m.Starts) {
		return errors.New("the spans of the course are out of order")
	}
	sound := terms <= maxTerms && len(m.Fate.Weights) == terms && len(m.Discharge) > 0 && len(m.Death) > 0
	for _, pair := range m.Products {
		sound = sound && min(pair[0], pair[1]) >= 0 && max(pair[0], pair[1]) < m.Scaler.Len()
	}
	for _, h := range []Hazard{m.Discharge, m.Death, m.Escalate, m.StepDown} {
		misfit := func(r Rate) bool { return len(r.Weights) != terms }
		sound = sound && (len(h) == 0 || len(h) == spans) && !slices.ContainsFunc(h, misfit)
	}
	if !sound {
		return errors.New("the rates of the course do not fit its spans and terms")
	}
	if len(m.Rhythm) > 0 && (len(m.Rhythm) != RhythmSteps || slices.Min(m.Rhythm) <= 0) {
		return errors.New("the daily rhythm of the course is unsound")
	}
	if m.Setback != nil {
		return errors.Join(m.Setback.Check(), m.Scaler.Check(length))
	}
	return m.Scaler.Check(length)
}

// Terms appends a row's terms to an empty slice.
func (m *Model) Terms(terms, row []float64) []float64 {
	terms = m.Scaler.Append(terms, row)
	for _, pair := range m.Products {
		terms = append(terms, terms[pair[0]]*terms[pair[1]])
	}
	return terms
}

// DeathReads reports whether the chance or the rate of death depends on a column.
func (m *Model) DeathReads(column int) bool {
	reads := func(term int) bool { return m.Scaler.Column(term) == column }
	for term, weight := range m.Fate.Weights {
		if weight == 0 && !slices.ContainsFunc(m.Death, func(r Rate) bool { return r.Weights[term] != 0 }) {
			continue
		}
		factors := [2]int{term, term}
		if term >= m.Scaler.Len() {
			factors = m.Products[term-m.Scaler.Len()]
		}
		if slices.ContainsFunc(factors[:], reads) {
			return true
		}
	}
	return false
}

// PlotDeath is the part of Plot that [Distribution.Death] and [Distribution.DeadBy] read. It returns the row's terms.
func (m *Model) PlotDeath(c *Distribution, row []float64, known inputs.Offsets, days float64) []float64 {
	terms := m.Terms(c.terms[:0], row)
	death := min(max(learn.Sigmoid(m.Fate.Score(terms)), 1e-4), 0.999)
	if known.Odds != 0 {
		death = learn.Sigmoid(learn.Logit(death) + known.Odds)
	}
	spans, _ := slices.BinarySearch(m.Starts, days)
	c.fates, c.starts = [2]float64{survives: 1 - death, dies: death}, m.Starts[:max(spans, 1)]
	pace := math.Exp(known.Pace)
	for i := range c.starts {
		doomed := &c.spans[i][dies].rates
		doomed.leaveWard, doomed.leaveICU = m.Death.at(i, terms, pace)
	}
	return terms
}

// Plot sets c to the course of a patient with the given row and place. It can
// be read up to so many days ahead, which may be [Forever].
func (m *Model) Plot(c *Distribution, row []float64, inICU bool, known inputs.Offsets, days float64) {
	terms := m.PlotDeath(c, row, known, days)
	pace, delay := math.Exp(known.Pace), math.Exp(known.Delay)

	var now [2]standing
	for fate := range now {
		now[fate].all.ward = 1
		if inICU {
			now[fate].all = beds{icu: 1}
		}
		now[fate].unmoved = now[fate].all
	}
	for i, start := range c.starts {
		s := &c.spans[i]
		lives, doomed := &s[survives].rates, &s[dies].rates
		lives.leaveWard, lives.leaveICU = m.Discharge.at(i, terms, 1/delay)
		lives.up, doomed.up = m.Escalate.at(i, terms, pace)
		lives.down, doomed.down = m.StepDown.at(i, terms, 1)
		for fate := range s {
			if i > 0 {
				now[fate] = c.spans[i-1][fate].after(start - m.Starts[i-1])
			}
			s[fate].standing = now[fate]
		}
	}
}
