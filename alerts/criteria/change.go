package criteria

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/wardcast/wardcast/clinical"
)

func (c *compiler) change(at path, ch Change) {
	v := c.measure(at.key("of"), ch.Of)
	if v == nil {
		return
	}
	possible := c.possible(v)
	switch size := ch.RisesBy + ch.FallsBy + ch.Times; {
	case len(v.Words) > 0:
		c.refuse(at.key("of"), "%s is a word, and only a number can rise or fall", ch.Of)
	case count(ch.RisesBy != 0, ch.FallsBy != 0, ch.Times != 0) != 1:
		c.refuse(at, "a change needs exactly one of rises_by, falls_by and times")
	case !(size > 0) || math.IsInf(size, 0) || ch.Times == 1:
		c.refuse(at, "the size of a change must be a number above 0, and times may not be 1")
	case ch.Times == 0 && size > possible.high-possible.low:
		c.refuse(at, "%s cannot change by %g %s; is that in another unit?", ch.Of, size, c.units.Of(ch.Of, v.Unit))
	}
	c.span(at.key("within"), ch.Within)
	if ch.Usual != 0 && (ch.Usual <= ch.Within || ch.Usual > maxSpan) {
		c.refuse(at.key("usual"), "must be longer than within, and at most %s", maxSpan)
	}
	to := everything
	if ch.To != "" {
		to = c.numbers(at.key("to"), v, ch.To).interval
	}
	side := ch.Of
	if ch.falls() {
		side += " low"
	}
	step := c.step(at, side, ch.Grade)
	c.tests = append(c.tests, func(j *judging) {
		s, found := j.need(ch.Of)
		if !found {
			return
		}
		baseline, found := j.baseline(ch, s.time())
		j.NoBaseline, j.compared = j.NoBaseline || !found, j.compared || found
		if !found || !s.meets(to) || len(s.readings) == 1 && s.readings[0].Value == baseline.Value {
			return
		}
		if was, _ := j.rule.number(ch.Of, baseline.Value); ch.isMet(was, s.interval) && j.meet(step, s) {
			j.Baseline = &Input{Code: ch.Of, Reading: baseline, Counts: true}
		}
	})
}

func (ch Change) falls() bool { return ch.FallsBy > 0 || 0 < ch.Times && ch.Times < 1 }

// isMet reports whether any number in an interval is far enough from a baseline.
func (ch Change) isMet(was float64, now interval) bool {
	switch {
	case ch.RisesBy > 0:
		return tidy(now.high-was, resultDigits) >= ch.RisesBy
	case ch.FallsBy > 0:
		return tidy(was-now.low, resultDigits) >= ch.FallsBy
	case ch.falls():
		return tidy(now.low/was, resultDigits) <= ch.Times
	}
	return tidy(now.high/was, resultDigits) >= ch.Times
}

// baseline returns the earlier reading from which one at a time has changed the most. A bound
// counts as its number. Of two readings in the middle, the median is the one that shows more change.
func (j *judging) baseline(ch Change, at time.Time) (clinical.Reading, bool) {
	furthestFirst := func(a, b clinical.Reading) int {
		x, _ := a.Value.Float()
		y, _ := b.Value.Float()
		if ch.falls() {
			x, y = y, x
		}
		return cmp.Or(cmp.Compare(x, y), b.Time.Compare(a.Time))
	}
	recent := at.Add(-ch.Within.Duration())
	candidates := j.between(ch.Of, recent, at)
	if ch.Usual > 0 {
		older := j.between(ch.Of, at.Add(-ch.Usual.Duration()), recent)
		slices.SortFunc(older, furthestFirst)
		older = slices.CompactFunc(older, func(a, b clinical.Reading) bool { return furthestFirst(a, b) == 0 }) // charts borrow from each other
		if len(older) > 0 {
			candidates = append(candidates, older[(len(older)-1)/2])
		}
	}
	if len(candidates) == 0 {
		return clinical.Reading{}, false
	}
	return slices.MinFunc(candidates, furthestFirst), true
}

// between returns the patient's numbers for a variable from one time and before another, in no order.
func (j *judging) between(code string, from, before time.Time) (readings []clinical.Reading) {
	charts := slices.Values([]*clinical.Chart{j.chart})
	if j.record != nil {
		charts = j.record.Own
	}
	for chart := range charts {
		series := chart.Observed(code)
		for i := series.Search(before.Add(-time.Microsecond)) - 1; i >= 0; i-- {
			reading := series.At(i)
			if reading.Time.Before(from) {
				break
			}
			if _, numeric := reading.Value.Float(); numeric {
				readings = append(readings, reading)
			}
		}
	}
	return readings
}
