package criteria

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/wardcast/wardcast/clinical"
)

const (
	maxPoints = 100
	// pointsStep is the rise in a total that calls for another page.
	pointsStep = 2
	// together is how much older than the newest measure of an item another may be, and still count if it has more points.
	together = 15 * time.Minute
)

// A part is what adds to a total once: the items of one variable, and those that stand in for it.
type part struct {
	code  string
	items []item
}

type item struct {
	Item
	ages   writtenRange
	ranges []band // in order; none for a variable of words
}

type band struct {
	writtenRange
	points int
}

func (c *compiler) score(at path, s Score) {
	if len(s.Items) == 0 || len(s.Totals) == 0 {
		c.refuse(at, "a score needs items and totals")
	}
	var parts []part
	each(c, at.key("items"), s.Items, func(at path, written Item) {
		code := cmp.Or(written.InsteadOf, written.Of)
		i := slices.IndexFunc(parts, func(p part) bool { return p.code == code })
		if i < 0 && written.InsteadOf != "" {
			c.refuse(at.key("instead_of"), "no earlier item is of %q", code)
		}
		if i < 0 {
			i, parts = len(parts), append(parts, part{code: code})
		}
		parts[i].items = append(parts[i].items, c.item(at, written))
	})
	if c.mistakes != nil {
		return
	}
	most, mostSingle := 0, 0
	for _, p := range parts {
		c.coverAges(at.key("items"), p, s.Items)
		most, mostSingle = most+p.most(), max(mostSingle, p.most())
	}
	var steps []step
	each(c, at.key("totals"), s.Totals, func(at path, t Total) {
		switch {
		case (t.From > 0) == (t.Single > 0) || t.From < 0 || t.Single < 0:
			c.refuse(at, "needs either from or single, above 0")
		case t.From > most || t.Single > mostSingle:
			c.refuse(at, "can never be met: the most is %d in all, and %d in one item", most, mostSingle)
		}
		steps = append(steps, c.step(at, "grade", t.Grade))
	})
	c.tests = append(c.tests, func(j *judging) {
		single := 0
		for _, p := range parts {
			single = max(single, j.add(p))
		}
		for i, t := range s.Totals {
			if t.From > 0 && j.Total >= t.From || t.Single > 0 && single >= t.Single {
				j.meet(steps[i])
				j.Marks["total"] = float64(j.Total) / pointsStep
			}
		}
	})
}

func (p part) most() (points int) {
	for _, it := range p.items {
		points = max(points, slices.Max(slices.Collect(maps.Values(it.Bands))))
	}
	return points
}

func (c *compiler) item(at path, written Item) item {
	it := item{Item: written, ages: writtenRange{interval: everything, text: "every age"}}
	v := c.measure(at.key("of"), it.Of)
	if it.Age != "" {
		it.ages = c.ageRange(at.key("age"), it.Age)
	}
	at = at.key("bands")
	if len(it.Bands) < 2 || len(it.Bands) > maxLines {
		c.refuse(at, "an item needs from 2 to %d bands", maxLines)
		return it
	}
	if v == nil {
		return it
	}
	before := len(c.mistakes)
	for _, text := range slices.Sorted(maps.Keys(it.Bands)) {
		if points := it.Bands[text]; points < 0 || points > maxPoints {
			c.refuse(at.key(text), "points are from 0 to %d", maxPoints)
		}
		if len(v.Words) > 0 {
			c.word(at.key(text), v, text)
		} else {
			it.ranges = append(it.ranges, band{c.numbers(at.key(text), v, text), it.Bands[text]})
		}
	}
	for _, word := range slices.Sorted(maps.Keys(v.Words)) {
		if _, given := it.Bands[word]; !given {
			c.refuse(at, "there is no band for %q", word)
		}
	}
	if len(c.mistakes) == before && it.ranges != nil {
		c.coverNumbers(at, v, it.ranges)
	}
	return it
}

// join reports whether a higher band follows this one with no gap. As on a paper chart, 41 may follow 40, and with
// one decimal place 38.1 may follow 38.0. It gives the numbers between two such bands to the one with more points.
func (b *band) join(next *band, places int) bool {
	adjacent := slices.Contains(b.numbers, b.high) && slices.Contains(next.numbers, next.low) &&
		math.Round((next.low-b.high)*math.Pow10(places)) == 1
	switch {
	case next.low == above(b.high):
	case !adjacent:
		return false
	case b.points > next.points:
		b.high = below(next.low)
	default:
		next.low = above(b.high)
	}
	return true
}

