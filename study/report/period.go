package report

import (
	"fmt"
	"slices"
	"time"
)

const (
	defaultWeeks = 8
	maxYears     = 5
)

// Dates name a period by its first and last days in the hospital's zone, as 2030-01-31.
type Dates struct {
	From    string `json:"from"`
	Through string `json:"through"`
}

// Resolve checks the dates. By default the last is that of now, and the first is the Monday seven weeks before its week's.
func (d Dates) Resolve(now time.Time) (Dates, error) {
	if d.Through == "" {
		d.Through = now.Format(time.DateOnly)
	}
	last, err := parseDate(d.Through)
	if err != nil {
		return d, err
	}
	if d.From == "" {
		d.From = monday(last).AddDate(0, 0, -7*(defaultWeeks-1)).Format(time.DateOnly)
	}
	switch first, err := parseDate(d.From); {
	case err != nil:
		return d, err
	case last.Before(first):
		return d, fmt.Errorf("the period ends on %s, before it begins on %s", d.Through, d.From)
	case last.After(first.AddDate(maxYears, 0, 0)):
		return d, fmt.Errorf("a period may last at most %d years", maxYears)
	}
	return d, nil
}

func (d Dates) String() string { return d.From + " to " + d.Through }

func parseDate(text string) (time.Time, error) {
	date, err := time.Parse(time.DateOnly, text)
	if err != nil {
		return date, fmt.Errorf("%q is not a date such as 2030-01-31", text)
	}
	return date, nil
}

func monday(date time.Time) time.Time { return date.AddDate(0, 0, -(int(date.Weekday())+6)%7) }

// startOf returns the first moment of a date in a zone, even where the clocks skip its midnight.
func startOf(date time.Time, zone *time.Location) Instant {
	start := time.Date(date.Year(), date.Month(), date.Day(), 0, 0, 0, 0, zone)
	if start.Day() != date.Day() {
		_, start = start.ZoneBounds()
	}
	return start.Unix()
}

// A calendar cuts a period into weeks that begin on Monday. The first and last may be short.
type calendar struct {
	names  []string  // the first date of each week
	bounds []Instant // the start of each week, and the end of the last
}

// newCalendar takes resolved dates, and leaves out the weeks that have not begun.
func newCalendar(d Dates, zone *time.Location, now Instant) (c calendar) {
	first, _ := parseDate(d.From)
	last, _ := parseDate(d.Through)
	for date := first; !date.After(last) && startOf(date, zone) <= now; date = monday(date).AddDate(0, 0, 7) {
		c.names, c.bounds = append(c.names, date.Format(time.DateOnly)), append(c.bounds, startOf(date, zone))
	}
	c.bounds = append(c.bounds, min(startOf(last.AddDate(0, 0, 1), zone), now+1))
	return c
}

// week returns the week that holds a moment.
func (c *calendar) week(at Instant) (index int, within bool) {
	after, _ := slices.BinarySearch(c.bounds, at+1)
	return after - 1, after > 0 && after < len(c.bounds)
}
