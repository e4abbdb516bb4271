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
	Site   *Site
	Sender *Sender
	Sink   Sink
	Passed func(what string) // may be nil
	// Horizon, unless zero, is the latest time that an event may have.
	Horizon time.Time

	Source, Format string
	Line           int
	// Folder is where the source lies, if it is a file.
	Folder string
	// Native is set for the event format, whose ids, codes and levels stand as written.
	Native bool
	// Raw returns enough of the input at hand to read it again on its own.
	Raw func() string
	// Plain, if set, respells a number as Go does.
	Plain func(string) (string, error)
}

// Emit applies the mapping to an event's ids and ward, checks it, and hands it on or rejects it.
func (o *Output) Emit(e *clinical.Event) {
	if o.Sender.Prefix != "" && !o.Native {
		o.addPrefix(e)
	}
	if e.Ward != "" && !o.Sender.placeWard(e) {
		if e.Kind == clinical.Transfer && !e.Retracted {
			o.Pass("ignored ward")
			return
		}
		e.Ward, e.Bed = "", ""
	}
	err := o.Site.Catalogue.Check(e)
	if err == nil && (e.Kind != clinical.Observation || e.Retracted || !o.Site.Catalogue.Measures(e.Code)) {
		e.Code, e.Unit = strings.Clone(e.Code), strings.Clone(e.Unit) // or the event would keep the reader's buffer alive
		if e.Kind == clinical.Observation && e.Unit != "" && !e.Retracted {
			err = o.Site.keepUnit(e.Code, e.Unit)
		}
	}
	switch {
	case err == nil && o.IsFuture(e.Time):
		o.reject(clinical.Unreadable, e.Patient, e.Code,
			fmt.Errorf("%s is in the future by the service's clock: check the sender's clock and zone", e.Time.Format(time.RFC3339)))
	case err == nil:
		o.Sink.Event(*e)
	case errors.Is(err, clinical.ErrImplausible):
		o.reject(clinical.Implausible, e.Patient, e.Code, err)
	default:
		o.reject(clinical.Unreadable, e.Patient, e.Code, err)
	}
}

// IsFuture reports whether t is past the horizon.
func (o *Output) IsFuture(t time.Time) bool { return !o.Horizon.IsZero() && t.After(o.Horizon) }

func (o *Output) addPrefix(e *clinical.Event) {
	e.Patient, e.Stay = o.prefixed(e.Patient), o.prefixed(e.Stay)
	if e.Kind == clinical.Merge {
		e.Value = clinical.Word(o.prefixed(e.Value.String()))
	}
}

func (o *Output) prefixed(id string) string {
	if id == "" || o.Native {
		return id
	}
	return o.Sender.Prefix + id
}

// Pass counts input that is not needed. What it is must come from a small set of names.
func (o *Output) Pass(what string) {
	if o.Passed != nil {
		o.Passed(what)
	}
}

// Unreadable rejects the input at hand. The patient is "" if not known.
func (o *Output) Unreadable(patient string, err error) {
	switch {
	case errors.Is(err, sheet.ErrNoZone):
		err = fmt.Errorf("%w: give --zone, or zone in the mapping, such as Europe/London", err)
	case errors.Is(err, sheet.ErrAmbiguous):
		err = fmt.Errorf("%w: in the mapping, set dates to day-first or month-first", err)
	}
	o.reject(clinical.Unreadable, o.prefixed(patient), "", err)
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
	o.reject(clinical.Unmapped, o.prefixed(patient), code, err)
}

// Unsupported sets aside input that matters, but that no event can express.
func (o *Output) Unsupported(patient, code, reason string) {
	o.reject(clinical.Unmapped, o.prefixed(patient), code, errors.New(reason))
}

func (o *Output) reject(cause clinical.Cause, patient, code string, err error) {
	raw := ""
	if o.Raw != nil {
		raw = clip(o.Raw(), MaxRaw)
	}
	// The same input gets the same id, so one that is sent or replayed twice is listed once.
	sum := sha256.Sum256(fmt.Appendf(nil, "%s\n%s\n%s\n%s", o.Format, cause, code, raw))
	o.Sink.Reject(clinical.Rejection{
		ID: hex.EncodeToString(sum[:12]), Time: time.Now().UTC(),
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
