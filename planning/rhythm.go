package planning

import (
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/wardcast/wardcast/clinical"
)

// day counts admissions or discharges on one day of the hospital's calendar.
type day struct {
	weekday time.Weekday
	count   float64
	// watched is the share of a usual day's count that fell while the feed was
	// watched: 1 but on the first and last day, and 0 if the day is missing.
	watched float64
}

// rhythm is how a rate varies through the week. Each set of factors averages 1.
type rhythm struct {
	zone     *time.Location
	weekdays [7]float64
	hours    [24]float64
	// dispersion is how much more than a Poisson count a day varies: the
	// variance is mean + dispersion × mean².
	dispersion float64
}

func flatRhythm(zone *time.Location) rhythm {
	r := rhythm{zone: zone}
	floats.AddConst(1, r.weekdays[:])
	floats.AddConst(1, r.hours[:])
	return r
}

// countDays sorts the moments from start to end into days, and learns their rhythm.
func countDays(moments []time.Time, start, end time.Time, zone *time.Location) ([]day, rhythm) {
	r := flatRhythm(zone)
	days := make([]day, r.dayOf(end)-r.dayOf(start)+1)
	var seen, expected [24]float64
	for _, t := range moments {
		if !t.Before(start) && !t.After(end) {
			days[r.dayOf(t)-r.dayOf(start)].count++
			seen[t.In(zone).Hour()]++
		}
	}
	eachHour(start, end, zone, func(t time.Time, length float64) { expected[t.Hour()] += length })
	floats.Scale(floats.Sum(seen[:])/floats.Sum(expected[:]), expected[:])
	shrink(r.hours[:], seen[:], expected[:], 0)

	eachHour(start, end, zone, func(t time.Time, length float64) {
		d := &days[r.dayOf(t)-r.dayOf(start)]
		d.weekday, d.watched = t.Weekday(), d.watched+length*r.hours[t.Hour()]
	})
	r.learnWeek(days)
	return days, r
}

// dayOf numbers the days of the calendar.
func (r *rhythm) dayOf(t time.Time) int {
	year, month, date := t.In(r.zone).Date()
	return int(time.Date(year, month, date, 0, 0, 0, 0, time.UTC).Unix() / 86400)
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

// weigh returns the length of a period in average days.
func (r *rhythm) weigh(from, to time.Time) (days float64) {
	eachHour(from, to, r.zone, func(t time.Time, length float64) {
		days += length * r.weekdays[t.Weekday()] * r.hours[t.Hour()]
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
	var seen, expected [7]float64
	for i := 3; i < len(days)-3; i++ {
		var count, watched float64
		for _, d := range days[i-3 : i+4] {
			count, watched = count+d.count, watched+d.watched
		}
		if watched > 6 {
			usual[i] = count / watched * days[i].watched
			seen[days[i].weekday] += days[i].count
			expected[days[i].weekday] += usual[i]
		}
	}
	shrink(r.weekdays[:], seen[:], expected[:], 0)
	evidence := r.learnDispersion(days, usual)
	shrink(r.weekdays[:], seen[:], expected[:], r.dispersion*7/max(evidence, 7))
	r.learnDispersion(days, usual)
}

// learnDispersion returns the number of days that it learned from.
func (r *rhythm) learnDispersion(days []day, usual []float64) (evidence float64) {
	var excess, scale float64
	for i, d := range days {
		if mean := usual[i] * r.weekdays[d.weekday]; mean > 0 {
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
