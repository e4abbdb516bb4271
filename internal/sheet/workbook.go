package sheet

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"
)

// MaxWorkbook is the most bytes that a workbook may have, zipped or unzipped.
const MaxWorkbook = 1 << 30

// worksheet yields cells as they are stored, so a date is a serial number.
type worksheet struct {
	book  *excelize.File
	name  string
	rows  *excelize.Rows
	line  int
	mixed bool // it has decimal commas typed as text
}

func (r *Reader) openWorkbook(content *bufio.Reader, o Options) error {
	zipped, err := io.ReadAll(io.LimitReader(content, MaxWorkbook))
	if err != nil {
		return err
	}
	book, err := excelize.OpenReader(bytes.NewReader(zipped),
		excelize.Options{UnzipSizeLimit: min(MaxWorkbook, MaxUnzip(int64(len(zipped)))), RawCellValue: true})
	if err != nil {
		return fmt.Errorf("not a readable xlsx workbook: %w", err)
	}
	r.closers = append(r.closers, book)
	if props, err := book.GetWorkbookProps(); err == nil && props.Date1904 != nil {
		r.date1904 = *props.Date1904
	}
	name, err := chooseSheet(book, o)
	if err != nil {
		return err
	}
	rows, err := book.Rows(name)
	if err != nil {
		return err
	}
	r.closers = append(r.closers, rows)
	w := &worksheet{book: book, name: name, rows: rows}
	r.rows, r.commas = w, true
	return r.separateText(w)
}

// chooseSheet returns the sheet that is asked for, else the first with a known
// header, else the one with the most cells near its top.
func chooseSheet(book *excelize.File, o Options) (string, error) {
	names := book.GetSheetList()
	if o.Sheet != "" && !slices.ContainsFunc(names, func(n string) bool { return strings.EqualFold(n, o.Sheet) }) {
		return "", fmt.Errorf("no sheet %q: the workbook has %s", o.Sheet, strings.Join(names, ", "))
	}
	if o.Sheet != "" || len(names) == 1 {
		return cmp.Or(o.Sheet, names[0]), nil
	}
	best, most := "", 0
	for _, name := range names {
		rows, err := book.Rows(name)
		if err != nil {
			continue // a chart
		}
		head, _ := sample(&worksheet{rows: rows}, 30, false)
		rows.Close()
		if recognise(head, o.IsHeader) >= 0 {
			return name, nil
		}
		cells := 0
		for _, row := range head {
			cells += filled(row.cells)
		}
		if cells > most {
			best, most = name, cells
		}
	}
	if best == "" {
		return "", ErrEmpty
	}
	return best, nil
}

func (w *worksheet) next() (row, error) {
	if !w.rows.Next() {
		return row{}, cmp.Or(w.rows.Error(), io.EOF)
	}
	w.line++
	cells, err := w.rows.Columns(excelize.Options{RawCellValue: true})
	if err != nil {
		return row{}, fmt.Errorf("row %d of the workbook is damaged: %w", w.line, err)
	}
	for i, cell := range cells {
		cells[i] = trim(cell)
	}
	if w.mixed {
		w.spellStored(cells)
	}
	return row{cells: cells, blank: len(cells) == 0, line: w.line}, nil
}
