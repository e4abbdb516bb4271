package sheet

// ReadAhead unzips and splits the rest of a long table on another goroutine.
// The caller must then call Next until it fails with other than a *RowError.
func (r *Reader) ReadAhead() {
	if len(r.head) < headRows/2 {
		return
	}
	const inFlight = 4
	a := &ahead{full: make(chan *block, inFlight), empty: make(chan *block, inFlight), block: new(block)}
	for range inFlight - 1 {
		a.empty <- new(block)
	}
	go a.fill(r.rows)
	r.rows = a
}

// ahead is a source whose rows have been read already.
type ahead struct {
	full, empty chan *block
	block       *block
	at          int
}

// block is a run of rows, and the error that follows them, if any.
type block struct {
	rows  []row
	cells []string
	err   error
}

func (a *ahead) fill(rows source) {
	for b := range a.empty {
		b.rows, b.cells = b.rows[:0], b.cells[:0]
		for len(b.cells)+len(b.rows) < 8<<10 {
			row, err := rows.next()
			if b.err = err; err != nil {
				a.full <- b
				return
			}
			start := len(b.cells)
			b.cells = append(b.cells, row.cells...)
			row.cells = b.cells[start:len(b.cells):len(b.cells)]
			b.rows = append(b.rows, row)
		}
		a.full <- b
	}
}

func (a *ahead) next() (row, error) {
	for a.at == len(a.block.rows) {
		if a.block.err != nil {
			return row{}, a.block.err
		}
		a.empty <- a.block
		a.block, a.at = <-a.full, 0
	}
	a.at++
	return a.block.rows[a.at-1], nil
}
