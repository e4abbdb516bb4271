package nettable

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/wardcast/wardcast/dbn"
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
	undecided  kind = iota // cells are kept as codes of their texts
	categories             // the same, but it will be discrete
	declared               // the variable is settled, and cells are read as its values
)

// A column gathers the cells under one header.
type column struct {
	dbn.Column
	*Reader
	in   *sheet.Reader
	at   int
	kind kind

	texts  []string // by code, while the variable is not settled
	lines  []int    // where each text was first seen
	seen   map[string]uint8
	recent [64]entry // a cache before seen
}

type entry struct {
	text string
	code uint8
}

func slot(text string) byte {
	n := len(text)
	return (byte(n) + text[0]*5 + text[n/2]*11 + text[n-1]*3) % 64
}

// lookUp is the quick way to the code of a cell that has been seen before.
func (c *column) lookUp(text string) (uint8, bool) {
	if text == "" {
		return 0, false
	}
	e := &c.recent[slot(text)]
	return e.code, e.text == text
}

// add appends a cell that lookUp does not know.
func (c *column) add(text string, line int) error {
	if c.kind == declared && !c.Column.Discrete() {
		x, err := c.value(c.in, c.Variable, text)
		if err != nil {
			return &sheet.RowError{Line: line, Reason: err.Error()}
		}
		c.Values = append(c.Values, x)
		return nil
	}
	if text == "" {
		c.Codes = append(c.Codes, dbn.Gap)
		return nil
	}
	code, ok := c.seen[text]
	if !ok {
		text, code = strings.Clone(text), dbn.Gap
		switch {
		case c.kind == declared:
			x, err := c.value(c.in, c.Variable, text)
			if err != nil {
				return &sheet.RowError{Line: line, Reason: err.Error()}
			}
			if !math.IsNaN(x) {
				code = uint8(x)
			}
		case slices.Contains(c.Missing, text):
		case len(c.texts) < dbn.MaxStates:
			code, c.texts, c.lines = uint8(len(c.texts)), append(c.texts, text), append(c.lines, line)
		default:
			return c.overflow(text, line)
		}
		c.seen[text] = code
		c.recent[slot(text)] = entry{text, code}
	}
	c.Codes = append(c.Codes, code)
	return nil
}

// overflow settles a column that has too many texts to be discrete.
func (c *column) overflow(text string, line int) error {
	numbers, words := c.numbers()
	if c.kind == categories || len(c.texts)-len(words) <= maxLevels {
		return fmt.Errorf("line %d: %w: column %s has over %d different values: leave it out with --ignore", line, dbn.ErrTooLarge, c.Name, dbn.MaxStates)
	}
	if err := c.makeContinuous(numbers, words); err != nil {
		return err
	}
	return c.add(text, line)
}

// numbers reads each text as a number, or as NaN if it spells a gap, and lists
// the codes of those that are neither.
func (c *column) numbers() (numbers []float64, words []int) {
	for code, text := range c.texts {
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
		_, err := c.value(c.in, c.Variable, c.texts[words[0]])
		return fmt.Errorf("line %d: %w; mend it, or use --missing, --discrete or --ignore", c.lines[words[0]], err)
	}
	c.Values = make([]float64, len(c.Codes))
	for r, code := range c.Codes {
		c.Values[r] = math.NaN()
		if code != dbn.Gap {
			c.Values[r] = numbers[code]
		}
	}
	c.Codes, c.kind, c.recent = nil, declared, [64]entry{}
	return nil
}

// finish settles the variable.
func (c *column) finish() error {
	if c.kind == declared {
		return nil
	}
	numbers, words := c.numbers()
	levels := slices.Compact(slices.Sorted(slices.Values(numbers)))
	levels = slices.DeleteFunc(levels, math.IsNaN)
	known := len(c.Codes) - bytes.Count(c.Codes, []byte{dbn.Gap})
	few := len(levels) <= 2 || len(levels) <= maxLevels && known >= minRepeats*len(levels)
	switch {
	case len(words) == 0 && len(levels) > 0 && (few || c.kind == categories):
		c.recode(func(code int) string { return dbn.Variable{}.Format(numbers[code]) })
	case len(words) == 0 || c.kind != categories && len(levels) > maxLevels:
		return c.makeContinuous(numbers, words)
	default:
		c.recodeWords()
	}
	return nil
}

// recodeWords makes a state of each text. Words that differ only in case,
// Unicode form or a full stop share one, except for genotypes such as Aa and aa.
func (c *column) recodeWords() {
	spelling := map[string]string{}
	c.recode(func(code int) string {
		text := c.texts[code]
		key := strings.TrimSuffix(strings.ToLower(norm.NFKC.String(text)), ".")
		if sheet.IsMissing(text) && c.Note != nil && !slices.Contains(c.noted, text) {
			c.noted = append(c.noted, text)
			c.Note(fmt.Sprintf("%q among words, as in column %s, is taken as a state; if it marks a gap, say so with --missing", text, c.Name))
		}
		if len(key) == 2 && key[0] == key[1] {
			return text
		}
		spelling[key] = cmp.Or(spelling[key], text)
		return spelling[key]
	})
}

// recode turns the codes of texts into those of states, which it sorts:
// numbers by size, before words. An empty state is a gap.
func (c *column) recode(state func(code int) string) {
	names := make([]string, len(c.texts))
	for code := range names {
		names[code] = state(code)
	}
	size := func(name string) float64 {
		if x, err := strconv.ParseFloat(name, 64); err == nil {
			return x
		}
		return math.Inf(1)
	}
	c.States = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == "" })
	slices.SortFunc(c.States, func(a, b string) int { return cmp.Or(cmp.Compare(size(a), size(b)), cmp.Compare(a, b)) })
	c.States = slices.Compact(c.States)
	recoded := [256]uint8{dbn.Gap: dbn.Gap}
	for code, name := range names {
		recoded[code] = uint8(slices.Index(c.States, name)) // -1 wraps to Gap
	}
	for r, code := range c.Codes {
		c.Codes[r] = recoded[code]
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

// Cut cuts the named columns into bins. Each is given as a count of bins, or
// as limits with ".." between them; the name "*" is every continuous column.
func Cut(t *dbn.Table, bins map[string]string) error {
	names, specs := namesOf(t.Variables()), map[int]string{}
	for name, spec := range bins {
		at := match(names, name)
		if at < 0 && name != "*" {
			return fmt.Errorf("%w: there is no column %q to cut", dbn.ErrUnknown, name)
		}
		specs[at] = spec
	}
	for i, c := range t.Columns {
		spec, ok := specs[i]
		if !ok && !c.Discrete() {
			spec, ok = specs[-1]
		}
		if !ok {
			continue
		}
		limits, err := parseBins(spec, c.Values)
		if err != nil {
			return fmt.Errorf("bins of %s: %w", c.Name, err)
		}
		if t.Columns[i], err = limits.Cut(c); err != nil {
			return err
		}
	}
	return nil
}

func parseBins(spec string, values []float64) (limits dbn.Bins, err error) {
	if count, err := strconv.Atoi(spec); err == nil && count >= 2 && count <= dbn.MaxStates {
		return dbn.EqualCounts(values, count), nil
	}
	for text := range strings.SplitSeq(strings.TrimSuffix(spec, ".."), "..") {
		limit, err := strconv.ParseFloat(text, 64)
		if err != nil || !strings.Contains(spec, "..") {
			return nil, fmt.Errorf("%q is neither a count such as 4, nor limits such as 40..60..80 or, for one, 38.. with its dots", spec)
		}
		limits = append(limits, limit)
	}
	return limits, nil
}
