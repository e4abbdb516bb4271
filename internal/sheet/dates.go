package sheet

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Order says how to read a date that is all numbers and does not start with its year.
type Order string

// The orders. With none, 31/01/2020 can be read, and 01/02/2020 is ErrAmbiguous.
const (
	DayFirst   Order = "day-first"
	MonthFirst Order = "month-first"
	Unix       Order = "unix" // seconds since 1970
	// Minutes and Hours are for exports that hide their dates, and count from a moment of each stay. That moment is taken to be Origin.
	Minutes Order = "minutes"
	Hours   Order = "hours"
)

// Origin is the time from which Minutes and Hours count.
var Origin = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

// counted returns the start and unit of an order in which times are numbers. The unit is zero for any other.
func (o Order) counted() (start time.Time, unit time.Duration) {
	switch o {
	case Unix:
		return time.Unix(0, 0).UTC(), time.Second
	case Minutes:
		return Origin, time.Minute
	case Hours:
		return Origin, time.Hour
	}
	return start, 0
}

// ErrNoZone marks a time that has no offset, when no zone is set.
var ErrNoZone = errors.New("has no UTC offset")

// Dates reads times in the spellings that spreadsheets and databases use.
type Dates struct {
	Zone  *time.Location // for a time without an offset
	Order Order
	// Received, if set, is when the times arrived. It settles the hour that a clock change repeats.
	Received time.Time

	from1904 bool
}

// Dates completes d from the file: the workbook's calendar, and the order of
// day and month if the first rows show it.
func (r *Reader) Dates(d Dates) Dates {
	d.from1904 = r.date1904
	if d.Order != "" {
		return d
	}
	var dayFirst, monthFirst bool
	for _, row := range r.head {
		for _, cell := range row.cells {
			if len(cell) < 8 || !strings.Contains(cell[:3], "/") && !strings.Contains(cell[:3], "-") {
				continue
			}
			if m := spelling.FindStringSubmatch(cell); m != nil {
				dayFirst = dayFirst || atoi(m[1]) > 12
				monthFirst = monthFirst || atoi(m[3]) > 12
			}
		}
	}
	if dayFirst && !monthFirst {
		d.Order = DayFirst
	} else if monthFirst && !dayFirst {
		d.Order = MonthFirst
	}
	return d
}

// spelling matches three parts of a date with the first mark between them,
// then hour, minute, second, fraction, half of the day and offset.
var spelling = regexp.MustCompile(`(?i)^(\d{1,4}|[a-z]{3,9})([-/. ]) ?(\d\d?|[a-z]{3,9})[-/., ] ?(\d{1,4})` +
	`(?:(?:T|,? +)(\d\d?):(\d\d)(?::(\d\d)([.,]\d+)?)? ?([ap]m)?)? ?(Z|UTC|GMT|[-+]\d\d(?::?\d\d)?)?$`)

// Parse reads one time. A date alone is its midnight. In the hour that a clock
// change repeats or skips, it does as InZone says.
func (d Dates) Parse(cell string) (time.Time, error) {
	if t, err := time.Parse(time.RFC3339, cell); err == nil {
		return t, nil
	}
	if wall, err := time.Parse(time.DateTime, cell); err == nil {
		return d.place(wall, cell)
	}
	cell = Normal(cell)
	if isPlain(cell) {
		return d.number(cell)
	}
	m := spelling.FindStringSubmatch(cell)
	if m == nil {
		return time.Time{}, notTime(cell)
	}
	year, month, day, err := d.date(m[1], m[2], m[3], m[4], cell)
	if err != nil {
		return time.Time{}, err
	}
	hour := atoi(m[5])
	if half := strings.ToLower(m[9]); half == "am" && hour == 12 {
		hour = 0
	} else if half == "pm" && hour < 12 {
		hour += 12
	}
	text := fmt.Sprintf("%04d-%02d-%02dT%02d:%02d:%02d%s", year, month, day, hour, atoi(m[6]), atoi(m[7]), m[8])
	t, err := time.Parse(time.RFC3339, text+offset(m[10]))
	if err != nil {
		return time.Time{}, notTime(cell)
	} else if m[10] == "" {
		return d.place(t, cell)
	}
	return t, nil
}

// Join makes one cell for Parse of a date and a time of day. If the time has a date of its own, that stands.
func (d Dates) Join(date, clock string) string {
	if clock == "" || clock == date {
		return date
	}
	d.Zone, clock = time.UTC, spellClock(clock)
	if _, err := d.Parse(clock); err == nil || errors.Is(err, ErrAmbiguous) {
		return clock
	}
	day, err := d.Parse(date)
	if err != nil {
		return date // for Parse to say what is wrong
	}
	return day.Format(time.DateOnly) + " " + clock
}

