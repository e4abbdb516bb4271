package alerts

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/wardcast/wardcast/clinical"
)

// labDetector keeps all of a stay's critical results in one alert, so that a
// panel pages once. It clears when each has been repeated and is well inside its limit.
type labDetector struct{}

func (labDetector) scope(s *Settings) Scope { return s.Labs.Scope }

func (labDetector) reads(r *review, c clinical.Change) bool {
	return r.settings.Labs.Limits.of(c.Code) != Limit{}
}

func (labDetector) find(r *review, e *episode, at time.Time) finding {
	limits := r.settings.Labs.Limits
	f := r.findCritical(limits, e, at, "Critical result",
		"Tell the responsible doctor now and review the patient. Repeat the test if the result does not fit.")
	f.anew = r.changed(func(c clinical.Change) bool {
		return r.isNews(c) && limits.mark(c.Code, c.Value) >= criticalMark && !r.accepts(c.Code, c.Value)
	})
	return f
}

// vitalDetector watches the children and pregnant women whom NEWS2 leaves out, for vital signs that are dangerous to them too.
type vitalDetector struct{}

func (vitalDetector) scope(s *Settings) Scope { return s.Vitals.Scope }

func (vitalDetector) reads(r *review, c clinical.Change) bool {
	return r.vitalLimits().of(c.Code) != Limit{}
}

func (vitalDetector) find(r *review, e *episode, at time.Time) finding {
	limits := r.vitalLimits()
	f := r.findCritical(limits, e, at, "Dangerous vital sign", "Review the patient now, and follow the ward's own early warning chart.")
	if limits != nil {
		f.clearAfter = r.settings.ClearAfter.Duration()
	}
	return f
}

// vitalLimits returns nil for a patient whom the CriticalVital rule is not for. It is worked out once in a review.
func (r *review) vitalLimits() Limits {
	if r.vitals == nil {
		r.vitals = new(r.chooseVitalLimits())
	}
	return *r.vitals
}

func (r *review) chooseVitalLimits() Limits {
	switch {
	case r.exclusion(NEWS2) == "":
		return nil
	case Under16.covers(r.Chart, r.present()):
		return r.settings.Vitals.ChildLimits
	case Pregnancy.covers(r.Chart, r.present()):
		return r.settings.Vitals.Limits
	}
	return nil
}

// A critical is a reading beyond its limit. An episode remembers those that were news when they
// came, since the chart may show a newer reading in their place, or may not hold them at all.
type critical struct {
	Code string `json:"code"`
	clinical.Reading
	Reported time.Time `json:"reported"`
	// After is the time of the variable's newest reading when this one came. A later one is its repeat.
	After time.Time `json:"after"`
	// Disputed and InForce are as in [clinical.Change].
	Disputed bool           `json:"disputed,omitzero"`
	InForce  clinical.Value `json:"in_force,omitzero"`
}

func (c critical) is(code string, at time.Time, v clinical.Value) bool {
	return c.Code == code && c.Time.Equal(at) && c.Value == v
}

// unrepeated returns the episode's criticals with those that have just come, and without the withdrawn and the repeated.
func (r *review) unrepeated(limits Limits, e *episode) []critical {
	var list []critical
	if e != nil {
		list = slices.Clone(e.Criticals)
	}
	for _, c := range r.Changed {
		limit := limits.of(c.Code)
		if _, measured := measure(c.Value); !measured || c.Kind != clinical.Observation || limit == (Limit{}) {
			continue
		}
		list = slices.DeleteFunc(list, func(old critical) bool {
			if c.Withdrawn {
				return old.is(c.Code, c.Since, c.Value)
			}
			return old.Code == c.Code && c.Since.After(old.After) && !c.Disputed
		})
		if limits.mark(c.Code, c.Value) < criticalMark || !r.isNews(c) && !r.mayBeMisdated(e, c) {
			continue
		}
		added := critical{
			Code: c.Code, Reading: clinical.Reading{Value: c.Value, Unit: c.Unit, Time: c.Since.UTC()},
			Reported: sooner(c.Reported, r.present()).UTC(), After: c.Since.UTC(), Disputed: c.Disputed, InForce: c.InForce,
		}
		if newest, _ := limit.latest(r.Chart.Observed(c.Code), r.latest); r.isNews(c) {
			added.After = later(added.After, newest.Time)
		}
		list = append(list, added)
	}
	return r.worstOfEachSide(limits, list)
}

