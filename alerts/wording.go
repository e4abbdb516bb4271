package alerts

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/wardcast/wardcast/clinical"
)

func input(code string, r clinical.Reading) Input {
	return Input{code, r.Value.String(), r.Unit, r.Time}
}

// String writes the reading for people: "Pulse 131 /min".
func (in Input) String() string {
	if in.Code == "oxygen" {
		return "On " + in.Value
	}
	unit := in.Unit
	if plain, ok := map[string]string{"Cel": "°C", "[pH]": "", "mm[Hg]": "mmHg", "10*9/L": "×10⁹/L"}[unit]; ok {
		unit = plain
	}
	return strings.TrimSpace(label(in.Code) + " " + short(clinical.ParseValue(in.Value)) + " " + unit)
}

func label(code string) string { return clinical.Standard().Label(code) }

func labels(codes []string) string {
	names := make([]string, len(codes))
	for i, code := range codes {
		names[i] = label(code)
	}
	return strings.Join(names, ", ")
}

// short drops the decimals that a conversion of units leaves.
func short(v clinical.Value) string {
	x, isNumber := v.Float()
	if !isNumber || math.Abs(x) < 0.1 {
		return v.String()
	}
	scale := 100.0
	if math.Abs(x) >= 10 {
		scale = 10
	}
	return v.Comparator() + strconv.FormatFloat(math.Round(x*scale)/scale, 'f', -1, 64)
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
