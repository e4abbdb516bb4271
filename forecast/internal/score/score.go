// Package score condenses a row of inputs into a few numbers that rank patients.
// Each blends a regression on the network's estimates with the second stage's learners.
package score

import (
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/wardcast/wardcast/internal/learn"
)

// Target is what a score ranks patients by. The scores follow a row's inputs, in this order.
type Target int

// The targets. Chances are scored as log odds, and days d as log(1+d).
// In format 1, Crash is any deterioration within two days, and Dying has the opposite sign.
const (
	Death        Target = iota // before the stay ends
	Crash                      // death within a day
	Stay                       // days to discharge, for one who survives
	Dying                      // minus the days to death, for one who does not
	Setback                    // a deterioration other than death, within a day
	FirstOutcome               // each named outcome within 12 hours, in order
)

// Names returns the name of each target, given those of the outcomes.
func Names(outcomes []string) []string {
	names := []string{"death", "crash", "stay", "dying", "setback"}
	for _, outcome := range outcomes {
		names = append(names, "outcome "+outcome)
	}
	return names
}

// Scorer scores some targets whose linear models share their terms.
type Scorer struct {
	// Parents makes the terms of the network's outcome nodes.
	Parents learn.Scaler `json:"parents"`
	// Summaries makes further terms, which the second stage's linear models take after those.
	Summaries learn.Scaler `json:"summaries"`
	Heads     []Head       `json:"heads"`
	// Layer counts the trainings that came before the one that made it. It is 0 unless the model was adapted.
	Layer int `json:"layer,omitzero"`

	sums *learn.Sums // each head's two linear models, blended
}

// Head scores one target, as a blend of the learners that earned a share.
type Head struct {
	Target  string        `json:"target"`
	Shares  Shares        `json:"shares"`
	Network learn.Linear  `json:"network"`
	Linear  *learn.Linear `json:"linear,omitempty"`
	Boosted *learn.Trees  `json:"boosted,omitempty"`
	Forest  *learn.Trees  `json:"forest,omitempty"`
	// Carry weighs the score that the earlier layers gave, which is added to the blend.
	Carry float64 `json:"carry,omitzero"`

	target Target
}

// Shares weigh a head's learners. They add up to one, unless the head carries an earlier score.
type Shares struct {
	Network float64 `json:"network"`
	Linear  float64 `json:"linear"`
	Boosted float64 `json:"boosted"`
	Forest  float64 `json:"forest"`
}

// Loss is what a target's learners minimise.
func (t Target) Loss() learn.Loss {
	if t == Stay || t == Dying {
		return learn.Squared
	}
	return learn.Logistic
}

// Terms appends the linear models' terms for a row.
func (s *Scorer) Terms(terms, row []float64) []float64 {
	return s.Summaries.Append(s.Parents.Append(terms, row), row)
}

// Fill sets the scores of its heads from a row, and from the scores so far. It uses spare's memory, and returns it.
func (s *Scorer) Fill(scores, row, spare []float64) []float64 {
	sums := s.sums.Append(spare[:0], row)
	for i := range s.Heads {
		h := &s.Heads[i]
		sum := h.Carry*scores[h.target] + h.Shares.Network*h.Network.Bias + sums[i]
		if h.Linear != nil {
			sum += h.Shares.Linear * h.Linear.Bias
		}
		if h.Boosted != nil {
			sum += h.Shares.Boosted * h.Boosted.Score(row)
		}
		if h.Forest != nil {
			sum += h.Shares.Forest * h.target.Loss().ForestScore(h.Forest.Score(row))
		}
		scores[h.target] = sum
	}
	return sums
}

// Moved returns a copy, not yet bound, for rows in which each column has gone to another.
func (s *Scorer) Moved(to []int) *Scorer {
	moved := &Scorer{Parents: s.Parents.Moved(to), Summaries: s.Summaries.Moved(to), Heads: slices.Clone(s.Heads), Layer: s.Layer}
	for i, h := range s.Heads {
		moved.Heads[i].Boosted, moved.Heads[i].Forest = h.Boosted.Moved(to), h.Forest.Moved(to)
	}
	return moved
}

// Bind checks the scorer against rows of so many inputs, and finds each head's target among the [Names].
// The heads must not change afterwards.
func (s *Scorer) Bind(width int, names []string) error {
	if err := errors.Join(s.Parents.Check(width), s.Summaries.Check(width)); err != nil {
		return err
	}
	fits := func(trees *learn.Trees) bool { return trees == nil || trees.Width() <= width }
	for i := range s.Heads {
		h := &s.Heads[i]
		h.target = Target(slices.Index(names, h.Target))
		if h.target < 0 || h.Carry < 0 || len(h.Network.Weights) != s.Parents.Len() || !fits(h.Boosted) || !fits(h.Forest) ||
			h.Linear != nil && len(h.Linear.Weights) != s.Parents.Len()+s.Summaries.Len() {
			return fmt.Errorf("the learners of the %s score do not fit the inputs", h.Target)
		}
	}
	if s.sums == nil {
		s.compile()
	}
	return nil
}

func (s *Scorer) compile() {
	var weights [][]float64
	for _, h := range s.Heads {
		blend := make([]float64, s.Parents.Len()+s.Summaries.Len())
		floats.AddScaled(blend[:s.Parents.Len()], h.Shares.Network, h.Network.Weights)
		if h.Linear != nil {
			floats.AddScaled(blend, h.Shares.Linear, h.Linear.Weights)
		}
		weights = append(weights, blend)
	}
	s.sums = learn.NewSums(weights, &s.Parents, &s.Summaries)
}

// Scores reports whether any head's target is a wanted one.
func (s *Scorer) Scores(wanted func(Target) bool) bool {
	return slices.ContainsFunc(s.Heads, func(h Head) bool { return wanted(h.target) })
}

// Columns returns the inputs that a bound scorer reads, perhaps more than once.
func (s *Scorer) Columns() []int {
	columns := s.sums.Columns()
	for _, h := range s.Heads {
		for _, trees := range []*learn.Trees{h.Boosted, h.Forest} {
			if trees != nil {
				columns = append(columns, trees.Columns()...)
			}
		}
	}
	return columns
}
