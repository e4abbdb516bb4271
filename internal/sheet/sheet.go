// Package sheet reads tables as people save them: CSV with any usual separator,
// TSV, xlsx or Parquet, perhaps gzipped, with title rows above the header, empty rows,
// and numbers and dates in local spellings.
package sheet

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
)

// RowError is a row that cannot be split into the header's columns. The rows
// after it can still be read.
type RowError struct {
	Line   int
	Reason string
	Raw    string
}

func (e *RowError) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Reason) }

// ErrEmpty reports a file with no rows at all.
var ErrEmpty = errors.New("the file is empty")

// Options settle what a file leaves open. The zero value suits most files.
type Options struct {
	// Sheet names a workbook's sheet. The default is the one that holds a table.
	Sheet string
	// IsHeader recognises the header, for a caller that knows some columns. If
	// it accepts none of the first rows, the header is found by its shape.
	IsHeader func(cells []string) bool
	// Decimal is the decimal mark, '.' or ','. The default is what the first rows show.
	Decimal byte
	// KeepEmpty is for tables in which every row counts. Next then also returns a row
	// of separators alone, and a last row of totals. It still skips blank lines, except
	// between the rows of a single column, where that is how an empty cell is saved.
	KeepEmpty bool
}

// Reader reads one table, row by row.
type Reader struct {
	header    []string
	rows      source
	head      []row  // the first rows below the header
	pending   []row  // read from rows, and not yet handed out
	width     int    // how many cells a row may have, empty ones at its end included
	decimal   byte   // the decimal mark, if it was given; '?' if the file cannot show it
	shown     *marks // by the first rows, once counted
	commas    bool   // commas separate cells, or this is a workbook, so a point seldom marks thousands
	date1904  bool
	keepEmpty bool
	closers   []io.Closer
}

// source yields rows with trimmed cells, which it may reuse, and then io.EOF.
type source interface {
	next() (row, error)
}

type row struct {
	cells []string
	blank bool // the line has nothing on it, not even separators
	after int  // how many rows were skipped just above this one
	line  int
	bad   *RowError
}

// Open reads the table in a file. Its errors name the file.
func Open(path string) (*Reader, error) { return Options{}.Open(path) }

// NewReader reads the table in src. Its errors start with name.
func NewReader(src io.Reader, name string) (*Reader, error) { return Options{}.NewReader(src, name) }

// Open is like the function Open, with options.
func (o Options) Open(path string) (*Reader, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	r, err := o.NewReader(file, path)
	if err != nil {
		file.Close()
		return nil, err
	}
	r.closers = append(r.closers, file)
	return r, nil
}

// NewReader is like the function NewReader, with options.
func (o Options) NewReader(src io.Reader, name string) (*Reader, error) {
	content, err := Unpack(src, 0)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	r, err := o.Read(content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return r, nil
}

// Read reads the table in content that has been through Unpack.
func (o Options) Read(content *bufio.Reader) (*Reader, error) {
	r := &Reader{decimal: o.Decimal, keepEmpty: o.KeepEmpty}
	open := r.openText
	switch magic, _ := content.Peek(4); string(magic) {
	case "PK\x03\x04":
		open = r.openWorkbook
	case "\xd0\xcf\x11\xe0":
		return nil, errors.New("this is an old or password-protected workbook: save it as xlsx or CSV")
	}
	if start, _ := content.Peek(5); IsParquet(start) {
		open = r.openParquet
	}
	if start, _ := content.Peek(262); len(start) == 262 && string(start[256:]) == "\x00ustar" {
		return nil, errors.New("this is a tar archive: unpack it, and give the files in it")
	}
	err := open(content, o)
	if err == nil {
		err = r.findHeader(o.IsHeader)
	}
	if err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// Header returns the names of the columns, trimmed. A column may have no name.
func (r *Reader) Header() []string { return r.header }

// Head returns the first few rows, whatever Next has read, for a caller that
// must look before it reads. A row may be shorter or longer than the header.
func (r *Reader) Head() [][]string {
	rows := make([][]string, len(r.head))
	for i, row := range r.head {
		rows[i] = row.cells
	}
	return rows
}

// Next returns the next row that is not empty, with one trimmed cell for each
// column, and its line in the file. The slice is reused by the next call. The
// error is io.EOF at the end, and a *RowError where reading can go on. A last
// row that starts with "Total", or counts the rows, is passed over.
func (r *Reader) Next() (cells []string, line int, err error) {
	row, err := r.take()
	if err != nil {
		return nil, 0, err
	}
	if r.keepEmpty && len(r.header) == 1 && row.after > 0 {
		line := row.line - row.after
		row.cells, row.after = slices.Clone(row.cells), row.after-1
		r.pending = slices.Insert(r.pending, 0, row)
		return []string{""}, line, nil
	}
	if row.bad != nil {
		return nil, row.line, row.bad
	}
	if !r.keepEmpty && isFooter(row) {
		row.cells = slices.Clone(row.cells)
		after, err := r.take()
		if err != nil {
			return nil, 0, err
		}
		r.pending = slices.Insert(r.pending, 0, after)
	}
	cells, n := row.cells, len(r.header)
	if len(cells) > r.width || len(cells) > n && filled(cells[n:]) > 0 {
		reason := fmt.Sprintf("%d cells under a header of %d: a cell that holds the separator needs quotes", len(cells), n)
		return nil, row.line, &RowError{row.line, reason, Join(cells)}
	}
	for len(cells) < n {
		cells = append(cells, "")
	}
	return cells[:n], row.line, nil
}

func (r *Reader) take() (row, error) {
	if len(r.pending) == 0 {
		return nextFilled(r.rows, r.keepEmpty)
	}
	first := r.pending[0]
	first.cells = slices.Clone(first.cells)
	r.pending = r.pending[1:]
	return first, nil
}

// Close releases the file that Open opened, and a workbook's temporary files.
func (r *Reader) Close() error {
	var err error
	for _, c := range slices.Backward(r.closers) {
		err = errors.Join(err, c.Close())
	}
	r.closers = nil
	return err
}

func nextFilled(rows source, keepEmpty bool) (row, error) {
	for skipped := 0; ; skipped++ {
		row, err := rows.next()
		row.after = skipped
		if err != nil || row.bad != nil || keepEmpty && !row.blank || slices.ContainsFunc(row.cells, isFilled) {
			return row, err
		}
	}
}

func isFilled(cell string) bool { return cell != "" }

func filled(cells []string) (n int) {
	for _, cell := range cells {
		if cell != "" {
			n++
		}
	}
	return n
}
