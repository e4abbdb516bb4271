package clinical

import "slices"

// recentStays is how many of a patient's latest stays always count as recent.
const recentStays = 4

// past sets a record's earlier stays apart, so that a new event costs no more on the thousandth stay than on the first.
type past struct {
	recent []*Chart // the charts that are not past, in the order of Record.charts
	end    int64    // no past chart has or borrows a reading after this, in Unix microseconds
}

// chartsFrom returns the stays' charts, perhaps without some that neither have nor borrow a reading from a moment on.
func (r *Record) chartsFrom(micros int64) []*Chart {
	if len(r.past.recent) < len(r.charts) && micros > r.past.end {
		return r.past.recent
	}
	return r.charts
}

// retire moves the stays that have ended, but for the latest, to the past.
func (p *past) retire() {
	if len(p.recent) <= 2*recentStays {
		return
	}
	for _, c := range p.recent[:len(p.recent)-recentStays] {
		if c.outcome == "" {
			continue
		}
		c.past, p.end = true, max(p.end, c.discharged.UnixMicro(), c.Last().UnixMicro())
		for _, series := range c.unusable.all {
			p.end = max(p.end, series.points[series.Len()-1].time)
		}
	}
	p.recent = slices.DeleteFunc(p.recent, func(c *Chart) bool { return c.past })
}

// revive takes a chart out of the past, if it is there, as it is about to change.
func (r *Record) revive(c *Chart) {
	if c.past {
		c.past, r.past.recent, r.unsorted = false, append(r.past.recent, c), true
	}
}
