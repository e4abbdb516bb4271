package clinical

import "time"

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

// Deteriorations returns the times of each escalation and of death, in order.
func (c *Chart) Deteriorations() []time.Time {
	times := c.Escalations()
	if at, outcome, _ := c.Discharged(); outcome == Died {
		times = append(times, at)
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
