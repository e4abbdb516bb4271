package table

import (
	"fmt"
	"strings"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/ingest/feed"
)

// outcome emits a row of the kind outcome, unless its value says that it did not happen.
func (b *events) outcome(e *clinical.Event, f *fields) {
	entry := b.out.MappedOutcome(f[code])
	if entry == nil {
		entry = &feed.Code{Outcome: strings.Clone(f[code])}
	}
	happened, answered := entry.Answer(f[value])
	b.out.Outcome(*e, entry, happened || !answered)
}

// readOutcome reads a cell of an outcome's own column, which holds the time of onset, or yes or no at the row's time.
func (l *layout) readOutcome(m *measure, f *fields, cell string) {
	const shortestTime = len("1/2/20") // anything shorter is a code, though it could be read as a spreadsheet's day
	onset, answer := f[when], cell
	happened, answered := m.entry.Answer(cell)
	if !answered && len(cell) >= shortestTime && strings.ContainsAny(cell, "0123456789") {
		onset, answer = cell, "yes"
	} else if answered && !happened {
		return
	}
	e := clinical.Event{Kind: clinical.Observation}
	switch err := l.identify(&e, &fields{when: onset, patient: f[patient], stay: f[stay]}); {
	case err != nil:
		l.out.Unreadable(f[patient], fmt.Errorf("column %q: %w", l.header[m.column], err))
	case onset == "":
		l.out.Unreadable(f[patient], fmt.Errorf("column %q does not say when %s happened, and the row has no time", l.header[m.column], m.entry.Outcome))
	case l.isOutside(e.Time):
		l.out.Pass("filtered row")
	default:
		l.out.Reading(&e, &m.entry, answer)
	}
}
