package alerts

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/wardcast/wardcast/alerts/criteria"
	"github.com/wardcast/wardcast/clinical"
)

// definedDetector applies a rule that is written as data.
type definedDetector struct{ rule *criteria.Rule }

func (d definedDetector) scope(s *Settings) Scope { return Scope{Enabled: s.Enables(d.rule)} }

func (d definedDetector) reads(_ *review, c clinical.Change) bool { return d.rule.Reads(c.Code) }

// find judges the latest readings, and also the moment of each that came late, as a newer one may hide it.
func (d definedDetector) find(r *review, e *episode, at time.Time) finding {
	latest := d.rule.Judge(r.Record, r.Chart, at)
	var worst criteria.Result
	if !r.ended() {
		worst = latest
	}
	var cause critical // the arrival that the worst result rests on, if there is one
	for _, a := range d.arrivals(r, e, latest.Time) {
		result := latest
		if r.ended() || a.Disputed || !latest.RestsOn(a.Code, a.Time) {
			result = d.rule.Judge(r.Record, a.chart, a.Time)
		}
		same := result.Time.Equal(worst.Time) && !gradeOf(worst).worseThan(gradeOf(result))
		if result.RestsOn(a.Code, a.Time) && (gradeOf(result).worseThan(gradeOf(worst)) || same && (!a.Disputed || !worst.Met())) {
			worst, cause = result, a.critical
		}
	}

	f := finding{at: cmp.Or(later(worst.Time, cause.Reported), at), grade: gradeOf(worst)}
	if !d.rule.OnlyTests() {
		f.clearAfter = r.settings.ClearAfter.Duration()
	}
	f.partial = e != nil && slices.ContainsFunc(e.Causes, func(code string) bool { return slices.Contains(worst.Missing, code) })
	if !worst.Met() {
		if d.lingers(e, latest) && !r.ended() {
			f.status = lingering
		}
		return f
	}
	f.status, f.causes, f.whole = active, worst.Causes, len(d.rule.Measured()) == 1
	if cause.Code != "" {
		f.criticals = []critical{cause}
	}
	hidden := latest.Time.Sub(worst.Time)
	switch discharged, _, _ := r.Chart.Discharged(); {
	case !d.rule.IsVital(cause.Code): // a test pages however late it is
	case worst.Time.Before(discharged):
		f.muted = MutedDischarged
	case hidden > conflictSpan:
		f.muted = MutedSuperseded
	}
	f.partial = f.partial || hidden > 0
	f.news = e != nil && d.outdates(&e.Alert, worst)
	f.describe = func(a *Alert) {
		d.describe(r, a, worst)
		switch {
		case cause.Disputed:
			a.Summary += ". " + label(cause.Code) + ": " + r.disputeText(cause.Code, cause.InForce)
		case hidden > 0:
			a.Summary += ". Readings dated " + roughly(hidden) + " later are milder"
		default:
			return
		}
		a.Advice = strings.TrimSpace("The readings disagree, so measure again now. " + a.Advice)
	}
	return f
}

func gradeOf(result criteria.Result) grade { return grade{Priority(result.Priority), result.Marks} }

// An arrival is a reading that was news when it came, with a chart that holds it.
type arrival struct {
	critical
	chart *clinical.Chart
}

// arrivals returns the readings that have just come, after those that the episode remembers and that have not been repeated.
func (d definedDetector) arrivals(r *review, e *episode, newest time.Time) (list []arrival) {
	if e != nil {
		for _, c := range e.Criticals {
			// One that no later reading of its variable hides is judged with the latest ones.
			last, _ := r.Chart.Observed(c.Code).Latest(r.latest)
			if chart := r.holderOf(c); chart != nil && (!last.Time.Equal(c.Time) || !newest.After(c.After)) {
				list = append(list, arrival{c, chart})
			}
		}
	}
	for _, c := range r.Changed {
		if c.Kind != clinical.Observation || !slices.Contains(d.rule.Measured(), c.Code) {
			continue
		}
		list = slices.DeleteFunc(list, func(old arrival) bool {
			if c.Withdrawn {
				return old.is(c.Code, c.Since, c.Value)
			}
			return old.Code == c.Code && c.Since.After(old.After) && !c.Disputed
		})
		if r.isNews(c) {
			list = append(list, arrival{critical{
				Code: c.Code, Reading: clinical.Reading{Value: c.Value, Unit: c.Unit, Time: c.Since.UTC()},
				Reported: sooner(c.Reported, r.present()).UTC(), After: later(newest, c.Since).UTC(), Disputed: c.Disputed, InForce: c.InForce,
			}, cmp.Or(c.Elsewhere, r.Chart)})
		}
	}
	return list
}

