package criteria

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/wardcast/wardcast/clinical"
)

// The limits of a definition's size.
const (
	maxLines  = 100 // in any one list
	maxLabel  = 60
	maxAdvice = 400
	maxSpan   = clinical.Span(366 * clinical.Day)
)

// A Rule is a definition that has been checked. It does not change, so it is safe for concurrent
// use. Its JSON holds the catalogue's entries that it needs, so it can be read back anywhere.
type Rule struct {
	Name string
	// Definition has its defaults filled in, and no examples.
	Definition
	// Version changes with the criteria, but not with the texts or with whom the rule is for.
	Version string

	variables map[string]*clinical.Variable // all that it names
	measured  []string                      // those that its criteria read
	units     clinical.Units
	ages      interval
	tests     []func(*judging)
}

// Compile checks a definition and runs its examples. It returns the rule, or else the mistakes.
func Compile(name string, d Definition, catalogue *clinical.Catalogue) (*Rule, []Mistake) {
	c := compile(name, d, catalogue)
	if c.mistakes == nil {
		c.runExamples(d.Examples)
	}
	if c.mistakes != nil {
		return nil, c.mistakes
	}
	return c.Rule, nil
}

// A compiler builds a Rule, and gathers its mistakes.
type compiler struct {
	*Rule
	catalogue *clinical.Catalogue
	ladders   map[string][]Grade // see step
	mistakes  []Mistake
}

// A path leads to a part of the definition.
type path []string

func (p path) key(key string) path { return append(slices.Clip(p), key) }
func (p path) index(i int) path    { return p.key(strconv.Itoa(i)) }

func (c *compiler) refuse(at path, format string, args ...any) {
	c.mistakes = append(c.mistakes, Mistake{at, fmt.Sprintf(format, args...)})
}

func compile(name string, d Definition, catalogue *clinical.Catalogue) *compiler {
	d.Label, d.Window, d.Examples = cmp.Or(d.Label, Spell(name)), cmp.Or(d.Window, clinical.Span(clinical.NEWS2Window)), nil
	c := &compiler{catalogue: catalogue, ladders: map[string][]Grade{}, Rule: &Rule{
		Name: name, Definition: d, variables: map[string]*clinical.Variable{}, units: clinical.Units{}, ages: everything,
	}}
	c.text(path{"label"}, d.Label, maxLabel)
	c.text(path{"advice"}, d.Advice, maxAdvice)
	c.span(path{"window"}, d.Window)
	c.readUnits()
	if c.mistakes != nil {
		return c // a wrong unit would make every number wrong too
	}
	c.readApplies()
	switch {
	case count(d.Score != nil, len(d.Limit) > 0, len(d.Change) > 0, len(d.Condition) > 0) != 1:
		c.refuse(nil, "a rule needs exactly one of score, limit, change and condition")
	case d.Score != nil:
		c.score(path{"score"}, *d.Score)
	}
	c.limits(path{"limit"}, d.Limit)
	each(c, path{"change"}, d.Change, c.change)
	each(c, path{"condition"}, d.Condition, c.condition)
	criteria, _ := json.Marshal([]any{d.Units, d.Window, d.Score, d.Limit, d.Change, d.Condition}) // a number that fails is refused above
	sum := sha256.Sum256(criteria)
	c.Version = hex.EncodeToString(sum[:4])
	return c
}

// Spell writes a name for people to read: "shock_index" is "Shock index".
func Spell(name string) string {
	_, size := utf8.DecodeRuneInString(name)
	return strings.ToUpper(name[:size]) + strings.ReplaceAll(name[size:], "_", " ")
}

func count(conditions ...bool) (n int) {
	for _, holds := range conditions {
		if holds {
			n++
		}
	}
	return n
}

func each[T any](c *compiler, at path, lines []T, read func(path, T)) {
	if len(lines) > maxLines {
		c.refuse(at, "may have at most %d entries", maxLines)
		return
	}
	for i, line := range lines {
		read(at.index(i), line)
	}
}

func (c *compiler) text(at path, text string, most int) {
	if utf8.RuneCountInString(text) > most || strings.ContainsFunc(strings.TrimSpace(text), unicode.IsControl) {
		c.refuse(at, "must be one line of at most %d characters", most)
	}
}

func (c *compiler) span(at path, s clinical.Span) {
	if s <= 0 || s > maxSpan {
		c.refuse(at, "must be a length of time of up to %s, such as 48h", maxSpan)
	}
}

func (c *compiler) readUnits() {
	for _, code := range slices.Sorted(maps.Keys(c.Units)) {
		at := path{"units", code}
		if v := c.find(at, code); v != nil {
			units, err := c.catalogue.Units("catalogue", map[string]string{code: c.Units[code]})
			if err != nil {
				c.refuse(at, "%v", err)
			}
			maps.Copy(c.units, units)
			c.variables[code] = v
		}
	}
}

// find returns a variable that is observed, or nil after saying why not.
func (c *compiler) find(at path, code string) *clinical.Variable {
	switch v := c.catalogue.Find(code); {
	case code == "":
		c.refuse(at, "must name a variable")
	case v == nil:
		c.refuse(at, "%q is not in the catalogue%s", code, c.suggest(code))
	case v.Name != code:
		c.refuse(at, "%q must go by its catalogue name, %s", code, v.Name)
	case v.Group == clinical.DrugGroup:
		c.refuse(at, "%s is a drug, and rules read only observations", code)
	default:
		return v
	}
	return nil
}

