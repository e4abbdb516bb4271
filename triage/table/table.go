// Package table holds the cases that triage learns from and is asked about: a
// row for each patient, from charts or from any spreadsheet.
//
// Cells stay text until a [Field] says how to read them, so a column that
// nothing uses cannot be at fault. Each distinct cell is read once, however
// many rows hold it.
package table

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/internal/coded"
	"github.com/wardcast/wardcast/internal/sheet"
)

// Table is a set of cases.
type Table struct {
	Name    string // for messages; empty for findings
	Columns []*Column

	note   func(string)
	lines  []int32 // of each row in its file
	number func(cell string) (float64, error)
}

// Column holds one cell for each row.
type Column struct {
	Name  string
	cells *coded.Column[int32]
}

// newColumn returns a column in which the given texts are missing values, beside the usual ones.
func newColumn(name string, missing ...string) *Column {
	return &Column{name, coded.New[int32](func(cell string) (int, error) {
		if sheet.IsMissing(cell) || strings.EqualFold(cell, "unknown") || slices.Contains(missing, cell) {
			return coded.Missing, nil
		}
		return coded.Distinct, nil
	})}
}

func (c *Column) add(cell string) { _ = c.cells.Add(cell) } // no cell is refused, and there are more codes than MaxCells

// Cell returns the text in a row; it is empty if the value is missing.
func (c *Column) Cell(row int) string { return c.cells.Texts[c.cells.Codes[row]] }

// withCodes returns a column of the same texts in other rows.
func (c *Column) withCodes(codes []int32) *Column {
	return &Column{c.Name, &coded.Column[int32]{Texts: c.cells.Texts, Codes: codes}}
}

// Findings are what is known of one patient, as text, by the name of a field.
// An absent or empty finding is unknown.
type Findings map[string]string

// Of returns the table with a row for each set of findings.
func Of(rows ...Findings) *Table {
	names := map[string]bool{}
	t := &Table{lines: make([]int32, len(rows)), number: typedNumber}
	for i, row := range rows {
		t.lines[i] = int32(i + 2)
		for name := range row {
			names[name] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		c := newColumn(name)
		for _, row := range rows {
			c.add(strings.TrimSpace(row[name]))
		}
		t.Columns = append(t.Columns, c)
	}
	return t
}

// Len returns the number of rows.
func (t *Table) Len() int { return len(t.lines) }

// Column returns the column with a name, or nil. Letter case, spaces and
// punctuation matter only where they tell two columns apart, and a variable of
// the catalogue also goes by its aliases.
func (t *Table) Column(name string) *Column {
	i := slices.IndexFunc(t.Columns, func(c *Column) bool { return c.Name == name })
	if key := sheet.Key(name); i < 0 && key != "" {
		i = slices.IndexFunc(t.Columns, func(c *Column) bool { return sheet.Key(c.Name) == key })
	}
	if v := clinical.Standard().Find(name); i < 0 && v != nil {
		i = slices.IndexFunc(t.Columns, func(c *Column) bool { return clinical.Standard().Find(c.Name) == v })
	}
	if i < 0 {
		return nil
	}
	return t.Columns[i]
}

// Need is like Column, with an error that lists the columns that there are.
func (t *Table) Need(name string) (*Column, error) {
	if c := t.Column(name); c != nil {
		return c, nil
	}
	return nil, t.Errorf("there is no column %q; the columns are %s", name, list(t.names()))
}

func (t *Table) names() []string {
	names := make([]string, len(t.Columns))
	for i, c := range t.Columns {
		names[i] = c.Name
	}
	return names
}

// With returns the table with one more column, in place of any of that name.
func (t *Table) With(name string, cell func(row int) string) *Table {
	c, with := newColumn(name), t.Without(name)
	for row := range t.lines {
		c.add(cell(row))
	}
	with.Columns = append(with.Columns, c)
	return with
}

// Without returns the table less one column.
func (t *Table) Without(name string) *Table {
	less, column := *t, t.Column(name)
	less.Columns = slices.DeleteFunc(slices.Clone(t.Columns), func(c *Column) bool { return c == column })
	return &less
}

// Quiet returns the table without its notes, for reading it once more.
func (t *Table) Quiet() *Table {
	quiet := *t
	quiet.note = nil
	return &quiet
}

// Select returns the table of the given rows, which makes no notes.
func (t *Table) Select(rows []int) *Table {
	some := &Table{Name: t.Name, lines: Pick(t.lines, rows), number: t.number}
	for _, c := range t.Columns {
		some.Columns = append(some.Columns, c.withCodes(Pick(c.cells.Codes, rows)))
	}
	return some
}

// Pick returns the values in the given rows.
func Pick[T any](values []T, rows []int) []T {
	picked := make([]T, len(rows))
	for i, row := range rows {
		picked[i] = values[row]
	}
	return picked
}

// Write writes the table as CSV.
func (t *Table) Write(w io.Writer) error {
	out, cells := sheet.NewWriter(w), t.names()
	_ = out.Write(cells) // Flush returns the first error
	for row := range t.lines {
		for i, c := range t.Columns {
			cells[i] = c.Cell(row)
		}
		_ = out.Write(cells)
	}
	return out.Flush()
}

// Errorf returns an error that names the table.
func (t *Table) Errorf(format string, args ...any) error {
	if t.Name == "" {
		return fmt.Errorf(format, args...)
	}
	return fmt.Errorf("%s: %w", t.Name, fmt.Errorf(format, args...))
}

// Notef writes a note, if [Table.Report] has been called.
func (t *Table) Notef(format string, args ...any) {
	if t.note != nil {
		t.note(t.Errorf(format, args...).Error())
	}
}

// Report has the table write to w, once each, the first notes of what is set aside or assumed.
func (t *Table) Report(w io.Writer) {
	const most = 20
	said := map[string]bool{}
	t.note = func(note string) {
		if said[note] || len(said) > most {
			return
		}
		said[note] = true
		if len(said) > most {
			note = t.Name + ": further notes are not shown"
		}
		fmt.Fprintln(w, note)
	}
}

// place names where a distinct cell first stands.
func (t *Table) place(c *Column, code int) string {
	if t.Name == "" {
		return c.Name
	}
	return fmt.Sprintf("line %d, column %q", t.lines[slices.Index(c.cells.Codes, int32(code))], c.Name)
}

func list(names []string) string {
	const most = 60
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
