package table

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/ingest/feed"
	"github.com/wardcast/wardcast/internal/sheet"
)

// fields is the text of one row, by role.
type fields [roles]string

// isPlainReading reports whether a row is an observation that says nothing but whose, when, what and how much.
func (f *fields) isPlainReading() bool {
	for _, text := range f[id : issued+1] {
		if text != "" {
			return false
		}
	}
	return f[kind] == string(clinical.Observation)
}

// events makes events from rows that hold one each. It clones the text that an
// event keeps, which would otherwise keep a reader's whole buffer alive.
type events struct {
	out   *feed.Output
	dates sheet.Dates

	from, to time.Time // unless zero, the span outside which events are not wanted

	last     clinical.Event // rows in a run often share their patient and time
	lastText string
	dateOnly bool // lastText has no time of day
}

// emit makes the row's event.
func (b *events) emit(f *fields) {
	if b.out.Native && b.from.IsZero() && f.isPlainReading() && b.readTime(f[when]) == nil &&
		b.out.EmitPlain(f[patient], f[stay], b.last.Time, f[code], f[value], f[unit]) {
		return
	}
	e := clinical.Event{Kind: kindOf(f[kind])}
	if e.Kind == clinical.Observation && slices.Contains([]string{"test", "demo", "training"}, sheet.Fold(f[status])) &&
		b.out.SetAsideTest(f[patient], "its status") {
		return
	}
	if err := cmp.Or(b.identify(&e, f), b.version(&e, f)); err != nil {
		b.reject(e, f, err)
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
	case clinical.OutcomeEvent:
		b.outcome(&e, f)
		return
	case clinical.Admit, clinical.Transfer:
		b.place(&e, f)
		if e.Kind == clinical.Transfer && (f[value] == clinical.Left.Word() || f[value] == clinical.Seen.Word()) {
			e.Value = clinical.Word(f[value])
		}
	case clinical.Planned:
		b.place(&e, f)
		due, err := b.time(f[value])
		if err != nil {
			b.reject(e, f, err)
			return
		}
		if !due.IsZero() {
			e.Value = clinical.DueAt(due)
		}
	case clinical.Discharge:
		e.Ward = strings.Clone(f[ward])
		e.Value = clinical.Word(cmp.Or(string(b.out.Sender.Outcome(f[value])), f[value]))
	default:
		e.Code, e.Value = strings.Clone(f[code]), clinical.Word(f[value])
	}
	b.out.Emit(&e)
}

// isForSetting reports whether a setting would mend a time. Such a fault marks no
// chart, as it is found in every row of a file of history.
func isForSetting(err error) bool {
	return errors.Is(err, sheet.ErrNoZone) || errors.Is(err, sheet.ErrAmbiguous)
}

// reject reports a row whose time or status is at fault, and marks its reading.
func (b *events) reject(e clinical.Event, f *fields, err error) {
	b.out.Unreadable(f[patient], err)
	if e.Kind != clinical.Observation || isForSetting(err) {
		return
	}
	e.Unit = f[unit]
	if entry, ok := b.out.Explain(resultOf(f)); ok {
		b.out.Mark(e, &entry, f[value])
	}
}

func (b *events) isOutside(t time.Time) bool {
	return !b.from.IsZero() && !t.IsZero() && (t.Before(b.from) || !b.to.IsZero() && !t.Before(b.to))
}

func kindOf(text string) clinical.Kind {
	if text == string(clinical.Observation) { // nearly every row
		return clinical.Observation
	}
	return clinical.Kind(strings.Clone(sheet.Fold(text)))
}

// identify fills in whose event it is, and when.
func (b *events) identify(e *clinical.Event, f *fields) error {
	if f[patient] != b.last.Patient || f[stay] != b.last.Stay || f[name] != b.last.Name {
		b.last.Patient, b.last.Stay, b.last.Name = strings.Clone(f[patient]), strings.Clone(f[stay]), strings.Clone(f[name])
	}
	e.Patient, e.Stay, e.Name = b.last.Patient, b.last.Stay, b.last.Name
	if err := b.readTime(f[when]); err != nil {
		return err
	}
	e.Time = b.last.Time
	return nil
}

