package deliver

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/wardcast/wardcast/alerts"
)

// A Shift is the routes that are open while one set of intervals holds.
type Shift struct {
	Intervals []string
	// Routes has no intervals of its own.
	Routes Config
	first  moment
}

// Example names one time in the shift, such as "Monday at 08:00".
func (s Shift) Example() string { return s.first.String() }

// withShift adds the shift of a moment to a list, unless it is there.
func (c Config) withShift(shifts []Shift, m moment) []Shift {
	holding := c.inForce(m)
	if slices.ContainsFunc(shifts, func(s Shift) bool { return slices.Equal(s.Intervals, holding) }) {
		return shifts
	}
	holds := func(name string) bool { return slices.Contains(holding, name) }
	open := c
	open.Intervals, open.Routes = nil, slices.Clone(c.Routes)
	for i, r := range open.Routes {
		open.Routes[i].closed = len(r.Active) > 0 && !slices.ContainsFunc(r.Active, holds) || slices.ContainsFunc(r.Muted, holds)
	}
	return append(shifts, Shift{holding, open, m})
}

// Shifts returns every shift that can come about: first those of an ordinary week, and then those of the listed dates.
func (c Config) Shifts() (shifts []Shift) {
	edges := c.edges()
	add := func(first, last time.Time, ordinary bool) {
		for day := first; !day.After(last); day = day.AddDate(0, 0, 1) {
			for _, minute := range edges {
				shifts = c.withShift(shifts, moment{day, minute, ordinary})
			}
		}
	}
	monday := time.Date(2001, 1, 1, 0, 0, 0, 0, time.UTC)
	add(monday, monday.AddDate(0, 0, 6), true)

	var dates []Dates
	for _, p := range c.periods() {
		for _, d := range p.Dates {
			dates = append(dates, d.occurrences()...)
		}
	}
	slices.SortFunc(dates, func(a, b Dates) int { return cmp.Or(a.First.Compare(b.First), a.Last.Compare(b.Last)) })
	for _, d := range dates {
		add(d.First, d.Last.AddDate(0, 0, 1), false) // hours may run past the last midnight
	}
	return shifts
}

// occurrences returns yearly dates in each of the next 28 years, in which they fall on every weekday.
func (d Dates) occurrences() (all []Dates) {
	if !d.yearly() {
		return []Dates{d}
	}
	if d.Last.Before(d.First) {
		d.Last = d.Last.AddDate(1, 0, 0)
	}
	for ahead := range 28 {
		year := time.Now().Year() + ahead
		all = append(all, Dates{d.First.AddDate(year, 0, 0), d.Last.AddDate(year, 0, 0)})
	}
	return all
}

// shiftsOf returns the shifts in which an audience was paged. Where the time is not known, that may be any.
func (c Config) shiftsOf(to alerts.Audience) (shifts []Shift) {
	if to.At.IsZero() {
		return c.Shifts()
	}
	const clocksChangeOn = 15 // a multiple of so many minutes
	zone, edges := cmp.Or(c.Zone, time.UTC), append(c.edges(), minutesInDay)
	for t := cmp.Or(to.Since, to.At).Truncate(time.Minute); t.Before(to.At); {
		m := momentOf(t.In(zone))
		shifts = c.withShift(shifts, m)
		next, _ := slices.BinarySearch(edges, m.minute+1)
		t = t.Add(time.Duration(min(edges[next]-m.minute, clocksChangeOn-m.minute%clocksChangeOn)) * time.Minute)
	}
	return c.withShift(shifts, momentOf(to.At.In(zone)))
}

// inEveryShift returns the first failure of a check of the routes, with a time at which it fails.
func (c Config) inEveryShift(check func(Config) error) error {
	if len(c.Intervals) == 0 {
		return check(c)
	}
	for _, shift := range c.Shifts() {
		if err := check(shift.Routes); err != nil {
			return fmt.Errorf("on %s, %w", shift.Example(), err)
		}
	}
	return nil
}
