package oversight

import (
	"math"
	"slices"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/forecast/gate"
	"github.com/wardcast/wardcast/internal/metrics"
)

// A Scorecard compares one model's live forecasts with what happened.
type Scorecard struct {
	// Stays have ended. Death and the stay's length are scored on them, on one forecast
	// each. Short stays end first, so a young scorecard leans towards them.
	Stays       int              `json:"stays"`
	Death       Skill            `json:"death"`
	StayMAE     metrics.Estimate `json:"stay_mae_days"`
	StayCover80 metrics.Estimate `json:"stay_cover_80"`
	// Deteriorate24h is scored every six hours, in open stays too.
	Deteriorate24h Skill `json:"deteriorate_24h"`
	// Outcomes are scored in the same way, by name. See ScoreOutcomes.
	Outcomes map[string]Skill `json:"outcomes_24h,omitempty"`
	// Behind says that the store did not yet hold all that had been sent, so the figures are partial.
	Behind bool `json:"store_behind,omitempty"`
}

// Skill scores the chances given to one kind of event. A figure that the cases do not define is null in JSON.
type Skill struct {
	Forecasts int     `json:"forecasts"`
	Observed  int     `json:"observed"` // forecasts that the event followed
	Expected  float64 `json:"expected"` // the sum of their chances
	Events    int     `json:"events"`   // stays in which it followed one
	TooFew    bool    `json:"too_few_to_judge"`
	// BaseRate says that the model had too few such events to learn from. It then has no AUROC.
	BaseRate bool             `json:"base_rate"`
	AUROC    metrics.Estimate `json:"auroc"`
	Brier    metrics.Estimate `json:"brier"`
	// BaseBrier is the Brier score of always forecasting the rate that was seen.
	BaseBrier        metrics.Estimate `json:"base_brier"`
	SeenOverExpected metrics.Estimate `json:"seen_over_expected"`
}

// Score draws up a model's scorecard from its forecasts.
func Score(card forecast.Card, stays []Followed, now time.Time) Scorecard {
	var death, deterioration Cases
	var low, median, high, remaining []float64
	for _, stay := range stays {
		outcomes := stay.Chart.Deteriorations(card.Deterioration...)
		live := stay.Live(outcomes)
		for _, i := range Scored(stay.Chart, live, now) {
			f := live[i]
			deterioration.Add(f.Stay, f.Deteriorate24h, clinical.AnyWithin(outcomes, f.AsOf, f.AsOf.Add(clinical.Day)), 1)
		}
		if i, ok := FirstDay(stay.Chart, live); ok {
			f := live[i]
			end, outcome, _ := stay.Chart.Discharged()
			death.Add(f.Stay, f.Death, outcome == clinical.Died, 1)
			low, median, high = append(low, f.RemainingP10), append(median, f.RemainingP50), append(high, f.RemainingP90)
			remaining = append(remaining, end.Sub(f.AsOf).Hours()/24)
		}
	}
	return Scorecard{
		Stays: len(remaining), Death: death.Skill(card, "p_death"), Deteriorate24h: deterioration.Skill(card, "p_deteriorate_24h"),
		StayMAE:     metrics.Exactly(metrics.MAE(median, remaining, nil)),
		StayCover80: metrics.Exactly(metrics.Coverage(low, high, remaining, nil)),
	}
}

// ScoreOutcomes scores the chances of each named outcome within 24 hours. As in training, the day after an onset does not count.
func ScoreOutcomes(card forecast.Card, stays []Followed, now time.Time) map[string]Skill {
	skills := map[string]Skill{}
	for _, outcome := range card.Outcomes {
		var cases Cases
		for _, stay := range stays {
			onsets := stay.Chart.Happened(outcome.Name).Times()
			live := stay.Live(onsets)
			for _, i := range Scored(stay.Chart, live, now) {
				f := live[i]
				if chance, ok := f.Outcome(outcome.Name); ok && !clinical.AnyWithin(onsets, f.AsOf.Add(-clinical.Day), f.AsOf) {
					cases.Add(f.Stay, chance.Within24h, clinical.AnyWithin(onsets, f.AsOf, f.AsOf.Add(clinical.Day)), 1)
				}
			}
		}
		skills[outcome.Name] = cases.Skill(card, forecast.OutcomeColumn(outcome.Name, 24))
	}
	return skills
}

// Cases are forecasts of one kind of event, beside what happened.
type Cases struct {
	stays                      []string
	chances, outcomes, weights []float64
}

// Add adds a forecast. Its weight is how many like it it stands for.
func (c *Cases) Add(stay string, chance float64, happened bool, weight float64) {
	c.stays, c.weights = append(c.stays, stay), append(c.weights, weight)
	c.chances, c.outcomes = append(c.chances, chance), append(c.outcomes, count(happened))
}

// Skill scores the cases, which are of the card's forecast of that name. The intervals come from drawing stays.
func (c *Cases) Skill(card forecast.Card, name string) Skill {
	s := Skill{Forecasts: len(c.chances), BaseRate: slices.Contains(card.BaseRates, name)}
	struck := map[string]bool{}
	for i, chance := range c.chances {
		s.Expected, s.Observed = s.Expected+c.weights[i]*chance, s.Observed+int(c.outcomes[i])
		if c.outcomes[i] == 1 {
			struck[c.stays[i]] = true
		}
	}
	s.Events, s.TooFew = len(struck), len(struck) < gate.LeastEvents
	ranked := metrics.NewBinary(c.chances, c.outcomes)
	figures := c.bootstrap(func(weights []float64) []float64 {
		var expected float64
		for i, chance := range c.chances {
			expected += weights[i] * chance
		}
		drawn := ranked.Weighted(weights)
		others, seen := drawn.Counts()
		rate := seen / (seen + others)
		return []float64{drawn.AUROC(), drawn.Brier(), rate * (1 - rate), seen / expected}
	})
	s.AUROC, s.Brier, s.BaseBrier, s.SeenOverExpected = figures[0], figures[1], metrics.Exactly(figures[2].Value), figures[3]
	if s.BaseRate {
		s.AUROC = metrics.Exactly(math.NaN())
	}
	return s
}

// Lead returns by how much these forecasts beat a rival's for the same cases: in AUROC, and as a share of its log loss.
func (c *Cases) Lead(rival *Cases) (auroc, logLoss metrics.Estimate) {
	ours, theirs := metrics.NewBinary(c.chances, c.outcomes), metrics.NewBinary(rival.chances, rival.outcomes)
	figures := c.bootstrap(func(weights []float64) []float64 {
		a, b := ours.Weighted(weights), theirs.Weighted(weights)
		return []float64{a.AUROC() - b.AUROC(), 1 - a.LogLoss()/b.LogLoss()}
	})
	return figures[0], figures[1]
}

func (c *Cases) bootstrap(figures func(weights []float64) []float64) []metrics.Estimate {
	const draws = 200
	return metrics.Bootstrap(c.stays, draws, 1, func(drawn []float64) []float64 {
		weights := slices.Clone(c.weights)
		for i, times := range drawn {
			weights[i] *= times
		}
		return figures(weights)
	})
}
