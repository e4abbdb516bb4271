package clinical

import (
	"slices"
	"time"
)

const (
	// hourlySample is how many readings of a variable, the first of each hour, stand for that hour once it is over.
	hourlySample = 6
	// thinAfter is how far back from its newest reading a series is always whole.
	thinAfter = 2 * Day
)

// Surplus reports whether the i-th reading comes after the sample of its hour. Whatever is worked
// out from the other readings, and from each hour's extremes, is the same after [Record.Thin].
func (s *Series) Surplus(i int) bool {
	return i >= hourlySample && hourOf(s.points[i-hourlySample]) == hourOf(s.points[i])
}

func hourOf(p point) int64 { return p.time / time.Hour.Microseconds() }

// Thin takes old sealed readings off the charts, but for each hour's sample, its lowest and
// highest, and each change of a word. It reports whether it took any. Unseal brings them back.
func (r *Record) Thin() (thinned bool) {
	for block, was := range r.sealed {
		if was.Omitted != nil || !r.mayThin(block) {
			continue
		}
		omitted := map[string]int{}
		for source := range r.allCharts {
			for code, series := range source.observed.all {
				if spare := series.spare(block); len(spare) > 0 {
					omitted[StayNumber(r.stayNamedBy(source))] += len(spare)
					r.omit(source, code, spare)
					thinned = true
				}
			}
		}
		r.sealed[block] = seal{was.Sum, omitted}
	}
	return thinned
}

// mayThin reports whether a block is old, and each chart borrows all of it or none.
func (r *Record) mayThin(block slot) bool {
	span, old := block.period(), false
	for c := range r.allCharts {
		if borrowed := c.borrows(Observation); borrowed.has(span.from) != borrowed.has(span.to) || span.has(borrowed.from) {
			return false
		}
		old = old || span.to+thinAfter.Microseconds() < c.newest
	}
	return old
}

// spare returns the readings in a block that thinning takes away. A series that ends soon after it has none.
func (s *Series) spare(block slot) (spare []Reading) {
	span := block.period()
	if span.to+thinAfter.Microseconds() >= s.points[s.Len()-1].time {
		return nil
	}
	points := s.within(span)
	for spare = make([]Reading, 0, len(points)); len(points) > 0; {
		n := slices.IndexFunc(points, func(p point) bool { return hourOf(p) != hourOf(points[0]) })
		if n < 0 {
			n = len(points)
		}
		spare, points = s.appendSpare(spare, points[:n]), points[n:]
	}
	return spare
}

// appendSpare takes the points of one hour. Borrowed ones do not count, as their own chart is thinned by itself.
func (s *Series) appendSpare(spare []Reading, hour []point) []Reading {
	hour = slices.DeleteFunc(slices.Clone(hour), func(p point) bool { return !p.isOwn() })
	lowest, highest := 0, 0
	for i, p := range hour {
		if p.number < hour[lowest].number {
			lowest = i
		} else if p.number > hour[highest].number {
			highest = i
		}
	}
	for i := hourlySample; i < len(hour); i++ {
		if p := hour[i]; p.support == sealedEvent && i != lowest && i != highest && p.style == hour[i-1].style {
			spare = append(spare, s.reading(p))
		}
	}
	return spare
}

// omit takes some of a chart's sealed readings off it, and off the charts that borrow them.
func (r *Record) omit(source *Chart, code string, readings []Reading) {
	source.readings -= source.Observed(code).withdraw(readings, sealedEvent)
	for _, c := range r.charts {
		if c != source && !source.reassigned && c.borrows(Observation).has(readings[0].Time.UnixMicro()) {
			c.readings -= c.Observed(code).withdraw(readings, loan)
		}
	}
}

// withdraw takes support from readings that are given in order, and returns how many have none left.
func (s *Series) withdraw(readings []Reading, by support) (gone int) {
	first, _ := s.find(readings[0])
	rest := s.points[first:]
	for i := 0; i < len(rest) && len(readings) > 0; i++ {
		if s.compare(rest[i], readings[0]) == 0 {
			rest[i].support, readings = rest[i].support-by, readings[1:]
		}
	}
	gone = len(rest) - len(slices.DeleteFunc(rest, func(p point) bool { return p.support == 0 }))
	s.points = s.points[:len(s.points)-gone]
	return gone
}

// Omitted returns how many readings thinning has taken off a chart.
func (r *Record) Omitted(c *Chart) (n int) {
	for block, seal := range r.sealed {
		for stay, count := range seal.Omitted {
			if source := r.named(stay); source == c || source != nil && !source.reassigned && c.borrows(Observation).has(block.period().from) {
				n += count
			}
		}
	}
	return n
}
