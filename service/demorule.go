package service

import (
	"fmt"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/alerts/criteria"
	"github.com/wardcast/wardcast/clinical"
)

// withDemoRule adds a rule of the simulated hospital's own, as its configuration would.
func withDemoRule(rules alerts.Rules) (alerts.Rules, error) {
	rule, mistakes := criteria.Compile("shock_index", criteria.Definition{
		Label:     "Shock index",
		Advice:    "This is the simulated hospital's own rule. Look for bleeding, sepsis or loss of fluid.",
		Applies:   criteria.Applies{Age: ">= 16", Level: clinical.WardLevel, Unless: []string{"palliative"}},
		Condition: []criteria.Condition{{If: "heart_rate / systolic_bp >= 1", Grade: criteria.Grade{Priority: "medium"}}},
		Examples: []criteria.Example{
			{Readings: map[string]string{"heart_rate": "110", "systolic_bp": "105"}, Expect: "medium"},
			{Readings: map[string]string{"heart_rate": "80", "systolic_bp": "120"}, Expect: "none"},
		},
	}, clinical.Standard())
	if mistakes != nil {
		return rules, fmt.Errorf("the demo's rule: %s", mistakes[0].Cause)
	}
	return rules.Define(append(rules.Defined, rule)), nil
}
