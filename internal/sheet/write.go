package sheet

import (
	"bufio"
	"io"
	"strconv"
	"strings"
)

// Writer writes CSV that is safe to open in a spreadsheet: text that would be
// taken for a formula gets an apostrophe before it, which Reader removes.
type Writer struct {
	out *bufio.Writer
}

// NewWriter returns a Writer that must be flushed.
func NewWriter(w io.Writer) *Writer { return &Writer{bufio.NewWriterSize(w, 64<<10)} }

// Write writes one row. After an error, every later call returns it too.
func (w *Writer) Write(cells []string) error {
	_, err := w.out.Write(append(appendRow(w.out.AvailableBuffer(), cells), '\n'))
	return err
}

// Flush writes what is buffered, and returns the first error of any write.
func (w *Writer) Flush() error { return w.out.Flush() }

// Join returns cells as a line of CSV, without the line's end.
func Join(cells []string) string { return string(appendRow(nil, cells)) }

func appendRow(b []byte, cells []string) []byte {
	for i, cell := range cells {
		if i > 0 {
			b = append(b, ',')
		}
		b = AppendCell(b, cell)
	}
	return b
}

// AppendCell appends one cell as Writer writes it.
func AppendCell(b []byte, cell string) []byte {
	if isFormula(cell) {
		cell = "'" + cell
	}
	for _, c := range []byte(cell) {
		if c == ',' || c == '"' || c == ';' || c < ' ' {
			return append(b, `"`+strings.ReplaceAll(cell, `"`, `""`)+`"`...)
		}
	}
	return append(b, cell...)
}

// isFormula reports whether a spreadsheet would run cell, were its leading apostrophes gone.
func isFormula(cell string) bool {
	for ; cell != ""; cell = cell[1:] {
		switch cell[0] {
		case '\'':
			continue
		case '=', '@', '\t', '\r':
			return true
		case '+', '-':
			_, err := strconv.ParseFloat(cell, 64)
			return err != nil && len(cell) > 1
		}
		break
	}
	return false
}
