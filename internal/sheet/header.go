package sheet

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// headRows is how many rows are looked at to find the header, the separator
// and the spelling of numbers and dates.
const headRows = 200

// MaxColumns is the most columns of a table, as of an Excel sheet.
const MaxColumns = 16384

// sampleCells bounds the memory of a sample of very wide rows.
const sampleCells = 1 << 20

// sample reads up to n rows that are not empty, or fewer if they reach sampleCells.
func sample(rows source, n int, keepEmpty bool) (head []row, err error) {
	for cells := 0; len(head) < n && cells < sampleCells; {
		row, err := nextFilled(rows, keepEmpty && len(head) > 0)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return head, err
		}
		row.cells = slices.Clone(row.cells)
		head, cells = append(head, row), cells+len(row.cells)
	}
	return head, nil
}

// failed is a source whose error is still to be reported.
type failed struct{ err error }

func (f failed) next() (row, error) { return row{}, f.err }

func (r *Reader) findHeader(isHeader func([]string) bool) error {
	head, err := sample(r.rows, headRows, r.keepEmpty)
	head = slices.DeleteFunc(head, isRule)
	if len(head) == 0 {
		return cmp.Or(err, ErrEmpty)
	} else if err != nil {
		r.rows = failed{err} // the rows before the damage are good
	}
	at := recognise(head, isHeader)
	if at < 0 {
		at = headerByShape(head)
	}
	if head[at].bad != nil {
		return head[at].bad
	}
	if len(head[at].cells) > MaxColumns {
		return fmt.Errorf("the table has more than %d columns", MaxColumns)
	}
	r.header, r.head = head[at].cells, head[at+1:]
	if len(r.head) > 0 && !r.keepEmpty && len(r.header) > 2 && r.head[0].bad == nil && strings.Trim(strings.Join(r.head[0].cells, ""), "-") == "" {
		r.head = r.head[1:] // a rule of one dash for each column
	}
	r.pending = slices.Clip(r.head)
	r.width = len(r.header)
	if len(r.head) > 1 { // some programs end every row but the header with a separator
		r.width = max(r.width, len(slices.MinFunc(r.head, byWidth).cells))
	}
	for n := len(r.header); n > 1 && r.header[n-1] == "" && !r.holds(n-1); n-- {
		r.header = r.header[:n-1]
	}
	return nil
}

func byWidth(a, b row) int { return len(a.cells) - len(b.cells) }

// holds reports whether one of the first rows has a value in a column.
func (r *Reader) holds(column int) bool {
	return slices.ContainsFunc(r.head, func(w row) bool { return column < len(w.cells) && w.cells[column] != "" })
}

func recognise(head []row, isHeader func([]string) bool) int {
	if isHeader == nil {
		return -1
	}
	return slices.IndexFunc(head, func(w row) bool { return w.bad == nil && isHeader(w.cells) })
}

// headerByShape returns the first row that spans most of the table. Titles,
// notes and names of groups of columns fill fewer cells.
func headerByShape(head []row) int {
	counts := make([]int, len(head))
	span := 0
	for i, w := range head {
		counts[i] = filled(w.cells)
		if i < 20 && !slices.ContainsFunc(w.cells, isNumeric) {
			span = max(span, counts[i])
		}
	}
	span = max(span, slices.Sorted(slices.Values(counts))[(len(counts)-1)/2])
	for i, w := range head {
		n := counts[i]
		if n == 0 || strings.HasPrefix(w.cells[0], "# ") && n < span {
			continue
		}
		if w.cells[0] == "" && n == len(w.cells)-1 {
			n++ // a column of row numbers has no name
		}
		if 3*n > 2*span {
			return i
		}
	}
	return 0
}

func isNumeric(cell string) bool {
	return cell != "" && strings.Trim(cell, "0123456789.,-") == ""
}
