package config

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"text/tabwriter"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/alerts/criteria"
	"github.com/wardcast/wardcast/clinical"
)

// The most rules that a hospital may define, and the most bytes that they may add to the settings.
const (
	maxRules     = 100
	maxRulesSize = 256 << 10
)

// compileRules returns the shipped rules, and those of the file that have no mistake.
func (d *document) compileRules(f *file, catalogue *clinical.Catalogue) alerts.Defined {
	rules := slices.Clone(criteria.Shipped())
	if len(f.Definitions) > maxRules {
		d.report(fmt.Sprintf("there may be at most %d", maxRules), "rules")
		return rules
	}
	d.refuseBlanks("rules")
	for _, name := range slices.Sorted(maps.Keys(f.Definitions)) {
		if err := alerts.Rule(name).CheckNewName(); err != nil {
			d.report(err.Error(), "rules", name)
			continue
		}
		for i, ward := range f.Definitions[name].Applies.Wards {
			d.checkWardName(f, ward, "rules", name, "applies", "wards", strconv.Itoa(i))
		}
		rule, mistakes := criteria.Compile(name, f.Definitions[name], catalogue)
		for _, m := range mistakes {
			d.report(m.Cause, append([]string{"rules", name}, m.Path...)...)
		}
		if rule != nil {
			rules, f.examples = append(rules, rule), f.examples+len(f.Definitions[name].Examples)
		}
	}
	if data, _ := json.Marshal(rules); len(data) > maxRulesSize { // rules that compiled always encode
		d.report(fmt.Sprintf("together they may take at most %d KiB, without their examples", maxRulesSize>>10), "rules")
	}
	return rules
}

// definedNames lists the rules that come as data, whether or not they are sound or switched on.
func (f *file) definedNames() []alerts.Rule {
	names := alerts.Defined(criteria.Shipped()).Names()
	for _, name := range slices.Sorted(maps.Keys(f.Definitions)) {
		names = append(names, alerts.Rule(name))
	}
	return names
}

// WriteRules prints where each rule that is written as data is switched on, if it is anywhere.
func (c *Config) WriteRules(out io.Writer) error {
	if c.examples > 0 {
		fmt.Fprintf(out, "Its rules give the expected result for all %d examples.\n", c.examples)
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, rule := range c.Rules.Defined {
		usual, where := c.Rules.Default.Enables(rule), "on"
		var others []string
		for _, ward := range slices.Sorted(maps.Keys(c.Rules.Wards)) {
			if settings := c.Rules.Wards[ward]; settings.Enables(rule) != usual {
				others = append(others, ward)
			}
		}
		if !usual {
			where = fmt.Sprint("on in ", others)
		} else if others != nil {
			where = fmt.Sprint("on, but not in ", others)
		}
		if wards := rule.Applies.Wards; wards != nil {
			where += fmt.Sprint("; it is for ", wards)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", rule.Name, rule.Label, where)
	}
	return table.Flush()
}
