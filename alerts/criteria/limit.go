package criteria

import (
	"cmp"
	"math"
	"slices"

	"github.com/wardcast/wardcast/clinical"
)

// A limitRange is the range of one line of a limit. Its points are the rank of the line's priority.
type limitRange struct {
	band
	at path
}

func (c *compiler) limits(at path, lines []Limit) {
	before, ranges := len(c.mistakes), map[string][]*limitRange{}
	each(c, at, lines, func(at path, l Limit) {
		if r := c.limit(at, l); r != nil {
			ranges[l.Of] = append(ranges[l.Of], r)
		}
	})
	if len(c.mistakes) > before {
		return
	}
	for _, code := range c.measured {
		if ranges[code] != nil {
			c.joinLimits(c.variables[code], ranges[code])
		}
	}
}

// limit returns the line's range, which the caller may widen, or nil if the line is not about a number.
func (c *compiler) limit(at path, l Limit) (r *limitRange) {
	v := c.measure(at.key("of"), l.Of)
	if v == nil {
		return nil
	}
	side, holds := l.Of, func(s sample) bool { return s.says(l.Is) }
	if len(v.Words) > 0 {
		c.word(at.key("is"), v, l.Is)
	} else {
		r = &limitRange{band{c.numbers(at.key("is"), v, l.Is), l.rank()}, at.key("is")}
		holds = func(s sample) bool { return s.meets(r.interval) }
		normal := (v.Normal.Low + v.Normal.High) / 2
		if math.IsInf(r.low, -1) || r.high < c.local(l.Of, normal) {
			side += " low"
		}
	}
	step := c.step(at, side, l.Grade)
	c.tests = append(c.tests, func(j *judging) {
		if s, found := j.need(l.Of); found && holds(s) {
			j.meet(step, s)
		}
	})
	return r
}

// joinLimits joins a variable's ranges as a score's bands are joined. The numbers that then raise
// nothing must be one range, since otherwise an alert would clear while its patient got worse.
func (c *compiler) joinLimits(v *clinical.Variable, ranges []*limitRange) {
	slices.SortStableFunc(ranges, func(a, b *limitRange) int { return cmp.Compare(a.low, b.low) })
	places := slices.MaxFunc(ranges, func(a, b *limitRange) int { return cmp.Compare(a.places, b.places) }).places
	possible, highest := c.possible(v), ranges[0]
	quiet := count(highest.low > possible.low)
	for _, next := range ranges[1:] {
		if !highest.meets(next.interval) && !highest.join(&next.band, places) {
			quiet++
			if quiet > 1 {
				c.refuse(next.at, "numbers between %q and %q would raise nothing, nor would some below them", highest.text, next.text)
				return
			}
		}
		if next.high > highest.high {
			highest = next
		}
	}
	if quiet > 0 && highest.high < possible.high {
		c.refuse(highest.at, `numbers on both sides of %q would raise nothing; leave the worse side open, as in ">= 4" or "< 3"`, highest.text)
	}
}
