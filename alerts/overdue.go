package alerts

import (
	"fmt"
	"slices"
	"time"

	"github.com/wardcast/wardcast/clinical"
)

// NextObservations returns when the patient's next observations are due, by
// the last NEWS2. It is the zero time if the Overdue rule does not apply.
func (r Rules) NextObservations(chart *clinical.Chart, at time.Time) time.Time {
	s := r.For(chart.PlaceAt(at).Ward)
	if !chart.Open() || s.Overdue.excludes(chart, at) != "" {
		return time.Time{}
	}
	return nextObservations(chart, latestScore(chart, s.NEWS2.Window))
}

func nextObservations(chart *clinical.Chart, score clinical.Score) time.Time {
	return later(lastSet(chart), chart.Admitted()).Add(score.Interval())
}

// setSize is how many of the six vital signs make a set of observations.
const setSize = 4

// lastSet returns the latest time since which setSize vital signs have been measured, or the zero time.
func lastSet(chart *clinical.Chart) time.Time {
	last := func(code string) time.Time {
		reading, _ := chart.Observed(code).Latest(chart.Last())
		return reading.Time
	}
	times := [...]time.Time{
		last("resp_rate"), last("spo2"), last("systolic_bp"), last("heart_rate"), last("temperature"),
		later(last("consciousness"), last("gcs")),
	}
	slices.SortFunc(times[:], time.Time.Compare)
	return times[len(times)-setSize]
}

type overdueDetector struct{}

func (overdueDetector) scope(s *Settings) Scope { return s.Overdue.Scope }

func (overdueDetector) reads(_ *review, c clinical.Change) bool { return clinical.Scored(c.Code) }

// find gives a patient who is already overdue, as during a back-fill, the grace period from now.
func (overdueDetector) find(r *review, e *episode, _ time.Time) finding {
	grace := r.settings.Overdue.Grace.Duration()
	switch deadline := nextObservations(r.Chart, r.latestScore()).Add(grace); {
	case !r.Chart.Open() || r.exclusion(Overdue) != "":
		return finding{at: r.Now}
	case deadline.After(r.Now):
		return finding{at: r.Now, again: deadline}
	case e == nil && !r.isDue(r.timer(Overdue)):
		return finding{status: unknown, again: sooner(r.timer(Overdue), r.Now.Add(grace))}
	}
	return r.overdue()
}

// overdue is the finding once the timer has ended. It is as old as the chart's
// newest event, so that a stay known only from old history pages nobody.
func (r *review) overdue() finding {
	score := r.latestScore()
	f := finding{status: active, grade: grade{Priority: Low}, at: r.Now}
	if r.Now.Sub(r.latest) >= historic {
		f.at = r.latest
	}
	set := lastSet(r.Chart)
	since := r.Now.Sub(later(set, r.Chart.Admitted()))
	f.describe = func(a *Alert) {
		a.Summary = fmt.Sprintf("Observations are overdue: no full set for %s", roughly(since))
		a.Trend, a.Advice = "None since admission", "Take a full set of observations."
		if !set.IsZero() {
			a.Trend = fmt.Sprintf("The last NEWS2 was %d, which asks for a set every %s", score.Total, roughly(score.Interval()))
		}
	}
	return f
}
