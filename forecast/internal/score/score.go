// Package score condenses a row of inputs into a few numbers that rank patients.
// Each blends a regression on the network's belief with the second stage's learners.
package score

import (
	"errors"
	"fmt"

	"github.com/wardcast/wardcast/internal/learn"
)

// Target is what a score ranks patients by.
type Target int

// The targets. Chances are scored as log odds, and days d as log(1+d).
const (
	Death Target = iota // before the stay ends
	Crash               // death or a move to intensive care within two days
	Stay                // days to discharge, for one who survives
	Dying               // days to death, for one who does not
	Targets
)

func (t Target) String() string { return [...]string{"death", "crash", "stay", "dying"}[t] }

// Loss is what a target's learners minimise.
func (t Target) Loss() learn.Loss {
	if t == Death || t == Crash {
		return learn.Logistic
	}
	return learn.Squared
}

// Columns is how many columns the scores add to the end of a row.
const Columns = int(Targets)

// Column is where a row of the given length, scores included, has this one.
func (t Target) Column(length int) int { return length - Columns + int(t) }

// Scorer scores every target.
type Scorer struct {
	// Parents makes the terms of the network's outcome nodes.
	Parents learn.Scaler `json:"parents"`
	// Summaries makes further terms, which the second stage's linear models take after those.
	Summaries learn.Scaler  `json:"summaries"`
	Heads     [Targets]Head `json:"heads"`
}

// Head scores one target, as a blend of the learners that earned a share.
type Head struct {
	Target  string        `json:"target"`
	Shares  Shares        `json:"shares"`
	Network learn.Linear  `json:"network"`
	Linear  *learn.Linear `json:"linear,omitempty"`
	Boosted *learn.Trees  `json:"boosted,omitempty"`
	Forest  *learn.Trees  `json:"forest,omitempty"`
}

// Shares weigh a head's learners, and add up to one.
type Shares struct {
	Network float64 `json:"network"`
	Linear  float64 `json:"linear"`
	Boosted float64 `json:"boosted"`
	Forest  float64 `json:"forest"`
}

// Terms appends the linear models' terms for a row.
func (s *Scorer) Terms(terms, row []float64) []float64 {
	return s.Summaries.Append(s.Parents.Append(terms, row), row)
}

// Fill works out the last [Columns] of a row from the others. It uses spare's memory, and returns it.
func (s *Scorer) Fill(row, spare []float64) []float64 {
	terms := s.Terms(spare[:0], row)
	for t := range Targets {
		h := &s.Heads[t]
		sum := h.Shares.Network * h.Network.Score(terms[:s.Parents.Len()])
		if h.Linear != nil {
			sum += h.Shares.Linear * h.Linear.Score(terms)
		}
		if h.Boosted != nil {
			sum += h.Shares.Boosted * h.Boosted.Score(row)
		}
		if h.Forest != nil {
			sum += h.Shares.Forest * t.Loss().ForestScore(h.Forest.Score(row))
		}
		row[t.Column(len(row))] = sum
	}
	return terms
}

// Check reports whether the scorer is sound for rows of the given length.
func (s *Scorer) Check(length int) error {
	if err := errors.Join(s.Parents.Check(length-Columns), s.Summaries.Check(length-Columns)); err != nil {
		return err
	}
	fits := func(trees *learn.Trees) bool { return trees == nil || trees.Width() <= length-Columns }
	for t := range Targets {
		h := &s.Heads[t]
		if h.Target != t.String() || len(h.Network.Weights) != s.Parents.Len() || !fits(h.Boosted) || !fits(h.Forest) ||
			h.Linear != nil && len(h.Linear.Weights) != s.Parents.Len()+s.Summaries.Len() {
			return fmt.Errorf("the learners of the %v score do not fit the inputs", t)
		}
	}
	return nil
}
