package alerts

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/internal/percent"
)

const (
	// riskStep is the factor in the odds that matters: a rise by it pages again.
	riskStep = 3
	// NearRisk is the share of the threshold above which a rise counts, and under which an alert clears.
	NearRisk = 0.5
	// shownFactors is how many of the readings that raise a risk its alert names.
	shownFactors = 3
)

// A trail holds a few recent risks, to tell a sharp rise by.
type trail struct {
	Model  string       `json:"model"`
	Points []trailPoint `json:"points"`
}

type trailPoint struct {
	Time time.Time `json:"time"`
	Risk float64   `json:"risk"`
}

// add keeps the last risk of each sixth of the span.
func (t *trail) add(p trailPoint, span time.Duration) {
	part := p.Time.Truncate(span / 6)
	t.Points = append(slices.DeleteFunc(t.Points, func(old trailPoint) bool {
		return p.Time.Sub(old.Time) > span || !old.Time.Before(part)
	}), p)
}

// lowest returns the lowest risk in the span before a time.
func (t *trail) lowest(at time.Time, span time.Duration) (low trailPoint, ok bool) {
	for _, p := range t.Points {
		if p.Time.Before(at) && at.Sub(p.Time) <= span && (!ok || p.Risk < low.Risk) {
			low, ok = p, true
		}
	}
	return low, ok
}

func (r *review) threshold() float64 { return cmp.Or(r.settings.Risk.Threshold, r.Thresholds.Warning) }

type riskDetector struct{}

func (riskDetector) scope(s *Settings) Scope { return s.Risk.Scope }

// reads reports whether a change is about the present. History that is filled
// in behind newer readings moves the risk too, but that waits for the next of those.
func (riskDetector) reads(r *review, c clinical.Change) bool {
	if c.Elsewhere != nil || c.Kind == clinical.Unusable || c.Kind == clinical.Limit {
		return false
	}
	if c.Withdrawn || !c.Since.Before(r.latest) {
		return true
	}
	series := r.Chart.Observed(c.Code)
	if c.Kind == clinical.Drug {
		series = r.Chart.Given(c.Code)
	}
	return series.Search(c.Since) == series.Len() && r.latest.Sub(c.Since) < historic
}

// find also adds the present risk to the Watch's trail.
func (riskDetector) find(r *review, e *episode, at time.Time) finding {
	if r.Risk == nil || r.threshold() == 0 || !r.Chart.Open() {
		return finding{status: unknown}
	}
	if r.Trail.Model != r.Model {
		r.Trail = trail{Model: r.Model} // two models' risks do not compare
	}
	risk := r.Risk(at).Deteriorate24h
	if math.IsNaN(risk) {
		return finding{status: unknown}
	}
	f := r.findRisk(e, at, risk)
	// The first hour's risks rest on little more than age, so a rise is not measured from them.
	if s := r.settings.Risk; s.Rise > 0 && at.Equal(r.latest) && at.Sub(r.Chart.Admitted()) >= time.Hour {
		r.Trail.add(trailPoint{at, risk}, s.RiseWithin.Duration())
	}
	return f
}

func (r *review) findRisk(e *episode, at time.Time, risk float64) finding {
	s, threshold := r.settings.Risk, r.threshold()
	if e == nil && risk < NearRisk*threshold {
		return finding{}
	}
	low, known := r.Trail.lowest(at, s.RiseWithin.Duration())
	f := finding{status: active, clearAfter: r.settings.ClearAfter.Duration()}
	switch {
	case risk >= r.urgentRisk():
		f.Priority = High
	case risk >= threshold:
		f.Priority = Medium
	case risk < NearRisk*threshold:
		f.status = calm
	case known && s.Rise > 0 && risk >= s.Rise*low.Risk:
		f.Priority = Low
	case e == nil:
		return finding{}
	default:
		f.status, f.Priority = lingering, Medium
	}
	f.Marks = map[string]float64{"odds": 1 + math.Log(odds(max(risk, threshold))/odds(threshold))/math.Log(riskStep)}
	// Only measurements count as news: a drug or a move neither freshens nor clears a risk.
	f.at = later(newest(r.Chart, func(string) bool { return true }), r.Chart.Admitted())
	if f.at.After(at) {
		f.at = at
	}
	model, factors, danger := r.Model, r.Factors, "death or intensive care"
	if r.place.Level == clinical.ICU {
		danger = "death"
	}
	f.describe = func(a *Alert) {
		a.Score, a.Model, a.Inputs = risk, model, nil
		a.Summary = fmt.Sprintf("%s risk of %s within 24 hours", percent.Chance(risk), danger)
		a.Trend = "No earlier risk to compare with"
		if known {
			a.Trend = fmt.Sprintf("Was %s, %s earlier", percent.Chance(low.Risk), roughly(at.Sub(low.Time)))
		}
		a.Advice = "Review the patient and take a full set of observations. This is a forecast, not a diagnosis."
		if factors != nil {
			r.nameFactors(a, factors(at))
		}
	}
	return f
}

// urgentRisk is the model's own level for High, or else one step above the threshold.
func (r *review) urgentRisk() float64 {
	if r.settings.Risk.Threshold == 0 && r.Thresholds.Urgent > r.Thresholds.Warning {
		return r.Thresholds.Urgent
	}
	return UrgentRisk(r.threshold())
}

// UrgentRisk returns the risk that is one step above a threshold.
func UrgentRisk(threshold float64) float64 {
	urgent := riskStep * odds(threshold)
	return urgent / (1 + urgent)
}

func odds(p float64) float64 {
	const certain = 0.999
	return min(p, certain) / (1 - min(p, certain))
}

// nameFactors adds the readings that raise the risk most. Those that describe
// the person are left out, as nobody can act on them.
func (r *review) nameFactors(a *Alert, factors []forecast.Factor) {
	var names []string
	for _, factor := range factors {
		if factor.Effect.Deteriorate24h <= 0 || len(names) == shownFactors {
			continue
		}
		if v := clinical.Standard().Find(factor.Code); v == nil || v.Group != clinical.PersonGroup {
			in := Input{Code: factor.Code, Value: factor.Value, Unit: factor.Unit, Time: factor.Time}
			a.Inputs, names = append(a.Inputs, in), append(names, r.word(in))
		}
	}
	if len(names) > 0 {
		a.Summary += raisedBy + strings.Join(names, ", ")
	}
}
