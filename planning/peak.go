package planning

import (
	"math"
	"slices"
	"time"
)

// Peak is the highest that each figure gets on one day of the hospital's calendar, at the steps
// of MinStep from now. Today's covers the rest of today, and the last day's the whole of that day.
type Peak struct {
	Date string `json:"date"`
	// Time is when Mean is highest.
	Time time.Time `json:"time"`
	Band
	Overflow *float64 `json:"p_overflow,omitempty"`
}

// PeakOn returns the peak of the day of a moment, which is zero if the series has none.
func (s Series) PeakOn(t time.Time) Peak {
	for _, peak := range s.Peaks {
		if peak.Date == t.In(peak.Time.Location()).Format(time.DateOnly) {
			return peak
		}
	}
	return Peak{}
}

// Worst returns the first peak with the highest chance of overflow, or nil if no such chance is known.
func (s Series) Worst() (worst *Peak) {
	for i, peak := range s.Peaks {
		if peak.Overflow != nil && (worst == nil || *peak.Overflow > *worst.Overflow) {
			worst = &s.Peaks[i]
		}
	}
	return worst
}

// Every returns the points at a step that is a multiple of the series' own, each with the events since the one before.
func (s Series) Every(step time.Duration) []Point {
	points := []Point{s.Points[0]}
	var since Point
	for _, p := range s.Points[1:] {
		p.Admissions, p.Transfers = p.Admissions+since.Admissions, p.Transfers+since.Transfers
		p.Discharges, p.Deaths = p.Discharges+since.Discharges, p.Deaths+since.Deaths
		since = p
		if p.Time.Sub(points[0].Time)%step == 0 {
			p.Admissions, p.Discharges, p.Deaths = round(p.Admissions), round(p.Discharges), round(p.Deaths)
			p.Transfers = round(math.Round(p.Transfers*1e4) / 1e4) // coarser, as it comes from rounded means
			points, since = append(points, p), Point{}
		}
	}
	return points
}

// edges returns the stride between the edges of cells that are worked out, and the last of them.
func (p *plan) edges() (stride, last int) {
	last = p.today + p.days()*cellsPerDay
	if p.pointsOnly {
		return int(p.step() / cellWidth), last
	}
	lastDate := p.date(p.timeOf(last))
	for p.date(p.timeOf(last+1)) == lastDate {
		last++
	}
	return 1, last
}

func (p *plan) timeOf(edge int) time.Time { return p.Now.Add(time.Duration(edge-p.today) * cellWidth) }

func (p *plan) date(t time.Time) string { return t.In(p.History.zone).Format(time.DateOnly) }

// nobody is the expected number of patients below which a place is taken to have none.
const nobody = 0.005

// summarise finds an area's peaks among all its points, which lie on the given dates, and then keeps the points that were asked for.
func (p *plan) summarise(a *area, dates []string) {
	a.NoData = p.History.pastBedDays(a.places) == 0 && !slices.ContainsFunc(a.Points, func(point Point) bool { return point.Mean >= nobody })
	for i := range a.Points {
		point := &a.Points[i]
		if a.NoData {
			point.Overflow = nil
		}
		if point.Overflow != nil && *point.Overflow >= p.Capacity.likely() && a.Overflows.IsZero() {
			a.Overflows = point.Time
		}
		if !p.pointsOnly {
			p.raisePeak(a, point, dates[i])
		}
	}
	end := p.timeOf(p.today + p.days()*cellsPerDay)
	a.Points = slices.DeleteFunc(a.Points, func(point Point) bool { return point.Time.After(end) })
	for i, point := range a.Points[1:] {
		a.BedDays += (a.Points[i].Mean + point.Mean) / 2 * inDays(point.Time.Sub(a.Points[i].Time))
	}
	a.BedDays, a.Points = round(a.BedDays), a.Every(p.step())
}

func (p *plan) raisePeak(a *area, point *Point, date string) {
	at := point.Time.In(p.History.zone)
	if len(a.Peaks) == 0 || a.Peaks[len(a.Peaks)-1].Date != date {
		a.Peaks = append(a.Peaks, Peak{date, at, point.Band, point.Overflow})
	}
	peak := &a.Peaks[len(a.Peaks)-1]
	if point.Mean > peak.Mean {
		peak.Time = at
	}
	peak.Band = Band{max(peak.Mean, point.Mean), max(peak.P10, point.P10), max(peak.P50, point.P50), max(peak.P90, point.P90)}
	if point.Overflow != nil && *point.Overflow > *peak.Overflow {
		peak.Overflow = point.Overflow
	}
}
