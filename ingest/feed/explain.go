package feed

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/internal/sheet"
)

// System is a standard system of codes, as the prefix that its codes have in the catalogue.
type System string

// The systems.
const (
	Local  System = "local"
	LOINC  System = ""
	SNOMED System = "sct:"
	MDC    System = "mdc:"
)

// Coding is one of the codes under which a result was sent.
type Coding struct {
	System      System
	Code, Label string
}

var loincForm = regexp.MustCompile(`^\d{3,6}-\d$`)

// Unstated returns the coding of a code whose system is not given: LOINC if it has that form.
func Unstated(code, label string) Coding {
	if loincForm.MatchString(code) {
		return Coding{LOINC, code, label}
	}
	return Coding{Local, code, label}
}

// Result is all that a sender says about what was measured.
type Result struct {
	Codings []Coding
	// Specimen holds the codes and names of the specimen.
	Specimen []string
	// Order is the name of the order or panel, which hints at the specimen where none is given.
	Order string
	// Detail is any other text about the result, such as its unit or body site.
	Detail string
}

// Explain returns the entry for a result. The mapping's entry for one of its codes
// comes first, then a standard code of the catalogue, the mapping's entry for a
// label, and last a local code that is a name in the catalogue. None of them holds
// if the result plainly measures something else: "K" in urine is not the potassium of blood.
// If the result says both, Reading takes the entry for a reason to ask the ward.
func (o *Output) Explain(r Result) (entry Code, ok bool) {
	entry, ok = o.explain(r)
	if ok {
		entry.conflict = r.conflict(entry.Name)
		return entry, true
	}
	if name := o.claimedInBlood(r); name != "" {
		return Code{Name: name, conflict: r.conflict(name)}, true
	}
	return entry, false
}

func (o *Output) explain(r Result) (entry Code, ok bool) {
	var byCode, byLabel *Code
	var standard, local string
	var standardLabels, labels []string
	hasStandard := false
	for _, c := range r.Codings {
		byLabel, labels = cmp.Or(byLabel, o.Mapped(c.Label)), append(labels, c.Label)
		if c.System == Local {
			byCode, local = cmp.Or(byCode, o.Mapped(c.Code)), cmp.Or(local, o.Known(clinical.Observation, c.Code))
			continue
		}
		if mapped := o.Mapped(c.Code, string(c.System)+c.Code); mapped != nil {
			return *mapped, true
		}
		standard = cmp.Or(standard, o.Known(clinical.Observation, string(c.System)+c.Code))
		if c.System == MDC && strings.HasPrefix(c.Label, "MDC_") {
			standard = cmp.Or(standard, o.Known(clinical.Observation, c.Label))
		}
		if local == "" && !strings.ContainsAny(c.Code, "0123456789") { // a local code under a standard's name
			local = o.Known(clinical.Observation, c.Code)
			continue
		}
		hasStandard, standardLabels = true, append(standardLabels, c.Label)
	}
	if byCode == nil && byLabel != nil && (standard == "" || byLabel.Name == standard || byLabel.Name == Ignore) {
		byCode = byLabel
	}
	switch {
	case standard != "" && (byCode == nil || byCode.Name == standard):
		entry = *cmp.Or(byCode, &Code{Name: standard})
		entry.Name = r.Narrow(standard, labels...)
		return entry, !r.contradicts(entry.Name, labels)
	case byCode != nil:
		entry, r = *byCode, Result{Specimen: r.Specimen}
		entry.Name = r.Narrow(entry.Name, standardLabels...)
		return entry, !r.RulesOut(entry.Name, standardLabels...)
	case local == "" || hasStandard && !namesInBlood(standardLabels, local):
		return Code{}, false
	}
	local = r.Narrow(local, labels...)
	return Code{Name: local}, !r.RulesOut(local, labels...)
}

// Narrow returns the variable of a result that is named like a broader one: venous pH, or ionised calcium.
func (r Result) Narrow(variable string, labels ...string) string {
	if variable != "ph" && variable != "calcium" {
		return variable
	}
	own := tokens(slices.Concat(labels, r.Specimen, []string{r.Detail})...)
	switch {
	case variable == "calcium" && ionised.hasAny(own) && !slices.Contains(own, "non"):
		return "ionised_calcium"
	case variable == "ph" && (venous.hasAny(own) || !arterial.hasAny(own) && venous.hasAny(tokens(r.Order))):
		return "venous_ph"
	}
	return variable
}

// Resembles returns the variable that the label of an unexplained result names, if the sender flags the result as critical.
// A label is not enough to chart a value by, but it is enough to ask the ward to look.
func (o *Output) Resembles(r Result, flags []string) (entry Code, ok bool) {
	if !slices.ContainsFunc(flags, func(flag string) bool { return flag == "HH" || flag == "LL" || flag == "AA" }) || o.Sender.OtherCodes == Ignore {
		return Code{}, false
	}
	for _, c := range r.Codings {
		if o.Mapped(c.Code, c.Label) != nil {
			return Code{}, false
		}
	}
	for _, c := range r.Codings {
		name := o.Known(clinical.Observation, c.Label)
		if first := tokens(c.Label); name == "" && len(first) > 0 && namesInBlood([]string{c.Label}, o.Known(clinical.Observation, first[0])) {
			name = o.Known(clinical.Observation, first[0])
		}
		name = r.Narrow(name, c.Label)
		if name != "" && !r.RulesOut(name, c.Label) {
			return Code{Name: name}, true
		}
	}
	return Code{}, false
}

