package table

import (
	"bufio"

	"github.com/wardcast/wardcast/ingest/feed"
	"github.com/wardcast/wardcast/internal/sheet"
)

// Preview is an open table, and what Read would make of its headers with no mapping. It must be closed.
type Preview struct {
	*sheet.Reader
	// Roles leads from the name of a role to its column.
	Roles map[string]int
	// Clock is the column with the time of day, if the one for the time has only the date; or -1.
	Clock int
	// UnitsRow says that the first row holds units.
	UnitsRow bool

	layout *layout
}

// Look opens a table.
func Look(content *bufio.Reader, out *feed.Output) (*Preview, error) {
	rows, err := open(content, feed.Table{}, out.Sender)
	if err != nil {
		return nil, err
	}
	l := &layout{columns: columnsOf(rows), clock: -1, events: events{out: out}}
	if err := l.bind(feed.Table{}, len(l.header)); err != nil {
		rows.Close()
		return nil, err
	}
	p := &Preview{Reader: rows, Roles: map[string]int{}, Clock: l.clock, layout: l}
	p.UnitsRow = len(rows.Head()) > 0 && l.has(patient) && l.isUnitsRow(rows.Head()[0])
	for _, b := range l.bound {
		p.Roles[b.role.String()] = b.column
	}
	return p, nil
}

// Variable returns the variable and the unit that Read finds in a column's header, if it does.
func (p *Preview) Variable(column int) (name, unit string) {
	m := p.layout.measureFor(p.Header()[column])
	return m.entry.Name, m.unit
}
