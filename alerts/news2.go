package alerts

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/wardcast/wardcast/clinical"
)

// news2Step is the change of total that matters: a rise by it pages again, and
// the total must fall this far under the urgent level to clear.
const news2Step = 2

var news2Advice = map[Priority]string{
	Low:    "Ask the ward doctor to review now. Observe at least hourly.",
	Medium: "Urgent review by a clinician skilled in acute illness. Observe at least hourly.",
	High:   "Emergency: call the critical care team. Monitor continuously.",
}

// latestScore scores the newest set of observations, however old it is.
func latestScore(chart *clinical.Chart, window clinical.Span) clinical.Score {
	return clinical.NEWS2(chart, newest(chart, clinical.Scored), window.Duration())
}

// newest returns the time of the last reading of the chosen variables.
func newest(chart *clinical.Chart, chosen func(code string) bool) time.Time {
	last := time.Time{}.UnixMicro()
	for code, series := range chart.Observations() {
		if chosen(code) {
			micros, _ := series.Point(series.Len() - 1)
			last = max(last, micros)
		}
	}
	return time.UnixMicro(last).UTC()
}

// latestScore returns the chart's, which it works out once in a review.
func (r *review) latestScore() clinical.Score {
	if r.score.Scale == 0 {
		r.score = latestScore(r.Chart, r.settings.NEWS2.Window)
	}
	return r.score
}

type news2Detector struct{}

func (news2Detector) scope(s *Settings) Scope { return s.NEWS2.Scope }

func (news2Detector) reads(_ *review, c clinical.Change) bool { return clinical.Scored(c.Code) }

func (news2Detector) find(r *review, e *episode, at time.Time) finding {
	if at.Equal(r.latest) {
		return r.findScore(e, r.latestScore())
	}
	return r.findScore(e, clinical.NEWS2(r.Chart, at, r.settings.NEWS2.Window.Duration()))
}

func (r *review) findScore(e *episode, score clinical.Score) finding {
	s, total := r.settings.NEWS2, score.Total
	f := finding{status: active, at: score.Time, clearAfter: r.settings.ClearAfter.Duration()}
	switch {
	case total >= s.Emergency:
		f.Priority = High
	case total >= s.Urgent:
		f.Priority = Medium
	case score.Red && s.SingleParameter:
		f.Priority = Low
	case e == nil:
		return finding{}
	case total > s.Urgent-news2Step:
		f.status, f.Priority = lingering, Medium
	default:
		f.status = calm
	}
	if f.status != calm {
		total = max(total, s.Urgent)
	}
	f.Marks = map[string]float64{"total": float64(total) / news2Step}
	f.partial = e != nil && slices.ContainsFunc(e.Causes, func(p string) bool { return slices.Contains(score.Missing, p) })
	if f.status == active {
		for _, part := range score.Parts {
			if part.Points > 0 {
				f.causes = append(f.causes, part.Parameter)
			}
		}
		chart, gather := r.Chart, r.settings.Gather.Duration()
		f.news = e != nil && (len(e.Alert.Missing) != len(score.Missing) || e.Alert.Score != float64(score.Total))
		f.whole = len(score.Missing) == 0 &&
			!slices.ContainsFunc(score.Parts, func(p clinical.Part) bool { return score.Time.Sub(p.Time) > gather })
		f.describe = func(a *Alert) {
			describeScore(a, score, clinical.NEWS2(chart, score.Time.Add(-gather-time.Microsecond), s.Window.Duration()))
		}
	}
	return f
}

func describeScore(a *Alert, score, before clinical.Score) {
	a.Score, a.Inputs, a.Missing = float64(score.Total), nil, nil
	var reasons, missing []string
	for _, part := range score.Parts {
		in := input(part.Code, part.Reading)
		a.Inputs = append(a.Inputs, in)
		if part.Points > 0 {
			reasons = append(reasons, fmt.Sprintf("%s (+%d)", in, part.Points))
		}
	}
	for _, parameter := range score.Missing {
		a.Missing, missing = append(a.Missing, parameter), append(missing, label(parameter))
	}
	a.Summary = fmt.Sprintf("NEWS2 %d: %s", score.Total, strings.Join(reasons, ", "))
	a.Advice = news2Advice[a.Priority]
	if len(missing) > 0 {
		a.Summary = fmt.Sprintf("NEWS2 at least %d: %s", score.Total, strings.Join(reasons, ", "))
		a.Advice += " Still to measure: " + strings.Join(missing, ", ") + "."
	}
	a.Trend = "No earlier score to compare with"
	if !before.Time.IsZero() {
		a.Trend = fmt.Sprintf("Was %d, %s earlier", before.Total, roughly(score.Time.Sub(before.Time)))
	}
}
