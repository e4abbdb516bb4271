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
	past   []rates // what was foreseen after each day
	// Of daily counts: how many of the last days have none, and how many before those were left out as looking incomplete.
	unreported, incomplete int
}

func learnArrivals(days []day, first int, r rhythm) *arrivals {
	a := &arrivals{rhythm: r, first: first, days: days}
	a.trends, a.past = fitTrends(days, &r)
	return a
}

// countOn returns the admissions on one of the days, or the estimate if they are unknown.
func (a *arrivals) countOn(t int) float64 {
	if d := a.days[t]; d.watched == 0 {
		return a.past[t].mean[0] * a.factor(d.date)
	}
	return a.days[t].count
}

// farthest is the number of days after the last one learned from, beyond which the rate is taken to stay as it is.
const farthest = 3 * MaxDays

// ahead returns by how many days t follows the last one learned from.
func (a *arrivals) ahead(t time.Time) int { return min(a.dayOf(t)-a.last(), farthest) }

func (a *arrivals) last() int { return a.first + len(a.days) - 1 }

func (a *arrivals) notes() (notes []string) {
	if a.incomplete > 0 {
		notes = append(notes, fmt.Sprintf("The counts from %s on look incomplete, as if they are still coming in, so they are left out. If they are complete, set incomplete (--incomplete) to 0.",
			dayStart(a.last()-a.unreported-a.incomplete+1).Format(time.DateOnly)))
	}
	if a.unreported > 0 {
		notes = append(notes, fmt.Sprintf("Admissions from %s on are missing, or a zero that chance cannot explain. They count as unknown.", dayStart(a.last()-a.unreported+1).Format(time.DateOnly)))
	}
	var count, watched float64
	for _, d := range a.days {
		count, watched = count+d.count, watched+d.watched
	}
	if watched >= littleHistory && count >= littleHistory {
		return notes
	}
	return append(notes, fmt.Sprintf("The history is short (admissions: %.0f, days: %.0f), so the rate and trend of arrivals are uncertain and the intervals are wide.", count, watched))
}

// inflow is the admissions that are expected in successive cells of time.
type inflow struct {
	mean   []float64 // for each cell
	booked []float64 // the part of mean that is booked, and so does not vary with the rate; may be nil
	day    []int     // the row of logCov for each cell; negative if its count is known
	// logCov is empty if the rate is given rather than learned.
	logCov     [][]float64
	dispersion float64
}

// inflow spreads admissions over n cells from start. The scenario begins at now.
func (a *arrivals) inflow(start time.Time, width time.Duration, n int, now time.Time, s *Scenario) *inflow {
	in := &inflow{mean: make([]float64, n), day: make([]int, n), dispersion: a.dispersion}
	learned := project(a.trends, a.ahead(start.Add(time.Duration(n)*width))+1)
	if s.PerDay == nil {
		in.logCov = learned.logCov
	}
	for i := range n {
		from := start.Add(time.Duration(i) * width)
		in.day[i] = a.ahead(from.Add(width / 2))
		eachHour(from, from.Add(width), a.zone, func(t time.Time, length float64) {
			in.mean[i] += length * a.hours[t.Hour()] * a.rate(t.Add(time.Duration(length*float64(clinical.Day)/2)), now, learned, s)
		})
	}
	return in
}

// rate returns the admissions on a day like that of t.
func (a *arrivals) rate(t, now time.Time, learned rates, s *Scenario) float64 {
	ahead := a.ahead(t)
	if t.Before(now) && ahead <= 0 { // only daily counts, whose days are whole, are spread over the past
		return a.countOn(max(len(a.days)-1+ahead, 0))
	}
	rate := learned.mean[ahead]
	if t.Before(now) {
		return rate * a.factor(t)
	}
	switch {
	case s.PerDay != nil:
		rate = *s.PerDay
	case s.Doubling != 0:
		rate = learned.mean[a.ahead(now)]
	}
	if s.Doubling != 0 {
		rate *= math.Exp2(inDays(t.Sub(now)) / s.Doubling)
	}
	return rate * a.factor(t) * (1 + s.Admissions)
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
		if in.booked != nil {
			counted -= in.booked[i] * chance(i)
		}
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
