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

func (r *review) reviewVitals() {
	scored, timed := r.concerns(NEWS2), r.concerns(Overdue)
	r.OverdueAt = time.Time{}
	if !scored && !timed {
		return
	}
	score := latestScore(r.Chart, r.settings.NEWS2.Window)
	if scored {
		r.reviewNEWS2(score)
	}
	if timed {
		r.expectObservations(score)
	}
}

func (r *review) reviewNEWS2(score clinical.Score) {
	e := r.episodeOf(NEWS2)
	f := r.findNEWS2(e, score)
	if r.recheck(e, f, func(at time.Time) finding { return r.findNEWS2(e, r.scoreAt(at)) }) {
		if e.Scored = nil; f.status != active {
			return
		}
	} else {
		r.consider(NEWS2, e, f, r.settings.ClearAfter)
	}
	if e = r.episodeOf(NEWS2); e != nil && f.status == active {
		for _, part := range score.Parts {
			if part.Points > 0 && !slices.Contains(e.Scored, part.Parameter) {
				e.Scored = append(e.Scored, part.Parameter)
			}
		}
	}
}

func (r *review) scoreAt(at time.Time) clinical.Score {
	return clinical.NEWS2(r.Chart, at, r.settings.NEWS2.Window.Duration())
}

func (r *review) findNEWS2(e *episode, score clinical.Score) finding {
	s, total := r.settings.NEWS2, score.Total
	f := finding{status: active, at: score.Time}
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
	f.partial = e != nil && slices.ContainsFunc(e.Scored, func(p string) bool { return slices.Contains(score.Missing, p) })
	if f.status == active {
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
