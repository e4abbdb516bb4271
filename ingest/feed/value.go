package feed

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/internal/sheet"
)

// setValue reads a number in the source's spelling, perhaps after a comparator, and
// before a unit or a laboratory's flag. Text that is none of these becomes a word.
func (o *Output) setValue(e *clinical.Event, text string) error {
	e.Value = clinical.ParseValue(text)
	if _, ok := e.Value.Float(); ok && !sheet.EndsLikeThousands(text) {
		return nil
	}
	v := o.Site.Catalogue.Find(e.Code)
	measured := v != nil && len(v.Words) == 0
	spelled, unit := text, ""
	if measured {
		spelled = flagged.ReplaceAllString(spellComparator(text), "$1")
	}
	number := strings.TrimLeft(spelled, "<>=≤≥ ")
	comparator := strings.TrimSpace(spelled[:len(spelled)-len(number)])
	if measured {
		number, unit = cutUnit(number)
	}
	respell := o.Plain
	if respell == nil {
		respell = o.Sender.Respell
	}
	plain, err := respell(number)
	if errors.Is(err, sheet.ErrAmbiguous) {
		return fmt.Errorf(`%w: in the mapping, set decimal to "." or ","`, err)
	}
	e.Value = clinical.ParseValue(comparator + cmp.Or(plain, number))
	if _, ok := e.Value.Float(); !ok || unit != "" && e.Unit != "" && !clinical.SameUnit(unit, e.Unit) {
		e.Value = clinical.Word(text)
		return nil
	}
	e.Unit = cmp.Or(e.Unit, unit)
	return nil
}

// flagged matches a number and the mark that a laboratory has put after it, as in "7.1 HH" or "7.1*".
var flagged = regexp.MustCompile(`(?i)(\d) *(?:[*!↑↓]+|[(\[]?(?:hh?|ll?|hi|lo|high|low|crit|critical|panic)[*!]*[)\]]?)$`)

// comparatorWords pairs each other spelling of a comparator with its sign. A longer one comes before its prefix.
var comparatorWords = [...][2]string{
	{"greater than or equal to", ">="}, {"less than or equal to", "<="}, {"at least", ">="}, {"at most", "<="}, {"=>", ">="}, {"=<", "<="},
	{"greater than", ">"}, {"more than", ">"}, {"above", ">"}, {"over", ">"}, {"gt", ">"}, {"&gt;", ">"}, {"＞", ">"},
	{"less than", "<"}, {"below", "<"}, {"under", "<"}, {"lt", "<"}, {"&lt;", "<"}, {"＜", "<"},
}

func spellComparator(text string) string {
	text = strings.Join(strings.Fields(text), " ")
	for _, c := range comparatorWords {
		if n := len(c[0]); len(text) > n && strings.EqualFold(text[:n], c[0]) {
			return c[1] + text[n:]
		}
	}
	return text
}

// cutUnit splits "37.5 °C" or "91%".
func cutUnit(text string) (number, unit string) {
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		return text, ""
	}
	if number, unit, ok := strings.Cut(text, " "); ok && strings.ContainsFunc(unit, startsUnit) {
		return number, strings.TrimSpace(unit)
	}
	if at := strings.IndexFunc(text, startsUnit); at > 0 && !strings.ContainsRune("eE", rune(text[at])) {
		return text[:at], text[at:]
	}
	return text, ""
}

func startsUnit(c rune) bool { return unicode.IsLetter(c) || strings.ContainsRune("%°℃℉[", c) }

// OffScale makes a number a bound if one of its flags, "<" or ">", says that it is beyond the instrument's scale.
func OffScale(text string, flags []string) string {
	for _, flag := range flags {
		if (flag == "<" || flag == ">") && !strings.ContainsAny(text, "<>≤≥") {
			if _, ok := clinical.ParseValue(text).Float(); ok {
				return flag + text
			}
		}
	}
	return text
}

// Range emits a result that is known only to lie within limits. With one limit it is a bound.
// With two it is the one further from normal, since a bound at the other could hide a danger.
func (o *Output) Range(e clinical.Event, code *Code, low, high string) {
	text := low
	switch {
	case low == "":
		text = "<=" + high
	case high == "":
		text = ">=" + low
	case o.abnormality(e, code, high) > o.abnormality(e, code, low):
		text = high
	}
	o.Reading(&e, code, text)
}

// abnormality returns how far a value is from the middle of its normal range. It is infinite for one that cannot be used.
func (o *Output) abnormality(e clinical.Event, code *Code, text string) float64 {
	e.Code = code.Name
	v := o.Site.Catalogue.Find(e.Code)
	if v == nil || o.setValue(&e, text) != nil {
		return math.Inf(1)
	}
	value, err := v.Convert(e.Value, cmp.Or(o.Sender.UnitNames[fold(e.Unit)], e.Unit, code.Unit, o.Sender.Units[e.Code]))
	if err != nil {
		return math.Inf(1)
	}
	x, _ := value.Float()
	return math.Abs(x - (v.Normal.Low+v.Normal.High)/2)
}
