package criteria

import "math"

func (c *compiler) limit(at path, l Limit) {
	v := c.measure(at.key("of"), l.Of)
	if v == nil {
		return
	}
	side, holds := l.Of, func(s sample) bool { return s.says(l.Is) }
	if len(v.Words) > 0 {
		c.word(at.key("is"), v, l.Is)
	} else {
		r := c.numbers(at.key("is"), v, l.Is)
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
}
