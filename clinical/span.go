package clinical

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Day and Week are fixed lengths of time; a change of the clocks does not stretch them.
const (
	Day  = 24 * time.Hour
	Week = 7 * Day
)

const maxSpanDays = 36500

// Span is a length of time as people write it: "7d", "48h", "1d12h" or "90s".
type Span time.Duration

// ParseSpan reads a span, which may not be negative.
func ParseSpan(text string) (Span, error) {
	days, rest, hasDays := strings.Cut(strings.ToLower(strings.TrimSpace(text)), "d")
	if !hasDays {
		days, rest = "0", days
	} else if rest == "" {
		rest = "0"
	}
	whole, ok := parseDecimal(days)
	part, err := time.ParseDuration(rest)
	if !ok || err != nil || whole < 0 || part < 0 || whole+part.Hours()/24 > maxSpanDays {
		return 0, fmt.Errorf("%q is not a length of time such as 7d, 48h or 30m", text)
	}
	return Span(time.Duration(whole*float64(Day)) + part), nil
}

// Duration returns the span as a time.Duration.
func (s Span) Duration() time.Duration { return time.Duration(s) }

// String writes the span in the largest unit that divides it.
func (s Span) String() string {
	for i, unit := range [...]time.Duration{Day, time.Hour, time.Minute} {
		if s != 0 && s.Duration()%unit == 0 {
			return strconv.FormatInt(int64(s.Duration()/unit), 10) + "dhm"[i:i+1]
		}
	}
	return s.Duration().String()
}

// MarshalText implements encoding.TextMarshaler.
func (s Span) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Span) UnmarshalText(text []byte) (err error) {
	*s, err = ParseSpan(string(text))
	return err
}
