package alerts

import (
	"slices"
	"time"

	"github.com/wardcast/wardcast/clinical"
)

// An Exclusion is why a rule leaves a patient out. It raises no alert for
// them, and one that is already under way stays on show but pages no more.
type Exclusion string

// The exclusions.
const (
	Palliative    Exclusion = "palliative"
	IntensiveCare Exclusion = "intensive_care"
	Under16       Exclusion = "under_16"
	Pregnancy     Exclusion = "pregnancy"
	Leave         Exclusion = "leave"        // away from the ward, with the bed kept
	SwitchedOff   Exclusion = "switched_off" // the rule is not enabled on this ward
)

// Exclusions returns the rules that leave a patient out at that moment, each with its reason.
func (r Rules) Exclusions(chart *clinical.Chart, at time.Time) map[Rule]Exclusion {
	settings := r.For(chart.PlaceAt(at).Ward)
	found := map[Rule]Exclusion{}
	for rule := range settings.stayRules {
		if why := settings.scope(rule).excludes(chart, at); why != "" {
			found[rule] = why
		}
	}
	return found
}

func (s *Settings) scope(rule Rule) Scope {
	if d := rule.definition().detector; d != nil {
		return d.scope(s)
	}
	return Scope{Enabled: true}
}

func (s Scope) excludes(chart *clinical.Chart, at time.Time) Exclusion {
	if !s.Enabled {
		return SwitchedOff
	}
	if i := slices.IndexFunc(s.Exclude, func(e Exclusion) bool { return e.covers(chart, at) }); i >= 0 {
		return s.Exclude[i]
	}
	return ""
}

// covers needs the chart to say so: a patient of unknown age is an adult.
func (e Exclusion) covers(chart *clinical.Chart, at time.Time) bool {
	latest := func(code string) clinical.Value {
		reading, _ := chart.Observed(code).Latest(at)
		return reading.Value
	}
	switch e {
	case Palliative:
		return latest("palliative").Word() == "yes"
	case Pregnancy:
		return latest("pregnant").Word() == "yes"
	case IntensiveCare:
		return chart.PlaceAt(at).Level == clinical.ICU
	case Leave: // vital signs show that the patient is back, even if that was never sent
		leave, _ := chart.Observed("on_leave").Latest(at)
		return leave.Value.Word() == "yes" && !newest(chart, clinical.Scored).After(leave.Time)
	case Under16:
		years, known := latest("age").Float()
		return known && years < 16
	}
	return false
}

// BearsOnExclusions reports whether a variable can bring a patient under other rules.
func BearsOnExclusions(code string) bool {
	return code == "palliative" || code == "pregnant" || code == "age" || code == "on_leave"
}

// NEWS2Applies reports whether NEWS2 is a valid score for the patient at a moment, whether or not it pages.
func NEWS2Applies(chart *clinical.Chart, at time.Time) bool {
	return !Under16.covers(chart, at) && !Pregnancy.covers(chart, at)
}
