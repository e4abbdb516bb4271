// Package coded stores a column of text as its distinct cells and a code for
// each row, so that each distinct cell is interpreted only once.
package coded

import (
	"errors"
	"slices"
	"strings"
)

// ErrFull reports a cell for which the column has no code left.
var ErrFull = errors.New("too many different values")

// Answers of a [Classifier], besides the code of a text that the column already has.
const (
	Missing  = 0  // the code of every missing value
	Distinct = -1 // the cell gets a code of its own
)

// A Classifier says what a cell stands for, when it is first seen and is not empty.
type Classifier func(cell string) (code int, err error)

// A Code is a place in [Column.Texts]. A byte saves memory where a column has few texts.
type Code interface{ uint8 | int32 }

// A Column holds one cell for each row.
type Column[C Code] struct {
	Texts []string // by code; Texts[Missing] is empty
	Codes []C      // by row

	classify Classifier
	seen     map[string]entry[C]
	recent   [64]entry[C] // a cache in front of seen, without which "net learn" takes a sixth longer on a long table
}

type entry[C Code] struct {
	cell string
	code C
}

// New returns a column with no rows, in which the given texts have the codes from 1.
func New[C Code](classify Classifier, texts ...string) *Column[C] {
	return &Column[C]{Texts: slices.Concat([]string{""}, texts), classify: classify, seen: map[string]entry[C]{}}
}

// Add appends a row. After an error the column is unchanged.
func (c *Column[C]) Add(cell string) error {
	if cell == "" {
		c.Codes = append(c.Codes, Missing)
		return nil
	}
	n := len(cell)
	cached := &c.recent[(byte(n)+cell[0]*5+cell[n/2]*11+cell[n-1]*3)%64]
	if cached.cell != cell {
		e, err := c.lookUp(cell)
		if err != nil {
			return err
		}
		*cached = e
	}
	c.Codes = append(c.Codes, cached.code)
	return nil
}

// lookUp finds a cell's code, and gives it one if it is new.
func (c *Column[C]) lookUp(cell string) (entry[C], error) {
	if e, seen := c.seen[cell]; seen {
		return e, nil
	}
	cell = strings.Clone(cell) // it may be part of a large buffer
	code, err := c.classify(cell)
	if err != nil {
		return entry[C]{}, err
	}
	if code == Distinct {
		code = len(c.Texts)
		if int(C(code)) != code {
			return entry[C]{}, ErrFull
		}
		c.Texts = append(c.Texts, cell)
	}
	e := entry[C]{cell, C(code)}
	c.seen[cell] = e
	return e, nil
}

// Counts returns how many rows have each code.
func (c *Column[C]) Counts() []int {
	counts := make([]int, len(c.Texts))
	for _, code := range c.Codes {
		counts[code]++
	}
	return counts
}

// Decode returns a value for each row, given the value of each code.
func Decode[C Code, T any](c *Column[C], byCode []T) []T {
	values := make([]T, len(c.Codes))
	for row, code := range c.Codes {
		values[row] = byCode[code]
	}
	return values
}
