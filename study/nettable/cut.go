package nettable

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/wardcast/wardcast/dbn"
)

// Cut cuts the named columns into bins. Each is given as a count of bins, or
// as limits with ".." between them; the name "*" is every continuous column.
func Cut(t *dbn.Table, bins map[string]string) error {
	names, specs := namesOf(t.Variables()), map[int]string{}
	for name, spec := range bins {
		at := match(names, name)
		if at < 0 && name != "*" {
			return fmt.Errorf("%w: there is no column %q to cut", dbn.ErrUnknown, name)
		}
		specs[at] = spec
	}
	for i, c := range t.Columns {
		spec, ok := specs[i]
		if !ok && !c.Discrete() {
			spec, ok = specs[-1]
		}
		if !ok {
			continue
		}
		limits, err := parseBins(spec, c.Values)
		if err != nil {
			return fmt.Errorf("bins of %s: %w", c.Name, err)
		}
		if t.Columns[i], err = limits.Cut(c); err != nil {
			return err
		}
	}
	return nil
}

func parseBins(spec string, values []float64) (limits dbn.Bins, err error) {
	if count, err := strconv.Atoi(spec); err == nil && count >= 2 && count <= dbn.MaxStates {
		return dbn.EqualCounts(values, count), nil
	}
	for text := range strings.SplitSeq(strings.TrimSuffix(spec, ".."), "..") {
		limit, err := strconv.ParseFloat(text, 64)
		if err != nil || !strings.Contains(spec, "..") {
			return nil, fmt.Errorf("%q is neither a count such as 4, nor limits such as 40..60..80 or, for one, 38.. with its dots", spec)
		}
		limits = append(limits, limit)
	}
	return limits, nil
}
