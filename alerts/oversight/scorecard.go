package oversight

import (
	"slices"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/internal/metrics"
)

// Ended is a stay that has ended, with what was forecast for it in order of time.
// The chart needs only its moves and discharge.
type Ended struct {
	Chart     *clinical.Chart
	Forecasts []forecast.Forecast
}

// A Scorecard compares one model's live forecasts with what happened. Stays
// that end soon are scored first, so a young scorecard leans towards them.
type Scorecard struct {
	Stays int `json:"stays"`
	// Death and the stay's length are scored on one forecast a stay: the last of its first day.
	Death       Skill            `json:"death"`
	StayMAE     metrics.Estimate `json:"stay_mae_days"`
	StayCover80 metrics.Estimate `json:"stay_cover_80"`
	// Deteriorate24h is scored on every forecast.
	Deteriorate24h Skill `json:"deteriorate_24h"`
}

// Skill scores the chances given to one kind of event. A figure that the cases do not define is null in JSON.
type Skill struct {
	Forecasts int              `json:"forecasts"`
	Observed  int              `json:"observed"` // forecasts that the event followed
	Expected  float64          `json:"expected"` // the sum of their chances
	AUROC     metrics.Estimate `json:"auroc"`
	Brier     metrics.Estimate `json:"brier"`
}

// Score draws up the scorecard of the model with that id.
func Score(model string, stays []Ended) Scorecard {
	var death, deterioration cases
	var low, median, high, remaining []float64
	for _, stay := range stays {
		end, outcome, ended := stay.Chart.Discharged()
		forecasts := slices.DeleteFunc(slices.Clone(stay.Forecasts), func(f forecast.Forecast) bool {
			return f.Model != model || !f.AsOf.Before(end)
		})
		if !ended || len(forecasts) == 0 {
			continue
		}
		outcomes, chosen := stay.Chart.Deteriorations(), forecasts[0]
		for _, f := range forecasts {
			deterioration.add(f.Deteriorate24h, clinical.AnyWithin(outcomes, f.AsOf, f.AsOf.Add(clinical.Day)))
			if f.AsOf.Sub(stay.Chart.Admitted()) <= clinical.Day {
				chosen = f
			}
		}
		death.add(chosen.Death, outcome == clinical.Died)
		low, median, high = append(low, chosen.RemainingP10), append(median, chosen.RemainingP50), append(high, chosen.RemainingP90)
		remaining = append(remaining, end.Sub(chosen.AsOf).Hours()/24)
	}
	return Scorecard{
		Stays: len(remaining), Death: death.skill(), Deteriorate24h: deterioration.skill(),
		StayMAE:     metrics.Exactly(metrics.MAE(median, remaining, nil)),
		StayCover80: metrics.Exactly(metrics.Coverage(low, high, remaining, nil)),
	}
}

type cases struct{ chances, outcomes []float64 }

func (c *cases) add(chance float64, happened bool) {
	c.chances, c.outcomes = append(c.chances, chance), append(c.outcomes, count(happened))
}

func (c *cases) skill() Skill {
	ranked := metrics.NewBinary(c.chances, c.outcomes)
	s := Skill{Forecasts: len(c.chances), AUROC: metrics.Exactly(ranked.AUROC()), Brier: metrics.Exactly(ranked.Brier())}
	for i, chance := range c.chances {
		s.Expected, s.Observed = s.Expected+chance, s.Observed+int(c.outcomes[i])
	}
	return s
}
