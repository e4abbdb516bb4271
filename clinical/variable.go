package clinical

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

// ErrImplausible marks a value that could be read but is physically impossible.
var ErrImplausible = errors.New("impossible value")

// Group is the part of the chart where a variable belongs.
type Group string

// The groups of variables.
const (
	PersonGroup Group = "person" // does not change within a stay, or rarely
	VitalGroup  Group = "vital"
	LabGroup    Group = "lab"
	DrugGroup   Group = "drug"
)

// Range is the interval from Low to High, both included. The zero Range stands for none.
type Range struct {
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

// Contains reports whether x lies in the range, or there is no range.
func (r Range) Contains(x float64) bool { return r == Range{} || r.Low <= x && x <= r.High }

// Conversion takes a value x to a variable's own unit as (x - Offset) * Factor.
type Conversion struct {
	Factor float64 `json:"factor"`
	Offset float64 `json:"offset,omitempty"`
	// Rare marks a unit that is too seldom used to make a value without a unit ambiguous.
	Rare bool `json:"rare,omitempty"`
}

func (c Conversion) apply(x float64) float64 {
	const precision = 1e8 // hides the noise of binary arithmetic
	return math.Round((x-c.Offset)*c.Factor*precision) / precision
}

// Variable is an entry of the catalogue: something that is observed, or a drug.
type Variable struct {
	Name    string   `json:"name"`
	Label   string   `json:"label,omitempty"`
	Group   Group    `json:"group,omitempty"`
	LOINC   []string `json:"loinc,omitempty"`
	Aliases []string `json:"aliases,omitempty"`

	Unit string `json:"unit,omitempty"`
	// OtherUnits are those also in use. If any that is not rare differs in size, a value must state its unit.
	OtherUnits map[string]Conversion `json:"other_units,omitempty"`
	// Plausible bounds what is physically possible, and Normal what is usual in adults.
	Plausible Range `json:"plausible,omitzero"`
	Normal    Range `json:"normal,omitzero"`
	// OffScale is the range of a bedside meter, which shows LO below it and HI above it.
	OffScale Range `json:"off_scale,omitzero"`

	// Words, if any, are the only values, each with its other spellings.
	Words map[string][]string `json:"words,omitempty"`

	conversions map[string]Conversion // by unit, as written and as unitKey has it
	spellings   map[string]Value
	needsUnit   bool
}

// compile checks the entry and builds its look-up tables.
func (v *Variable) compile() error {
	switch {
	case nameKey(v.Name) == "":
		return errors.New("a variable needs a name")
	case !slices.Contains([]Group{PersonGroup, VitalGroup, LabGroup, DrugGroup}, v.Group):
		return fmt.Errorf("%s: group %q is not person, vital, lab or drug", v.Name, v.Group)
	case v.Plausible.Low > v.Plausible.High || v.Normal.Low > v.Normal.High:
		return fmt.Errorf("%s: a range's low is above its high", v.Name)
	}
	v.conversions, v.needsUnit = map[string]Conversion{}, false
	for unit, conversion := range v.OtherUnits {
		if conversion.Factor <= 0 {
			return fmt.Errorf("%s: unit %q needs a factor above 0", v.Name, unit)
		}
		v.conversions[unit], v.conversions[unitKey(unit)] = conversion, conversion
		v.needsUnit = v.needsUnit || conversion != sameUnit && !conversion.Rare
	}
	v.conversions[unitKey(v.Unit)] = sameUnit
	v.spellings = map[string]Value{}
	for word, others := range v.Words {
		for _, spelling := range append([]string{word}, others...) {
			v.spellings[nameKey(spelling)] = Word(word)
		}
	}
	return nil
}

var sameUnit = Conversion{Factor: 1}

// Convert returns a value in the variable's own unit or spelling. The error
// wraps ErrImplausible if the value is out of range.
func (v *Variable) Convert(value Value, unit string) (Value, error) {
	if len(v.Words) > 0 {
		if word, ok := v.spellings[nameKey(value.String())]; ok {
			return word, nil
		}
		return Value{}, fmt.Errorf("%s is one of %s, not %q", v.Name, strings.Join(slices.Sorted(maps.Keys(v.Words)), ", "), value)
	}
	x, ok := value.Float()
	if !ok {
		return v.offScale(value)
	}
	conversion, err := v.conversion(unit)
	if err != nil {
		return Value{}, err
	}
	converted := value
	if conversion != sameUnit {
		x = conversion.apply(x)
		converted.number = x
	}
	if math.IsInf(x, 0) || !v.Plausible.Contains(x) {
		return Value{}, fmt.Errorf("%w: %s %s is outside %v to %s", ErrImplausible, v.Name,
			withUnit(value, unit), v.Plausible.Low, withUnit(Number(v.Plausible.High), v.Unit))
	}
	return converted, nil
}

// offScale reads a meter's LO or HI as a bound. Any other word is an error.
func (v *Variable) offScale(word Value) (Value, error) {
	if v.OffScale != (Range{}) {
		switch strings.ToLower(word.Word()) {
		case "lo", "low":
			return Bound("<", v.OffScale.Low), nil
		case "hi", "high":
			return Bound(">", v.OffScale.High), nil
		}
	}
	return Value{}, fmt.Errorf("%s needs a number, not %q", v.Name, word)
}

func (v *Variable) conversion(unit string) (Conversion, error) {
	if unit == v.Unit || unit == "" && !v.needsUnit {
		return sameUnit, nil
	}
	if conversion, ok := v.conversions[unit]; ok && unit != "" {
		return conversion, nil
	}
	if conversion, ok := v.conversions[unitKey(unit)]; ok && unit != "" {
		return conversion, nil
	}
	known := strings.Join(append([]string{v.Unit}, v.CommonUnits()...), " or ")
	switch {
	case unit == "":
		return Conversion{}, fmt.Errorf("%s needs a unit: %s", v.Name, known)
	case known == "":
		return Conversion{}, fmt.Errorf("%s has no unit, but %q was given", v.Name, unit)
	}
	return Conversion{}, fmt.Errorf("%s is measured in %s, not %q", v.Name, known, unit)
}

func withUnit(v Value, unit string) string { return strings.TrimSpace(v.String() + " " + unit) }

// CommonUnits returns the names of the OtherUnits that are not rare, sorted.
func (v *Variable) CommonUnits() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(v.OtherUnits)), func(unit string) bool { return v.OtherUnits[unit].Rare })
}
