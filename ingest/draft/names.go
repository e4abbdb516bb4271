package draft

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/ingest/feed"
	"github.com/wardcast/wardcast/internal/sheet"
)

// otherLabels adds, to the catalogue's names, labels that hospitals' systems use.
var otherLabels = map[string]string{
	"age":             "anchor age; age in years",
	"weight":          "wt",
	"resp_rate":       "respiration",
	"spo2":            "sao2; o2 saturation pulse oximetry; pulse oximetry; pulse ox; oxygen sat; oxygen sats",
	"fio2":            "inspired o2 fraction; fraction of inspired oxygen; inspired oxygen",
	"systolic_bp":     "sys bp",
	"diastolic_bp":    "dia bp; dias bp",
	"gcs":             "glasgow coma score; gcs score",
	"temperature":     "oral temperature; tympanic temperature; core temperature; rectal temperature",
	"wbc":             "leucocytes; leukocyte",
	"neutrophils":     "polys; neuts; neutrophil",
	"lymphocytes":     "lymphs; lymphocyte",
	"monocytes_pct":   "monos",
	"eosinophils_pct": "eos",
	"pdw":             "plt distribution width",
	"calcium":         "calcium nonionized",
	"ionised_calcium": "free calcium; ica",
	"magnesium":       "mg",
	"phosphate":       "phosphorous; inorganic phosphate; phos",
	"bilirubin":       "bili; tbili",
	"alp":             "alk phos; alkaline phos",
	"alt":             "alanine transaminase; glutamic pyruvic transaminase; alat",
	"ast":             "aspartate transaminase; glutamic oxaloacetic transaminase; asat",
	"crp":             "high sensitivity c reactive protein",
	"inr":             "pt inr",
	"aptt":            "partial thromboplastin time",
	"troponin_i":      "high sensitivity troponin i; hs troponin i",
	"troponin_t":      "high sensitivity troponin t; hs troponin t",
	"pao2":            "o2 pressure",
	"paco2":           "co2 pressure",
}

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

var (
	// fillers say how or where a thing was measured, and leave it the same thing.
	fillers = wordSet(`serum plasma blood whole total level count calculated calc functional absolute abs percent pct arterial art venous
		manual measured bedside fingerstick poc admission daily invasive cuff in of`)
	// notReadings mark a setting, a score or a note about a reading.
	notReadings = wordSet(`alarm alarms limit limits high low hi lo max min goal target set setting score scores apache apacheiv apacheii ratio index change loss gain
		site source route method location position device threshold pap pa pulmonary cvp central iabp icp airway bed dose pump previous desat`)
	spellings = strings.NewReplacer(
		"non-invasive", " bp ", "non invasive", " bp ", "noninvasive", " bp ", "systemic", " bp ", "pulseoxymetry", "pulse oximetry",
		"non-ionized", "nonionized", "non-ionised", "nonionized", "x 1000", "", "admission", "admission ",
	)
	// otherThings make a label that holds a variable's name that of another measurement.
	otherThings = wordSet("volume width atypical immature large giant clumps smear antibody antibodies antigen clearance fraction isoenzyme")
	isCount     = regexp.MustCompile(`(?i)count|\babs|#`)
	pressures   = wordSet("pressure nbp nibp abp")
	// aside matches the words in brackets at a label's end.
	aside = regexp.MustCompile(`^(.+?)\s*[(\[]([^()\[\]]*)[)\]]$`)
)

// wordsOf returns a label's words in lower case, with one spelling for blood pressure.
func wordsOf(label string) []string {
	words := strings.FieldsFunc(spellings.Replace(sheet.Fold(label)), func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) })
	for i, word := range words {
		if pressures[word] {
			words[i] = "bp"
		}
	}
	return words
}

// essence returns the words that say what was measured, each once.
func essence(label string) (words []string) {
	for _, word := range wordsOf(label) {
		if !fillers[word] && !slices.Contains(words, word) {
			words = append(words, word)
		}
	}
	return words
}

// names finds a catalogue's variables by their labels.
type names struct {
	byKey map[string]*clinical.Variable
	all   []name // the longest first
}

type name struct {
	words    []string
	variable *clinical.Variable
}

func newNames(catalogue *clinical.Catalogue) names {
	n := names{byKey: map[string]*clinical.Variable{}}
	for _, v := range catalogue.Variables() {
		if v.Group == clinical.DrugGroup {
			continue
		}
		for _, label := range slices.Concat([]string{v.Name, v.Label}, v.Aliases, strings.Split(otherLabels[v.Name], ";")) {
			words := essence(label)
			if len(words) == 0 || strings.Contains(label, ":") || strings.HasPrefix(label, "MDC_") {
				continue
			}
			n.all = append(n.all, name{words, v})
			for _, key := range keysOf(words) {
				n.byKey[key] = cmp.Or(n.byKey[key], v)
			}
		}
	}
	slices.SortStableFunc(n.all, func(a, b name) int { return len(strings.Join(b.words, "")) - len(strings.Join(a.words, "")) })
	return n
}

