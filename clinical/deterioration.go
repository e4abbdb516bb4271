package clinical

import (
	"slices"
	"strings"
	"time"
)

// Escalations returns the times of the stay's moves from ward to intensive care, in order.
func (c *Chart) Escalations() []time.Time {
	var times []time.Time
	for i := 1; i < len(c.moves); i++ {
		if c.moves[i].Level == ICU && c.moves[i-1].Level != ICU {
			times = append(times, c.moves[i].Time)
		}
	}
	return times
}

// Setbacks returns the times of the deteriorations other than death, in order:
// each escalation, and each of the named outcomes that a site counts as one.
func (c *Chart) Setbacks(counted ...string) []time.Time {
	times := c.Escalations()
	for _, outcome := range counted {
		times = append(times, c.Happened(outcome).Times()...)
	}
	slices.SortFunc(times, time.Time.Compare)
	return slices.CompactFunc(times, time.Time.Equal)
}

// Deteriorations returns the times of the setbacks, and then of death.
func (c *Chart) Deteriorations(counted ...string) []time.Time {
	times := c.Setbacks(counted...)
	if at, outcome, _ := c.Discharged(); outcome == Died {
		times = append(times, at)
	}
	return times
}

// Ended returns when the stay ended, if it is known to have. A stay that a
// readmission closed has no known end, and is only followed up to [Chart.Last].
func (c *Chart) Ended() (time.Time, bool) {
	at, outcome, discharged := c.Discharged()
	return at, discharged && outcome != Readmitted
}

// Followed returns the last moment that the chart speaks of: its known end, or else its last event.
func (c *Chart) Followed() time.Time {
	if end, ended := c.Ended(); ended {
		return end
	}
	return c.Last()
}

// Times returns the time of each reading.
func (s *Series) Times() []time.Time {
	times := make([]time.Time, s.Len())
	for i := range times {
		times[i] = s.At(i).Time
	}
	return times
}

// AnyWithin reports whether one of the times is after from, up to and including until.
func AnyWithin(times []time.Time, from, until time.Time) bool {
	for _, t := range times {
		if t.After(from) && !t.After(until) {
			return true
		}
	}
	return false
}

// OutcomeName spells the name of an outcome as charts hold it: "Cardiac arrest" is cardiac_arrest.
func OutcomeName(text string) string { return strings.Join(strings.Fields(strings.ToLower(text)), "_") }
