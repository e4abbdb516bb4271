package train

import (
	"slices"

	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/forecast/internal/future"
	"github.com/wardcast/wardcast/forecast/internal/indicator"
	"github.com/wardcast/wardcast/forecast/internal/inputs"
	"github.com/wardcast/wardcast/forecast/internal/score"
	"github.com/wardcast/wardcast/internal/learn"
)

// first is the model that a job adapts. The zero value is none, and its methods then change nothing.
type first struct {
	forecast.Parts
	learnt map[score.Target]bool // the job's targets that it has a score for
	drugs  []string              // those that Demand has nodes for
}

func hasHead(scorers []*score.Scorer, target string) bool {
	return slices.ContainsFunc(scorers, func(s *score.Scorer) bool {
		return slices.ContainsFunc(s.Heads, func(h score.Head) bool { return h.Target == target })
	})
}

// move has the parts read a wider layout, given the column to which each of their own has gone.
func (f *first) move(wide *inputs.Layout, to []int, outcomes []string) error {
	for t := range int(score.FirstOutcome) + len(f.Outcomes) {
		to = append(to, wide.Width()+t)
	}
	f.drugs, f.Inputs, f.Scorers = f.Inputs.Drugs, wide, slices.Clone(f.Scorers)
	f.Future.Scaler, f.Demand.Scaler = f.Future.Scaler.Moved(to), f.Demand.Scaler.Moved(to)
	for i, scorer := range f.Scorers {
		f.Scorers[i] = scorer.Moved(to)
		if err := f.Scorers[i].Bind(wide.Width(), score.Names(outcomes)); err != nil {
			return err
		}
	}
	return nil
}

// scores returns the first model's scores of a row, by target. It uses spare's memory.
func (f *first) scores(row, spare []float64) []float64 {
	scores := make([]float64, len(row)-f.Inputs.Width())
	for _, scorer := range f.Scorers {
		spare = scorer.Fill(scores, row, spare)
	}
	return scores
}

// shareTerms gives a new course the first model's terms, so that the weights of the two can be mixed.
// A straight line is drawn on to cover the local values. A level one, which had no weight, gives way to the local curve.
func (f *first) shareTerms(m *future.Model) {
	for i, old := range atMost(f.Future.Scaler.Curves, len(m.Scaler.Curves)) {
		switch own := &m.Scaler.Curves[i]; len(old.From) {
		case 1:
		case 2:
			low, high := min(old.From[0], slices.Min(own.From)), max(old.From[1], slices.Max(own.From))
			at := func(x float64) float64 {
				return rounded(old.To[0] + (x-old.From[0])*(old.To[1]-old.To[0])/(old.From[1]-old.From[0]))
			}
			own.From, own.To = []float64{low, high}, []float64{at(low), at(high)}
		default:
			*own = old
		}
	}
}

// shareDrugTerms returns the first model's terms of the drug nodes, and then the local ones that it lacks.
func (f *first) shareDrugTerms(local learn.Scaler) learn.Scaler {
	old := f.Demand.Scaler.Curves
	return learn.Scaler{Curves: slices.Concat(old, slices.DeleteFunc(local.Curves, func(c learn.Curve) bool {
		return slices.ContainsFunc(old, func(o learn.Curve) bool { return o.Column == c.Column && len(o.From) >= len(c.From) })
	}))}
}

// correction returns the first model's correction of a variable's rollout or, if it has none, another.
func (f *first) correction(variable, slice int, other indicator.Correction) indicator.Correction {
	if variable < len(f.Indicators) {
		return f.Indicators[variable][slice]
	}
	return other
}
