package planning

import (
	"fmt"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/wardcast/wardcast/clinical"
)

// The days of counts that are learned from, and the most by which they may lag.
const (
	dailyMemory = 365
	dailyLag    = 28
)

// tally sorts counts into n days from the first. A zero where the same weekday has
// just had too many for chance to explain it is a report that is missing.
func (r *rhythm) tally(counts []DailyCount, first, n int, most float64) ([]day, error) {
	days := newDays(first, n)
	for _, c := range counts {
		start, err := c.Start(time.UTC)
		if err != nil || !(0 <= c.Count && c.Count <= most) {
			return nil, fmt.Errorf("%w: %q, %v is not a date such as 2024-01-31 with a count from 0 to %.0f", ErrQuery, c.Date, c.Count, most)
		}
		if i := int(start.Unix()/secondsPerDay) - first; 0 <= i && i < n {
			days[i].count, days[i].watched = days[i].count+c.Count, 1
		}
	}
	var last [7]float64 // each weekday's last known count
	for i := range days {
		if d := &days[i]; d.count == 0 && last[i%7] >= 2*gapMoves && !r.isHoliday(d.date) {
			d.watched = 0
		} else if d.watched > 0 {
			last[i%7] = d.count
		}
	}
	return days, nil
}

// learnDaily learns from the dates that had ended by now. The hours and holidays are those of the given rhythm.
// It leaves out so many of the last dates as incomplete or, if that is nil, those that look it.
func learnDaily(counts []DailyCount, now time.Time, r rhythm, incomplete *int) (*arrivals, error) {
	first := r.dayOf(now) - dailyMemory
	days, err := r.tally(counts, first, dailyMemory, maxPerDay)
	if err != nil {
		return nil, err
	}
	reported := len(days) // the days up to the last that has a count
	for reported > 0 && days[reported-1].watched == 0 {
		reported--
	}
	learn := func(without int) (*arrivals, error) {
		days, known := slices.Clone(days), func(d day) bool { return d.watched > 0 }
		for i := max(reported-without, 0); i < reported; i++ {
			days[i].count, days[i].watched = 0, 0
		}
		if !slices.ContainsFunc(days[dailyMemory-dailyLag:], known) {
			return nil, fmt.Errorf("%w: the daily counts have none for the %d days before %s", ErrQuery, dailyLag, now.In(r.zone).Format(time.DateOnly))
		}
		start := slices.IndexFunc(days, known)
		r.learnWeek(days[start:])
		a := learnArrivals(days[start:], first+start, r)
		a.unreported = dailyMemory - reported
		return a, nil
	}
	if incomplete != nil {
		return learn(*incomplete)
	}
	a, err := learn(0)
	if err != nil {
		return nil, err
	}
	if lagging := a.lagging(); lagging > 0 {
		if without, err := learn(lagging); err == nil {
			a, without.incomplete = without, lagging
		}
	}
	return a, nil
}

// lagging returns how many of the last reported days look as if they are still being counted: each
// is below what was expected before them, and they fall away to one that is far below.
func (a *arrivals) lagging() (days int) {
	last := len(a.days) - a.unreported - 1
	for n := 1; n <= lateDates && last-n >= 7; n++ {
		expected, before, falling := a.past[last-n], math.Inf(1), true
		var share, z float64
		for ahead, d := range a.days[last-n+1 : last+1] {
			mean := expected.mean[ahead+1] * a.factor(d.date)
			share, z = d.count/max(mean, negligible), 2*(math.Sqrt(d.count)-math.Sqrt(mean))/math.Sqrt(1+mean*(a.dispersion+expected.logCov[ahead+1][ahead+1]))
			falling, before = falling && d.watched > 0 && z < -1 && share < max(before, 0.5), share
		}
		if falling && share < 0.5 && z < -3.5 {
			days = n
		}
	}
	return days
}

// Counting says how to read daily admissions. The zero value is the default.
type Counting struct {
	Holidays Holidays
	// Incomplete is as in a [Query].
	Incomplete *int
}

// Admissions is a forecast from daily counts.
type Admissions struct {
	Dates []DateForecast `json:"dates"`
	Notes []string       `json:"notes,omitempty"`
}

// DateForecast is the admissions on one date.
type DateForecast struct {
	Date string `json:"date"`
	Band
	// Total is for all dates up to and including this one.
	Total Band `json:"total"`
}

// Forecast forecasts so many dates after the last of the counts, which must be in order.
func (c Counting) Forecast(counts []DailyCount, days int) (*Admissions, error) {
	if days < 1 || days > MaxDays || len(counts) == 0 {
		return nil, fmt.Errorf("%w: it needs counts, and days from 1 to %d", ErrQuery, MaxDays)
	}
	if c.Incomplete != nil && (*c.Incomplete < 0 || *c.Incomplete >= dailyLag) {
		return nil, fmt.Errorf("%w: %s", ErrQuery, badIncomplete)
	}
	last, _ := counts[len(counts)-1].Start(time.UTC) // learnDaily reports a bad date
	now := last.Add(clinical.Day)
	learned, err := learnDaily(counts[max(len(counts)-dailyMemory, 0):], now, c.Holidays.rhythm(time.UTC), c.Incomplete)
	if err != nil {
		return nil, err
	}
	in := learned.inflow(now, clinical.Day, days, now, &Scenario{})
	a := &Admissions{Notes: learned.notes()}
	for d := range days {
		a.Dates = append(a.Dates, DateForecast{now.AddDate(0, 0, d).Format(time.DateOnly), in.band(d, d+1), in.band(0, d+1)})
	}
	return a, nil
}

// band summarises the admissions in some cells.
func (in *inflow) band(from, to int) Band {
	var total count
	total.addCrowd(floats.Sum(in.mean[from:to]), in.dispersionOf(func(cell int) float64 {
		if from <= cell && cell < to {
			return 1
		}
		return 0
	}))
	return total.law().band()
}
