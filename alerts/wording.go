package alerts

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/wardcast/wardcast/clinical"
)

func input(code string, r clinical.Reading) Input {
	return Input{Code: code, Value: r.Value.String(), Unit: r.Unit, Time: r.Time}
}

// word writes a reading for people, in the hospital's units: "Pulse 131 /min".
func (r *review) word(in Input) string {
	return in.word(r.units, r.settings.Labs.Limits[in.Code])
}

func (in Input) word(units clinical.Units, limit Limit) string {
	if in.Code == "oxygen" {
		return "On " + in.Value
	}
	return label(in.Code) + " " + units.Write(in.Code, clinical.ParseValue(in.Value), in.Unit, limit.Ranges()...)
}

// String returns the reading's Text or, without one, writes it in the catalogue's units.
func (in Input) String() string { return cmp.Or(in.Text, in.word(nil, Limit{})) }

func label(code string) string { return clinical.Standard().Label(code) }

func labels(codes []string) string {
	names := make([]string, len(codes))
	for i, code := range codes {
		names[i] = label(code)
	}
	return strings.Join(names, ", ")
}

func roughly(d time.Duration) string {
	switch {
	case d < time.Minute:
		return fmt.Sprintf("%.0f s", d.Seconds())
	case d == time.Hour, d >= 2*time.Hour && d < 2*clinical.Day:
		return fmt.Sprintf("%.0f h", d.Hours())
	case d < 2*time.Hour:
		return fmt.Sprintf("%.0f min", d.Minutes())
	}
	return fmt.Sprintf("%.0f days", d.Hours()/24)
}

// Staleness says how old the alert's newest reading was at this revision, if that is over a quarter of an hour.
func (a Alert) Staleness() string {
	var taken time.Time
	for _, in := range a.Inputs {
		taken = later(taken, in.Time)
	}
	if age := a.Updated.Sub(taken); len(a.Inputs) > 0 && age > 15*time.Minute {
		return "Measured " + roughly(age) + " ago"
	}
	return ""
}