// holderOf returns a chart that has a remembered reading, or nil if the reading is no longer the patient's.
func (r *review) holderOf(c critical) *clinical.Chart {
	event := clinical.Event{Time: c.Time, Kind: clinical.Observation, Code: c.Code, Value: c.Value, Unit: c.Unit}
	switch {
	case r.Chart.Has(&event):
		return r.Chart
	case c.Disputed:
		return r.Chart.With(event)
	case r.Record != nil:
		for chart := range r.Record.Own {
			if chart.Has(&event) {
				return chart
			}
		}
	}
	return nil
}

// lingers reports whether a value that had changed has yet to come half way back. A
// creatinine that stays high stops meeting its criteria after some days, but has not recovered.
func (d definedDetector) lingers(e *episode, latest criteria.Result) bool {
	if d.rule.Change == nil || !e.live() || e.Alert.Muted == MutedHistory || len(e.Alert.Inputs) == 0 {
		return false
	}
	number := func(text string) float64 { x, _ := clinical.ParseValue(text).Float(); return x }
	baseline := e.Alert.Inputs[len(e.Alert.Inputs)-1]
	shown := e.Alert.Inputs[slices.IndexFunc(e.Alert.Inputs, func(in Input) bool { return in.Code == baseline.Code })]
	return slices.ContainsFunc(latest.Inputs, func(now criteria.Input) bool {
		x, _ := now.Value.Float()
		return now.Code == baseline.Code && (x-number(baseline.Value))/(number(shown.Value)-number(baseline.Value)) > 0.5
	})
}

// outdates reports whether a result calls for new texts. Each new test does, but vital signs may come every second.
func (d definedDetector) outdates(a *Alert, result criteria.Result) bool {
	unseen := func(in criteria.Input) bool { return in.Counts && !a.shows(input(in.Code, in.Reading)) }
	return a.Title != d.rule.Label || a.Score != float64(result.Total) || len(a.Missing) != len(result.Missing) ||
		d.rule.OnlyTests() && (slices.ContainsFunc(result.Inputs, unseen) || result.Baseline != nil && unseen(*result.Baseline))
}

// describe puts a change's baseline last among the inputs.
func (d definedDetector) describe(r *review, a *Alert, result criteria.Result) {
	a.Title, a.Version, a.Advice = d.rule.Label, d.rule.Version, strings.TrimSpace(d.rule.Advice)
	a.Score, a.Missing, a.Inputs, a.Trend = float64(result.Total), result.Missing, nil, ""
	var reasons []string
	for _, reading := range result.Inputs {
		in := input(reading.Code, reading.Reading)
		a.Inputs = append(a.Inputs, in)
		switch {
		case reading.Points > 0:
			reasons = append(reasons, fmt.Sprintf("%s (+%d)", r.word(in), reading.Points))
		case reading.Counts:
			reasons = append(reasons, r.word(in))
		}
	}
	a.Summary = d.rule.Label
	if verdict := Verdict(d.rule, result); verdict != "" {
		a.Summary += ", " + verdict
	}
	a.Summary += ": " + strings.Join(reasons, ", ")
	if baseline := result.Baseline; baseline != nil {
		in := input(baseline.Code, baseline.Reading)
		now := result.Inputs[slices.IndexFunc(result.Inputs, func(in criteria.Input) bool { return in.Code == baseline.Code })]
		a.Inputs, a.Trend = append(a.Inputs, in), fmt.Sprintf("Baseline: %s, %s earlier", r.word(in), roughly(now.Time.Sub(in.Time)))
		x, _ := now.Value.Float()
		was, _ := baseline.Value.Float()
		if times := math.Floor(10*x/was+1e-4) / 10; times > 1 && was > 0 && d.rule.OnlyTests() {
			a.Trend += fmt.Sprintf(". It is now %g times that", times)
		}
	}
	if missing := slices.DeleteFunc(slices.Clone(a.Missing), isPrivate); len(missing) > 0 {
		a.Advice = strings.TrimSpace(a.Advice + " Still to measure: " + labels(missing) + ".")
	}
}

// Verdict gives a result's total and the name of its grade, where it has them: "total 9", or "stage 2".
func Verdict(rule *criteria.Rule, result criteria.Result) string {
	var parts []string
	switch {
	case rule.Score != nil && result.Missing != nil:
		parts = append(parts, fmt.Sprint("total at least ", result.Total))
	case rule.Score != nil:
		parts = append(parts, fmt.Sprint("total ", result.Total))
	}
	if result.Name != "" {
		parts = append(parts, result.Name)
	}
	return strings.Join(parts, ", ")
}
