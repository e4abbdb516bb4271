package nettable

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/width"

	"github.com/wardcast/wardcast/dbn"
	"github.com/wardcast/wardcast/internal/coded"
	"github.com/wardcast/wardcast/internal/sheet"
)

// A column of numbers is discrete if it has at most two distinct values, or
// at most maxLevels with minRepeats rows for each.
const (
	maxLevels  = 20
	minRepeats = 4
)

type kind int

const (
	undecided  kind = iota // its cells will show whether it is discrete
	categories             // discrete, and its cells will give the states
	declared               // the variable is settled, and cells are read as its values
)

// A column gathers the cells under one header.
type column struct {
	dbn.Column
	*Reader
	in   *sheet.Reader
	at   int
	kind kind

	cells *coded.Column[uint8] // nil once the column is known to be continuous
	lines []int                // where each text was first seen, from code 1
	line  int                  // being read
}

// classify gives a new cell its own code or, in a declared variable, that of its state.
func (c *column) classify(cell string) (int, error) {
	if c.kind != declared && !slices.Contains(c.Missing, cell) {
		c.lines = append(c.lines, c.line)
		return coded.Distinct, nil
	}
	state, err := c.parse(cell)
	if math.IsNaN(state) {
		return coded.Missing, err
	}
	return 1 + int(state), err
}

// parse is [Reader.value], with an error that costs only the row.
func (c *column) parse(cell string) (float64, error) {
	x, err := c.value(c.in, c.Variable, cell)
	if err != nil {
		return x, &sheet.RowError{Line: c.line, Reason: err.Error()}
	}
	return x, nil
}

func (c *column) addNumber(cell string) error {
	x, err := c.parse(cell)
	if err == nil {
		c.Values = append(c.Values, x)
	}
	return err
}

// truncate keeps only the first rows.
func (c *column) truncate(rows int) {
	if c.cells == nil {
		c.Values = c.Values[:rows]
	} else {
		c.cells.Codes = c.cells.Codes[:rows]
	}
}

// overflow settles a column that has too many texts to be discrete.
func (c *column) overflow(cell string) error {
	numbers, words := c.numbers()
	if c.kind == categories || dbn.MaxStates-len(words) <= maxLevels {
		return fmt.Errorf("line %d: %w: column %s has over %d different values: leave it out with --ignore", c.line, dbn.ErrTooLarge, c.Name, dbn.MaxStates)
	}
	if err := c.makeContinuous(numbers, words); err != nil {
		return err
	}
	return c.addNumber(cell)
}

// numbers reads each text as a number, or as NaN if it spells a gap, and lists
// the codes of those that are neither.
func (c *column) numbers() (numbers []float64, words []int) {
	for code, text := range c.cells.Texts {
		x, err := c.value(c.in, dbn.Variable{}, text)
		numbers = append(numbers, x)
		if err != nil {
			words = append(words, code)
		}
	}
	return numbers, words
}

func (c *column) makeContinuous(numbers []float64, words []int) error {
	if len(words) > 0 {
		_, err := c.value(c.in, c.Variable, c.cells.Texts[words[0]])
		return fmt.Errorf("line %d: %w; mend it, or use --missing, --discrete or --ignore", c.lines[words[0]-1], err)
	}
	c.Values, c.cells, c.kind = coded.Decode(c.cells, numbers), nil, declared
	return nil
}

// finish settles the variable, and fills in its values.
func (c *column) finish() error {
	if c.kind == declared {
		if c.cells != nil {
			c.setCodes(c.cells.Texts)
		}
		return nil
	}
	numbers, words := c.numbers()
	levels := slices.Compact(slices.Sorted(slices.Values(numbers)))
	levels = slices.DeleteFunc(levels, math.IsNaN)
	known := len(c.cells.Codes) - bytes.Count(c.cells.Codes, []byte{coded.Missing})
	few := len(levels) <= 2 || len(levels) <= maxLevels && known >= minRepeats*len(levels)
	var names []string
	switch {
	case len(words) == 0 && len(levels) > 0 && (few || c.kind == categories):
		for _, x := range numbers {
			names = append(names, dbn.Variable{}.Format(x))
		}
	case len(words) == 0 || c.kind != categories && len(levels) > maxLevels:
		return c.makeContinuous(numbers, words)
	default:
		names = c.wordStates()
	}
	c.States = sortedStates(names)
	c.setCodes(names)
	return nil
}

// wordStates names the state of each text. Words that differ only in case,
// Unicode form or a full stop share one. Case counts in genotypes such as Aa and aa.
func (c *column) wordStates() []string {
	names, spelling := slices.Clone(c.cells.Texts), map[string]string{}
	for i, text := range names[1:] {
		if sheet.IsMissing(text) && c.Note != nil && !slices.Contains(c.noted, text) {
			c.noted = append(c.noted, text)
			c.Note(fmt.Sprintf("%q among words, as in column %s, is taken as a state; if it marks a gap, say so with --missing", text, c.Name))
		}
		key := strings.TrimSuffix(sheet.Fold(text), ".")
		if len(key) == 2 && key[0] == key[1] {
			key = strings.TrimSuffix(sheet.Normal(text), ".")
		}
		spelling[key] = cmp.Or(spelling[key], width.Fold.String(text))
		names[1+i] = spelling[key]
	}
	return names
}

// sortedStates returns the distinct names that are not empty: numbers by size, and then words.
func sortedStates(names []string) []string {
	size := func(name string) float64 {
		if x, err := strconv.ParseFloat(name, 64); err == nil {
			return x
		}
		return math.Inf(1)
	}
	states := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == "" })
	slices.SortFunc(states, func(a, b string) int { return cmp.Or(cmp.Compare(size(a), size(b)), cmp.Compare(a, b)) })
	return slices.Compact(states)
}

// setCodes sets each row's state, given the name of each text's state. An empty name is a gap.
func (c *column) setCodes(names []string) {
	var states [256]uint8
	for code, name := range names {
		states[code] = uint8(slices.Index(c.States, name)) // -1 wraps to dbn.Gap
	}
	c.Codes, c.cells = c.cells.Codes, nil
	for row, code := range c.Codes {
		c.Codes[row] = states[code]
	}
}

// value reads one cell of a settled variable.
func (r *Reader) value(in *sheet.Reader, v dbn.Variable, text string) (float64, error) {
	if text == "" || slices.Contains(r.Missing, text) {
		return math.NaN(), nil
	}
	state, unknown := 0.0, error(nil)
	if v.Discrete() {
		state, unknown = v.Parse(text)
		if unknown == nil {
			return state, nil
		}
	}
	x, err := in.Number(text)
	switch {
	case err != nil && sheet.IsMissing(text):
		return math.NaN(), nil
	case !v.Discrete() && err != nil:
		return math.NaN(), fmt.Errorf("%w: column %s: %w", dbn.ErrData, v.Name, err)
	case !v.Discrete():
		return x, nil
	case err == nil:
		if state, ok := v.StateOf(x); ok {
			return state, nil
		}
	}
	return 0, unknown
}
