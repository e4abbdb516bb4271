package report

import (
	"cmp"
	"math/bits"
	"slices"
	"sync"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/clinical"
)

const (
	minute Instant = 60
	day            = 24 * 60 * minute
	// setSize is how many of the six vital signs make a set, as for the Overdue rule.
	setSize = 4
	// setLength is how long readings go on adding to a set, so that a monitor's stream is not a set each second.
	setLength = 15 * minute
)

// vitalSigns gives each variable its bit among the six.
var vitalSigns = map[string]uint{"resp_rate": 1, "spo2": 2, "systolic_bp": 4, "heart_rate": 8, "temperature": 16, "consciousness": 32, "gcs": 32}

// standardRules say who is to be observed. A hospital's own would make a digest depend on when it was made.
var standardRules = sync.OnceValue(alerts.Defaults)

// A Wait is for the next set of observations, from the last or from admission.
type Wait struct {
	Due, Ended Instant
	// Met is set if a set ended it, and not the end of the stay or a move to intensive care.
	Met bool
}

// moment is when the wait is counted.
func (w Wait) moment() Instant { return min(w.Due, w.Ended) }

// A set was complete at one moment, and calls for the next within an interval.
type set struct{ at, interval Instant }

func sets(chart *clinical.Chart) (all []set) {
	type reading struct {
		at   time.Time
		sign uint
	}
	var readings []reading
	for code, sign := range vitalSigns {
		for _, at := range chart.Observed(code).Times() {
			readings = append(readings, reading{at, sign})
		}
	}
	slices.SortFunc(readings, func(a, b reading) int { return cmp.Or(a.at.Compare(b.at), cmp.Compare(a.sign, b.sign)) })
	var seen uint
	for i := 0; i < len(readings); i++ {
		seen |= readings[i].sign
		if bits.OnesCount(seen) < setSize {
			continue
		}
		complete := readings[i].at.Unix()
		for i+1 < len(readings) && readings[i+1].at.Unix() < complete+setLength {
			i++
		}
		all, seen = append(all, set{complete, intervalAt(chart, readings[i].at)}), 0
	}
	return all
}

func intervalAt(chart *clinical.Chart, at time.Time) Instant {
	return Instant(clinical.NEWS2(chart, at, clinical.NEWS2Window).Interval().Seconds())
}

// waits returns those of a stay in order, but for any that fell due while the patient was not to be observed.
// History that has no set at all is taken to have been loaded without its observations.
func waits(chart *clinical.Chart, watched Instant) (all []Wait) {
	admitted, ended, taken := chart.Admitted().Unix(), end(chart), sets(chart)
	last := set{admitted, intervalAt(chart, chart.Admitted())}
	if len(taken) == 0 {
		last.at = watched
	}
	escalations := chart.Escalations()
	add := func(w Wait) {
		if i := slices.IndexFunc(escalations, func(t time.Time) bool { return t.Unix() >= last.at }); i >= 0 && escalations[i].Unix() < w.Ended {
			w.Ended, w.Met = escalations[i].Unix(), false
		}
		if (w.Met || w.Due < w.Ended) && standardRules().Exclusions(chart, time.Unix(w.moment()-1, 0))[alerts.Overdue] == "" {
			all = append(all, w)
		}
	}
	for _, next := range taken {
		if next.at > ended {
			break
		}
		if next.at > admitted {
			add(Wait{last.at + last.interval, next.at, true})
		}
		last = set{max(next.at, admitted), next.interval}
	}
	add(Wait{last.at + last.interval, ended, false})
	return all
}