// namesInBlood reports whether a label, such as "Potassium [Moles/volume] in Serum", names a variable in blood.
func namesInBlood(labels []string, variable string) bool {
	return slices.ContainsFunc(labels, func(label string) bool {
		said := tokens(label)
		if len(said) == 0 {
			return false
		}
		v := clinical.Standard().Find(said[0])
		return v != nil && v.Name == variable && blood.hasAny(said) && !strings.Contains(strings.Fields(label)[0], "/")
	})
}

// contradicts reports whether a result is not what its standard code says. Only two things
// can be left open by such a code: whose the reading is, and whether blood is arterial.
func (r Result) contradicts(variable string, labels []string) bool {
	said := tokens(slices.Concat(labels, r.Specimen, []string{r.Detail})...)
	return ofFetus.hasAny(said) || arterialOnly[variable] && venous.hasAny(said)
}

// RulesOut reports whether the specimen, the labels or the order show that a result
// is not the standard variable of this name. It is false for a site's own variable.
func (r Result) RulesOut(variable string, labels ...string) bool {
	v := clinical.Standard().Find(strings.Replace(variable, BloodPressure, "systolic_bp", 1))
	if v == nil {
		return false
	}
	specimen, own := tokens(r.Specimen...), tokens(append(slices.Clip(labels), r.Detail)...)
	said := slices.Concat(specimen, own)
	if len(specimen) == 0 && !blood.hasAny(own) {
		if order := tokens(r.Order); arterialOnly[v.Name] && venous.hasAny(order) || v.Group == clinical.LabGroup && otherFluid.hasAny(order) && !blood.hasAny(order) {
			return true
		}
	}
	isOtherFluid := otherFluid.hasAny(said) || otherSpecimen.hasAny(specimen) || slices.Contains(own, "fluid")
	switch {
	case ofFetus.hasAny(said), otherMeaning[v.Name].hasAny(own), arterialOnly[v.Name] && venous.hasAny(said):
		return true
	case v.Group == clinical.LabGroup:
		return isOtherFluid
	case v.Name == "temperature":
		return blood.hasAny(specimen) || otherFluid.hasAny(specimen) || otherSpecimen.hasAny(specimen)
	}
	return v.Group == clinical.VitalGroup && notMeasured.hasAny(own)
}

// tokens returns the words of some texts in lower case. Digits and plus signs belong to words, as in "svo2" and "ca++".
func tokens(texts ...string) []string {
	return strings.FieldsFunc(sheet.Fold(strings.Join(texts, " ")), func(c rune) bool {
		return !unicode.IsLetter(c) && !unicode.IsDigit(c) && c != '+'
	})
}

type wordSet map[string]bool

func newWordSet(words string) wordSet {
	set := wordSet{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

func (s wordSet) hasAny(words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return s[word] })
}

// The short words are codes of HL7's tables 0070 and 0487, and the numbers are of SNOMED CT.
var (
	blood      = newWordSet("blood serum plasma bld blda bldv bldc ser plas serpl wb")
	otherFluid = newWordSet(`urine urinary urinalysis csf cerebrospinal spinal pleural ascites ascitic peritoneal pericardial synovial
		dialysate amniotic stool faeces feces faecal fecal sweat saliva gastric vaginal sputum marrow hpf lpf`)
	otherSpecimen = newWordSet(`ur urc urt urns randu urinc urinm urinn fluid flu fld plr prt pcfl snv jntfld dia diaf amn stl swt sal
		gast spt mar drn drain bifl bile pafl 122575003 258450006 309051001 119339001 119342007 168139001 122571007 119332005`)
	ofFetus      = newWordSet("fetal foetal fetus foetus fhr cord umbilical bldco umb fblood 122556008")
	venous       = newWordSet("venous ven mix bldv vbg svo2 scvo2 pvo2 pvco2 122555007")
	arterial     = newWordSet("arterial art blda abg")
	arterialOnly = newWordSet("pao2 paco2 spo2")
	ionised      = newWordSet("ionised ionized ionisiert ionisé ionic ion free ica ca++ ca2+")
	notMeasured  = newWordSet("target goal alarm limit")

	// otherMeaning holds, for a variable, the words that name some other measurement.
	otherMeaning = map[string]wordSet{
		"age":          newWordSet("gestational gestation"),
		"weight":       newWordSet("ideal birth specimen sample"),
		"resp_rate":    newWordSet("set setting"),
		"spo2":         newWordSet("cerebral regional"),
		"systolic_bp":  newWordSet("pulmonary"),
		"diastolic_bp": newWordSet("pulmonary"),
		"mean_bp":      newWordSet("pulmonary airway"),
		"temperature":  newWordSet("specimen sample room ambient storage transport incubator humidifier dialysate"),
		"hemoglobin":   newWordSet("a1c hba1c a2 glycated free corpuscular electrophoresis"),
		"potassium":    newWordSet("vitamin kell antigen"),
		"calcium":      newWordSet("antigen"),
		"magnesium":    newWordSet("ionised ionized"),
		"chloride":     newWordSet("clearance"),
		"creatinine":   newWordSet("clearance ratio kinase"),
		"cholesterol":  newWordSet("hdl ldl"),
		"bilirubin":    newWordSet("direct indirect conjugated unconjugated"),
	}
)
