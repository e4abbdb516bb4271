package clinical

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unique"
)

// Value is a number, a bound such as "<0.01", or a word. The zero Value is empty.
// Values can be compared with ==.
type Value struct {
	number float64
	form   unique.Handle[form]
}

// form is what a value holds besides its number.
type form struct {
	word       string
	comparator string
}

var exact = unique.Make(form{})

// Number returns the value that is exactly x.
func Number(x float64) Value { return Value{x, exact} }

// Bound returns a value known only to be "<", "<=", ">" or ">=" x.
func Bound(comparator string, x float64) Value {
	return Value{x, unique.Make(form{comparator: comparator})}
}

// Word returns the value that is the given text, even if that looks like a number.
func Word(text string) Value {
	if text == "" {
		return Value{}
	}
	return Value{form: unique.Make(form{word: text})}
}

// comparators pairs each spelling with its standard form, longest first.
var comparators = [...][2]string{{"<=", "<="}, {">=", ">="}, {"≤", "<="}, {"≥", ">="}, {"<", "<"}, {">", ">"}, {"=", ""}}

// ParseValue reads a decimal number, perhaps after a comparator. Anything else is a word.
func ParseValue(text string) Value {
	text = strings.TrimSpace(text)
	if x, ok := parseDecimal(text); ok {
		return Number(x)
	}
	for _, c := range comparators {
		if rest, found := strings.CutPrefix(text, c[0]); found {
			if x, ok := parseDecimal(strings.TrimSpace(rest)); ok {
				return Bound(c[1], x)
			}
		}
	}
	return Word(text)
}

// parseDecimal is strconv.ParseFloat without its "NaN", "Inf" and hexadecimal.
func parseDecimal(text string) (float64, bool) {
	for _, c := range []byte(text) {
		if (c < '0' || c > '9') && c != '.' && c != '-' && c != '+' && c != 'e' && c != 'E' {
			return 0, false
		}
	}
	x, err := strconv.ParseFloat(text, 64)
	return x, err == nil
}

// IsZero reports whether the value is empty.
func (v Value) IsZero() bool { return v == Value{} }

func (v Value) parts() form {
	if v.IsZero() {
		return form{}
	}
	return v.form.Value()
}

// Float returns the number, or the limit of a bound. It is not ok for a word or an empty value.
func (v Value) Float() (x float64, ok bool) {
	return v.number, v.form == exact || v.parts().comparator != ""
}

// Word returns the word, or "" if the value is not one.
func (v Value) Word() string { return v.parts().word }

// Comparator returns "<", "<=", ">" or ">=" for a bound, and otherwise "".
func (v Value) Comparator() string { return v.parts().comparator }

// Append appends the value as text.
func (v Value) Append(text []byte) []byte {
	x, ok := v.Float()
	if !ok {
		return append(text, v.Word()...)
	}
	if whole := int64(x); v.form == exact && whole > 0 && whole < 1e15 && float64(whole) == x { // most readings, and quicker
		return strconv.AppendInt(text, whole, 10)
	}
	format := byte('f')
	if size := math.Abs(x); size >= 1e21 || 0 < size && size < 1e-9 {
		format = 'e'
	}
	return strconv.AppendFloat(append(text, v.Comparator()...), x, format, -1, 64)
}

func (v Value) String() string { return string(v.Append(make([]byte, 0, 24))) }

// MarshalJSON writes an exact number as a number, and anything else as a string.
func (v Value) MarshalJSON() ([]byte, error) {
	if v.form == exact {
		return v.Append(nil), nil
	}
	return json.Marshal(v.String())
}

// UnmarshalJSON reads what MarshalJSON writes.
func (v *Value) UnmarshalJSON(data []byte) error {
	if x, ok := parseDecimal(string(data)); ok {
		*v = Number(x)
		return nil
	}
	var decoded any
	if err := json.Unmarshal(data, &decoded); err != nil {
		return err
	}
	switch x := decoded.(type) {
	case nil:
		*v = Value{}
	case string:
		*v = ParseValue(x)
		if v.form == exact {
			*v = Word(x)
		}
	default:
		return fmt.Errorf("value %s is neither a number nor a word", data)
	}
	return nil
}

func (v Value) compare(other Value) int {
	if v.form == other.form {
		return cmp.Compare(v.number, other.number)
	}
	a, b := v.parts(), other.parts()
	return cmp.Or(
		cmp.Compare(v.number, other.number),
		cmp.Compare(a.word, b.word),
		cmp.Compare(a.comparator, b.comparator),
		compareBools(other.IsZero(), v.IsZero()),
	)
}
