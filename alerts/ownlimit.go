package alerts

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/wardcast/wardcast/clinical"
)

// LifeThreatening reports whether a value is one that no patient's own limits can accept.
func (s Settings) LifeThreatening(chart *clinical.Chart, at time.Time, code string, v clinical.Value) bool {
	vitals := s.Vitals.Limits
	if Under16.covers(chart, at) {
		vitals = s.Vitals.ChildLimits
	}
	return max(vitals.mark(code, v), s.Labs.Limits.mark(code, v)) >= extremeMark
}

// accepts reports whether the patient's own limits make a value no cause for an alert. They
// must be in force at present. A bound is never accepted, as the true value may lie outside them.
func (r *review) accepts(code string, v clinical.Value) bool {
	limit := r.Chart.OwnLimit(code, r.present())
	return limit.InForce(r.present()) && limit.Holds(v) && v.Comparator() == "" && !r.settings.LifeThreatening(r.Chart, r.present(), code, v)
}

// countsFrom returns when a reading began to count: when it came or, if that is later, when the own limits that held it ended.
func (r *review) countsFrom(code string, v clinical.Value, came time.Time) time.Time {
	if limit := r.Chart.OwnLimit(code, r.present()); !limit.InForce(r.present()) && limit.Holds(v) {
		return later(came, limit.Until)
	}
	return came
}

// ownLimitsChanged reports whether an order has come or has just ended.
func (r *review) ownLimitsChanged() bool {
	return r.changed(func(c clinical.Change) bool { return c.Kind == clinical.Limit }) || r.isDue(r.timer(OwnLimit))
}

// withoutAccepted returns a score in which the readings that the patient's own limits accept have no points, and those parts.
func (r *review) withoutAccepted(score clinical.Score) (rest clinical.Score, accepted []clinical.Part) {
	accepts := func(p clinical.Part) bool { return p.Points > 0 && r.accepts(p.Code, p.Value) }
	if !slices.ContainsFunc(score.Parts, accepts) {
		return score, nil
	}
	rest = score
	rest.Parts, rest.Total, rest.Red = nil, 0, false
	for _, part := range score.Parts {
		if accepts(part) {
			accepted, part.Points = append(accepted, part), 0
		}
		rest.Parts, rest.Total, rest.Red = append(rest.Parts, part), rest.Total+part.Points, rest.Red || part.Points == 3
	}
	return rest, accepted
}

// wordWithLimits writes a reading with the patient's own limits for it. Their reason is free text, so it stays out of alerts.
func (r *review) wordWithLimits(in Input) string {
	limit := r.Chart.OwnLimit(in.Code, r.present())
	amount := func(x float64) string { return r.units.Amount(in.Code, clinical.Number(x)) }
	return fmt.Sprintf("%s (limits %s to %s)", r.word(in), amount(limit.Low), amount(limit.High))
}

func (r *review) describeAccepted(a *Alert, accepted []clinical.Part) {
	var texts []string
	for _, part := range accepted {
		texts = append(texts, r.wordWithLimits(input(part.Code, part.Reading)))
	}
	if texts != nil {
		a.Summary += ". Within the patient's own limits: " + strings.Join(texts, ", ")
	}
}

// ownLimitDetector finds the latest readings that are outside the patient's own limits. Its timer is the next end of an order.
type ownLimitDetector struct{}

// scope leaves nobody out, since each limit was ordered for its patient.
func (ownLimitDetector) scope(*Settings) Scope { return Scope{Enabled: true} }

func (ownLimitDetector) reads(r *review, c clinical.Change) bool {
	return r.Chart.OwnLimit(c.Code, r.present()).Code != ""
}

func (ownLimitDetector) find(r *review, e *episode, at time.Time) finding {
	f := finding{at: r.Now}
	if !r.Chart.Open() {
		return f
	}
	var outside []Input
	var newest time.Time
	marks := map[string]float64{}
	for _, limit := range r.Chart.OwnLimits(r.present()) {
		f.again = sooner(f.again, limit.Until)
		for _, reading := range r.unreplaced(limit.Code, at) {
			if x, numeric := reading.Value.Float(); numeric && !limit.Holds(reading.Value) {
				// A reading pages again once it is further out by a quarter of the range.
				beyond := 4 * max(limit.Low-x, x-limit.High) / (limit.High - limit.Low)
				side := Limit{Low: limit.Low, High: limit.High}.side(limit.Code, reading.Value)
				marks[side] = max(marks[side], criticalMark+beyond)
				outside, newest = append(outside, input(limit.Code, reading)), later(newest, reading.Time)
			}
		}
	}
	if outside == nil {
		if e.live() && slices.ContainsFunc(e.Alert.Inputs, r.outlastsLimit) {
			f.status, f.partial = lingering, true
		}
		return f
	}
	f.status, f.grade, f.at = active, grade{Medium, marks}, newest
	f.news = e != nil && slices.ContainsFunc(outside, func(in Input) bool { return !e.Alert.shows(in) })
	f.describe = func(a *Alert) {
		var texts []string
		for _, in := range outside {
			texts = append(texts, r.wordWithLimits(in))
		}
		a.Inputs, a.Summary = outside, "Outside the patient's own limits: "+strings.Join(texts, ", ")
		a.Advice = "Review the patient and tell the responsible doctor. The patient's page gives the reason for the limits."
	}
	return f
}

// outlastsLimit reports whether a reading's limits have run out while it is still the latest. Its alert then stands.
func (r *review) outlastsLimit(in Input) bool {
	limit := r.Chart.OwnLimit(in.Code, r.present())
	return limit.Until.After(limit.From) && !limit.InForce(r.present()) &&
		slices.ContainsFunc(r.unreplaced(in.Code, r.latest), func(latest clinical.Reading) bool { return latest.Time.Equal(in.Time) })
}

// unreplaced returns a variable's readings that share the latest time up to at.
func (r *review) unreplaced(code string, at time.Time) (readings []clinical.Reading) {
	series := r.Chart.Observed(code)
	for i := series.Search(at) - 1; i >= 0 && (readings == nil || series.At(i).Time.Equal(readings[0].Time)); i-- {
		readings = append(readings, series.At(i))
	}
	return readings
}
