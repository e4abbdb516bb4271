package table

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/internal/coded"
	"github.com/wardcast/wardcast/internal/sheet"
)

// Kind is what a field holds.
type Kind string

// The kinds of field.
const (
	Number Kind = "number"
	Choice Kind = "choice" // one of the field's states
	Text   Kind = "text"   // free text, from which other fields are read
)

// Field is something that a model asks, or foretells.
type Field struct {
	Name   string   `json:"name"`
	Label  string   `json:"label"`
	Group  string   `json:"group,omitempty"` // a heading, for a form
	Kind   Kind     `json:"kind"`
	Unit   string   `json:"unit,omitempty"`
	States []string `json:"states,omitempty"`
	// Range bounds a number that is possible at all.
	Range clinical.Range `json:"range,omitzero"`
}

// YesNo returns the field whose states are no and yes.
func YesNo(name, label, group string) Field {
	return Field{Name: name, Label: label, Group: group, Kind: Choice, States: []string{"no", "yes"}}
}

// The spellings of no and yes, also as outcomes.
var (
	noes  = []string{"no", "0", "0.0", "n", "false", "negative", "neg", "absent", "alive", "survived", "discharged", "mild"}
	yeses = []string{"yes", "1", "1.0", "y", "true", "positive", "pos", "present", "died", "dead", "death", "severe"}
)

// sense returns 0 for a spelling of no, 1 for one of yes, and otherwise -1.
func sense(cell string) int {
	cell = fold(cell)
	return slices.IndexFunc([][]string{noes, yeses}, func(words []string) bool { return slices.Contains(words, cell) })
}

// fold spells a word so that letter case, Unicode form and a full stop do not matter.
func fold(word string) string {
	return strings.ToLower(strings.TrimSuffix(norm.NFKC.String(word), "."))
}

// Check reports whether a field that was read from a file is sound.
func (f Field) Check() error {
	if f.Name == "" || !slices.Contains([]Kind{Number, Choice, Text}, f.Kind) || (f.Kind == Choice) != (len(f.States) > 0) {
		return fmt.Errorf("the field %q lacks a name, or its kind and states disagree", f.Name)
	}
	return nil
}

// unusableError is the error of a cell that can be read, but gives no value to use.
type unusableError string

func (e unusableError) Error() string { return string(e) }

func (t *Table) parse(f Field, cell string) (float64, error) {
	if f.Kind == Choice {
		return f.state(cell)
	}
	comparator, limit := cutComparator(cell)
	x, err := t.number(limit)
	if low, high, ranged := strings.Cut(cell, "-"); err != nil && ranged && t.numeric(low) && t.numeric(high) {
		return 0, unusableError(fmt.Sprintf("%q is not one number", cell))
	}
	if err == nil && (!f.Range.Contains(x) || math.Abs(x) > 1e30) {
		return 0, unusableError(strings.TrimSpace(cell+" "+f.Unit) + " is impossible")
	}
	return bound(comparator, x), err
}

func (t *Table) numeric(cell string) bool {
	_, err := t.parse(Field{}, cell)
	return err == nil || errors.Is(err, sheet.ErrAmbiguous)
}

func (f Field) state(cell string) (float64, error) {
	spelling := func(word string) string {
		if v := clinical.Standard().Find(f.Name); v != nil && len(v.Words) > 0 && sense(word) < 0 {
			if value, err := v.Convert(clinical.Word(word), ""); err == nil {
				return value.Word()
			}
		}
		return word
	}
	for _, same := range []func(string) bool{
		func(state string) bool { return fold(state) == fold(cell) },
		func(state string) bool { return len(f.States) == 2 && sameClass(state, cell) },
		func(state string) bool { return spelling(state) == spelling(cell) },
	} {
		if i := slices.IndexFunc(f.States, same); i >= 0 {
			return float64(i), nil
		}
	}
	return 0, fmt.Errorf("%q is not one of %s", cell, list(f.States))
}

// typedNumber reads a number on its own, with no file to show its decimal mark.
func typedNumber(cell string) (float64, error) {
	if whole, fraction, comma := strings.Cut(cell, ","); comma && len(fraction) == 3 && whole != "0" {
		return 0, fmt.Errorf("%q is %w: write %s.%s or %s%s", cell, sheet.ErrAmbiguous, whole, fraction, whole, fraction)
	}
	if x, ok := clinical.ParseValue(strings.Replace(cell, ",", ".", 1)).Float(); ok {
		return x, nil
	}
	return 0, fmt.Errorf("%q is not a number", cell)
}

// Has reports whether the table gives a field, itself or through its parts.
func (t *Table) Has(name string) bool {
	return t.Column(name) != nil || slices.ContainsFunc(Parts(name), t.Has)
}

// Values returns a field's value in each row: a number, the index of a state,
// or NaN where it is unknown. An index such as bmi is worked out where only its
// parts are given. In a file, a number that is impossible is set aside with a
// note; in findings it is an error, as any other fault is in both.
func (t *Table) Values(f Field) ([]float64, error) {
	c := t.Column(f.Name)
	if c == nil || f.Kind == Text {
		values := slices.Repeat([]float64{math.NaN()}, t.Len())
		return values, t.derive(f, values)
	}
	byCode := slices.Repeat([]float64{math.NaN()}, len(c.cells.Texts))
	for code, count := range c.cells.Counts() {
		if code == coded.Missing || count == 0 {
			continue
		}
		switch x, err := t.parse(f, c.cells.Texts[code]); {
		case err == nil:
			byCode[code] = x
		case fold(c.cells.Texts[code]) == none: // and the field has no such state
		case errors.As(err, new(unusableError)) && t.Name != "":
			t.Notef("%s: %v, and is taken as missing", t.place(c, code), err)
		default:
			return nil, t.Errorf("%s: %w", t.place(c, code), err)
		}
	}
	values := coded.Decode(c.cells, byCode)
	return values, t.derive(f, values)
}

// Rows returns the values of the fields, row by row.
func (t *Table) Rows(fields []Field) ([][]float64, error) {
	n := len(fields)
	flat, rows := make([]float64, n*t.Len()), make([][]float64, t.Len())
	for i, f := range fields {
		values, err := t.Values(f)
		if err != nil {
			return nil, err
		}
		for row, v := range values {
			flat[row*n+i] = v
		}
	}
	for row := range rows {
		rows[row] = flat[row*n : (row+1)*n : (row+1)*n]
	}
	return rows, nil
}

// Measure returns the field of a number. If its name is exactly that of an index
// or of a variable in the catalogue, it takes that one's label, unit and range.
func Measure(name string) Field {
	f := Field{Name: name, Label: name, Kind: Number}
	if v := clinical.Standard().Find(name); v != nil && v.Name == name {
		f.Label, f.Unit, f.Range = cmp.Or(v.Label, name), v.Unit, v.Plausible
	} else if index, ok := findIndex(name); ok {
		f.Label, f.Unit = index.label, index.unit
	}
	return f
}

// Format writes one of the field's values as a finding.
func (f Field) Format(value float64) string {
	if f.Kind == Choice {
		return f.States[int(value)]
	}
	return FormatNumber(value)
}
