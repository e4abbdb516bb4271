package alerts

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/wardcast/wardcast/clinical"
)

// A result's mark is 1 at its critical limit and 2 at the further one.
const (
	lingeringMark = 0.5
	criticalMark  = 1
	extremeMark   = 2
)

// mark measures a result against the nearer side of the limit. A bound such as
// "<10" says nothing about the other side.
func (l Limit) mark(v clinical.Value) float64 {
	x, isNumber := v.Float()
	beyond := func(limit, further, outwards float64, useless string) float64 {
		if !isNumber || limit == 0 || strings.HasPrefix(v.Comparator(), useless) {
			return math.Inf(-1)
		}
		further = cmp.Or(further, limit+outwards*math.Abs(limit)/10)
		return criticalMark + (x-limit)/(further-limit)
	}
	return max(beyond(l.Low, l.VeryLow, -1, ">"), beyond(l.High, l.VeryHigh, 1, "<"))
}

// side names the limit that a result is nearer to, so that a swing from one to the other is a new problem.
func (l Limit) side(code string, v clinical.Value) string {
	if low := (Limit{VeryLow: l.VeryLow, Low: l.Low}); low.mark(v) == l.mark(v) {
		return code + " low"
	}
	return code + " high"
}

// worst returns the latest result up to a time; of simultaneous ones, the furthest out.
func (l Limit) worst(series *clinical.Series, at time.Time) (result clinical.Reading, mark float64) {
	mark = math.Inf(-1)
	for i := series.Search(at) - 1; i >= 0; i-- {
		reading := series.At(i)
		if _, isNumber := reading.Value.Float(); !isNumber {
			continue // "haemolysed" is no news of the patient
		}
		if reading.Time.Before(result.Time) {
			break
		}
		if m := l.mark(reading.Value); result.Time.IsZero() || m > mark {
			result, mark = reading, m
		}
	}
	return result, mark
}

// labDetector keeps all of a stay's critical results in one alert, so that a
// panel pages once. It clears when each has been repeated and is well inside its limit.
type labDetector struct{}

func (labDetector) scope(s *Settings) Scope { return s.Labs.Scope }

func (labDetector) reads(r *review, c clinical.Change) bool {
	return r.settings.Labs.Limits[c.Code] != Limit{}
}

func (labDetector) find(r *review, e *episode, at time.Time) finding {
	var f finding
	var critical map[string]clinical.Reading
	for code, limit := range r.settings.Labs.Limits {
		result, mark := limit.worst(r.Chart.Observed(code), at)
		if mark <= lingeringMark {
			continue
		}
		side := limit.side(code, result.Value)
		known := e != nil && e.Base.Marks[side] > 0
		switch {
		case !known && e != nil && e.Alert.Round > 0 && r.Now.Sub(result.Time) >= historic:
			continue // history adds nothing to an alert that has paged
		case mark >= criticalMark:
			if critical == nil {
				critical = map[string]clinical.Reading{}
			}
			critical[code], f.at = result, later(f.at, result.Time)
		case !known:
			continue
		}
		own := grade{Medium, map[string]float64{side: max(mark, criticalMark)}}
		if mark >= extremeMark {
			own.Priority = High
		}
		f.status, f.grade = lingering, f.upper(own)
	}
	if critical == nil {
		f.at = at
		return f
	}
	chart := r.Chart
	f.status, f.describe = active, func(a *Alert) { describeResults(a, chart, critical) }
	return f
}

func describeResults(a *Alert, chart *clinical.Chart, critical map[string]clinical.Reading) {
	a.Inputs = nil
	var results, before []string
	for _, code := range slices.Sorted(maps.Keys(critical)) {
		in := input(code, critical[code])
		a.Inputs, results = append(a.Inputs, in), append(results, in.String())
		if was, ok := chart.Observed(code).Latest(in.Time.Add(-time.Microsecond)); ok {
			before = append(before, fmt.Sprintf("%s was %s, %s earlier", label(code), short(was.Value), roughly(in.Time.Sub(was.Time))))
		}
	}
	a.Summary = "Critical result: " + strings.Join(results, ", ")
	a.Trend = cmp.Or(strings.Join(before, "; "), "No earlier result to compare with")
	a.Advice = "Tell the responsible doctor now and review the patient. Repeat the test if the result does not fit."
}
