package clinical

import (
	"strings"
	"unicode"
)

// SameUnit reports whether two spellings name one unit.
func SameUnit(a, b string) bool { return unitKey(a) == unitKey(b) }

// unitKey reduces the spellings of a unit to one.
func unitKey(unit string) string {
	var key strings.Builder
	annotation := false // UCUM's {braces} say nothing about size
	for _, r := range strings.ToLower(unit) {
		switch {
		case r == '{' || r == '}':
			annotation = r == '{'
		case annotation || unicode.IsSpace(r) || strings.ContainsRune("[]°º.", r):
		case r == 'µ' || r == 'μ':
			key.WriteByte('u')
		case r == '^':
			key.WriteByte('*')
		default:
			key.WriteRune(r)
		}
	}
	if standard, ok := unitSpellings[key.String()]; ok {
		return standard
	}
	return key.String()
}

// unitSpellings leads from a reduced spelling to the key of its unit.
var unitSpellings = func() map[string]string {
	spellings := map[string]string{}
	for key, others := range map[string]string{
		"":       "1 ratio fraction score points",
		"%":      "percent pct",
		"/min":   "1/min min-1 bpm beats/min beats/minute beatsperminute breathsperminute br/min b/min rpm breaths/min breaths/minute insp/min perminute /minute",
		"10*9/l": "x10*9/l 10e9/l x10e9/l 10⁹/l ×10⁹/l ×10*9/l /nl 10*3/ul x10*3/ul 10e3/ul x10e3/ul 10*3/mm3 k/ul k/mm3 thou/ul thou/mm3 k/cumm giga/l",
		"a":      "y yr yrs year years",
		"cel":    "c degc celsius ℃",
		"degf":   "f fahrenheit ℉",
		"in_i":   "in inch inches",
		"kg":     "kgs kilograms",
		"l/min":  "lpm",
		"lb_av":  "lb lbs pounds",
		"mmhg":   "torr",
		"ng/l":   "pg/ml",
		"ng/ml":  "ug/l mcg/l ng/mlfeu",
		"mg/l":   "ug/ml mcg/ml mg/lfeu ug/mlfeu",
		"mmol/l": "mmoll",
		"umol/l": "umoll mcmol/l",
		"g/dl":   "gm/dl",
		"ph":     "units",
		"s":      "sec secs seconds",
		"u/l":    "iu/l units/l",
	} {
		for other := range strings.FieldsSeq(others) {
			spellings[other] = key
		}
	}
	return spellings
}()

// nameKey reduces the spellings of a name to one: "Heart Rate" is "heart_rate".
func nameKey(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '_' || r == '-' {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}
