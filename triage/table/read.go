package table

import (
	"errors"
	"io"
	"slices"

	"github.com/wardcast/wardcast/internal/coded"
	"github.com/wardcast/wardcast/internal/sheet"
)

// Limits on a table that is read.
const (
	MaxColumns = 2000
	MaxCells   = 200_000_000
)

// Read reads a table as people save them; see package sheet. Columns without a
// name are left out, and the given texts are missing values, as NA always is.
func Read(src io.Reader, name string, missing ...string) (*Table, error) {
	r, err := sheet.NewReader(src, name)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	t, header := &Table{Name: name, number: r.Number}, r.Header()
	if len(header) > MaxColumns {
		return nil, t.Errorf("it has %d columns; the most is %d", len(header), MaxColumns)
	}
	for i, name := range header {
		if name != "" && slices.Index(header, name) < i {
			return nil, t.Errorf("two columns are called %q", name)
		}
		t.Columns = append(t.Columns, newColumn(name, missing...))
	}
	for {
		cells, line, err := r.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, t.Errorf("%w", err)
		}
		t.lines = append(t.lines, int32(line))
		if t.Len()*len(header) > MaxCells {
			return nil, t.Errorf("it has over %d cells", MaxCells)
		}
		for i, c := range t.Columns {
			c.add(cells[i])
		}
	}
	if t.Len() == 0 {
		return nil, t.Errorf("it has no rows below its header")
	}
	t.Columns = slices.DeleteFunc(t.Columns, func(c *Column) bool { return c.Name == "" })
	for _, spelling := range []string{none, "None", "NONE"} {
		if slices.ContainsFunc(t.Columns, func(c *Column) bool { return t.marksGaps(c, spelling) }) {
			for i, c := range t.Columns {
				t.Columns[i] = c.without(spelling)
			}
		}
	}
	return t, nil
}

// none may mark a missing value, or be a real answer as in "none, mild or severe".
const none = "none"

// marksGaps reports whether a word stands among numbers, or beside both no and yes.
func (t *Table) marksGaps(c *Column, word string) bool {
	says := func(answer string) bool {
		return slices.ContainsFunc(c.cells.Texts, func(cell string) bool { return sameClass(cell, answer) })
	}
	return slices.Contains(c.cells.Texts, word) && (t.Numbers(c.without(word)) || says("no") && says("yes"))
}

// without returns the column with a word as a missing value.
func (c *Column) without(word string) *Column {
	gap, codes := int32(slices.Index(c.cells.Texts, word)), slices.Clone(c.cells.Codes)
	for row, code := range codes {
		if code == gap {
			codes[row] = coded.Missing
		}
	}
	return c.withCodes(codes)
}
