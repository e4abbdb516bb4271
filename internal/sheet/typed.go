package sheet

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/xuri/excelize/v2"
)

// separateText prepares for a workbook that has numbers typed as text with decimal
// commas. Its stored numbers have points whatever the locale, so they say nothing
// about the text "1.207". No other workbook pays for asking the cells' types,
// which holds the whole sheet in memory.
func (r *Reader) separateText(w *worksheet) error {
	rows, err := w.book.Rows(w.name)
	if err != nil {
		return err
	}
	defer rows.Close()
	head, _ := sample(&worksheet{rows: rows}, headRows, false) // damage is reported when its row is read
	if countMarks(head).commas == 0 && r.decimal != ',' {
		return nil
	}
	if err := w.checkDense(); err != nil {
		return err
	}
	for _, row := range head {
		for i := range row.cells {
			if row.cells[i] != "" && !w.isText(row.line, i) {
				row.cells[i] = ""
			}
		}
	}
	typed := countMarks(head)
	if typed.points == 0 && typed.commas < enoughCommas {
		r.decimal = cmp.Or(r.decimal, '?')
	}
	r.shown, r.commas, w.mixed = &typed, false, true
	return nil
}

// checkDense refuses a sheet that is too sparse to hold in memory, where each empty cell left of a filled one takes room.
func (w *worksheet) checkDense() error {
	const allowed, perFilled = 200_000, 20
	rows, err := w.book.Rows(w.name)
	if err != nil {
		return err
	}
	defer rows.Close()
	all, empty, used := &worksheet{rows: rows}, 0, 0
	for row, err := all.next(); err == nil; row, err = all.next() { // damage is reported when its row is read
		n := filled(row.cells)
		empty, used = empty+len(row.cells)-n, used+n
		if empty > allowed+perFilled*used {
			return fmt.Errorf("row %d has cells far to the right of the rest, in a workbook with decimal commas: delete them, or save it as CSV", row.line)
		}
	}
	return nil
}

func (w *worksheet) isText(line, column int) bool {
	cell, _ := excelize.CoordinatesToCellName(column+1, line) // the sheet has this cell
	kind, err := w.book.GetCellType(w.name, cell)
	return err != nil || !slices.Contains([]excelize.CellType{excelize.CellTypeUnset, excelize.CellTypeNumber}, kind)
}

// spellStored writes the stored number 1.207 as 1.2070, which cannot be taken for thousands.
func (w *worksheet) spellStored(cells []string) {
	for i, cell := range cells {
		if isPlain(cell) && EndsLikeThousands(cell) && !w.isText(w.line, i) {
			cells[i] += "0"
		}
	}
}
