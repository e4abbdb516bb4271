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
	case "bp", "nibp", "bloodpressure", "853549", "552844", "sct75367002":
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
	return strings.FieldsFuncSeq(sheet.Fold(text), func(c rune) bool { return !unicode.IsLetter(c) })
}

// Other deals with a code that neither mapping nor catalogue explains, as the
// mapping says or else as usual says. It returns an entry if the code is kept.
func (o *Output) Other(usual, patient, code, label string) (entry Code, kept bool) {
	policy := cmp.Or(o.Sender.OtherCodes, usual)
	switch {
	case policy == Ignore:
		o.Pass("ignored code")
	case o.Mapped(code, label) != nil || o.Known(clinical.Observation, code) != "":
		o.NotTheVariable(patient, code, label)
	case policy == Keep:
		return Code{Name: code}, true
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
	if code.conflict != "" {
		o.doubt(*e, code, text)
		return
	}
	if marks(code.NoValue, text) || e.Kind == clinical.Observation && marks(o.Sender.NoValue, text) {
		if !e.Retracted {
			o.Pass("no value")
			return
		}
		text = ""
	}
	if code.Outcome != "" {
		o.readOutcome(*e, code, text)
		return
	}
	if len(code.Values)+len(o.Sender.UnitNames) > 0 {
		text, e.Unit = cmp.Or(code.Values[fold(text)], text), cmp.Or(o.Sender.UnitNames[fold(e.Unit)], e.Unit)
	}
	if code.Name == BloodPressure {
		o.bloodPressure(*e, code, text)
		return
	}
	read := *e
	read.Code = code.Name
	err := o.setValue(&read, text)
	if err == nil {
		if read.Unit == "" && read.Kind == clinical.Observation {
			read.Unit = cmp.Or(code.Unit, o.Sender.Units[read.Code])
		}
		read.Code = o.shareOrCount(read.Code, read.Unit)
		err = o.deliver(read)
	}
	if err != nil && read.Retracted && read.Value.Word() != "" { // a word such as "cancelled" stands in place of the value
		read.Value = clinical.Value{}
		err = o.deliver(read)
	}
	if err != nil {
		o.rejectEvent(&read, err)
		if !sheet.IsMissing(text) && !isPending(text) {
			o.Mark(*e, code, text)
		}
	}
}

// Try returns the value that a text is for a variable, or why it would be rejected.
func (o *Output) Try(v *clinical.Variable, text, unit string) (clinical.Value, error) {
	e := clinical.Event{Code: v.Name, Unit: unit}
	if err := o.setValue(&e, text); err != nil {
		return e.Value, err
	}
	return v.Convert(e.Value, e.Unit)
}

// shareOrCount tells a share of the white cells from a count, where a sender has one name for both.
func (o *Output) shareOrCount(code, unit string) string {
	if v := o.Site.Catalogue.Find(code); v != nil && unit == "%" && o.Site.Catalogue.Measures(v.Name+"_pct") {
		return v.Name + "_pct"
	}
	return code
}

func isPending(text string) bool {
	return slices.Contains([]string{"pending", "in progress", "to follow", "awaited"}, fold(text))
}

// Unusable rejects an observation for a fault that a reader found, and marks it.
func (o *Output) Unusable(e clinical.Event, code *Code, text string, err error) {
	if errors.Is(err, clinical.ErrImplausible) {
		e.Code = code.Name
		o.rejectEvent(&e, err)
	} else {
		o.Unreadable(e.Patient, err)
	}
	o.Mark(e, code, text)
}

// ErrInvalid is the fault of a reading that its own device calls invalid.
var ErrInvalid = fmt.Errorf("%w: the sender flags it as invalid", clinical.ErrImplausible)

// Mark shows on the patient's chart that a vital or a test came and could not be
// used, if marks are wanted. One without a usable time is dated at its receipt.
func (o *Output) Mark(e clinical.Event, code *Code, text string) {
	e.Code = strings.Replace(code.Name, BloodPressure, "systolic_bp", 1)
	if !o.MarkUnusable || e.Retracted || !o.isMeasurement(&e) {
		return
	}
	text = clip(strings.TrimSpace(cmp.Or(text, "no result")+" "+e.Unit), 100)
	e.Kind, e.Value, e.Unit = clinical.Unusable, clinical.Word(text), ""
	if o.deliver(e) != nil && !o.Now.IsZero() {
		e.Time, e.ID, e.Issued, e.Value = o.atReceipt(o.Now), "", time.Time{}, clinical.Word(text+" (time unknown)")
		_ = o.deliver(e) // if the patient is at fault, the rejection says so
	}
}

// isMeasurement reports whether an event is about a vital or a test of the catalogue.
func (o *Output) isMeasurement(e *clinical.Event) bool {
	v := o.Site.Catalogue.Find(e.Code)
	return (e.Kind == clinical.Observation || e.Kind == clinical.Unusable) && v != nil && (v.Group == clinical.VitalGroup || v.Group == clinical.LabGroup)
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
		o.reject(clinical.Unreadable, e.Patient, BloodPressure, fmt.Errorf("a blood pressure reads like 140/90, not %q", text))
		o.Mark(e, code, text)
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

// ExplainDrug returns the mapping's entry for one of a drug's codes or labels, or else the catalogue's.
func (o *Output) ExplainDrug(codes, labels []string) (entry Code, ok bool) {
	names := slices.Concat(codes, labels)
	if mapped := o.Mapped(names...); mapped != nil {
		return *mapped, true
	}
	for _, name := range names {
		if known := o.Known(clinical.Drug, name); known != "" {
			return Code{Name: known}, true
		}
	}
	return Code{}, false
}

// Choose returns the first of a sender's spellings of one unit, or of one coded
// value, that the mapping or the variable knows; or else the first that is not empty.
func (o *Output) Choose(entry *Code, isUnit bool, spellings ...string) string {
	v := o.Site.Catalogue.Find(strings.Replace(entry.Name, BloodPressure, "systolic_bp", 1))
	for _, s := range spellings {
		if entry.Outcome != "" {
			if _, ok := entry.Answer(s); ok {
				return s
			}
		}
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
	return t.Add(time.Duration(r) * clinical.CorrectionRank)
}
