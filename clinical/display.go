package clinical

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Units holds, by variable, the unit in which a hospital's people read and type values. A variable
// that it lacks keeps the catalogue's unit. Charts, rules and models always use the catalogue's.
type Units map[string]LocalUnit

// A LocalUnit is a unit with its conversion to the catalogue's.
type LocalUnit struct {
	Name string `json:"name"`
	Conversion
}

// unitSystems gives each named system's differences from the catalogue.
var unitSystems = map[string]map[string]string{
	"catalogue": {},
	"si": {
		"hemoglobin": "g/L", "hematocrit": "L/L", "albumin": "g/L", "creatinine": "umol/L", "bilirubin": "umol/L",
		"calcium": "mmol/L", "magnesium": "mmol/L", "phosphate": "mmol/L", "bun": "mmol/L", "glucose": "mmol/L", "cholesterol": "mmol/L",
		"troponin_t": "ng/L", "troponin_i": "ng/L", "d_dimer": "ng/mL", "d_dimer_ddu": "ng/mL", "pao2": "kPa", "paco2": "kPa",
	},
	"us": {"temperature": "[degF]", "weight": "[lb_av]", "height": "[in_i]", "urea": "mg/dL", "fibrinogen": "mg/dL"},
}

// Units returns the units of a named system, with exceptions by variable.
func (c *Catalogue) Units(system string, exceptions map[string]string) (Units, error) {
	names, known := unitSystems[system]
	if !known {
		return nil, fmt.Errorf("%q is not si, us or catalogue", system)
	}
	names = maps.Clone(names)
	maps.Copy(names, exceptions)
	units := Units{}
	for _, code := range slices.Sorted(maps.Keys(names)) {
		v := c.Find(code)
		if v == nil || v.Name != code {
			return nil, fmt.Errorf("%q is not a name in the catalogue", code)
		}
		conversion, err := v.conversion(names[code])
		if err != nil {
			return nil, err
		}
		if names[code] != v.Unit {
			units[code] = LocalUnit{names[code], conversion}
		}
	}
	return units, nil
}

// Of returns the hospital's unit for a variable that is stored in the given one.
func (u Units) Of(code, stored string) string { return cmp.Or(u[code].Name, stored) }

func (u Units) conversion(code string) Conversion { return cmp.Or(u[code].Conversion, sameUnit) }

// Local converts a stored number to the hospital's unit.
func (u Units) Local(code string, x float64) float64 {
	c := u.conversion(code)
	return x/c.Factor + c.Offset
}

// Write returns an Amount with its unit, as people read it: "420 µmol/L".
func (u Units) Write(code string, v Value, stored string, ranges ...Range) string {
	return strings.TrimSpace(u.Amount(code, v, ranges...) + " " + SpellUnit(u.Of(code, stored)))
}

// Amount writes a stored value in the hospital's unit. Rounding never changes what the value means:
// a vital sign is written as NEWS2 scores it, and any other number stays in or out of the normal
// range and of the given ones. Those have three significant digits, or four if that is exact.
func (u Units) Amount(code string, v Value, ranges ...Range) string {
	x, numeric := v.Float()
	if !numeric {
		return v.Word()
	}
	if known := Standard().index[code]; known != nil {
		ranges = append([]Range{known.Normal}, ranges...)
	}
	local, c := u.Local(code, x), u.conversion(code)
	places := max(0, 2-int(math.Floor(math.Log10(cmp.Or(math.Abs(local), 1)))))
	agrees := func(y float64) bool {
		return !slices.ContainsFunc(ranges, func(r Range) bool { return r.Contains(x) != r.Contains(y) })
	}
	if b := scoredBands[code]; b != nil {
		places = int(math.Round(-math.Log10(b.step)))
		agrees = func(y float64) bool { return b.steps(y) == b.steps(x) }
	} else if compareRoughly(local, roundTo(local, places+1)) == 0 {
		places++
	}
	const mostPlaces = 8
	for places < mostPlaces && !agrees(c.apply(roundTo(local, places))) {
		places++
	}
	text := strconv.FormatFloat(roundTo(local, places), 'f', -1, 64)
	if code == "temperature" && !strings.Contains(text, ".") {
		text += ".0"
	}
	return v.Comparator() + text
}

// halvesUp makes a half round up, although 38.05 is a little less than that in binary.
const halvesUp = 1e-9

func roundTo(x float64, places int) float64 {
	scale := math.Pow10(places)
	return math.Round(x*scale+halvesUp) / scale
}

// compareRoughly is cmp.Compare without the noise that a conversion of units leaves.
func compareRoughly(x, y float64) int {
	if math.Abs(x-y) <= 1e-7*math.Abs(x) {
		return 0
	}
	return cmp.Compare(x, y)
}

var unitSymbols = strings.NewReplacer(
	"Cel", "°C", "[degF]", "°F", "mm[Hg]", "mmHg", "[pH]", "", "[lb_av]", "lb", "[in_i]", "in",
	"10*9", "×10⁹", "10*3", "×10³", "ug/", "µg/", "umol", "µmol",
)

// SpellUnit writes a UCUM unit as people do.
func SpellUnit(ucum string) string {
	if ucum == "a" {
		return "years"
	}
	return unitSymbols.Replace(ucum)
}
