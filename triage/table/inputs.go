package table

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/wardcast/wardcast/internal/coded"
	"github.com/wardcast/wardcast/internal/sheet"
)

// MaxStates is the most distinct words that a column of choices may have.
const MaxStates = 32

// Inputs returns the fields to predict a target from: the named columns or, if
// none is named, all that vary, but for identifiers, dates, free text and outcomes.
func (t *Table) Inputs(target string, names []string) ([]Field, error) {
	var fields []Field
	for _, name := range names {
		c, err := t.Need(name)
		if err != nil {
			return nil, err
		}
		f, unfit := t.infer(c)
		if c == t.Column(target) {
			unfit = "the target"
		}
		if unfit != "" {
			return nil, t.Errorf("column %q cannot be an input: it is %s", c.Name, unfit)
		}
		if !slices.ContainsFunc(fields, func(g Field) bool { return g.Name == f.Name }) {
			fields = append(fields, f)
		}
	}
	if names != nil {
		return fields, nil
	}
	var left []string
	targetColumn := t.Column(target)
	for _, c := range t.Columns {
		f, unfit := t.infer(c)
		switch {
		case c == targetColumn:
		case IsOutcome(c.Name):
			left = append(left, c.Name+" (an outcome)")
		case IsIdentifier(c.Name):
			left = append(left, c.Name+" (an identifier)")
		case unfit != "":
			left = append(left, c.Name+" ("+unfit+")")
		default:
			fields = append(fields, f)
		}
	}
	if left != nil {
		t.Notef("not used as inputs: %s", list(left))
	}
	if fields == nil {
		return nil, t.Errorf("no column can be an input")
	}
	return fields, nil
}

// IsIdentifier reports whether a column's name says that it identifies a case or a person.
func IsIdentifier(name string) bool {
	return slices.Contains([]string{Stay, "id", "stayid", "caseid", "case", "row", "index", "name"}, sheet.Key(name)) || isPatient(name)
}

func isPatient(name string) bool {
	return slices.Contains([]string{Patient, "patientid", "subjectid", "mrn"}, sheet.Key(name))
}

// infer finds a column's field from its cells, or says why it has none. A
// column is of numbers if most of its values are; a stray word in it is then an
// error when it is read.
func (t *Table) infer(c *Column) (f Field, unfit string) {
	var words []string
	var dates int
	var senses [3]int // neither, no, yes
	for code, count := range c.cells.Counts() {
		cell := c.cells.Texts[code]
		if code == coded.Missing || count == 0 {
			continue
		}
		if graded(cell) {
			senses[0]++
		} else {
			senses[1+sense(cell)]++
		}
		if len(words) <= MaxStates && !slices.ContainsFunc(words, func(w string) bool { return fold(w) == fold(cell) }) {
			words = append(words, cell)
			if isDate(cell) {
				dates++
			}
		}
	}
	f = Measure(c.Name)
	switch {
	case len(words) == 0:
		return f, "empty"
	case len(words) == 1:
		return f, "constant"
	case senses[0] == 0 && senses[1] > 0 && senses[2] > 0:
		return YesNo(f.Name, f.Label, ""), ""
	case t.Numbers(c):
		return f, ""
	case 2*dates > len(words):
		return f, "a date"
	case len(words) > MaxStates:
		return f, "free text"
	}
	slices.SortFunc(words, func(a, b string) int { return strings.Compare(fold(a), fold(b)) })
	return Field{Name: f.Name, Label: f.Label, Kind: Choice, States: words}, ""
}

func isDate(cell string) bool {
	_, err := sheet.Dates{Zone: time.UTC}.Parse(cell)
	return err == nil || errors.Is(err, sheet.ErrAmbiguous)
}

// Numbers reports whether most of a column's values are numbers.
func (t *Table) Numbers(c *Column) bool {
	lead := 0
	for code, count := range c.cells.Counts()[1:] {
		if count > 0 && t.numeric(c.cells.Texts[code+1]) {
			lead += count
		} else {
			lead -= count
		}
	}
	return lead > 0
}
