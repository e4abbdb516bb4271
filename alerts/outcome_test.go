package alerts

import "testing"

func TestAnOutcomeAlertsOnlyWhereItIsSwitchedOn(t *testing.T) {
	play(t, quiet(), "1h q=0.9")

	rules := quiet()
	rules.Default.Outcomes = map[string]OutcomeSettings{"sepsis": {Enabled: true}}
	b := play(t, rules, `
		1h q=0.19
		1h shadow on
		2h q=0.2          -> outcome_sepsis medium
		3h ack            -> outcome_sepsis acknowledged
		4h q=0.6          -> outcome_sepsis high
		5h outcome sepsis -> outcome_sepsis cleared
		6h q=0.9`)
	if a := b.watch.Past[0]; a.Summary != "60% risk of sepsis within 24 hours" || a.Rule.Label() != "Risk of sepsis" || a.Rule.RoutedAs() != Risk {
		t.Errorf("%+v", a)
	}

	rules.Default.Outcomes = map[string]OutcomeSettings{"sepsis": {true, 0.4}}
	rules.Wards = map[string]Settings{"b": quiet().Default}
	play(t, rules, `
		1h q=0.3
		2h q=0.4      -> outcome_sepsis medium
		3h transfer b -> outcome_sepsis cleared`)
}

func TestAnOutcomeThatDidNotValidatePagesNobody(t *testing.T) {
	rules := quiet()
	rules.Default.Outcomes = map[string]OutcomeSettings{"fall": {Enabled: true}, "unforeseen": {true, 0.01}}
	if a := play(t, rules, "1h q=0.3").only(); a.Rule != "outcome_fall" || a.Muted != MutedShadow {
		t.Errorf("%+v", a)
	}
}
