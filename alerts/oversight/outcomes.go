package oversight

import (
	"slices"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/forecast"
)

// ValidatedOutcomes returns the named outcomes whose forecasts passed the gate in training. The starter has none, as it was trained elsewhere.
func ValidatedOutcomes(card forecast.Card) (names []string) {
	for _, o := range card.Outcomes {
		if o.Passed && !card.Starter {
			names = append(names, o.Name)
		}
	}
	return names
}

// pagingOutcomes returns the validated outcomes whose alerts keep near their budgets.
func pagingOutcomes(card forecast.Card, e Evidence) []string {
	return slices.DeleteFunc(ValidatedOutcomes(card), func(name string) bool {
		o, _ := card.Outcome(name)
		return rateOf(alerts.OutcomeRule(name), o.Thresholds, e).RateStatus == Over
	})
}
