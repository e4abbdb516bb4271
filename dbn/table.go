package dbn

import (
	"bytes"
	"fmt"
	"iter"
	"math"
	"slices"
)

// Gap is the code of a missing value in a discrete column.
const Gap uint8 = MaxStates

// A Column holds one variable's values: Codes if it is discrete, else Values.
type Column struct {
	Variable
	Codes  []uint8   // the index of each row's state, or Gap
	Values []float64 // each row's number, or NaN
}

// Len returns the number of rows.
func (c *Column) Len() int { return len(c.Codes) + len(c.Values) }

// At returns the value in row r.
func (c *Column) At(r int) float64 {
	switch {
	case !c.Discrete():
		return c.Values[r]
	case c.Codes[r] == Gap:
		return math.NaN()
	}
	return float64(c.Codes[r])
}

// Known reports whether row r has a value.
func (c *Column) Known(r int) bool { return !math.IsNaN(c.At(r)) }

// Complete reports whether every row has a value.
func (c *Column) Complete() bool {
	return bytes.IndexByte(c.Codes, Gap) < 0 && !slices.ContainsFunc(c.Values, math.IsNaN)
}

// Set puts x in row r. It must be NaN or a value that the variable takes.
func (c *Column) Set(r int, x float64) {
	switch {
	case !c.Discrete():
		c.Values[r] = x
	case math.IsNaN(x):
		c.Codes[r] = Gap
	default:
		c.Codes[r] = uint8(x)
	}
}

// Select returns a new column of the given rows.
func (c *Column) Select(rows []int) Column {
	if c.Discrete() {
		return Column{Variable: c.Variable, Codes: gather(c.Codes, rows)}
	}
	return Column{Variable: c.Variable, Values: gather(c.Values, rows)}
}

func gather[T any](from []T, rows []int) []T {
	picked := make([]T, len(rows))
	for i, r := range rows {
		picked[i] = from[r]
	}
	return picked
}

// A Table is data to learn from, with gaps where values are missing. For a
// static network each row is a case. For a dynamic one each row is a time
// slice, and a run of rows is a sequence.
type Table struct {
	Columns []Column
	Starts  []int // the rows at which a sequence begins, rising; row 0 always begins one
}

// NewTable returns an empty table with a column for each variable.
func NewTable(vars []Variable) *Table {
	t := &Table{Columns: make([]Column, len(vars))}
	for i, v := range vars {
		t.Columns[i].Variable = v
	}
	return t
}

// Len returns the number of rows.
func (t *Table) Len() int {
	if len(t.Columns) == 0 {
		return 0
	}
	return t.Columns[0].Len()
}

// Variables returns each column's variable.
func (t *Table) Variables() []Variable {
	vars := make([]Variable, len(t.Columns))
	for i, c := range t.Columns {
		vars[i] = c.Variable
	}
	return vars
}

// Find returns the position of the named column.
func (t *Table) Find(name string) (int, error) {
	i := slices.IndexFunc(t.Columns, func(c Column) bool { return c.Name == name })
	if i < 0 {
		return 0, fmt.Errorf("%w: the table has no column %q", ErrUnknown, name)
	}
	return i, nil
}

// Begin makes the next row the first of a new sequence.
func (t *Table) Begin() { t.Starts = append(t.Starts, t.Len()) }

// Append adds a row, unless [CheckRow] would refuse it.
func (t *Table) Append(row []float64) error {
	fits := len(row) == len(t.Columns)
	for i := 0; fits && i < len(row); i++ {
		fits = math.IsNaN(row[i]) || t.Columns[i].Takes(row[i])
	}
	if !fits {
		return CheckRow(t.Variables(), row)
	}
	for i, x := range row {
		c := &t.Columns[i]
		if c.Discrete() {
			c.Codes = append(c.Codes, Gap)
		} else {
			c.Values = append(c.Values, 0)
		}
		c.Set(c.Len()-1, x)
	}
	return nil
}

// Row returns row r, in dst's memory if there is room.
func (t *Table) Row(r int, dst []float64) []float64 {
	dst = dst[:0]
	for i := range t.Columns {
		dst = append(dst, t.Columns[i].At(r))
	}
	return dst
}

// Select returns a new table of the given rows, not divided into sequences.
func (t *Table) Select(rows []int) *Table {
	picked := &Table{Columns: make([]Column, len(t.Columns))}
	for i := range t.Columns {
		picked.Columns[i] = t.Columns[i].Select(rows)
	}
	return picked
}

// Clone returns a table with its own copy of the values.
func (t *Table) Clone() *Table {
	clone := &Table{Starts: slices.Clone(t.Starts)}
	for _, c := range t.Columns {
		clone.Columns = append(clone.Columns, Column{c.Variable, slices.Clone(c.Codes), slices.Clone(c.Values)})
	}
	return clone
}

// Sequences yields the first row of each sequence that has any, and the row after its last.
func (t *Table) Sequences() iter.Seq2[int, int] {
	return func(yield func(from, to int) bool) {
		from := 0
		for _, to := range append(slices.Clip(t.Starts), t.Len()) {
			if to > from && !yield(from, to) {
				return
			}
			from = to
		}
	}
}

// Complete reports whether the table has no gaps.
func (t *Table) Complete() bool {
	return !slices.ContainsFunc(t.Columns, func(c Column) bool { return !c.Complete() })
}

// Check returns an error unless the table has rows, its columns have distinct
// names and equal lengths, and every value is a gap or one that its variable takes.
func (t *Table) Check() error {
	if _, err := indexVariables(t.Variables()); err != nil {
		return fmt.Errorf("%w: %w", ErrData, err)
	}
	rows := t.Len()
	if rows == 0 {
		return fmt.Errorf("%w: the table has no rows", ErrData)
	}
	if !slices.IsSorted(slices.Concat([]int{0}, t.Starts, []int{rows})) {
		return fmt.Errorf("%w: the sequences' starts are not rising rows of the table", ErrData)
	}
	for _, c := range t.Columns {
		if c.Len() != rows || c.Discrete() && len(c.Codes) != rows || !c.Discrete() && len(c.Values) != rows {
			return fmt.Errorf("%w: column %s does not have %d values of its kind", ErrData, c.Name, rows)
		}
		states := uint8(len(c.States))
		r := max(
			slices.IndexFunc(c.Codes, func(code uint8) bool { return code+1 > states }), // Gap+1 wraps to 0
			slices.IndexFunc(c.Values, func(x float64) bool { return math.Abs(x) > maxValue }))
		if r >= 0 {
			return fmt.Errorf("%w: row %d: %s cannot be %v", ErrData, r+1, c.Name, c.At(r))
		}
	}
	return nil
}

// maxValue bounds the numbers in a table, so that sums of squares stay finite.
const maxValue = 1e60
