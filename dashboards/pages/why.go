package pages

import (
	"cmp"
	"math"
	"slices"

	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/internal/percent"
)

// why is the strongest factors of an explanation, with their effects on one risk.
type why struct {
	forecast.Explanation
	Subject     string // the risk
	Before, Now float64
	Strongest   float64
	Weights     []weight
	Changes     []weight
	ByOutcome   []outcomeWeights
}

type outcomeWeights struct {
	Name    string
	Weights []weight
}

// A weight is a factor with its effect on that risk.
type weight struct {
	forecast.Factor
	Points float64
}

// newWhy explains the risk of death. Where that is so near certain that no one
// reading moves it, it explains the risk of deterioration.
func newWhy(e forecast.Explanation) why {
	w, pick := why{Explanation: e, Subject: "death risk"}, func(death, _ float64) float64 { return death }
	if e.Risk.Death > 0.98 {
		w.Subject, pick = "24-hour risk", func(_, day float64) float64 { return day }
	}
	onRisk := func(effect forecast.Effect) float64 { return pick(effect.Death, effect.Deteriorate24h) }
	weigh := func(factors []forecast.Factor, size func(forecast.Effect) float64, most int) (weights []weight) {
		for _, f := range factors {
			if points := size(f.Effect); math.Abs(points) >= leastPoints {
				weights = append(weights, weight{f, points})
			}
		}
		slices.SortStableFunc(weights, func(a, b weight) int { return cmp.Compare(math.Abs(b.Points), math.Abs(a.Points)) })
		return weights[:min(most, len(weights))]
	}
	w.Weights = weigh(e.Factors, onRisk, 7)
	for _, o := range e.Outcomes {
		onOutcome := func(effect forecast.Effect) float64 { return effect.Outcomes[o.Name] }
		w.ByOutcome = append(w.ByOutcome, outcomeWeights{o.Name, weigh(e.Factors, onOutcome, 3)})
	}
	if len(w.Weights) > 0 {
		w.Strongest = max(0.02, math.Abs(w.Weights[0].Points))
	}
	if e.Change != nil {
		w.Before, w.Now = pick(e.Change.Before.Death, e.Change.Before.Deteriorate24h), pick(e.Risk.Death, e.Risk.Deteriorate24h)
		w.Changes = weigh(e.Change.Factors, onRisk, 3)
	}
	// A test is worth naming only if its result would change the risk as that is shown.
	telling := slices.DeleteFunc(slices.Clone(e.Missing), func(g forecast.Gap) bool { return percent.Chance(g.DeathIfLow) == percent.Chance(g.DeathIfHigh) })
	w.Missing = telling[:min(3, len(telling))]
	return w
}

// leastPoints is the smallest effect that does not round to nothing.
const leastPoints = 0.0005
