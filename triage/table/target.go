package table

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/wardcast/wardcast/internal/coded"
)

// MinClass is the fewest rows of each class that can be learned from.
const MinClass = 5

// Target reads a column as an outcome of two classes.
type Target struct {
	Column   string `json:"column"`
	Negative string `json:"negative"` // if empty, any value but the positive one
	Positive string `json:"positive"`
}

// Target works out a column's classes. If positive is empty they must be plain
// from the values, as 0 and 1 or negative and positive are, or else be just two,
// of which the rarer is positive.
func (t *Table) Target(column, positive string) (Target, error) {
	c, err := t.Need(column)
	if err != nil {
		return Target{}, err
	}
	counts, codes := c.cells.Counts(), []int{}
	for code := 1; code < len(counts); code++ {
		if counts[code] > 0 {
			codes = append(codes, code)
		}
	}
	slices.SortStableFunc(codes, func(a, b int) int { return counts[b] - counts[a] })
	var values []string
	for _, code := range codes {
		if len(values) <= MaxStates && !slices.ContainsFunc(values, func(v string) bool { return sameClass(v, c.cells.Texts[code]) }) {
			values = append(values, c.cells.Texts[code])
		}
	}
	with := func(s int) int { return slices.IndexFunc(values, func(v string) bool { return sense(v) == s }) }
	target, no, yes := Target{Column: c.Name, Positive: positive}, with(0), with(1)
	switch {
	case len(values) == 0:
		return target, t.Errorf("column %q is empty", c.Name)
	case len(values) == 1:
		return target, t.Errorf("column %q holds a single class, %q; two are needed", c.Name, values[0])
	case positive != "":
		if !slices.ContainsFunc(values, func(v string) bool { return sameClass(v, positive) }) {
			return target, t.Errorf("column %q never holds %q, only %s", c.Name, positive, list(values))
		}
	case no >= 0 && yes >= 0 && (len(values) == 2 || len(values) <= 4 && !t.numeric(values[yes])):
		target.Negative, target.Positive = values[no], values[yes]
	case len(values) == 2:
		target.Negative, target.Positive = values[0], values[1]
		t.Notef("the rarer class of %q, %q, is taken as positive; --positive chooses", c.Name, values[1])
	default:
		return target, t.Errorf("column %q has more than two classes (%s); name one with --positive", c.Name, list(values[:min(8, len(values))]))
	}
	return target, nil
}

func sameClass(a, b string) bool {
	return fold(a) == fold(b) || sense(a) >= 0 && sense(a) == sense(b) && graded(a) == graded(b)
}

// graded tells mild and severe from no and yes, beside which they are classes of their own.
func graded(word string) bool {
	return fold(word) == "mild" || fold(word) == "severe"
}

// Classes returns 1 for each positive row, 0 for each negative, and NaN for any other.
func (t *Table) Classes(target Target) ([]float64, error) {
	c, err := t.Need(target.Column)
	if err != nil {
		return nil, err
	}
	byCode := make([]float64, len(c.cells.Texts))
	for code, cell := range c.cells.Texts {
		if sameClass(cell, target.Positive) {
			byCode[code] = 1
		} else if code == coded.Missing || target.Negative != "" && !sameClass(cell, target.Negative) {
			byCode[code] = math.NaN()
		}
	}
	classes := coded.Decode(c.cells, byCode)
	neither := floats.Count(math.IsNaN, classes)
	if neither > 0 {
		t.Notef("left out %d rows in which %q is missing or of neither class", neither, c.Name)
	}
	return classes, nil
}

// Enough returns an error unless each class has [MinClass] rows.
func (t *Table) Enough(column string, classes []float64) error {
	var counts [2]int
	for _, class := range classes {
		if !math.IsNaN(class) {
			counts[int(class)]++
		}
	}
	if min(counts[0], counts[1]) < MinClass {
		return t.Errorf("too few rows: %q has %d positive and %d negative, and each class needs %d", column, counts[1], counts[0], MinClass)
	}
	return nil
}

// KnownRows returns the rows whose value is not NaN.
func KnownRows(values []float64) []int {
	rows := []int{}
	for row, v := range values {
		if !math.IsNaN(v) {
			rows = append(rows, row)
		}
	}
	return rows
}
