package table

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/ingest/feed"
	"github.com/wardcast/wardcast/internal/sheet"
)

// fields is the text of one row, by role.
type fields [roles]string

// events makes events from rows that hold one each. It clones the text that an
// event keeps, which would otherwise keep a reader's whole buffer alive.
type events struct {
	out   *feed.Output
	dates sheet.Dates

	from, to time.Time // unless zero, the span outside which events are not wanted

	last     clinical.Event // rows in a run often share their patient and time
	lastText string
}

// emit makes the row's event.
func (b *events) emit(f *fields) {
	e := clinical.Event{Kind: kindOf(f[kind])}
	err := b.identify(&e, f)
	if err == nil {
		err = b.version(&e, f)
	}
	if err != nil {
		b.out.Unreadable(f[patient], err)
		return
	}
	if b.isOutside(e.Time) && f[until] == "" && e.Kind != clinical.Discharge {
		b.out.Pass("filtered row")
		return
	}
	switch e.Kind {
	case clinical.Observation, clinical.Drug:
		b.reading(&e, f)
		return
	case clinical.Admit, clinical.Transfer:
		b.place(&e, f)
	case clinical.Discharge:
		e.Value = clinical.Word(cmp.Or(string(b.out.Sender.Outcome(f[value])), f[value]))
	default:
		e.Code, e.Value = strings.Clone(f[code]), clinical.Word(f[value])
	}
	b.out.Emit(&e)
}

func (b *events) isOutside(t time.Time) bool {
	return !b.from.IsZero() && !t.IsZero() && (t.Before(b.from) || !b.to.IsZero() && !t.Before(b.to))
}

func kindOf(text string) clinical.Kind {
	if text == string(clinical.Observation) { // nearly every row
		return clinical.Observation
	}
	return clinical.Kind(strings.Clone(strings.ToLower(text)))
}

// identify fills in whose event it is, and when.
func (b *events) identify(e *clinical.Event, f *fields) error {
	if f[patient] != b.last.Patient || f[stay] != b.last.Stay || f[name] != b.last.Name {
		if err := cmp.Or(checkID(f[patient]), checkID(f[stay])); err != nil {
			return err
		}
		b.last.Patient, b.last.Stay, b.last.Name = strings.Clone(f[patient]), strings.Clone(f[stay]), strings.Clone(f[name])
	}
	if text := f[when]; text != b.lastText {
		t, err := b.time(text)
		if err != nil {
			return err
		}
		b.lastText, b.last.Time = text, t
	}
	e.Patient, e.Stay, e.Name, e.Time = b.last.Patient, b.last.Stay, b.last.Name, b.last.Time
	return nil
}

// rounded matches a long number as a spreadsheet shows it, and saves it in CSV.
var rounded = regexp.MustCompile(`^\d([.,]\d{1,5})?E\+\d\d$`)

// checkID refuses an id that has lost its last digits, as it may now stand for several people.
func checkID(id string) error {
	if rounded.MatchString(id) {
		return fmt.Errorf("the id %q has been rounded by a spreadsheet: export it again, with that column as text", id)
	}
	return nil
}

func (b *events) time(text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	t, err := b.dates.Parse(text)
	if err == nil && t.IsZero() {
		err = errors.New("the year 1 is not a time of care")
	}
	return t, err
}

func (b *events) version(e *clinical.Event, f *fields) (err error) {
	e.ID = strings.Clone(f[id])
	switch strings.ToLower(f[status]) {
	case "", "final", "preliminary", "corrected", "amended":
	case "retracted", "entered-in-error":
		e.Retracted = true
	default:
		return fmt.Errorf("status is empty or retracted, not %q", f[status])
	}
	e.Issued, err = b.time(f[issued])
	return err
}

func (b *events) place(e *clinical.Event, f *fields) {
	e.Ward, e.Bed = strings.Clone(f[ward]), strings.Clone(f[bed])
	e.Level = clinical.Level(strings.Clone(f[level]))
	if e.Level == "" && !b.out.Native {
		e.Level = b.out.Sender.Level(e.Ward)
	}
}

func (b *events) reading(e *clinical.Event, f *fields) {
	e.Unit = f[unit]
	entry := &feed.Code{Name: f[code]} // Check finds it in the catalogue, or keeps it
	if !b.out.Native || b.out.Sender.HasCodes || strings.IndexByte(f[value], '/') >= 0 {
		var ok bool
		if *entry, ok = b.explain(e, f[code]); !ok {
			return
		}
	}
	if f[until] == "" || e.Kind != clinical.Drug {
		b.out.Reading(e, entry, f[value])
	} else if end, err := b.time(f[until]); err != nil {
		b.out.Unreadable(f[patient], err)
	} else {
		for day := range b.out.Days(*e, end) {
			if !b.isOutside(day.Time) {
				b.out.Reading(&day, entry, "")
			}
			if entry.Name == feed.Ignore {
				break
			}
		}
	}
}

func (b *events) explain(e *clinical.Event, code string) (feed.Code, bool) {
	if entry := b.out.Mapped(code); entry != nil {
		return *entry, true
	} else if code == "" {
		return feed.Code{}, true
	}
	if known := b.out.Known(e.Kind, code); known != "" && (!b.out.Native || e.Kind != clinical.Drug || b.out.Site.Catalogue.Find(code) != nil) {
		return feed.Code{Name: known}, true
	}
	usual := feed.Keep
	if !b.out.Native && len(b.out.Sender.Codes) > 0 {
		usual = feed.Reject
	}
	return b.out.Other(usual, e.Patient, code, "")
}
