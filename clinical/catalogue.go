package clinical

import (
	"cmp"
	_ "embed" // for the standard catalogue
	"encoding/csv"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
)

// Catalogue knows variables and drugs by name, LOINC code and alias. It does not
// change once made, so it is safe for concurrent use.
type Catalogue struct {
	variables []*Variable
	index     map[string]*Variable // by every code, as written and as nameKey has it
}

//go:embed catalogue.csv
var standardCSV string

// Standard returns the built-in catalogue.
func Standard() *Catalogue { return standard() }

var standard = sync.OnceValue(func() *Catalogue {
	rows, err := csv.NewReader(strings.NewReader(standardCSV)).ReadAll()
	if err != nil {
		panic(err)
	}
	var variables []Variable
	for _, row := range rows[1:] {
		variables = append(variables, standardVariable(row))
	}
	catalogue, err := new(Catalogue).With(variables)
	if err != nil {
		panic(err)
	}
	return catalogue
})

// standardVariable reads a row of catalogue.csv. There, lists are separated by
// spaces, a unit is "name=factor" or "name=1/divisor", perhaps with "@offset"
// and after "~" if it is rare, and a word is followed by "=spelling" for each other spelling.
func standardVariable(row []string) Variable {
	number := func(text string) float64 { x, _ := parseDecimal(text); return x }
	v := Variable{
		Name: row[0], Label: row[1], Group: Group(row[2]), Unit: row[3],
		Plausible: Range{number(row[4]), number(row[5])}, Normal: Range{number(row[6]), number(row[7])},
		OtherUnits: map[string]Conversion{}, Words: map[string][]string{},
		LOINC: strings.Fields(row[10]), Aliases: strings.Fields(row[11]),
	}
	for entry := range strings.FieldsSeq(row[8]) {
		entry, rare := strings.CutPrefix(entry, "~")
		unit, size, _ := strings.Cut(entry, "=")
		size, offset, _ := strings.Cut(size, "@")
		factor, divisor, _ := strings.Cut(size, "/")
		v.OtherUnits[unit] = Conversion{number(factor) / number(cmp.Or(divisor, "1")), number(offset), rare}
	}
	low, high, _ := strings.Cut(row[12], " ")
	v.OffScale = Range{number(low), number(high)}
	for entry := range strings.FieldsSeq(row[9]) {
		spellings := strings.Split(entry, "=")
		v.Words[spellings[0]] = spellings[1:]
	}
	return v
}

// With returns a catalogue that also holds a site's own variables. One that has
// the name of an existing variable adds codes, units and spellings to it, and may
// change its label and ranges; its unit must stay, since stored values and rules rely on it.
func (c *Catalogue) With(site []Variable) (*Catalogue, error) {
	next := &Catalogue{variables: slices.Clone(c.variables), index: map[string]*Variable{}}
	for _, v := range site {
		i := slices.IndexFunc(next.variables, func(held *Variable) bool { return held.Name == v.Name })
		if i < 0 {
			v.Label, v.Group = cmp.Or(v.Label, v.Name), cmp.Or(v.Group, LabGroup)
			next.variables = append(next.variables, &v)
		} else if err := v.inherit(next.variables[i]); err != nil {
			return nil, err
		} else {
			next.variables[i] = &v
		}
		if err := v.compile(); err != nil {
			return nil, err
		}
	}
	for _, v := range next.variables {
		for _, code := range slices.Concat([]string{v.Name}, v.LOINC, v.Aliases) {
			if other := cmp.Or(next.index[code], next.index[nameKey(code)]); other != nil && other != v {
				return nil, fmt.Errorf("%q names both %s and %s", code, other.Name, v.Name)
			}
			next.index[code] = v
			if !slices.Contains(v.LOINC, code) { // without its hyphen, 2160-0 is some site's own 21600
				next.index[nameKey(code)] = v
			}
		}
	}
	return next, nil
}

// inherit fills in whatever a site's entry leaves unsaid from the one it replaces.
func (v *Variable) inherit(old *Variable) error {
	if v.Unit != "" && !SameUnit(v.Unit, old.Unit) {
		return fmt.Errorf("%s is kept in %q; give %q under other_units", v.Name, old.Unit, v.Unit)
	}
	v.Unit, v.Label, v.Group = old.Unit, cmp.Or(v.Label, old.Label), cmp.Or(v.Group, old.Group)
	v.Plausible, v.Normal = cmp.Or(v.Plausible, old.Plausible), cmp.Or(v.Normal, old.Normal)
	v.OffScale = cmp.Or(v.OffScale, old.OffScale)
	v.LOINC, v.Aliases = slices.Concat(old.LOINC, v.LOINC), slices.Concat(old.Aliases, v.Aliases)
	units, words := map[string]Conversion{}, map[string][]string{}
	for _, from := range []*Variable{old, v} {
		maps.Copy(units, from.OtherUnits)
		for word, spellings := range from.Words {
			words[word] = append(words[word], spellings...)
		}
	}
	v.OtherUnits, v.Words = units, words
	return nil
}

// Variables returns every entry, in the order of a chart. Do not change the result.
func (c *Catalogue) Variables() []*Variable { return c.variables }

// Find returns the variable with the given name, LOINC code or alias, or nil.
// Letter case, spaces, hyphens and underscores do not matter.
func (c *Catalogue) Find(code string) *Variable {
	if v := c.index[code]; v != nil {
		return v
	}
	return c.index[nameKey(code)]
}

// Label returns a variable's name for people to read.
func (c *Catalogue) Label(code string) string {
	if v := c.index[code]; v != nil {
		return v.Label
	}
	return code
}

// Measures reports whether code names a variable that is observed, and not a drug.
func (c *Catalogue) Measures(code string) bool {
	v := c.Find(code)
	return v != nil && v.Group != DrugGroup
}
