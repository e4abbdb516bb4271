package deliver

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

const minutesInDay = 24 * 60

// An Interval is a named part of the calendar: the moments that lie in any of its periods.
type Interval []Period

// A Period is some hours of some days, on the hospital's wall clock. A field that is empty sets no condition.
// Hours that run past midnight belong to the day on which they begin.
type Period struct {
	Times    []Hours    `json:"times"`
	Weekdays []Weekdays `json:"weekdays"`
	Dates    []Dates    `json:"dates"`
}

// Check reports an interval that would hold always or never.
func (in Interval) Check() error {
	if len(in) == 0 || slices.ContainsFunc(in, func(p Period) bool { return len(p.Times)+len(p.Weekdays)+len(p.Dates) == 0 }) {
		return errors.New("an interval is a list, and each item has times, weekdays or dates")
	}
	return nil
}

// Hours run from the minute From up to the minute Until, which is on the next day if it is the smaller.
type Hours struct{ From, Until int }

// UnmarshalText reads "20:00-08:00".
func (h *Hours) UnmarshalText(text []byte) error {
	first, last := cutRange(string(text), "-")
	from, fromErr := time.Parse("15:04", first)
	until, untilErr := time.Parse("15:04", strings.Replace(last, "24:00", "00:00", 1))
	h.From, h.Until = minuteOf(from), minuteOf(until)
	if h.Until == 0 {
		h.Until = minutesInDay
	}
	if fromErr != nil || untilErr != nil || first == last || h.From == h.Until {
		return fmt.Errorf("%q is not two different times, such as 20:00-08:00", text)
	}
	return nil
}

// Weekdays run from First to Last, and may pass the end of the week.
type Weekdays struct{ First, Last time.Weekday }

// UnmarshalText reads "sunday", "monday:friday" or "Fri-Mon".
func (w *Weekdays) UnmarshalText(text []byte) error {
	names := []string{"sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"}
	find := func(word string) time.Weekday {
		return time.Weekday(slices.IndexFunc(names, func(name string) bool { return len(word) >= 3 && strings.HasPrefix(name, word) }))
	}
	first, last := cutRange(strings.ReplaceAll(strings.ToLower(string(text)), "-", ":"), ":")
	*w = Weekdays{find(first), find(last)}
	if w.First < 0 || w.Last < 0 {
		return fmt.Errorf("%q is not a weekday, or a range such as monday:friday", text)
	}
	return nil
}

func (w Weekdays) has(day time.Weekday) bool { return (day-w.First+7)%7 <= (w.Last-w.First+7)%7 }

// Dates run from First to Last, each a midnight in UTC. In the year 0 they stand for every year.
type Dates struct{ First, Last time.Time }

// UnmarshalText reads "2030-04-19", "2030-04-19:2030-04-22" or, for every year, "12-25" or "12-31:01-02".
func (d *Dates) UnmarshalText(text []byte) error {
	first, last := cutRange(string(text), ":")
	layout := time.DateOnly
	if len(first) == len("01-02") {
		layout = "01-02"
	}
	var firstErr, lastErr error
	d.First, firstErr = time.Parse(layout, first)
	d.Last, lastErr = time.Parse(layout, last)
	switch {
	case firstErr != nil || lastErr != nil:
		return fmt.Errorf("%q is not a date such as 2030-04-19, a range such as 2030-04-19:2030-04-22, or a month and day such as 12-25", text)
	case !d.yearly() && (d.Last.Before(d.First) || d.Last.After(d.First.AddDate(1, 0, 0))):
		return fmt.Errorf("%q must end after it begins, and within a year", text)
	}
	return nil
}

func (d Dates) yearly() bool { return d.First.Year() == 0 }

func (d Dates) has(day time.Time) bool {
	if d.yearly() {
		day = time.Date(0, day.Month(), day.Day(), 0, 0, 0, 0, time.UTC)
	}
	if d.Last.Before(d.First) {
		return !day.Before(d.First) || !day.After(d.Last)
	}
	return !day.Before(d.First) && !day.After(d.Last)
}

// cutRange returns the ends of a range. A single value is both.
func cutRange(text, separator string) (first, last string) {
	first, last, isRange := strings.Cut(strings.ReplaceAll(text, "–", "-"), separator)
	if !isRange {
		last = first
	}
	return strings.TrimSpace(first), strings.TrimSpace(last)
}

func minuteOf(t time.Time) int { return t.Hour()*60 + t.Minute() }

// A moment is a reading of the wall clock.
type moment struct {
	day    time.Time // a midnight in UTC
	minute int
	// ordinary makes the day stand for its weekday, in a week that has none of the listed dates.
	ordinary bool
}

func momentOf(t time.Time) moment {
	return moment{day: time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, time.UTC), minute: minuteOf(t)}
}

func (m moment) String() string {
	layout := "Monday 2 January 2006 at 15:04"
	if m.ordinary {
		layout = "Monday at 15:04"
	}
	return m.day.Add(time.Duration(m.minute) * time.Minute).Format(layout)
}

func (p Period) has(m moment) bool {
	on := func(day time.Time) bool {
		return (len(p.Weekdays) == 0 || slices.ContainsFunc(p.Weekdays, func(w Weekdays) bool { return w.has(day.Weekday()) })) &&
			(len(p.Dates) == 0 || !m.ordinary && slices.ContainsFunc(p.Dates, func(d Dates) bool { return d.has(day) }))
	}
	if len(p.Times) == 0 {
		return on(m.day)
	}
	return slices.ContainsFunc(p.Times, func(h Hours) bool {
		if h.From < h.Until {
			return h.From <= m.minute && m.minute < h.Until && on(m.day)
		}
		return h.From <= m.minute && on(m.day) || m.minute < h.Until && on(m.day.AddDate(0, 0, -1))
	})
}

// inForce names the intervals that hold at a moment, in order.
func (c Config) inForce(m moment) (names []string) {
	for name, interval := range c.Intervals {
		if slices.ContainsFunc(interval, func(p Period) bool { return p.has(m) }) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func (c Config) periods() []Period { return slices.Concat(slices.Collect(maps.Values(c.Intervals))...) }

// edges returns, in order, the minutes of a day at which an interval may begin or end. The first is 0.
func (c Config) edges() []int {
	edges := []int{0}
	for _, p := range c.periods() {
		for _, h := range p.Times {
			edges = append(edges, h.From, h.Until%minutesInDay)
		}
	}
	slices.Sort(edges)
	return slices.Compact(edges)
}
