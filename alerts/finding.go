package alerts

import (
	"maps"
	"time"
)

// A status is what the newest readings say of a problem.
type status int

const (
	calm      status = iota // well clear of the threshold
	lingering               // short of the threshold, but too near to call it over
	active
	unknown // the rule cannot tell, and its episode stays as it is
)

// A finding is one rule's reading of a chart.
type finding struct {
	status status
	grade
	at time.Time // of the newest reading behind it
	// clearAfter is how long findings must stay calm before the alert clears.
	clearAfter time.Duration
	// again is when the rule is to be applied next if the chart does not change; zero for never.
	again time.Time
	// causes name the variables that make an active finding so.
	causes []string
	// criticals and hiddenBy are for the episode to remember; see there.
	criticals []critical
	hiddenBy  time.Time
	// muted says why these readings page nobody, if the rule has a reason.
	muted string
	// hold delays a new alert's first page, which is not sent if the problem passes meanwhile.
	hold time.Duration
	// anew is set if the finding raises a new alert even where a person has just resolved the last.
	anew bool
	// partial is set when something that caused the alert has not been measured
	// lately. Such a finding can show worsening, but not improvement.
	partial bool
	// whole is set when a set of observations has nothing more to wait for.
	whole bool
	// news is set when the alert's texts are out of date in a way that the grade does not show.
	news bool
	// describe fills in an active finding's texts and inputs. It is called only
	// for a notice, so that a quiet review formats nothing.
	describe func(*Alert)
}

// A grade says how bad a problem is.
type grade struct {
	Priority Priority `json:"priority"`
	// Marks measure each side of the problem, on a scale where a difference of 1
	// matters clinically. An absent mark is 0. The map is never changed.
	Marks map[string]float64 `json:"marks,omitempty"`
}

// exceeds reports whether any mark is at least margin above the other's.
func (g grade) exceeds(other grade, margin float64) bool {
	const rounding = 1e-9
	for side, mark := range g.Marks {
		if mark-other.Marks[side] >= margin-rounding {
			return true
		}
	}
	return false
}

func (g grade) worseThan(other grade) bool {
	return g.Priority.Rank() > other.Priority.Rank() || g.exceeds(other, 1)
}

// upper returns the worse of two grades on each side.
func (g grade) upper(other grade) grade {
	marks := map[string]float64{}
	maps.Copy(marks, g.Marks)
	for side, mark := range other.Marks {
		marks[side] = max(marks[side], mark)
	}
	if other.Priority.Rank() > g.Priority.Rank() {
		g.Priority = other.Priority
	}
	return grade{g.Priority, marks}
}

// lower returns the better of two grades on each side.
func (g grade) lower(other grade) grade {
	marks := map[string]float64{}
	for side, mark := range g.Marks {
		if theirs, ok := other.Marks[side]; ok {
			marks[side] = min(mark, theirs)
		}
	}
	if other.Priority.Rank() < g.Priority.Rank() {
		g.Priority = other.Priority
	}
	return grade{g.Priority, marks}
}