// coverNumbers sorts and joins bands, and refuses gaps and overlaps.
func (c *compiler) coverNumbers(at path, v *clinical.Variable, bands []band) {
	slices.SortStableFunc(bands, func(a, b band) int { return cmp.Compare(a.low, b.low) })
	last := slices.MaxFunc(bands, func(a, b band) int { return cmp.Compare(a.places, b.places) })
	for i := 1; i < len(bands); i++ {
		a, b := &bands[i-1], &bands[i]
		switch {
		case a.meets(b.interval):
			c.refuse(at.key(b.text), "overlaps %q", a.text)
			return
		case !a.join(b, last.places):
			c.refuse(at.key(b.text), "there is a gap between %q and %q", a.text, b.text)
		}
	}
	lowest, highest, possible := &bands[0], &bands[len(bands)-1], c.possible(v)
	if lowest.low > possible.low {
		c.refuse(at.key(lowest.text), "there is no band below %q", lowest.text)
	}
	if highest.high < possible.high {
		c.refuse(at.key(highest.text), "there is no band above %q", highest.text)
	}
	lowest.low, highest.high = everything.low, everything.high
}

// coverAges refuses a part unless each of its variables has exactly one item at every age that the rule is for.
func (c *compiler) coverAges(at path, p part, written []Item) {
	items := slices.Clone(p.items)
	slices.SortStableFunc(items, func(a, b item) int { return cmp.Or(cmp.Compare(a.Of, b.Of), cmp.Compare(a.ages.low, b.ages.low)) })
	for i, it := range items {
		at := at.index(slices.IndexFunc(written, func(w Item) bool { return w.Of == it.Of && w.Age == it.Age })).key("age")
		first, last := i == 0 || items[i-1].Of != it.Of, i == len(items)-1 || items[i+1].Of != it.Of
		switch {
		case first && it.ages.low > max(c.ages.low, 0):
			c.refuse(at, "%s has no item below %q, and applies.age does not leave those ages out", it.Of, it.ages.text)
		case !first && items[i-1].ages.meets(it.ages.interval):
			c.refuse(at, "%s has items for both %q and %q", it.Of, items[i-1].ages.text, it.ages.text)
		case !first && it.ages.low != above(items[i-1].ages.high):
			c.refuse(at, "%s has no item between %q and %q", it.Of, items[i-1].ages.text, it.ages.text)
		case last && it.ages.high < c.ages.high:
			c.refuse(at, "%s has no item above %q, and applies.age does not leave those ages out", it.Of, it.ages.text)
		}
	}
}

// add scores a part, and returns its points. Without an age, every item that is for some adults is tried.
func (j *judging) add(p part) int {
	var found []Input
	var newest time.Time
	for _, it := range p.items {
		if it.Age != "" && !j.isAged(it.ages.interval) {
			continue
		}
		s := j.sample(it.Of)
		for _, reading := range s.readings {
			found = append(found, Input{Code: it.Of, Reading: reading, Points: j.rule.points(it, reading.Value)})
			if reading.Time.After(newest) {
				newest = reading.Time
			}
		}
	}
	found = slices.DeleteFunc(found, func(in Input) bool { return newest.Sub(in.Time) > together })
	if len(found) == 0 {
		j.Missing = with(j.Missing, p.code)
		return 0
	}
	worst := slices.MaxFunc(found, func(a, b Input) int { return a.Points - b.Points })
	worst.Counts = worst.Points > 0
	if worst.Counts {
		j.Causes = with(j.Causes, p.code)
	}
	j.Inputs, j.Total = append(j.Inputs, worst), j.Total+worst.Points
	return worst.Points
}

func (j *judging) isAged(ages interval) bool {
	age := j.sample("age")
	if age.missing() {
		j.Missing = with(j.Missing, "age")
		return ages.high >= j.rule.local("age", adult)
	}
	return age.meets(ages)
}

// points gives a bound the most of any band that it may lie in.
func (r *Rule) points(it item, v clinical.Value) (points int) {
	x, numeric := r.number(it.Of, v)
	if !numeric {
		return it.Bands[v.Word()]
	}
	for _, b := range it.ranges {
		if b.meets(beyond(v.Comparator(), x)) {
			points = max(points, b.points)
		}
	}
	return points
}
