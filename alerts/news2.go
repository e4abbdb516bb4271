package alerts

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/wardcast/wardcast/clinical"
)

// news2Step is the change of total that matters: a rise by it pages again, and
// the total must fall this far under the urgent level to clear.
const news2Step = 2

// conflictSpan is how much later a milder set may be dated, and a dangerous one that arrives behind it still page.
const conflictSpan = 2 * time.Hour

var news2Advice = map[Priority]string{
	Low:    "Ask the ward doctor to review now. Observe at least hourly.",
	Medium: "Urgent review by a clinician skilled in acute illness. Observe at least hourly.",
	High:   "Emergency: call the critical care team. Monitor continuously.",
}

// latestScore scores the newest set of observations, however old it is.
func latestScore(chart *clinical.Chart, window clinical.Span) clinical.Score {
	return clinical.NEWS2(chart, newestVital(chart), window.Duration())
}

// newestVital returns the time of the last reading that bears on NEWS2, usable or not.
func newestVital(chart *clinical.Chart) time.Time {
	last := newest(chart, clinical.Scored)
	for code, reading := range chart.Doubts(chart.Last().Add(clinical.Week)) {
		if clinical.Scored(code) {
			last = later(last, reading.Time)
		}
	}
	return last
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
	if !at.Equal(r.latest) {
		return r.findScore(e, r.Chart, clinical.NEWS2(r.Chart, at, r.settings.NEWS2.Window.Duration()))
	}
	f := r.findScore(e, r.Chart, r.latestScore())
	// The latest set is no news if the stay has ended, or if the alert was raised in spite of it.
	stale := e.live() && !f.at.After(e.HiddenBy) && !f.worseThan(e.Base) && !r.changed(func(c clinical.Change) bool { return c.Withdrawn })
	if stale || r.ended() {
		f = finding{status: lingering, partial: true, at: f.at}
	}
	for _, c := range r.Changed {
		if hidden := r.findHidden(e, c); hidden.status == active && (f.status != active || hidden.worseThan(f.grade)) {
			f = hidden
		}
	}
	return f
}

// findHidden scores the set of a reading that has just come, if the reading has points and the chart's latest set leaves it out.
func (r *review) findHidden(e *episode, c clinical.Change) finding {
	if recent := r.isNews(c) && r.Now.Sub(c.Since) < historic; !clinical.Scored(c.Code) || !recent && !r.mayBeMisdated(e, c) {
		return finding{}
	}
	latest := r.latestScore()
	counted := slices.ContainsFunc(latest.Parts, func(p clinical.Part) bool { return p.Code == c.Code })
	if counted && !c.Since.Before(latest.Time) && c.Elsewhere == nil && !r.ended() {
		return finding{}
	}
	return r.findSetOf(e, c, latest)
}

// findSetOf scores the set of a reading that the latest score leaves out.
func (r *review) findSetOf(e *episode, c clinical.Change, latest clinical.Score) finding {
	chart := cmp.Or(c.Elsewhere, r.Chart)
	score := clinical.NEWS2(chart, c.Since, r.settings.NEWS2.Window.Duration())
	f := r.findScore(e, chart, score)
	if f.status != active || !slices.ContainsFunc(score.Parts, func(p clinical.Part) bool { return p.Code == c.Code && p.Points > 0 }) {
		return finding{}
	}
	f.hiddenBy, f.partial, f.news = latest.Time, true, true
	discharged, _, _ := r.Chart.Discharged()
	switch {
	case c.Since.Before(discharged):
		f.muted = MutedDischarged
	case latest.Time.Sub(c.Since) > conflictSpan:
		f.muted = MutedSuperseded
	}
	describe := f.describe
	f.describe = func(a *Alert) {
		describe(a)
		if c.Disputed {
			a.Summary += ". " + label(c.Code) + ": " + r.disputeText(c.Code, c.InForce)
		}
		if latest.Time.After(c.Since) {
			r.describeConflict(a, score, latest)
		}
	}
	return f
}

