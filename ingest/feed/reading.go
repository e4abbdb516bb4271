package feed

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/internal/sheet"
)

// BloodPressure is the Name of a Code whose values read "140/90".
const BloodPressure = "blood_pressure"

// Mapped returns the mapping's entry for the first of a reading's names that has one, or nil.
func (o *Output) Mapped(names ...string) *Code {
	for _, name := range names {
		if code, ok := o.Sender.codes.find(name); ok {
			return code
		}
	}
	return nil
}

// Known returns the catalogue's name for an observation's code, or for a drug's
// code or description, or "".
func (o *Output) Known(kind clinical.Kind, code string) string {
	if code == "" {
		return ""
	}
	if v := o.Site.Catalogue.Find(code); v != nil && (v.Group == clinical.DrugGroup) == (kind == clinical.Drug) {
		return v.Name
	}
	if kind == clinical.Drug {
		return o.drugIn(code)
	}
	switch sheet.Key(code) {
	case "bp", "nibp", "bloodpressure", "853549", "552844":
		return BloodPressure
	}
	return ""
}

// drugIn finds a drug in a description such as "Vancomycin 1 g IV". What is put
// on the skin, or in the eyes or airways, is not the treatment that is forecast.
func (o *Output) drugIn(description string) (name string) {
	for word := range words(description) {
		switch word {
		case "cream", "ointment", "oint", "topical", "eye", "ophthalmic", "ophth", "otic", "drops", "nasal", "inhaler", "lock":
			return ""
		case "dexamethasone", "hydrocortisone", "methylprednisolone", "prednisolone", "prednisone":
			word = "corticosteroid"
		}
		if v := o.Site.Catalogue.Find(word); v != nil && v.Group == clinical.DrugGroup {
			name = cmp.Or(name, v.Name)
		}
	}
	return name
}

func words(text string) iter.Seq[string] {
	return strings.FieldsFuncSeq(strings.ToLower(text), func(c rune) bool { return !unicode.IsLetter(c) })
}

// Other deals with a code that neither mapping nor catalogue explains, as the
// mapping says or else as usual says. It returns an entry if the code is kept.
func (o *Output) Other(usual, patient, code, label string) (entry Code, kept bool) {
	switch cmp.Or(o.Sender.OtherCodes, usual) {
	case Keep:
		return Code{Name: code}, true
	case Ignore:
		o.Pass("ignored code")
	default:
		o.Unmapped(patient, code, label)
	}
	return Code{}, false
}

// Reading completes an observation or drug from its code's entry and the text
// of its value, and emits it.
func (o *Output) Reading(e *clinical.Event, code *Code, text string) {
	if code.Name == Ignore {
		o.Pass("ignored code")
		return
	}
	if marks(code.NoValue, text) || e.Kind == clinical.Observation && marks(o.Sender.NoValue, text) {
		o.Pass("no value")
		return
	}
	if len(code.Values) > 0 {
		text = cmp.Or(code.Values[fold(text)], text)
	}
	if len(o.Sender.UnitNames) > 0 {
		e.Unit = cmp.Or(o.Sender.UnitNames[fold(e.Unit)], e.Unit)
	}
	if code.Name == BloodPressure {
		o.bloodPressure(*e, code, text)
		return
	}
	e.Code = code.Name
	if err := o.setValue(e, text); err != nil {
		o.reject(clinical.Unreadable, o.prefixed(e.Patient), e.Code, err)
		return
	}
	if e.Unit == "" && e.Kind == clinical.Observation {
		e.Unit = cmp.Or(code.Unit, o.Sender.Units[e.Code])
	}
	o.Emit(e)
}

// marks reports whether text is one of the markers for no value, as a word or as a number.
func marks(markers []string, text string) bool {
	return len(markers) > 0 && slices.ContainsFunc(markers, func(marker string) bool {
		return strings.EqualFold(marker, text) || clinical.ParseValue(marker) == clinical.ParseValue(text)
	})
}

// bloodPressure emits each half of "140/90" that is there.
func (o *Output) bloodPressure(e clinical.Event, code *Code, text string) {
	systolic, diastolic, ok := strings.Cut(text, "/")
	if !ok && !e.Retracted {
		o.reject(clinical.Unreadable, o.prefixed(e.Patient), BloodPressure, fmt.Errorf("a blood pressure reads like 140/90, not %q", text))
		return
	}
	for _, half := range [...][2]string{{"systolic_bp", systolic}, {"diastolic_bp", diastolic}} {
		part, value := e, strings.TrimSpace(half[1])
		if part.ID != "" {
			part.ID += "/" + half[0]
		}
		if value != "" || e.Retracted {
			o.Reading(&part, &Code{Name: half[0], Unit: code.Unit, NoValue: code.NoValue}, value)
		}
	}
}

// setValue reads a number in the source's spelling, perhaps between a comparator and a unit.
func (o *Output) setValue(e *clinical.Event, text string) error {
	if x, ok := shortDecimal(text); ok {
		e.Value = clinical.Number(x)
		return nil
	}
	number := strings.TrimLeft(text, "<>=≤≥ ")
	comparator, unit := text[:len(text)-len(number)], ""
	if v := o.Site.Catalogue.Find(e.Code); v != nil && len(v.Words) == 0 {
		number, unit = cutUnit(number)
	}
	if o.Plain != nil {
		plain, err := o.Plain(number)
		if errors.Is(err, sheet.ErrAmbiguous) {
			return fmt.Errorf(`%w: in the mapping, set decimal to "." or ","`, err)
		}
		number = cmp.Or(plain, number)
	}
	e.Value = clinical.ParseValue(comparator + number)
	if _, ok := e.Value.Float(); !ok || unit != "" && e.Unit != "" && !clinical.SameUnit(unit, e.Unit) {
		e.Value = clinical.Word(text)
		return nil
	}
	e.Unit = cmp.Or(e.Unit, unit)
	return nil
}

// shortDecimal reads the usual number quickly. It declines "1.234", whose point may mark thousands.
func shortDecimal(text string) (x float64, ok bool) {
	if text == "" || len(text) > 15 {
		return 0, false
	}
	digits, scale := 0, 0
	for i := range len(text) {
		switch c := text[i]; {
		case c-'0' <= 9:
			digits, scale = digits*10+int(c-'0'), scale*10
		case c != '.' || scale != 0 || i == 0:
			return 0, false
		default:
			scale = 1
		}
	}
	return float64(digits) / float64(max(scale, 1)), scale != 1000 // both are exact, so the quotient is rounded once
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

// MaxCourse is the most days of one order that become events.
const MaxCourse = 366

// Course emits an order for a drug as one event a day, from its start until its end.
func (o *Output) Course(first *clinical.Event, code *Code, end time.Time) {
	for day := range MaxCourse {
		e := *first
		if e.Time = e.Time.Add(time.Duration(day) * 24 * time.Hour); day > 0 && (!e.Time.Before(end) || o.IsFuture(e.Time) || code.Name == Ignore) {
			return
		}
		if e.ID != "" && day > 0 {
			e.ID += "/" + strconv.Itoa(day)
		}
		o.Reading(&e, code, "")
	}
}

// Age emits the patient's age in whole years at the time of e.
func (o *Output) Age(e clinical.Event, born time.Time) {
	years := e.Time.Year() - born.Year()
	if cmp.Or(cmp.Compare(e.Time.Month(), born.Month()), cmp.Compare(e.Time.Day(), born.Day())) < 0 {
		years--
	}
	e.Kind, e.Code, e.Value = clinical.Observation, "age", clinical.Number(float64(years))
	o.Emit(&e)
}
