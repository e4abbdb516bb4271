package alerts

import (
	"slices"
	"strings"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
)

const outcomePrefix = "outcome_"

// OutcomeRule returns the rule that alerts on the chance of a named outcome, such as sepsis.
func OutcomeRule(outcome string) Rule { return Rule(outcomePrefix + outcome) }

// Outcome returns the outcome that the rule is about, or "".
func (r Rule) Outcome() string {
	if name, ok := strings.CutPrefix(string(r), outcomePrefix); ok {
		return name
	}
	return ""
}

func outcomeDefinition(outcome string) definition {
	return definition{name: OutcomeRule(outcome), label: "Risk of " + spaced(outcome), detector: riskDetector{outcome}, routedAs: Risk}
}

func spaced(name string) string { return strings.ReplaceAll(name, "_", " ") }

// OutcomeSettings switch on the alert for a named outcome. It shares the [Risk] rule's exclusions, and its test of a sharp rise.
type OutcomeSettings struct {
	Enabled bool `json:"enabled"`
	// Threshold replaces the model's own for this outcome, unless it is 0.
	Threshold float64 `json:"threshold"`
}

// OutcomeForecast is what the rules need to know of a model's forecasts of one outcome.
type OutcomeForecast struct {
	Name       string
	Thresholds forecast.Thresholds
	// Shadow says that these forecasts may not page.
	Shadow bool
}

// forecastOf describes the forecasts of a named outcome, or with "" those of deterioration.
func (s *Situation) forecastOf(outcome string) OutcomeForecast {
	if outcome == "" {
		return OutcomeForecast{Thresholds: s.Thresholds, Shadow: s.Shadow}
	}
	if i := slices.IndexFunc(s.Outcomes, func(o OutcomeForecast) bool { return o.Name == outcome }); i >= 0 {
		return s.Outcomes[i]
	}
	return OutcomeForecast{Shadow: true}
}

// happened reports whether an outcome was recorded in the last week, so that there is nothing left to warn of.
func (r *review) happened(outcome string) bool {
	last, ok := r.Chart.Happened(outcome).Latest(r.latest)
	return ok && r.latest.Sub(last.Time) < clinical.Week
}