// worstOfEachSide keeps, for each variable and side of its limit, the reading that is furthest out, and orders them by code.
// History is kept only where there is nothing else that is critical.
func (r *review) worstOfEachSide(limits Limits, list []critical) []critical {
	side := func(c critical) string { return limits.of(c.Code).side(c.Code, c.Value) }
	mark := func(c critical) float64 { return limits.of(c.Code).mark(c.Value) }
	canPage := func(c critical) float64 {
		if r.Now.Sub(c.Reported) < historic && mark(c) >= criticalMark {
			return mark(c)
		}
		return math.Inf(-1)
	}
	slices.SortFunc(list, func(a, b critical) int {
		return cmp.Or(cmp.Compare(side(a), side(b)), cmp.Compare(canPage(b), canPage(a)), cmp.Compare(mark(b), mark(a)), b.Reported.Compare(a.Reported))
	})
	return slices.CompactFunc(list, func(a, b critical) bool { return side(a) == side(b) })
}

// findCritical holds the unrepeated criticals, and the latest readings of a stay that has not ended, to their limits.
func (r *review) findCritical(limits Limits, e *episode, at time.Time, title, advice string) finding {
	f := finding{criticals: r.unrepeated(limits, e)}
	candidates := slices.Clone(f.criticals)
	for code, limit := range limits.all {
		if reading, mark := limit.latest(r.Chart.Observed(code), at); mark > lingeringMark && !r.ended() {
			candidates = append(candidates, critical{Code: code, Reading: reading, Reported: reading.Time})
		}
	}
	candidates = slices.DeleteFunc(candidates, func(c critical) bool { return r.accepts(c.Code, c.Value) })
	var found []critical
	for _, c := range r.worstOfEachSide(limits, candidates) {
		limit := limits.of(c.Code)
		c.Reported = r.countsFrom(c.Code, c.Value, c.Reported)
		mark, side := limits.mark(c.Code, c.Value), limit.side(c.Code, c.Value)
		known := e != nil && e.Base.Marks[side] > 0
		switch {
		case !known && e != nil && e.Alert.Round > 0 && r.Now.Sub(c.Reported) >= historic:
			continue // history adds nothing to an alert that has paged
		case mark >= criticalMark:
			found, f.at = append(found, c), later(f.at, c.Reported)
		case !known || mark <= lingeringMark:
			continue
		}
		own := grade{Medium, map[string]float64{side: max(mark, criticalMark)}}
		if mark >= extremeMark {
			own.Priority = High
		}
		f.status, f.grade = lingering, f.upper(own)
	}
	if found == nil {
		f.at = at
		return f
	}
	chart := r.Chart
	f.news = e != nil && slices.ContainsFunc(found, func(c critical) bool { return !e.Alert.shows(input(c.Code, c.Reading)) })
	f.status, f.describe = active, func(a *Alert) {
		a.Advice = advice
		r.describeCriticals(a, title, chart, found)
	}
	return f
}

func (r *review) describeCriticals(a *Alert, title string, chart *clinical.Chart, found []critical) {
	a.Inputs = nil
	var texts, before []string
	for _, c := range found {
		in, series := input(c.Code, c.Reading), chart.Observed(c.Code)
		text := r.word(in)
		if chart.OwnLimit(c.Code, r.present()).InForce(r.present()) {
			text = r.wordWithLimits(in)
		}
		a.Inputs = append(a.Inputs, in)
		if c.Disputed {
			text += " (but " + r.disputeText(c.Code, c.InForce) + ")"
		}
		if newer, _ := series.Latest(chart.Last()); newer.Time.After(c.Time) {
			a.Inputs = append(a.Inputs, input(c.Code, newer))
			text += fmt.Sprintf(" (but %s when measured %s later)", r.units.Amount(c.Code, newer.Value), roughly(newer.Time.Sub(c.Time)))
		}
		if was, ok := series.Latest(c.Time.Add(-time.Microsecond)); ok {
			before = append(before, fmt.Sprintf("%s was %s, %s earlier", label(c.Code), r.units.Amount(c.Code, was.Value), roughly(c.Time.Sub(was.Time))))
		}
		texts = append(texts, text)
	}
	a.Summary = title + ": " + strings.Join(texts, ", ")
	a.Trend = cmp.Or(strings.Join(before, "; "), "No earlier result to compare with")
	if len(a.Inputs) > len(found) || slices.ContainsFunc(found, func(c critical) bool { return c.Disputed }) {
		a.Advice += " The readings disagree, so measure again now."
	}
}
