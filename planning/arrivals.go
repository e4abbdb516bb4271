package planning

import (
	"fmt"
	"math"
	"time"

	"github.com/wardcast/wardcast/clinical"
)

// littleHistory is the number of days below which an answer warns of its arrivals.
const littleHistory = 21

// arrivals is what was learned about admissions.
type arrivals struct {
	rhythm
	first  int // the day of days[0]
	days   []day
	trends []trend
}

func learnArrivals(days []day, first int, r rhythm) *arrivals {
	return &arrivals{r, first, days, fitTrends(days, &r)}
}

func (a *arrivals) last() int { return a.first + len(a.days) - 1 }

func (a *arrivals) notes() []string {
	var count, watched float64
	for _, d := range a.days {
		count, watched = count+d.count, watched+d.watched
	}
	if watched >= littleHistory && count >= littleHistory {
		return nil
	}
	return []string{fmt.Sprintf("The history is short (admissions: %.0f, days: %.0f), so the rate and trend of arrivals are uncertain and the intervals are wide.", count, watched)}
}

// inflow is the admissions that are expected in successive cells of time.
type inflow struct {
	mean []float64 // for each cell
	day  []int     // the row of logCov for each cell; negative if its count is known
	// logCov is empty if the rate is given rather than learned.
	logCov     [][]float64
	dispersion float64
}

// inflow spreads admissions over n cells from start. The scenario begins at now.
func (a *arrivals) inflow(start time.Time, width time.Duration, n int, now time.Time, s *Scenario) *inflow {
	in := &inflow{mean: make([]float64, n), day: make([]int, n), dispersion: a.dispersion}
	learned := project(a.trends, a.dayOf(start.Add(time.Duration(n)*width))-a.last()+1)
	if s.PerDay == nil {
		in.logCov = learned.logCov
	}
	for i := range n {
		from := start.Add(time.Duration(i) * width)
		in.day[i] = a.dayOf(from.Add(width/2)) - a.last()
		eachHour(from, from.Add(width), a.zone, func(t time.Time, length float64) {
			in.mean[i] += length * a.hours[t.Hour()] * a.rate(t.Add(time.Duration(length*float64(clinical.Day)/2)), now, learned, s)
		})
	}
	return in
}

// rate returns the admissions on a day like that of t.
func (a *arrivals) rate(t, now time.Time, learned rates, s *Scenario) float64 {
	d := a.dayOf(t)
	if t.Before(now) {
		if known := a.days[min(max(d-a.first, 0), len(a.days)-1)]; d <= a.last() && known.watched > 0 {
			return known.count / known.watched
		}
		return learned.median[max(d-a.last(), 0)] * a.weekdays[t.Weekday()]
	}
	rate := learned.median[d-a.last()]
	switch {
	case s.PerDay != nil:
		rate = *s.PerDay
	case s.Doubling != 0:
		rate = learned.median[a.dayOf(now)-a.last()]
	}
	if s.Doubling != 0 {
		rate *= math.Exp2(inDays(t.Sub(now)) / s.Doubling)
	}
	return rate * a.weekdays[t.Weekday()] * (1 + s.Admissions)
}

// maxDispersion keeps a count with next to no history from having all its weight at zero.
const maxDispersion = 1.5

// dispersionOf returns that of the number of arrivals who are counted, each with a chance that depends on its cell.
func (in *inflow) dispersionOf(chance func(cell int) float64) float64 {
	byDay := make([]float64, max(in.day[len(in.day)-1]+1, 0))
	var total, excess float64
	for i, mean := range in.mean {
		counted := mean * chance(i)
		total += counted
		if in.day[i] >= 0 {
			byDay[in.day[i]] += counted
		}
	}
	for d, x := range byDay {
		excess += in.dispersion * x * x
		if in.logCov != nil {
			excess += x * x * in.logCov[d][d]
			for e, y := range byDay[:d] {
				excess += 2 * x * y * in.logCov[d][e]
			}
		}
	}
	if total == 0 {
		return 0
	}
	return min(excess/(total*total), maxDispersion)
}
