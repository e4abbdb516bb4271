package pages

import (
	"testing"

	"github.com/wardcast/wardcast/forecast"
)

func TestOnlyTestsThatWouldTellSomethingAreSuggested(t *testing.T) {
	w := newWhy(forecast.Explanation{Missing: []forecast.Gap{
		{Code: "ldh", DeathIfLow: 0.991, DeathIfHigh: 0.999},
		{Code: "crp", DeathIfLow: 0.989, DeathIfHigh: 0.992},
		{Code: "urea", DeathIfLow: 0.501, DeathIfHigh: 0.503},
	}})
	if len(w.Missing) != 1 || w.Missing[0].Code != "crp" {
		t.Errorf("got %+v", w.Missing)
	}
}
