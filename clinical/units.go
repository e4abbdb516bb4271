package clinical

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/width"
)

// SameUnit reports whether two spellings name one unit.
func SameUnit(a, b string) bool { return unitKey(a) == unitKey(b) }

// unitKey reduces the spellings of a unit to one.
func unitKey(unit string) string {
	var key strings.Builder
	annotation := false // UCUM's {braces} say nothing about size
	for _, r := range strings.ToLower(width.Fold.String(unit)) {
		switch {
		case r == '{' || r == '}':
			annotation = r == '{'
		case annotation || unicode.IsSpace(r) || strings.ContainsRune("[]()°º˚.×", r):
		case r == 'µ' || r == 'μ':
			key.WriteByte('u')
		case r == '^':
			key.WriteByte('*')
		default:
			key.WriteRune(r)
		}
	}
	reduced := partSpellings.Replace(key.String())
	if standard, ok := unitSpellings[reduced]; ok {
		return standard
	}
	return reduced
}

// partSpellings unifies the parts that many units share.
var partSpellings = strings.NewReplacer(
	"x10e", "10*", "x10", "10", "*10*", "10*", "10**", "10*", "10e", "10*", "10³", "10*3", "10⁶", "10*6", "10⁹", "10*9",
	"mm3", "ul", "mm*3", "ul", "mm³", "ul", "cumm", "ul", "cmm", "ul", "mcl", "ul", "microliter", "ul", "microlitre", "ul", "cells", "", "#", "",
	"micro", "u", "mcg", "ug", "mcmol", "umol", "/100ml", "/dl", "litres", "l", "liters", "l", "litre", "l", "liter", "l",
	"minutes", "min", "minute", "min", "degrees", "deg", "degree", "deg",
)

// unitSpellings leads from a reduced spelling to the key of its unit.
var unitSpellings = func() map[string]string {
	spellings := map[string]string{}
	for key, others := range map[string]string{
		"":       "1 ratio fraction score points inr",
		"%":      "percent pct %o2 %sat vol%",
		"/min":   "1/min min-1 bpm beats/min beatspermin breathspermin br/min b/min rpm breaths/min resp/min insp/min permin",
		"10*9/l": "109/l /nl 10*3/ul 103/ul 1000/ul x1000/ul k/ul th/ul thou/ul thous/ul thousand/ul thousands/ul giga/l gigal-1 gpt/l 10*9l-1",
		"/ul":    "1/ul ul-1 perul 10*6/l",
		"a":      "y yr yrs year years",
		"mo":     "month months",
		"wk":     "week weeks",
		"d":      "day days",
		"cel":    "c oc degc celsius degcelsius centigrade ℃",
		"degf":   "f fahrenheit degfahrenheit ℉",
		"in_i":   "in inch inches",
		"kg":     "kgs kilograms",
		"l/min":  "lpm lmin-1 lpermin",
		"lb_av":  "lb lbs pounds",
		"mmhg":   "torr",
		"ng/l":   "pg/ml",
		"ng/ml":  "ug/l ng/mlfeu ug/lfeu",
		"mg/l":   "ug/ml mg/lfeu ug/mlfeu",
		"mg/dl":  "mg% mgdl",
		"mmol/l": "mmoll mmoll-1 millimol/l",
		"meq/l":  "meql mval/l",
		"umol/l": "umoll umoll-1",
		"g/dl":   "gm/dl g% gm%",
		"g/l":    "gm/l",
		"ph":     "units unit phunits phunit",
		"s":      "sec secs second seconds",
		"u/l":    "iu/l units/l unit/l",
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
	}, norm.NFKC.String(name))
}
