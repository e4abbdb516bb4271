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

// riskDetector watches the model's chance of a named outcome within 24 hours, or with none that of deterioration.
type riskDetector struct{ outcome string }

func (d riskDetector) scope(s *Settings) Scope {
	if d.outcome == "" {
		return s.Risk.Scope
	}
	return Scope{s.Outcomes[d.outcome].Enabled, s.Risk.Exclude}
}

// thresholds returns the chances that give Medium and High: the model's own, or else the site's and one step above it.
func (d riskDetector) thresholds(r *review) (warning, urgent float64) {
	model := r.forecastOf(d.outcome)
	own := r.settings.Risk.Threshold
	if d.outcome != "" {
		own = r.settings.Outcomes[d.outcome].Threshold
	}
	if own == 0 && model.Thresholds.Urgent > model.Thresholds.Warning {
		return model.Thresholds.Warning, model.Thresholds.Urgent
	}
	warning = cmp.Or(own, model.Thresholds.Warning)
	return warning, UrgentRisk(warning)
}

// chance is NaN where the model fails.
func (d riskDetector) chance(risk forecast.Risk) float64 {
	if d.outcome == "" {
		return risk.Deteriorate24h
	}
	if outcome, ok := risk.Outcome(d.outcome); ok {
		return outcome.Within24h
	}
	return math.NaN()
}

func (d riskDetector) effect(f forecast.Factor) float64 {
	if d.outcome == "" {
		return f.Effect.Deteriorate24h
	}
	return f.Effect.Outcomes[d.outcome]
}

// danger says in words what the chance is of.
func (d riskDetector) danger(r *review) string {
	if d.outcome != "" {
		return spaced(d.outcome)
	}
	dangers := []string{"death"}
	if r.place.Level != clinical.ICU {
		dangers = append(dangers, "intensive care")
	}
	return spaced(strings.Join(append(dangers, r.Deterioration...), " or "))
}

// reads reports whether a change is about the present. History that is filled
// in behind newer readings moves the risk too, but that waits for the next of those.
func (riskDetector) reads(r *review, c clinical.Change) bool {
	if c.Elsewhere != nil || c.Kind == clinical.Unusable || c.Kind == clinical.Limit {
		return false
	}
	if c.Withdrawn || c.Kind == clinical.OutcomeEvent || !c.Since.Before(r.latest) {
		return true
	}
	series := r.Chart.Observed(c.Code)
	if c.Kind == clinical.Drug {
		series = r.Chart.Given(c.Code)
	}
	return series.Search(c.Since) == series.Len() && r.latest.Sub(c.Since) < historic
}

// find also adds the present risk to the Watch's trail.
func (d riskDetector) find(r *review, e *episode, at time.Time) finding {
	if r.happened(d.outcome) {
		return finding{at: r.latest}
	}
	if warning, _ := d.thresholds(r); r.Risk == nil || warning == 0 || !r.Chart.Open() {
		return finding{status: unknown}
	}
	risk := d.chance(r.Risk(at))
	if math.IsNaN(risk) {
		return finding{status: unknown}
	}
	trail := r.trailOf(d.outcome, r.Model)
	f := d.judge(r, e, trail, trailPoint{at, risk})
	// The first hour's risks rest on little more than age, so a rise is not measured from them.
	if s := r.settings.Risk; s.Rise > 0 && at.Equal(r.latest) && at.Sub(r.Chart.Admitted()) >= time.Hour {
		trail.add(trailPoint{at, risk}, s.RiseWithin.Duration())
	}
	return f
}

func (d riskDetector) judge(r *review, e *episode, earlier *trail, now trailPoint) finding {
	s, at, risk := r.settings.Risk, now.Time, now.Risk
	threshold, urgent := d.thresholds(r)
	if e == nil && risk < NearRisk*threshold {
		return finding{}
	}
	low, known := earlier.lowest(at, s.RiseWithin.Duration())
	f := finding{status: active, clearAfter: r.settings.ClearAfter.Duration()}
	switch {
	case risk >= urgent:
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
	model, factors, danger := r.Model, r.Factors, d.danger(r)
	f.describe = func(a *Alert) {
		a.Score, a.Model, a.Inputs = risk, model, nil
		a.Summary = fmt.Sprintf("%s risk of %s within 24 hours", percent.Chance(risk), danger)
		a.Trend = "No earlier risk to compare with"
		if known {
			a.Trend = fmt.Sprintf("Was %s, %s earlier", percent.Chance(low.Risk), roughly(at.Sub(low.Time)))
		}
		a.Advice = "Review the patient and take a full set of observations. This is a forecast, not a diagnosis."
		if factors != nil {
			d.nameFactors(r, a, factors(at))
		}
	}
	return f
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
func (d riskDetector) nameFactors(r *review, a *Alert, factors []forecast.Factor) {
	if d.outcome != "" {
		slices.SortStableFunc(factors, func(x, y forecast.Factor) int { return cmp.Compare(d.effect(y), d.effect(x)) })
	}
	var names []string
	for _, factor := range factors {
		if d.effect(factor) <= 0 || len(names) == shownFactors {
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