// spellClock puts colons in a spreadsheet's fraction of a day, and in 830, 0830 or 083000.
func spellClock(clock string) string {
	if part, err := strconv.ParseFloat(clock, 64); err == nil && 0 <= part && part < 1 {
		return time.Unix(int64(min(math.Round(part*86400), 86399)), 0).UTC().Format(time.TimeOnly)
	}
	switch n := len(clock); {
	case strings.Trim(clock, "0123456789") != "":
	case n == 3 || n == 4:
		return clock[:n-2] + ":" + clock[n-2:]
	case n == 5 || n == 6:
		return clock[:n-4] + ":" + clock[n-4:n-2] + ":" + clock[n-2:]
	}
	return clock
}

func offset(s string) string {
	if s == "" || s[0] != '+' && s[0] != '-' {
		return "Z"
	}
	return s[:3] + ":" + (strings.TrimPrefix(s[3:], ":") + "00")[:2]
}

func (d Dates) date(a, mark, b, c, cell string) (year, month, day int, err error) {
	x, y, year := atoi(a), atoi(b), atoi(c)
	if len(a) == 4 && x > 0 {
		return x, max(y, monthNamed(b)), year, nil
	}
	if len(c) != 4 && (len(c) != 2 || d.Order == "" && monthNamed(a)+monthNamed(b) == 0) {
		return 0, 0, 0, fmt.Errorf("the date %q is %w, as its year is short", cell, ErrAmbiguous)
	} else if len(c) == 2 { // as time.Parse reads a short year
		year = 1969 + (year+31)%100
	}
	switch {
	case monthNamed(a) > 0:
		return year, monthNamed(a), y, nil
	case monthNamed(b) > 0:
		return year, monthNamed(b), x, nil
	case d.Order == MonthFirst, d.Order == "" && y > 12:
		return year, x, y, nil
	case d.Order == DayFirst, x > 12, x == y, mark == ".":
		return year, y, x, nil
	}
	return 0, 0, 0, fmt.Errorf("the date %q is %w, as day or month may come first", cell, ErrAmbiguous)
}

func monthNamed(name string) int {
	for m := time.January; m <= time.December; m++ {
		if full := m.String(); len(name) >= 3 && len(name) <= len(full) && strings.EqualFold(name, full[:len(name)]) {
			return int(m)
		}
	}
	return 0
}

// number reads a count of seconds, minutes or hours, digits run together, or a spreadsheet's count of days.
func (d Dates) number(cell string) (time.Time, error) {
	const compact = "20060102150405"
	f, _ := strconv.ParseFloat(cell, 64)
	if start, unit := d.Order.counted(); unit > 0 && math.Abs(f*unit.Seconds()) < 1e10 {
		return time.UnixMilli(start.UnixMilli() + int64(math.Round(f*unit.Seconds()*1000))).UTC(), nil
	}
	if n := len(cell); n == 8 || n == 12 || n == 14 {
		if wall, err := time.Parse(compact[:n], cell); err == nil {
			return d.place(wall, cell)
		}
	}
	if d.from1904 {
		f += 1462
	}
	if f < 3000 || f > 130_000 { // 1908 to 2255
		return time.Time{}, notTime(cell)
	}
	const daysTo1970 = 25569
	wall := time.Unix(int64(math.Round((f-daysTo1970)*86400)), 0).UTC()
	if d.Zone == nil {
		cell = wall.Format(time.DateTime) // the error shows what the spreadsheet shows
	}
	return d.place(wall, cell)
}

func (d Dates) place(wall time.Time, cell string) (time.Time, error) {
	if d.Zone == nil {
		return time.Time{}, fmt.Errorf("the time %q %w", cell, ErrNoZone)
	}
	return d.InZone(wall), nil
}

// InZone returns the moment at which clocks in d.Zone show what wall shows in UTC.
// In an hour that is skipped, it takes the clocks as not yet changed. Of a time that
// comes twice it takes the first, unless it was received in the six hours after the second.
func (d Dates) InZone(wall time.Time) time.Time {
	offsetAt := func(t time.Time) time.Duration {
		_, seconds := t.In(d.Zone).Zone()
		return time.Duration(seconds) * time.Second
	}
	before, after := offsetAt(wall.Add(-24*time.Hour)), offsetAt(wall.Add(24*time.Hour))
	first, second := wall.Add(-before), wall.Add(-after)
	if before != after && offsetAt(second) == after {
		since := d.Received.Sub(second)
		if offsetAt(first) != before || -5*time.Minute < since && since < 6*time.Hour {
			return second.In(d.Zone)
		}
	}
	return first.In(d.Zone)
}

// IsDate reports whether a cell, which Parse read as t, has no time of day.
func (d Dates) IsDate(cell string, t time.Time) bool {
	if _, unit := d.Order.counted(); strings.Contains(cell, ":") || isPlain(cell) && (unit > 0 || len(cell) > len("20060102")) {
		return false
	}
	hour, minute, second := t.Clock()
	return hour+minute+second == 0
}

func notTime(cell string) error {
	return fmt.Errorf("%q is not a time such as 2020-02-01T08:00:00+08:00", cell)
}

// atoi returns 0 for what is not a number.
func atoi(s string) int {
	n, _ := strconv.Atoi(s)
	return n
}
