package planning

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// pair matches a name and its number, up to the next pair. A name in double quotes may hold
// anything, with its own quotes doubled. A bare one may hold commas, but none after an equals sign.
var pair = regexp.MustCompile(`^\s*(?:"((?:[^"]|"")*)"\s*|([^=]*(?:=[^,]*?)??))=([^=,]*)(?:,|$)`)

// ParsePairs reads "NAME=N,NAME=N", the form in which flags and URLs give Ages and Closed.
func ParsePairs[N int | float64](text string) (map[string]N, error) {
	pairs := map[string]N{}
	for strings.TrimSpace(text) != "" {
		match := pair.FindStringSubmatch(text)
		if match == nil {
			return nil, notAPair(text)
		}
		x, err := strconv.ParseFloat(strings.TrimSpace(match[3]), 64)
		name := strings.ReplaceAll(match[1], `""`, `"`) + strings.TrimSpace(match[2])
		if err != nil || float64(N(x)) != x || name == "" {
			return nil, notAPair(strings.TrimSuffix(match[0], ","))
		}
		pairs[name] += N(x)
		text = text[len(match[0]):]
	}
	return pairs, nil
}

func notAPair(text string) error {
	return fmt.Errorf("%w: %q is not a name and a count, such as icu=2", ErrQuery, text)
}

// Describe says in words what a scenario changes. It is empty if that is nothing.
func (s *Scenario) Describe() string {
	var parts []string
	say := func(applies bool, format string, args ...any) {
		if applies {
			parts = append(parts, fmt.Sprintf(format, args...))
		}
	}
	if s.PerDay != nil {
		say(true, "%s admissions a day", exact(*s.PerDay))
	}
	say(s.Admissions != 0, "admissions %+g%%", round(100*s.Admissions))
	say(s.Doubling > 0, "admissions double in %g days", s.Doubling)
	say(s.Doubling < 0, "admissions halve in %g days", -s.Doubling)
	if mix, _ := s.ageMix(); mix != nil {
		for i, band := range AgeBands() {
			say(mix[i] > 0, "%g%% aged %s", math.Round(100*mix[i]), band)
		}
	}
	say(s.Stays != 0, "stays %+g%%", round(100*s.Stays))
	for _, key := range slices.Sorted(maps.Keys(s.Closed)) {
		say(s.Closed[key] != 0, "%d closed in %s", s.Closed[key], ParsePlace(key).Name())
	}
	return strings.Join(parts, "; ")
}
