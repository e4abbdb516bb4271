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
	if len(code.Values)+len(o.Sender.UnitNames) > 0 {
		text, e.Unit = cmp.Or(code.Values[fold(text)], text), cmp.Or(o.Sender.UnitNames[fold(e.Unit)], e.Unit)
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

// Given reads a cell of a drug's own column, which holds yes, no or a dose.
func (o *Output) Given(code *Code, text string) (bool, error) {
	if marks(code.NoValue, text) || marks(o.Sender.NoValue, text) {
		return false, nil
	}
	word := fold(cmp.Or(code.Values[fold(text)], text))
	switch word {
	case "y", "yes", "true", "given", "x", "✓":
		return true, nil
	case "n", "no", "false", "none", "not given":
		return false, nil
	}
	dose := word[:len(word)-len(strings.TrimLeft(word, "0123456789.,"))]
	if strings.Trim(dose, ".,") == "" {
		return false, fmt.Errorf("%q is not yes, no or a dose: give its meaning under the code's values in the mapping", text)
	}
	return strings.Trim(dose, "0.,") != "", nil
}

// marks reports whether text is one of the markers for no value, as a word or as a number.
func marks(markers []string, text string) bool {
	return slices.ContainsFunc(markers, func(marker string) bool {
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
	e.Value = clinical.ParseValue(text)
	if _, ok := e.Value.Float(); ok && !sheet.EndsLikeThousands(text) {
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

// Days yields an order for a drug as one event a day, from its start until its end.
func (o *Output) Days(first clinical.Event, end time.Time) iter.Seq[clinical.Event] {
	return func(yield func(clinical.Event) bool) {
		e := first
		for day := 1; yield(e) && day < MaxCourse; day++ {
			e.Time = e.Time.Add(24 * time.Hour)
			if e.Time.After(end) || o.IsFuture(e.Time) {
				return
			}
			if e.ID != "" {
				e.ID = first.ID + "/" + strconv.Itoa(day)
			}
		}
	}
}

// Explain returns the entry for a coded reading: the mapping's for one of its
// codes or labels, else the catalogue's for one of its codes. A label may
// identify a drug but not a result, since "Glucose" could be of blood or urine.
func (o *Output) Explain(kind clinical.Kind, codes, labels []string) (entry Code, ok bool) {
	if mapped := cmp.Or(o.Mapped(codes...), o.Mapped(labels...)); mapped != nil {
		return *mapped, true
	}
	if kind == clinical.Drug {
		codes = slices.Concat(codes, labels)
	}
	for _, code := range codes {
		if name := o.Known(kind, code); name != "" {
			return Code{Name: name}, true
		}
	}
	return Code{}, false
}

// Choose returns the first of a sender's spellings of one unit, or of one coded
// value, that the mapping or the variable knows; or else the first that is not empty.
func (o *Output) Choose(entry *Code, isUnit bool, spellings ...string) string {
	v := o.Site.Catalogue.Find(strings.Replace(entry.Name, BloodPressure, "systolic_bp", 1))
	for _, s := range spellings {
		if s == "" || v == nil {
			continue
		}
		value, unit, mapped := clinical.ParseValue(s), v.Unit, entry.Values
		if isUnit {
			value, unit, mapped = clinical.Number(v.Plausible.High), s, o.Sender.UnitNames
		}
		if _, err := v.Convert(value, unit); err == nil || errors.Is(err, clinical.ErrImplausible) || mapped[fold(s)] != "" {
			return s
		}
	}
	return cmp.Or(spellings...)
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

// Rank orders versions of one fact that were issued at the same moment.
type Rank int

// The ranks, each of which overrides those before it.
const (
	Preliminary Rank = iota - 1
	Final
	Corrected
	Withdrawn
)

// At returns the Issued time of a version of this rank that a sender issued at t.
func (r Rank) At(t time.Time) time.Time {
	if t.IsZero() {
		return t
	}
	return t.Add(time.Duration(r) * time.Microsecond)
}
