package feed

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/wardcast/wardcast/clinical"
)

// InDoubt reports whether Explain found that the result contradicts itself about its specimen.
func (c *Code) InDoubt() bool { return c.conflict != "" }

// IsBlood reports whether the codes and names of a specimen say that it is blood, and nothing else.
func IsBlood(specimen ...string) bool {
	said := tokens(specimen...)
	return (blood.hasAny(said) || arterial.hasAny(said) || venous.hasAny(said) || bloodSpecimen.hasAny(said)) && !isOtherSpecimen(said)
}

// bloodSpecimen adds SNOMED CT's blood, serum and plasma specimens to the words for blood.
var bloodSpecimen = newWordSet("capillary 119297000 119364003 119361006")

func isOtherSpecimen(said []string) bool {
	return otherFluid.hasAny(said) || otherSpecimen.hasAny(said)
}

// namesOtherFluid reports whether a label is that of a test in urine or the like.
func namesOtherFluid(label string) bool {
	said := tokens(label)
	return otherFluid.hasAny(said) && !blood.hasAny(said)
}

// conflict says what speaks against a result that is taken for a test of blood, or returns "".
func (r Result) conflict(variable string) string {
	if v := clinical.Standard().Find(variable); v == nil || v.Group != clinical.LabGroup {
		return ""
	}
	if said := tokens(r.Specimen...); isOtherSpecimen(said) && !blood.hasAny(said) {
		return fmt.Sprintf("coded as blood, but the specimen is %.30s", cmp.Or(append(slices.Clone(r.Specimen[1:]), r.Specimen[0])...))
	}
	for _, c := range r.Codings {
		if namesOtherFluid(c.Label) {
			return fmt.Sprintf("sent both as blood and as %.40s", c.Label)
		}
	}
	return ""
}

// claimedInBlood returns the variable of a result whose specimen is blood, though its label names the same test in another fluid.
func (o *Output) claimedInBlood(r Result) string {
	if !IsBlood(r.Specimen...) {
		return ""
	}
	for _, c := range r.Codings {
		if !namesOtherFluid(c.Label) {
			continue
		}
		said := slices.DeleteFunc(tokens(c.Label), func(word string) bool { return otherFluid[word] })
		if len(said) == 0 || strings.Contains(strings.Fields(c.Label)[0], "/") {
			continue
		}
		if name := o.Known(clinical.Observation, said[0]); r.conflict(name) != "" && !otherMeaning[name].hasAny(said) {
			return name
		}
	}
	return ""
}

// doubt sets aside a result that may or may not be of blood, and shows it on the chart with the reason.
// Charted as a value, it could hide a danger or invent one.
func (o *Output) doubt(e clinical.Event, code *Code, text string) {
	switch {
	case !e.Retracted:
		o.Unsupported(e.Patient, code.Name, fmt.Sprintf("%s is in doubt (%s): have the sender mend the code or the specimen", code.Name, code.conflict))
		text, e.Unit = strings.TrimSpace(text+" "+e.Unit)+", "+code.conflict, ""
		o.Mark(e, code, text)
	case e.ID != "":
		o.Emit(&clinical.Event{Time: e.Time, Patient: e.Patient, Stay: e.Stay, ID: e.ID, Issued: e.Issued, Retracted: true})
	default: // it would withdraw a result of blood that has the same time
		o.Pass("no value")
	}
}