// readTime sets the time of the row at hand.
func (b *events) readTime(text string) error {
	if text != b.lastText {
		t, err := b.time(text)
		if err != nil {
			return err
		}
		b.lastText, b.last.Time, b.dateOnly = text, t, b.dates.IsDate(text, t)
	}
	b.out.DateOnly = b.dateOnly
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

// Withdraws reports whether a row's status takes back what the row names.
func Withdraws(status string) bool {
	return slices.Contains([]string{"retracted", "entered-in-error", "entered in error", "cancelled", "canceled", "deleted", "withdrawn"}, sheet.Fold(status))
}

// version reads which version of which fact a row is. In an export, a status that is not known counts as final.
func (b *events) version(e *clinical.Event, f *fields) (err error) {
	e.ID, e.Panel = strings.Clone(f[id]), strings.Clone(f[panel])
	switch sheet.Fold(f[status]) {
	case "", "final", "preliminary", "corrected", "amended", "invalid", "test", "demo", "training":
	default:
		e.Retracted = Withdraws(f[status])
		if b.out.Native && !e.Retracted {
			return fmt.Errorf("status is empty or retracted, not %q", f[status])
		}
	}
	e.Issued, err = b.time(f[issued])
	e.Relayed = f[relayed] == "true"
	if err != nil && e.ID == "" && !b.out.Native { // an export's report time is not worth its reading
		return nil
	}
	return err
}

func (b *events) place(e *clinical.Event, f *fields) {
	e.Ward, e.Bed = strings.Clone(f[ward]), strings.Clone(f[bed])
	e.Level = clinical.Level(strings.Clone(sheet.Normal(f[level])))
	if e.Level == "" && !b.out.Native {
		e.Level = b.out.Sender.Level(e.Ward)
	}
}

func (b *events) reading(e *clinical.Event, f *fields) {
	e.Unit = f[unit]
	entry := &feed.Code{Name: f[code]} // Check finds it in the catalogue, or keeps it
	if !b.out.Native || b.out.Sender.Rewrites || strings.IndexByte(f[value], '/') >= 0 || f[specimen] != "" || f[label] != "" || f[loinc] != "" {
		var ok bool
		if *entry, ok = b.explain(e, f); !ok {
			return
		}
	}
	if sheet.Fold(f[status]) == "invalid" {
		b.out.Unusable(*e, entry, f[value], feed.ErrInvalid)
	} else if f[value] == "" && e.Kind == clinical.Observation && !e.Retracted && !b.out.Native {
		b.out.Pass("no value")
	} else if f[until] == "" || e.Kind != clinical.Drug {
		identifyReport(e, f[status], entry.Name, f[value])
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

// identifyReport gives an id to a result that has a status and a report time, so that its chart
// keeps that time: a cancellation then spares the result if it was reported later.
func identifyReport(e *clinical.Event, status, variable, value string) {
	if e.ID == "" && status != "" && !e.Issued.IsZero() && !e.Retracted && e.Kind == clinical.Observation {
		e.ID = fmt.Sprintf("%.100s@%d=%x", variable, e.Time.UnixMicro(), xxhash.Sum64String(value))
	}
}

func resultOf(f *fields) feed.Result {
	result := feed.Result{Codings: []feed.Coding{feed.Unstated(f[code], "")}, Specimen: []string{f[specimen]}, Detail: f[label] + " " + f[unit]}
	if standard := feed.Unstated(f[loinc], f[label]); standard.System == feed.LOINC {
		result.Codings = append(result.Codings, standard)
	}
	return result
}

// explain finds the entry for a row's code. If it is not ok, the row has been dealt with.
func (b *events) explain(e *clinical.Event, f *fields) (feed.Code, bool) {
	text := f[code]
	mapped, known := b.out.Mapped(text), b.out.Known(e.Kind, text)
	switch {
	case text == "" && f[loinc] == "":
		return feed.Code{}, true
	case e.Kind == clinical.Observation:
		if entry, ok := b.out.Explain(resultOf(f)); ok {
			return entry, true
		}
		if mapped != nil || known != "" { // kept under this code, it would be taken for the variable
			b.out.NotTheVariable(e.Patient, text, strings.TrimSpace(f[label]+" "+f[specimen]))
			return feed.Code{}, false
		}
	case mapped != nil:
		return *mapped, true
	case known != "" && (!b.out.Native || b.out.Site.Catalogue.Find(text) != nil):
		return feed.Code{Name: known}, true
	}
	usual := feed.Keep
	if !b.out.Native && len(b.out.Sender.Codes) > 0 {
		usual = feed.Reject
	}
	return b.out.Other(usual, e.Patient, text, "")
}
