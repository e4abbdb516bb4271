package table

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/ingest/feed"
	"github.com/wardcast/wardcast/internal/sheet"
)

// layout knows what each column of a table means.
type layout struct {
	events
	columns  // the table's own, and then those joined to it
	bound    []binding
	fixed    fields // what every row says
	row      fields // the row at hand
	clock    int    // a column with the time of day, beside one with the date; or -1
	fillDown []filler
	filters  filters
	during   []int
	joins    []*join
	joined   []string

	codePrefix string
	wide
}

type binding struct {
	role   role
	column int
	backup bool // the column counts only where those before it are empty
}

type filler struct {
	column int
	above  string
}

func newLayout(rows *sheet.Reader, spec feed.Table, out *feed.Output) (*layout, error) {
	l := &layout{columns: columnsOf(rows), clock: -1, codePrefix: spec.CodePrefix}
	l.events = events{out: out, dates: rows.Dates(out.Dates())}
	own := len(l.header)
	for _, j := range spec.Join {
		if err := l.join(j, out.Folder); err != nil {
			return nil, err
		}
	}
	if err := cmp.Or(l.bind(spec, own), l.prepare(spec)); err != nil {
		return nil, err
	}
	l.out.Native = l.columnOf(kind) >= 0 && spec.Columns[kind.String()] == ""
	if !l.out.Native {
		l.guessKind()
	}
	if !l.has(kind) || l.has(admitted) || l.fixed[kind] == string(clinical.Admit) {
		l.findMeasures(rows.Head(), own)
	}
	l.row = l.fixed
	return l, l.complete()
}

// Check reports a table of a mapping that names a role or kind which does not exist.
func Check(spec feed.Table) error {
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(spec.Columns)), slices.Sorted(maps.Keys(spec.Set))) {
		if roleNamed(name) == none {
			var all []string
			for r := range roles {
				all = append(all, r.String())
			}
			return fmt.Errorf("tables: %q is not one of %s", name, strings.Join(all, ", "))
		}
	}
	switch spec.Kind {
	case "", clinical.Admit, clinical.Transfer, clinical.Discharge, clinical.Observation, clinical.Drug, clinical.OutcomeEvent, clinical.Planned, clinical.Merge:
		return nil
	}
	return fmt.Errorf("tables: kind is admit, transfer, discharge, observation, drug, outcome, planned or merge, not %q", spec.Kind)
}

// bind finds each role's column: the one that the mapping names, or else one of
// the table's own whose header says so. A role that is mapped to "" has none.
func (l *layout) bind(spec feed.Table, own int) error {
	l.fixed[kind] = string(spec.Kind)
	free := slices.Clone(l.keys[:own])
	for name, header := range spec.Columns {
		if header == "" {
			continue
		}
		columns, err := l.several(header, " or ")
		if err != nil {
			return err
		}
		for i, column := range columns {
			l.bound = append(l.bound, binding{roleNamed(name), column, i > 0})
			if column < own {
				free[column] = ""
			}
		}
	}
	isEvents := slices.Contains(free, kind.String())
	for r := range roles {
		l.fixed[r] = cmp.Or(spec.Set[r.String()], l.fixed[r])
		_, named := spec.Columns[r.String()]
		// Elsewhere than in event files, these words mean too many things.
		if vague := r == id || r == name || r == status && !slices.Contains(free, "resultstatus"); named || l.fixed[r] != "" || vague && !isEvents || isEvents && r > issued {
			continue
		}
		column := columnFor(r, free)
		if r == status && !isEvents {
			column = slices.Index(free, "resultstatus")
		}
		if column >= 0 && (r == code || column != l.columnOf(code)) {
			if slices.Contains(free[column+1:], free[column]) {
				return fmt.Errorf("two columns are named %q", l.header[column])
			}
			l.bound = append(l.bound, binding{role: r, column: column})
		}
	}
	if date := slices.Index(free, "date"); date >= 0 && !isEvents && slices.Contains(free, "time") {
		if at := slices.IndexFunc(l.bound, func(b binding) bool { return b.role == when && l.keys[b.column] == "time" }); at >= 0 {
			l.clock, l.bound[at].column = l.bound[at].column, date
		}
	}
	return nil
}

func (l *layout) prepare(spec feed.Table) error {
	for _, name := range spec.FillDown {
		column, err := l.column(name)
		if err != nil {
			return err
		}
		l.fillDown = append(l.fillDown, filler{column: column})
	}
	if n := len(spec.During); n != 0 && n != 2 {
		return errors.New("during takes two columns: the start and the end")
	}
	for _, name := range spec.During {
		column, err := l.column(name)
		if err != nil {
			return err
		}
		l.during = append(l.during, column)
	}
	var err error
	l.filters, err = l.filtersFor(spec.Filter)
	return err
}

func (l *layout) columnOf(r role) int {
	for _, b := range l.bound {
		if b.role == r {
			return b.column
		}
	}
	return -1
}

func (l *layout) has(r role) bool { return l.fixed[r] != "" || l.columnOf(r) >= 0 }

// guessKind tells a long table's kind from its columns.
func (l *layout) guessKind() {
	switch column := l.columnOf(code); {
	case l.has(kind):
	case column >= 0 && (l.keys[column] == "drug" || l.keys[column] == "medication"):
		l.fixed[kind] = string(clinical.Drug)
	case l.has(code) && l.has(value):
		l.fixed[kind] = string(clinical.Observation)
	}
}

func (l *layout) complete() error {
	var lacks string
	switch {
	case !l.has(patient):
		lacks = "the patient"
	case !l.has(when) && !l.has(admitted) && !l.has(discharged):
		lacks = "the time"
	case !l.has(kind) && !l.has(admitted) && !l.has(discharged) && !l.hasKnownMeasure():
		lacks = "the kind of event, or a known variable"
	case l.has(discharged) && !l.has(outcome):
		return errors.New("there is a column for the time of discharge, but none for the outcome: name it under columns in the mapping")
	default:
		return nil
	}
	return fmt.Errorf("no column gives %s among %s: `wardcast convert --suggest` drafts a mapping", lacks, l.listColumns())
}

// read makes the events of one row.
func (l *layout) read(cells []string) {
	for i := range l.fillDown {
		if f := &l.fillDown[i]; f.column < len(cells) {
			f.above = cmp.Or(cells[f.column], f.above)
			cells[f.column] = f.above
		}
	}
	if len(l.joins) > 0 {
		l.joined = append(l.joined[:0], cells...)
		for _, j := range l.joins {
			l.joined = j.extend(l.joined)
		}
		cells = l.joined
	}
	if !l.filters.keep(cells) || l.during != nil && !l.setSpan(cells) {
		l.out.Pass("filtered row")
		return
	}
	for _, b := range l.bound {
		if !b.backup || sheet.IsMissing(l.row[b.role]) {
			l.row[b.role] = cells[b.column]
		}
	}
	if l.out.Native {
		l.emit(&l.row)
	} else {
		f := l.row
		l.readExport(&f, cells)
	}
}

// setSpan limits the row's events to the time between its two columns. It is not ok if the row has no start.
func (l *layout) setSpan(cells []string) (ok bool) {
	from, fromErr := l.time(cells[l.during[0]])
	to, toErr := l.time(cells[l.during[1]])
	if err := cmp.Or(fromErr, toErr); err != nil {
		l.out.Unreadable("", err)
		return false
	}
	l.from, l.to = from, to
	return !from.IsZero()
}
