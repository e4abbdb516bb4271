package sheet

import (
	"cmp"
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
	for _, row := range head {
		for i := range row.cells {
			if !w.isText(row.line, i) {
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