// describeConflict adds the milder set that is dated after the alert's own.
func (r *review) describeConflict(a *Alert, own, milder clinical.Score) {
	var readings []string
	for _, part := range milder.Parts {
		if part.Time.After(own.Time) {
			in := input(part.Code, part.Reading)
			a.Inputs = append(a.Inputs, in)
			if slices.ContainsFunc(own.Parts, func(p clinical.Part) bool { return p.Parameter == part.Parameter && p.Points > 0 }) {
				readings = append(readings, r.word(in))
			}
		}
	}
	a.Summary += fmt.Sprintf(". A set dated %s later scores %d", roughly(milder.Time.Sub(own.Time)), milder.Total)
	if readings != nil {
		a.Summary += ": " + strings.Join(readings, ", ")
	}
	a.Advice = "The two sets disagree, so take a fresh set now. " + a.Advice
}

func (r *review) findScore(e *episode, chart *clinical.Chart, score clinical.Score) finding {
	counted, accepted := r.withoutAccepted(score)
	s, total := r.settings.NEWS2, counted.Total
	f := finding{status: active, at: score.Time, clearAfter: r.settings.ClearAfter.Duration()}
	var extremes []string
	for _, part := range counted.Parts {
		if part.Points > 0 && r.settings.Vitals.Limits.mark(part.Code, part.Value) >= extremeMark {
			extremes = append(extremes, part.Parameter)
		}
	}
	switch {
	case total >= s.Emergency, extremes != nil:
		f.Priority = High
	case total >= s.Urgent:
		f.Priority = Medium
	case counted.Red && s.SingleParameter:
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
	for _, parameter := range extremes {
		f.Marks[parameter] = 1
	}
	f.partial = e != nil && slices.ContainsFunc(e.Causes, func(p string) bool { return slices.Contains(score.Missing, p) })
	if f.status == active {
		for _, part := range counted.Parts {
			if part.Points > 0 {
				f.causes, f.at = append(f.causes, part.Parameter), r.countsFrom(part.Code, part.Value, f.at)
			}
		}
		gather := r.settings.Gather.Duration()
		f.news = e != nil && (len(e.Alert.Missing) != len(score.Missing) || e.Alert.Score != float64(score.Total))
		f.whole = len(score.Missing) == 0 &&
			!slices.ContainsFunc(score.Parts, func(p clinical.Part) bool { return score.Time.Sub(p.Time) > gather })
		f.describe = func(a *Alert) {
			r.describeScore(a, score, clinical.NEWS2(chart, score.Time.Add(-gather-time.Microsecond), s.Window.Duration()))
			r.describeAccepted(a, accepted)
			if extremes != nil {
				a.Summary += ". Life-threatening: " + labels(extremes)
			}
		}
	}
	return f
}

func (r *review) describeScore(a *Alert, score, before clinical.Score) {
	a.Score, a.Inputs, a.Missing = float64(score.Total), nil, nil
	var reasons []string
	for _, part := range score.Parts {
		in := input(part.Code, part.Reading)
		a.Inputs = append(a.Inputs, in)
		if part.Points > 0 {
			reasons = append(reasons, fmt.Sprintf("%s (+%d)", r.word(in), part.Points))
		}
	}
	a.Missing = append(a.Missing, score.Missing...)
	a.Summary = fmt.Sprintf("NEWS2 %d: %s", score.Total, strings.Join(reasons, ", "))
	a.Advice = news2Advice[a.Priority]
	if len(a.Missing) > 0 {
		a.Summary = fmt.Sprintf("NEWS2 at least %d: %s", score.Total, strings.Join(reasons, ", "))
		a.Advice += " Still to measure: " + labels(a.Missing) + "."
	}
	a.Trend = "No earlier score to compare with"
	if !before.Time.IsZero() {
		a.Trend = fmt.Sprintf("Was %d, %s earlier", before.Total, roughly(score.Time.Sub(before.Time)))
	}
}
