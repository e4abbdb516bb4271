package alerts

import (
	"fmt"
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
	return later(score.Time, chart.Admitted()).Add(score.Interval())
}

// expectObservations sets the timer of the Overdue rule. A patient who is
// already overdue, as during a back-fill, gets the grace period from now.
func (r *review) expectObservations(score clinical.Score) {
	e, due, grace := r.episodeOf(Overdue), nextObservations(r.Chart, score), r.settings.Overdue.Grace.Duration()
	switch deadline := due.Add(grace); {
	case !r.Chart.Open() || e != nil && r.exclusion(Overdue) != "":
		r.consider(Overdue, e, finding{at: r.Now}, 0)
	case deadline.After(r.Now):
		r.consider(Overdue, e, finding{at: r.Now}, 0)
		r.OverdueAt = deadline
	case e != nil:
		r.consider(Overdue, e, r.overdue(), 0)
	default:
		r.OverdueAt = r.Now.Add(grace)
	}
}

// overdue is the finding once the timer has ended. It is as old as the chart's
// newest event, so that a stay known only from old history pages nobody.
func (r *review) overdue() finding {
	score := latestScore(r.Chart, r.settings.NEWS2.Window)
	f := finding{status: active, grade: grade{Priority: Low}, at: r.Now}
	if r.Now.Sub(r.latest) >= historic {
		f.at = r.latest
	}
	since := r.Now.Sub(later(score.Time, r.Chart.Admitted()))
	f.describe = func(a *Alert) {
		a.Summary = fmt.Sprintf("Observations are overdue: none for %s", roughly(since))
		a.Trend, a.Advice = "None since admission", "Take a full set of observations."
		if !score.Time.IsZero() {
			a.Trend = fmt.Sprintf("The last NEWS2 was %d, which asks for a set every %s", score.Total, roughly(score.Interval()))
		}
	}
	return f
}
