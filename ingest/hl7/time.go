package hl7

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/wardcast/wardcast/internal/sheet"
)

// clock reads a message's times: by a field's own offset, else in the zone set for
// the sender, else by MSH-7's offset, else in the hospital's zone.
type clock struct {
	dates sheet.Dates
	sent  string // MSH-7
}

func newClock(sent string, dates sheet.Dates, ownZone bool) clock {
	if _, offset := cutOffset(sent); offset != "" {
		if t, err := (clock{}).parse(sent); err == nil {
			dates.Received = t // it settles a repeated hour in the same way whenever it is read
			if _, seconds := t.Zone(); !ownZone {
				dates.Zone = time.FixedZone("", seconds)
			}
		}
	}
	return clock{dates, sent}
}

func cutOffset(text string) (wall, offset string) {
	if at := strings.IndexAny(text, "+-Z"); at >= 0 {
		return text[:at], text[at:]
	}
	return text, ""
}

// choose returns the first of some fields that has a time of day, else the first
// that has a date, else the time of the message.
func (c clock) choose(texts ...string) string {
	for _, text := range texts {
		if text != "" && !isDate(text) {
			return text
		}
	}
	return cmp.Or(cmp.Or(texts...), c.sent)
}

func isDate(text string) bool {
	wall, _ := cutOffset(text)
	return len(wall) == len("20060102")
}

// time reads the field that choose picks.
func (c clock) time(texts ...string) (time.Time, error) { return c.parse(c.choose(texts...)) }

// issued is like time, but a field that cannot be read is passed over: it only orders versions.
func (c clock) issued(text string) time.Time {
	t, err := c.time(text)
	if err != nil {
		t, _ = c.time()
	}
	return t
}

func (c clock) parse(text string) (time.Time, error) {
	const full = "20060102150405"
	wall, offset := cutOffset(text)
	digits, _, _ := strings.Cut(wall, ".")
	n := len(digits)
	layout := full[:min(n, len(full))]
	if offset != "" {
		layout += "Z0700"
	}
	t, err := time.Parse(layout, wall+strings.Replace(offset, ":", "", 1))
	switch {
	case err != nil || n < len("20060102"):
		return time.Time{}, fmt.Errorf("%q is not an HL7 time such as 20200201080000+0800", text)
	case offset != "":
		return t, nil
	case c.dates.Zone == nil:
		return time.Time{}, fmt.Errorf("the time %q %w, nor has MSH-7", text, sheet.ErrNoZone)
	}
	return c.dates.InZone(t), nil
}

// stamp writes a time for an ID, the same in every zone.
func stamp(t time.Time) string { return strconv.FormatInt(t.UnixMilli(), 10) }