// keysOf returns some words run together, as they come and in any order.
func keysOf(words []string) [2]string {
	return [2]string{strings.Join(words, ""), strings.Join(slices.Sorted(slices.Values(words)), " ")}
}

func (n names) exact(label string) *clinical.Variable {
	keys := keysOf(essence(label))
	return cmp.Or(n.byKey[keys[0]], n.byKey[keys[1]])
}

// whole returns the variable that all of a label names, and the unit that the label ends with, if any.
func (n names) whole(label string) (v *clinical.Variable, unit string) {
	if v := n.exact(label); v != nil {
		if strings.Contains(label, "%") || slices.Contains(wordsOf(label), "percent") || slices.Contains(wordsOf(label), "pct") {
			return v, "%"
		}
		return v, ""
	}
	label = strings.TrimSpace(sheet.Normal(label))
	if m := aside.FindStringSubmatch(label); m != nil {
		outer, inner := n.exact(m[1]), n.exact(m[2])
		switch {
		case outer != nil && takesUnit(outer, m[2]):
			return outer, m[2]
		case outer != nil && (inner == outer || isRange(m[2]) || sheet.Key(m[2]) == initials(m[1])):
			return outer, ""
		case outer == nil && inner != nil && n.endsAlike(m[1], inner):
			return inner, ""
		}
	}
	for at, c := range label {
		if v := n.exact(label[:at]); (c == ' ' || c == '_' || c == ',') && v != nil {
			rest := strings.TrimLeft(label[at:], " _,")
			for _, unit := range []string{rest, strings.ReplaceAll(rest, "_", "/")} {
				if takesUnit(v, unit) {
					return v, unit
				}
			}
		}
	}
	return nil, ""
}

func isRange(text string) bool {
	return strings.Contains(text, "-") && strings.Trim(text, "0123456789.,- ") == ""
}

func initials(label string) (letters string) {
	for _, word := range wordsOf(label) {
		letters += word[:1]
	}
	return letters
}

// endsAlike reports whether a label ends with the long last word of one of a test's names, as a misspelt name does.
func (n names) endsAlike(label string, v *clinical.Variable) bool {
	words := wordsOf(label)
	return len(words) == 2 && len(words[1]) >= 12 && slices.ContainsFunc(n.all, func(other name) bool {
		return other.variable == v && other.words[len(other.words)-1] == words[1]
	})
}

// within returns the variable with the longest name that is part of a label, or nil.
func (n names) within(label string) *clinical.Variable {
	words := wordsOf(label)
	if slices.ContainsFunc(words, func(word string) bool { return otherThings[word] }) {
		return nil
	}
	for _, name := range n.all {
		text := strings.Join(name.words, "")
		hasAll := !slices.ContainsFunc(name.words, func(word string) bool { return !slices.Contains(words, word) })
		if hasAll && len(text) > 2 || len(text) > 6 && strings.Contains(strings.Join(words, ""), text) && len(name.words) > 1 {
			return name.variable
		}
	}
	return nil
}

// isNoReading reports whether a label or its category marks an alarm limit, a target or the like.
func isNoReading(label, category string) bool {
	label = strings.NewReplacer("high sensitivity", "", "/min", "", "per min", "").Replace(sheet.Fold(label))
	return slices.ContainsFunc(wordsOf(label), func(word string) bool { return notReadings[word] }) ||
		slices.ContainsFunc(wordsOf(category), func(word string) bool { return strings.HasPrefix(word, "alarm") || strings.HasPrefix(word, "apache") })
}

// takesUnit reports whether a unit is stated, and is one in which a variable is measured.
func takesUnit(v *clinical.Variable, unit string) bool {
	if v.Unit == "" || clinical.SameUnit(unit, "") {
		return false
	}
	for other := range v.OtherUnits {
		if clinical.SameUnit(unit, other) {
			return true
		}
	}
	return clinical.SameUnit(unit, v.Unit)
}

// mendUnit gives back the degree sign that an export has lost.
func mendUnit(unit string) string {
	if scale := strings.TrimLeft(unit, "?\uFFFD"); scale != unit && (scale == "C" || scale == "F") {
		return "°" + scale
	}
	return unit
}

func isLOINC(code string) bool { return feed.Unstated(code, "").System == feed.LOINC }
