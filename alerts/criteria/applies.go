package criteria

import (
	"slices"
	"time"

	"github.com/wardcast/wardcast/clinical"
)

// adult is the least age, in years, that a patient of unknown age is taken to have.
const adult = 18

func (c *compiler) readApplies() {
	at, a := path{"applies"}, c.Applies
	if a.Age != "" {
		c.ages = c.ageRange(at.key("age"), a.Age).interval
	}
	if a.Level != "" && a.Level != clinical.WardLevel && a.Level != clinical.ICU {
		c.refuse(at.key("level"), "must be ward or icu")
	}
	if a.Pregnant != nil {
		c.use(at.key("pregnant"), "pregnant")
	}
	each(c, at.key("unless"), a.Unless, func(at path, code string) {
		if v := c.use(at, code); v != nil {
			if _, ok := v.Words["yes"]; !ok {
				c.refuse(at, "%s is not a variable that is yes or no", code)
			}
		}
	})
}

// ageRange refuses an upper end that is included: "up to 15" would leave out a child of 15 and a half.
func (c *compiler) ageRange(at path, text string) writtenRange {
	r := c.numbers(at, c.use(at, "age"), text)
	if n := len(r.numbers); n > 0 && r.high == r.numbers[n-1] {
		c.refuse(at, `ages have fractions, so a range must end below one, as in "< 16" or "1 to < 4"`)
	}
	return r
}

// An Omission is why a rule is not applied to a patient.
type Omission string

// The omissions.
const (
	NotFor     Omission = "not_for"     // the patient is not among those whom the rule is for
	AgeUnknown Omission = "age_unknown" // the rule is only for children, and the chart has no age
)

// Omits says why the rule is not applied to a patient at a moment, or returns "".
func (r *Rule) Omits(chart *clinical.Chart, at time.Time) Omission {
	a, place := r.Applies, chart.PlaceAt(at)
	is := func(code string) bool {
		reading, _ := chart.Observed(code).Latest(at)
		return reading.Value.Word() == "yes"
	}
	switch {
	case len(a.Wards) > 0 && !slices.Contains(a.Wards, place.Ward),
		a.Level != "" && (a.Level == clinical.ICU) != (place.Level == clinical.ICU),
		a.Pregnant != nil && *a.Pregnant != is("pregnant"),
		slices.ContainsFunc(a.Unless, is):
		return NotFor
	case a.Age == "":
		return ""
	}
	switch age := r.latest(chart, "age", at); {
	case age.missing() && r.ages.high < r.local("age", adult):
		return AgeUnknown
	case !age.missing() && !age.meets(r.ages):
		return NotFor
	}
	return ""
}
