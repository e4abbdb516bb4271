package config

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/alerts/deliver"
)

// WriteRoutes prints who gets the first page of each kind on each ward that a route names, in each shift.
func (c *Config) WriteRoutes(out io.Writer) error {
	if len(c.Delivery.Channels) == 0 {
		_, err := fmt.Fprintln(out, "It has no channels, so alerts reach only the dashboards, NATS and --webhook.")
		return err
	}
	for _, shift := range c.Delivery.Shifts() {
		if len(c.Delivery.Intervals) > 0 {
			fmt.Fprintf(out, "\nDuring %s, as on %s:\n", cmp.Or(strings.Join(shift.Intervals, " and "), "no interval"), shift.Example())
		}
		if err := c.writeShift(out, shift.Routes); err != nil {
			return err
		}
	}
	return nil
}

func (c *Config) writeShift(out io.Writer, open deliver.Config) error {
	wards := map[string]bool{"": true}
	for _, route := range c.Delivery.Routes {
		for _, ward := range route.Wards {
			wards[ward] = true
		}
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "WARD\tRULE\tLOW\tMEDIUM\tHIGH")
	for _, ward := range slices.Sorted(maps.Keys(wards)) {
		for _, rule := range slices.DeleteFunc(c.Rules.Names(), func(r alerts.Rule) bool { return r == alerts.Test }) {
			row := []string{cmp.Or(ward, "(any other)"), string(rule)}
			for _, priority := range []alerts.Priority{alerts.Low, alerts.Medium, alerts.High} {
				names := open.Recipients(rule, alerts.Audience{Ward: ward, Priority: priority})
				row = append(row, cmp.Or(strings.Join(names, ","), "nobody"))
			}
			fmt.Fprintln(table, strings.Join(row, "\t"))
		}
	}
	return table.Flush()
}
