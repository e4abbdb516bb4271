package hl7

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/wardcast/wardcast/internal/sheet"
)

// clock reads a message's times: by a field's own offset, else by MSH-7's, else in the sender's zone.
type clock struct {
	zone *time.Location
	sent string // MSH-7
}

func newClock(sent string, zone *time.Location) clock {
	if _, offset := cutOffset(sent); offset != "" {
		if t, err := time.Parse("-0700", offset); err == nil {
			_, seconds := t.Zone()
			zone = time.FixedZone("", seconds)
		}
	}
	return clock{zone, sent}
}

func cutOffset(text string) (wall, offset string) {
	if at := strings.IndexAny(text, "+-Z"); at >= 0 {
		return text[:at], text[at:]
	}
	return text, ""
}

// time reads the first of some fields that has a time of day, else the first
// that has a date, else the time of the message.
func (c clock) time(texts ...string) (time.Time, error) {
	for _, text := range texts {
		if wall, _ := cutOffset(text); text != "" && len(wall) != len("20060102") {
			return c.parse(text)
		}
	}
	return c.parse(cmp.Or(cmp.Or(texts...), c.sent))
}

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
	t, err := time.Parse(layout, text)
	switch {
	case err != nil || n < len("20060102"):
		return time.Time{}, fmt.Errorf("%q is not an HL7 time such as 20200201080000+0800", text)
	case offset != "":
		return t, nil
	case c.zone == nil:
		return time.Time{}, fmt.Errorf("the time %q %w, nor has MSH-7", text, sheet.ErrNoZone)
	}
	return sheet.InZone(t, c.zone), nil
}

// stamp writes a time for an ID, the same in every zone.
func stamp(t time.Time) string { return strconv.FormatInt(t.UnixMilli(), 10) }
