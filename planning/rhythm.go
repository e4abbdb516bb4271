package planning

import (
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/wardcast/wardcast/clinical"
)

// day counts admissions or discharges on one day of the hospital's calendar.
type day struct {
	date  time.Time // its midnight in UTC
	count float64
	// watched is the share of a usual day's count that fell while the feed was
	// watched: 1 but on the first and last day, and 0 if the day is missing.
	watched float64
}

const secondsPerDay = 86400

// dayStart returns the date of a day's number, as its midnight in UTC.
func dayStart(number int) time.Time { return time.Unix(int64(number)*secondsPerDay, 0).UTC() }

func newDays(first, n int) []day {
	days := make([]day, n)
	for i := range days {
		days[i].date = dayStart(first + i)
	}
	return days
}

// rhythm is how a rate varies through the week. Each set of factors averages 1.
type rhythm struct {
	zone     *time.Location
	weekdays [7]float64
	hours    [24]float64
	holidays map[date]bool
	holiday  float64 // takes the place of the weekday's factor
	// dispersion is how much more than a Poisson count a day varies: the
	// variance is mean + dispersion × mean².
	dispersion float64
}

func flatRhythm(zone *time.Location) rhythm {
	r := rhythm{zone: zone, holiday: 1}
	floats.AddConst(1, r.weekdays[:])
	floats.AddConst(1, r.hours[:])
	return r
}

// factor is for the date that t has in its own zone.
func (r *rhythm) factor(t time.Time) float64 {
	if r.isHoliday(t) {
		return r.holiday
	}
	return r.weekdays[t.Weekday()]
}

// count sorts the moments from start to end into days, and learns their rhythm. The gaps, which are in order, were not watched.
func (r *rhythm) count(moments []time.Time, start, end time.Time, gaps []gap) ([]day, rhythm) {
	learned, first := *r, r.dayOf(start)
	r = &learned
	days := newDays(first, r.dayOf(end)-first+1)
	watch := func(visit func(t time.Time, length float64)) {
		from := start
		for _, g := range gaps {
			if g.to.After(from) {
				eachHour(from, earlier(g.from.Add(time.Hour), end), r.zone, visit)
				from = g.to
			}
		}
		eachHour(from, end, r.zone, visit)
	}
	var seen, expected [24]float64
	for _, t := range moments {
		if !t.Before(start) && !t.After(end) {
			days[r.dayOf(t)-first].count++
			seen[t.In(r.zone).Hour()]++
		}
	}
	watch(func(t time.Time, length float64) { expected[t.Hour()] += length })
	floats.Scale(floats.Sum(seen[:])/max(floats.Sum(expected[:]), negligible), expected[:])
	shrink(r.hours[:], seen[:], expected[:], 0)

	watch(func(t time.Time, length float64) { days[r.dayOf(t)-first].watched += length * r.hours[t.Hour()] })
	r.learnWeek(days)
	return days, learned
}

// dayOf numbers the days of the calendar.
func (r *rhythm) dayOf(t time.Time) int {
	year, month, date := t.In(r.zone).Date()
	return int(time.Date(year, month, date, 0, 0, 0, 0, time.UTC).Unix() / secondsPerDay)
}

// eachHour cuts a period at the hours of the clock, and gives each piece's start and length in days.
func eachHour(from, to time.Time, zone *time.Location, visit func(start time.Time, days float64)) {
	for t := from.In(zone); t.Before(to); {
		_, minutes, seconds := t.Clock()
		past := time.Duration(60*minutes+seconds)*time.Second + time.Duration(t.Nanosecond())
		length := min(time.Hour-past, to.Sub(t))
		visit(t, inDays(length))
		t = t.Add(length)
	}
}

func inDays(d time.Duration) float64 { return float64(d) / float64(clinical.Day) }

// lead returns by how many days a clock that keeps to the hours' rhythm is ahead, in the middle of t's hour.
func (r *rhythm) lead(t time.Time) float64 {
	hour := t.In(r.zone).Hour()
	return (floats.Sum(r.hours[:hour]) + r.hours[hour]/2 - float64(hour) - 0.5) / 24
}

// weigh returns the length of a period in average days.
func (r *rhythm) weigh(from, to time.Time) (days float64) {
	eachHour(from, to, r.zone, func(t time.Time, length float64) {
		days += length * r.factor(t) * r.hours[t.Hour()]
	})
	return days
}

// The dispersion that is assumed at first, and the days of evidence that it is worth.
const (
	assumedDispersion = 0.1
	dispersionDays    = 3
)

// learnWeek compares each day with the mean of the week around it, which takes out the trend.
func (r *rhythm) learnWeek(days []day) {
	usual := make([]float64, len(days))
	const holiday = 7
	var seen, expected [holiday + 1]float64
	var holidays float64
	for i := 3; i < len(days)-3; i++ {
		var count, watched float64
		for _, d := range days[i-3 : i+4] {
			count, watched = count+d.count, watched+d.watched
		}
		if watched > 6 {
			usual[i] = count / watched * days[i].watched
			kind := int(days[i].date.Weekday())
			if r.isHoliday(days[i].date) {
				kind, holidays = holiday, holidays+days[i].watched
			}
			seen[kind], expected[kind] = seen[kind]+days[i].count, expected[kind]+usual[i]
		}
	}
	fit := func(noise float64) (evidence float64) {
		shrink(r.weekdays[:], seen[:holiday], expected[:holiday], noise)
		// The quietest weekday stands for one holiday more.
		r.holiday = (holidays*seen[holiday]/max(expected[holiday], negligible) + floats.Min(r.weekdays[:])) / (holidays + 1)
		return r.learnDispersion(days, usual)
	}
	evidence := fit(0)
	fit(r.dispersion * 7 / max(evidence, 7))
}

// learnDispersion returns the number of days that it learned from.
func (r *rhythm) learnDispersion(days []day, usual []float64) (evidence float64) {
	var excess, scale float64
	for i, d := range days {
		if mean := usual[i] * r.factor(d.date); mean > 0 {
			// A day is part of its own week's mean, which hides a seventh of its variance.
			excess += (d.count-mean)*(d.count-mean)/mean*7/6 - 1
			scale += mean
			evidence++
		}
	}
	r.dispersion = (evidence*max(excess, 0)/max(scale, 1) + dispersionDays*assumedDispersion) / (evidence + dispersionDays)
	return evidence
}

// shrink sets each factor to seen over expected, drawn toward 1 as far as chance
// explains their spread (empirical Bayes). Noise is any variance beyond Poisson's.
func shrink(factors, seen, expected []float64, noise float64) {
	var spread float64
	for i, e := range expected {
		if e > 0 {
			spread += (seen[i]-e)*(seen[i]-e)/e - 1 - noise*e
		}
	}
	spread = max(spread, 0) / max(floats.Sum(expected), 1)
	for i, e := range expected {
		factors[i] = 1
		if e > 0 {
			factors[i] += (seen[i]/e - 1) * spread / (spread + noise + 1/e)
		}
	}
	floats.Scale(float64(len(factors))/floats.Sum(factors), factors)
}
