package planning

import (
	"fmt"
	"time"
)

// Holidays are a hospital's public holidays: dates such as 2026-04-03, or 12-25 for every year.
type Holidays []string

// date is a day of the calendar. With the year 0, it is that day of every year.
type date struct {
	year  int
	month time.Month
	day   int
}

func dateOf(t time.Time) (d date) {
	d.year, d.month, d.day = t.Date()
	return d
}

// Check reports an entry that is not a date.
func (h Holidays) Check() error {
	_, err := h.dates()
	return err
}

func (h Holidays) dates() (map[date]bool, error) {
	dates := map[date]bool{}
	for _, text := range h {
		layout := time.DateOnly
		if len(text) == len("01-02") {
			layout = "01-02"
		}
		t, err := time.Parse(layout, text)
		if err != nil {
			return nil, fmt.Errorf("the holiday %q is not a date such as 2026-04-03, or 12-25 for every year", text)
		}
		dates[dateOf(t)] = true
	}
	return dates, nil
}

// isHoliday goes by the date that t has in its own zone.
func (r *rhythm) isHoliday(t time.Time) bool {
	if len(r.holidays) == 0 {
		return false
	}
	d := dateOf(t)
	return r.holidays[d] || r.holidays[date{0, d.month, d.day}]
}

// rhythm returns a flat rhythm that knows the holidays, which must have been checked.
func (h Holidays) rhythm(zone *time.Location) rhythm {
	r := flatRhythm(zone)
	r.holidays, _ = h.dates()
	return r
}
