package alerts

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/wardcast/wardcast/clinical"
)

// A Mistake is a setting that cannot be right.
type Mistake struct {
	Path  []string // the keys that lead to it, such as news2, urgent
	Cause string
}

// Check returns the mistakes in the settings. Limits are held against the catalogue.
func (s Settings) Check(catalogue *clinical.Catalogue) []Mistake {
	var found []Mistake
	need := func(ok bool, cause string, path ...string) {
		if !ok {
			found = append(found, Mistake{path, cause})
		}
	}
	const minute, day = clinical.Span(time.Minute), clinical.Span(clinical.Day)
	need(s.NEWS2.Urgent >= 3 && s.NEWS2.Urgent <= 20, "must be a total from 3 to 20", "news2", "urgent")
	need(s.NEWS2.Emergency >= s.NEWS2.Urgent && s.NEWS2.Emergency <= 20, "must be a total from the urgent one to 20", "news2", "emergency")
	need(s.NEWS2.Window >= minute && s.NEWS2.Window <= day, "must be from 1m to 24h", "news2", "window")
	need(s.Risk.Threshold >= 0 && s.Risk.Threshold < 1, "must be a probability under 1, such as 0.08", "risk", "threshold")
	need(s.Risk.Rise == 0 || s.Risk.Rise > 1, "must be a factor above 1, or 0 for none", "risk", "rise")
	need(s.Risk.RiseWithin >= 10*minute, "must be at least 10m", "risk", "rise_within")
	for _, name := range slices.Sorted(maps.Keys(s.Outcomes)) {
		need(name != "" && name == clinical.OutcomeName(name), "must be in lower case, with underscores for spaces, such as cardiac_arrest", "outcomes", name)
		need(s.Outcomes[name].Threshold >= 0 && s.Outcomes[name].Threshold < 1, "must be a probability under 1, such as 0.08", "outcomes", name, "threshold")
	}
	need(s.Overdue.Grace > 0, "must be longer than 0", "overdue", "grace")
	need(s.Gather <= 5*minute, "may be at most 5m, as it delays a second page", "gather")
	for _, p := range []Priority{Low, Medium, High} {
		need(!slices.Contains(s.Escalate.waits(p), 0), "each wait must be longer than 0", "escalate", string(p))
	}
	for rule := range (&Settings{}).stayRules {
		for _, group := range s.scope(rule).Exclude {
			need(slices.Contains([]Exclusion{Palliative, IntensiveCare, Under16, Pregnancy, Leave}, group),
				fmt.Sprintf("%q is not palliative, intensive_care, under_16, pregnancy or leave", group), string(rule), "exclude")
		}
	}
	checkLimits := func(limits Limits, rule Rule, key string) {
		for _, code := range slices.Sorted(maps.Keys(limits)) {
			cause := limits[code].mistake(code, catalogue.Find(code))
			need(cause == "", cause, string(rule), key, code)
		}
	}
	checkLimits(s.Labs.Limits, CriticalLab, "limits")
	checkLimits(s.Vitals.Limits, CriticalVital, "limits")
	checkLimits(s.Vitals.ChildLimits, CriticalVital, "child_limits")
	return found
}

func (l Limit) mistake(code string, v *clinical.Variable) string {
	switch {
	case v == nil:
		return "is not in the catalogue; a site's own test goes under feeds.variables first"
	case v.Name != code:
		return "must go by its catalogue name, " + v.Name
	case l.VeryLow != 0 && l.Low == 0, l.VeryHigh != 0 && l.High == 0:
		return "very_low needs low, and very_high needs high"
	}
	limits := slices.DeleteFunc([]float64{l.VeryLow, l.Low, l.High, l.VeryHigh}, func(x float64) bool { return x == 0 })
	for i, x := range limits {
		if i > 0 && x <= limits[i-1] {
			return "very_low, low, high and very_high must rise in that order"
		}
		if !v.Plausible.Contains(x) {
			return fmt.Sprintf("%g is not a possible value in the catalogue's unit, %s", x, v.Unit)
		}
	}
	if normal := v.Normal; normal != (clinical.Range{}) && (l.Low >= normal.High || l.High != 0 && l.High <= normal.Low) {
		return fmt.Sprintf("would make every normal result (%g to %g %s) critical; is it in that unit?", normal.Low, normal.High, v.Unit)
	}
	return ""
}
