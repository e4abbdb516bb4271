package feed

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/internal/sheet"
)

// Sink takes what a reader finds, in the order of the input.
type Sink interface {
	Event(clinical.Event)
	Reject(clinical.Rejection)
}

// MaxRaw is the most bytes of input that a rejection keeps.
const MaxRaw = 128 << 10

// Output carries one reading of one source to a Sink. The reader keeps Line and
// Raw up to date, so that whatever is rejected says where it stood.
type Output struct {
	Site     *Site
	Sender   *Sender
	Sink     Sink
	Passed   func(what string) // may be nil
	Troubled func(Trouble)     // may be nil
	// Now is when live input was received. It is zero for history.
	Now time.Time
	// MarkUnusable adds an event of kind Unusable to the rejection of a vital or a test.
	MarkUnusable bool
	// SenderName names the sender in a Trouble.
	SenderName string

	Source, Format string
	Line           int
	// Folder is where the source lies, if it is a file.
	Folder string
	// DateOnly says that the time of the reading at hand has no time of day.
	DateOnly bool
	// Native is set for the event format, whose ids, codes and levels stand as written.
	Native bool
	// Raw returns enough of the input at hand to read it again on its own.
	Raw func() string
	// Plain, if set, respells a number as Go does, in place of the sender's Respell.
	Plain func(string) (string, error)

	patient, stay string // of the last plain reading
}

// Emit applies the mapping to an event's ids and ward, checks it, and hands it on or rejects it.
func (o *Output) Emit(e *clinical.Event) {
	if err := o.deliver(*e); err != nil {
		o.rejectEvent(e, err)
	}
}

func (o *Output) deliver(e clinical.Event) error {
	if err := o.mapIDs(&e); err != nil {
		return err
	}
	if e.Ward != "" && !o.Sender.placeWard(&e) {
		if e.Kind == clinical.Transfer && !e.Retracted {
			o.Pass("ignored ward")
			return nil
		}
		e.Ward, e.Bed = "", ""
	}
	if err := o.Site.Catalogue.Check(&e); err != nil {
		return err
	}
	if e.Kind != clinical.Observation || e.Retracted || !o.Site.Catalogue.Measures(e.Code) {
		e.Code, e.Unit = strings.Clone(e.Code), strings.Clone(e.Unit) // or the event would keep the reader's buffer alive
		if e.Kind == clinical.Observation && e.Unit != "" && !e.Retracted {
			if err := o.Site.keepUnit(e.Code, e.Unit); err != nil {
				return err
			}
		}
	}
	if err := o.redate(&e); err != nil {
		return err
	}
	o.Sink.Event(e)
	return nil
}

func (o *Output) rejectEvent(e *clinical.Event, err error) {
	cause, code := clinical.Unreadable, e.Code
	if errors.Is(err, clinical.ErrImplausible) {
		cause = clinical.Implausible
	}
	if v := o.Site.Catalogue.Find(code); v != nil {
		code = v.Name
	}
	o.reject(cause, e.Patient, code, err)
}

// mapIDs rewrites each id of a patient or stay that an event holds.
func (o *Output) mapIDs(e *clinical.Event) error {
	var patientErr, stayErr, valueErr error
	e.Patient, patientErr = o.ID(e.Patient)
	e.Stay, stayErr = o.ID(e.Stay)
	if e.Kind == clinical.Merge || e.Kind == clinical.Renumber || e.Kind == clinical.Reassign {
		var id string
		id, valueErr = o.ID(e.Value.String())
		e.Value = clinical.Word(id)
	}
	return cmp.Or(patientErr, stayErr, valueErr)
}

// ID returns the id of a patient or stay as events have it: without a spreadsheet's marks, and with the mapping's prefix.
func (o *Output) ID(text string) (id string, err error) {
	id = text
	if !o.Sender.ExactIDs {
		number, _, _ := strings.Cut(text, "@")
		var plain string
		plain, err = sheet.ID(number)
		if plain != number {
			id = plain + text[len(number):]
		}
	}
	if id != "" && !o.Native {
		id = o.Sender.Prefix + id
	}
	return id, err
}

// Pass counts input that is not needed. What it is must come from a small set of names.
func (o *Output) Pass(what string) {
	if o.Passed != nil {
		o.Passed(what)
	}
}

// Unreadable rejects the input at hand. The patient is "" if not known.
func (o *Output) Unreadable(patient string, err error) {
	o.reject(clinical.Unreadable, patient, "", withAdvice(err))
}