// suggest names the variable whose name or alias shares the most pairs of letters with a code, if that is half of them.
func (c *compiler) suggest(code string) string {
	advice, best := "; a site's own variable goes under feeds.variables first", 0.5
	code = " " + strings.ToLower(code) + " "
	for _, v := range c.catalogue.Variables() {
		for _, name := range append([]string{v.Name, v.Label}, v.Aliases...) {
			name = " " + strings.ToLower(name) + " "
			shared := 0
			for i := range len(name) - 1 {
				shared += count(strings.Contains(code, name[i:i+2]))
			}
			if share := float64(2*shared) / float64(len(name)+len(code)-2); share > best {
				advice, best = "; did you mean "+v.Name+"?", share
			}
		}
	}
	return advice
}

// use is find for a variable that the rule depends on. One that is measured in several units must have its unit stated.
func (c *compiler) use(at path, code string) *clinical.Variable {
	v := c.find(at, code)
	if v == nil {
		return nil
	}
	if _, err := c.catalogue.Units("catalogue", map[string]string{code: ""}); err != nil && c.variables[code] == nil {
		c.refuse(at, "%v; say which, as in units: {%s: %q}", err, code, v.Unit)
	}
	c.variables[code] = v
	return v
}

// measure is use for a variable that the criteria read.
func (c *compiler) measure(at path, code string) *clinical.Variable {
	v := c.use(at, code)
	if v != nil && !slices.Contains(c.measured, code) {
		c.measured = append(c.measured, code)
	}
	return v
}

// possible returns the numbers that a variable can have, in the definition's unit.
func (r *Rule) possible(v *clinical.Variable) interval {
	if v.Plausible == (clinical.Range{}) {
		return everything
	}
	return interval{r.local(v.Name, v.Plausible.Low), r.local(v.Name, v.Plausible.High)}
}

func (r *Rule) local(code string, x float64) float64 {
	return tidy(r.units.Local(code, x), readingDigits)
}

// number refuses a number that a variable cannot have, which is most often in another unit.
func (c *compiler) number(at path, v *clinical.Variable, x float64) {
	if possible := c.possible(v); !possible.meets(interval{x, x}) {
		c.refuse(at, "%g is not a possible %s, which is from %g to %s; is it in another unit?", x, v.Name, possible.low,
			strings.TrimSpace(fmt.Sprintf("%g %s", possible.high, c.units.Of(v.Name, v.Unit))))
	}
}

// numbers reads a range of a variable's numbers.
func (c *compiler) numbers(at path, v *clinical.Variable, text string) writtenRange {
	r, err := parseRange(text)
	if err != nil {
		c.refuse(at, "%v", err)
	}
	for _, x := range r.numbers {
		c.number(at, v, x)
	}
	return r
}

func (c *compiler) word(at path, v *clinical.Variable, word string) {
	if _, known := v.Words[word]; !known {
		c.refuse(at, "%s is one of %s, not %q", v.Name, strings.Join(slices.Sorted(maps.Keys(v.Words)), ", "), word)
	}
}

// A step is a line's place among the grades of one side of a problem, such as a high potassium.
type step struct {
	Grade
	side   string
	height int // from 1
}

// step places a line after the earlier ones of its side. It is higher than the last unless it has the same grade.
func (c *compiler) step(at path, side string, g Grade) step {
	c.text(at.key("name"), g.Name, maxLabel)
	ladder := c.ladders[side]
	switch last := len(ladder) - 1; {
	case g.rank() == 0:
		c.refuse(at.key("priority"), "must be low, medium or high")
	case last >= 0 && g.rank() < ladder[last].rank():
		c.refuse(at.key("priority"), "%s comes after %s; list the mildest first", g.Priority, ladder[last].Priority)
	case last < 0 || g != ladder[last]:
		c.ladders[side] = append(ladder, g)
	}
	return step{g, side, len(c.ladders[side])}
}

type storedRule struct {
	Name       string              `json:"name"`
	Definition Definition          `json:"definition"`
	Variables  []clinical.Variable `json:"variables"`
}

// MarshalJSON implements json.Marshaler.
func (r *Rule) MarshalJSON() ([]byte, error) {
	stored := storedRule{Name: r.Name, Definition: r.Definition}
	for _, code := range slices.Sorted(maps.Keys(r.variables)) {
		v := *r.variables[code]
		v.LOINC, v.Aliases = nil, nil
		stored.Variables = append(stored.Variables, v)
	}
	return json.Marshal(stored)
}

// UnmarshalJSON compiles what MarshalJSON wrote.
func (r *Rule) UnmarshalJSON(data []byte) error {
	var stored storedRule
	if err := json.Unmarshal(data, &stored); err != nil {
		return err
	}
	catalogue, err := new(clinical.Catalogue).With(stored.Variables)
	if err != nil {
		return fmt.Errorf("rule %s: %w", stored.Name, err)
	}
	c := compile(stored.Name, stored.Definition, catalogue)
	if c.mistakes != nil {
		return fmt.Errorf("rule %s: %s", stored.Name, c.mistakes[0].Cause)
	}
	*r = *c.Rule
	return nil
}

// Equal reports whether two rules have the same name, definition and variables.
func (r *Rule) Equal(other *Rule) bool {
	ours, _ := json.Marshal(r) // a rule that compiled always encodes
	theirs, _ := json.Marshal(other)
	return string(ours) == string(theirs)
}
