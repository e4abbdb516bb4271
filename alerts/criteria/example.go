package criteria

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/wardcast/wardcast/clinical"
)

// An Example is a made-up patient, with what the rule should make of them. Values are in the definition's units.
type Example struct {
	Readings map[string]string `json:"readings"`
	// Earlier holds readings by how long before they were taken, such as 26h.
	Earlier map[string]map[string]string `json:"earlier,omitempty"`
	// Ward and Level default to those that the rule is for.
	Ward  string         `json:"ward,omitempty"`
	Level clinical.Level `json:"level,omitempty"`

	// Expect is a priority, the name of a grade, or one of none, unknown and excluded.
	Expect string `json:"expect"`
	Total  *int   `json:"total,omitempty"`
}

// What an example can expect, besides a grade.
const (
	expectNone     = "none"
	expectUnknown  = "unknown" // no alert, but something that could raise one is missing
	expectExcluded = "excluded"
)

// exampleTime is when an example's Readings are taken. Any time would do.
var exampleTime = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func (c *compiler) runExamples(examples []Example) {
	at := path{"examples"}
	quiet := 0
	each(c, at, examples, func(at path, e Example) {
		quiet += count(e.Expect == expectNone || e.Expect == expectUnknown, e.Expect == expectExcluded)
		c.runExample(at, e)
	})
	if c.mistakes == nil && (quiet == 0 || quiet == len(examples)) {
		c.refuse(at, "a rule needs examples: at least one patient who raises an alert, and one who does not")
	}
}

func (c *compiler) runExample(at path, e Example) {
	before := len(c.mistakes)
	chart := c.exampleChart(at, e)
	if len(c.mistakes) > before {
		return
	}
	result := c.Judge(nil, chart, exampleTime)
	got := []string{expectNone}
	switch {
	case c.Omits(chart, exampleTime) != "":
		got = []string{expectExcluded}
	case result.Met():
		got = slices.DeleteFunc([]string{result.Priority, result.Name}, func(word string) bool { return word == "" })
	case result.Missing != nil || result.NoBaseline:
		got = []string{expectUnknown}
	}
	var lacks string
	if result.Missing != nil {
		lacks = " (it lacks " + strings.Join(result.Missing, ", ") + ")"
	}
	switch {
	case !slices.Contains(got, e.Expect):
		c.refuse(at.key("expect"), "the example expects %q, but the rule gives %s%s", e.Expect, strings.Join(got, ", "), lacks)
	case e.Total != nil && *e.Total != result.Total:
		c.refuse(at.key("total"), "the example expects a total of %d, but the rule gives %d%s", *e.Total, result.Total, lacks)
	}
}

func (c *compiler) exampleChart(at path, e Example) *clinical.Chart {
	const id = "example"
	record := clinical.NewRecord(id)
	add := func(at path, event clinical.Event) {
		event.Patient, event.Stay = id, id
		if err := c.catalogue.Check(&event); err != nil {
			c.refuse(at, "%v", err)
			return
		}
		record.Apply(event)
	}
	observe := func(at path, readings map[string]string, ago clinical.Span) {
		for _, code := range slices.Sorted(maps.Keys(readings)) {
			if v := c.find(at.key(code), code); v != nil {
				add(at.key(code), clinical.Event{
					Time: exampleTime.Add(-ago.Duration()), Kind: clinical.Observation,
					Code: code, Value: clinical.ParseValue(readings[code]), Unit: c.units.Of(code, v.Unit),
				})
			}
		}
	}
	if e.Ward == "" && len(c.Applies.Wards) > 0 {
		e.Ward = c.Applies.Wards[0]
	}
	add(at, clinical.Event{
		Time: exampleTime.Add(-2 * maxSpan.Duration()), Kind: clinical.Admit,
		Ward: e.Ward, Level: cmp.Or(e.Level, c.Applies.Level, clinical.WardLevel),
	})
	observe(at.key("readings"), e.Readings, 0)
	for _, text := range slices.Sorted(maps.Keys(e.Earlier)) {
		at := at.key("earlier").key(text)
		ago, err := clinical.ParseSpan(text)
		if err != nil {
			c.refuse(at, "%v", err)
		}
		observe(at, e.Earlier[text], ago)
	}
	return record.Chart(id)
}