// withAdvice adds, to an error about a time, the setting that would mend it.
func withAdvice(err error) error {
	switch {
	case errors.Is(err, sheet.ErrNoZone):
		err = fmt.Errorf("%w: give --zone, or zone in the mapping, such as Europe/London", err)
	case errors.Is(err, sheet.ErrAmbiguous):
		err = fmt.Errorf("%w: in the mapping, set dates to day-first or month-first", err)
	}
	return err
}

// Unmapped rejects the input at hand because nothing explains its code. A Sink
// that drafts a mapping learns its label through a method of the same name.
func (o *Output) Unmapped(patient, code, label string) {
	if drafter, ok := o.Sink.(interface{ Unmapped(code, label string) }); ok {
		drafter.Unmapped(code, label)
	}
	if label != "" && label != code {
		label = fmt.Sprintf(" (%s)", label)
	} else {
		label = ""
	}
	err := fmt.Errorf("%q%s is not in the catalogue: name it under codes in the mapping", code, label)
	o.reject(clinical.Unmapped, patient, code, err)
}

// NotTheVariable sets aside a result whose code looks like a variable that it does not measure.
func (o *Output) NotTheVariable(patient, code, label string) {
	o.Unsupported(patient, code, fmt.Sprintf("%q (%s) is not taken for the variable of that name: its standard code, specimen or label names another test", code, label))
}

// Unsupported sets aside input that matters, but that no event can express.
func (o *Output) Unsupported(patient, code, reason string) {
	o.reject(clinical.Unmapped, patient, code, errors.New(reason))
}

// SetAsideTest sets aside input that is marked as for training, debugging or
// demonstration, unless the mapping wants it. It reports whether it did.
func (o *Output) SetAsideTest(patient, mark string) bool {
	if !o.Sender.TestData {
		o.Unsupported(patient, "test data", mark+" marks this as test data: if it is about real patients, set test_data in the mapping and replay it")
	}
	return !o.Sender.TestData
}

func (o *Output) reject(cause clinical.Cause, patient, code string, err error) {
	patient, _ = o.ID(patient) // if it is at fault, it is kept as it came
	raw := ""
	if o.Raw != nil {
		raw = clip(o.Raw(), MaxRaw)
	}
	// The same input gets the same id, so one that is sent or replayed twice is listed once.
	sum := sha256.Sum256(fmt.Appendf(nil, "%s\n%s\n%s\n%s", o.Format, cause, code, raw))
	o.Sink.Reject(clinical.Rejection{
		ID: hex.EncodeToString(sum[:12]), Time: cmp.Or(o.Now, time.Now()).UTC(),
		Source: o.Source, Format: o.Format, Line: o.Line,
		Patient: clip(patient, clinical.MaxText), Cause: cause, Code: clip(code, clinical.MaxText),
		Reason: clip(err.Error(), 2*clinical.MaxText), Raw: raw,
	})
}

// clip returns valid UTF-8 of about n bytes at most, that shares no memory with text.
func clip(text string, n int) string {
	return strings.Clone(strings.ToValidUTF8(text[:min(len(text), n)], "\uFFFD"))
}

// placeWard gives an event its ward's name and level, and reports whether the ward matters.
func (s *Sender) placeWard(e *clinical.Event) bool {
	ward, _ := s.wards.find(e.Ward)
	e.Ward, e.Level = cmp.Or(ward.Name, e.Ward), cmp.Or(e.Level, ward.Level)
	return ward.Name != Ignore
}

// Level returns a ward's level of care, for formats that do not state it: the
// mapping's, else intensive care if the name says so.
func (s *Sender) Level(ward string) clinical.Level {
	if mapped, _ := s.wards.find(ward); mapped.Level != "" || ward == "" {
		return mapped.Level
	}
	for word := range words(ward) {
		switch word {
		case "icu", "itu", "micu", "sicu", "cicu", "cvicu", "tsicu", "picu", "nicu", "intensive":
			return clinical.ICU
		}
	}
	return clinical.WardLevel
}

// Outcome returns what the mapping or plain English says that a discharge code means, or "".
func (s *Sender) Outcome(code string) clinical.Outcome {
	code = fold(code)
	if outcome, ok := s.Outcomes[code]; ok {
		return outcome
	}
	switch code {
	case "alive", "survived", "home", "discharged", "recovered":
		return clinical.Alive
	case "died", "dead", "death", "deceased", "expired", "exp":
		return clinical.Died
	case "transferred", "other-hcf":
		return clinical.Transferred
	}
	return ""
}
