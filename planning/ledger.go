package planning

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// A ledger is a hospital's past, day by day, from which a forecast of its census can be made again cheaply.
type ledger struct {
	arrivals *arrivals
	leaving  *rhythm
	// beds and courses are for the end of each of the arrivals' days that has ended. An unknown census is NaN.
	beds    []float64
	courses []course
}

// A course is what was known at the end of a day about how long patients stay. Its functions take days of stay.
type course struct {
	// present gives how many of those in bed then are still there.
	present func(days float64) float64
	// stayed gives the beds that one admission takes, counting from the end of its day.
	stayed func(days float64) float64
	doubt  float64 // the relative variance of stayed
}

// A projection is a forecast of the census, before any correction.
type projection struct {
	mean, variance float64
	// admitted is the admissions on each day ahead, and stayed the share of them that is in the mean.
	admitted, stayed []float64
}

// project forecasts from the end of day t. But for the rhythm of the week, it uses nothing later.
func (l *ledger) project(t, days int) projection {
	a, c := l.arrivals, l.courses[t]
	p := projection{admitted: make([]float64, days), stayed: make([]float64, days)}
	in := inflow{mean: p.admitted, day: make([]int, days), logCov: a.past[t].logCov, dispersion: a.dispersion}
	var clock float64
	for d := days - 1; d >= 0; d-- {
		date := dayStart(a.first + t + d + 1)
		p.admitted[d], p.stayed[d], in.day[d] = a.past[t].mean[d+1]*a.factor(date), c.stayed(clock), d+1
		clock += l.leaving.factor(date)
	}
	present, arrived := c.present(clock), floats.Dot(p.admitted, p.stayed)
	dispersion := c.doubt + in.dispersionOf(func(d int) float64 { return p.stayed[d] })
	p.mean = present + arrived
	p.variance = present*(1-present/max(l.beds[t], 1)) + arrived + dispersion*arrived*arrived
	return p
}

// spread is the standard deviation on the scale of [scaled].
func (p *projection) spread() float64 { return math.Sqrt(max(p.variance, 1)) / (p.mean + fewBeds) }

// change returns the scaled change of the census in some days up to day t, or 0 if that is unknown.
func (l *ledger) change(t, days int) float64 {
	if t < days || math.IsNaN(l.beds[t]+l.beds[t-days]) {
		return 0
	}
	return scaled(l.beds[t]) - scaled(l.beds[t-days])
}

// oldest is the day of stay from which a ledger counts all patients together.
const oldest = 60

// byAge holds a number for each day of stay.
type byAge [oldest + 1]float64

// ledger counts the history's stays at each midnight.
func (h *History) ledger() *ledger {
	a := h.arrivals
	ended := len(a.days) - 1
	inBed, left := make([]byAge, ended), make([]byAge, ended)
	for _, stay := range h.stays {
		first, last := a.dayOf(stay.Admitted())-a.first, ended
		if end, _, discharged := stay.Discharged(); discharged {
			last = min(a.dayOf(end)-a.first, ended)
		}
		for t := max(first, 0); t < last; t++ {
			inBed[t][min(t-first, oldest)]++
		}
		if 0 <= last && last < ended {
			left[last][min(max(last-first, 0), oldest)]++
		}
	}
	l := &ledger{arrivals: a, leaving: &h.leaving, beds: make([]float64, ended), courses: make([]course, ended)}
	var stayed, gone byAge
	for t := range ended {
		if a.days[t].watched < 0.5 {
			l.beds[t] = math.NaN()
			continue
		}
		floats.Add(stayed[:], inBed[t][:])
		floats.Add(gone[:], left[t][:])
		l.beds[t], l.courses[t] = floats.Sum(inBed[t][:]), courseOf(&inBed[t], &stayed, &gone)
	}
	return l
}

// courseOf estimates survival from how many have stayed through each day of stay, and how many have gone on it.
func courseOf(inBed, stayed, gone *byAge) course {
	ended := floats.Sum(gone[:])
	overall := (ended + priorStays) / (ended + floats.Sum(stayed[:]) + priorStays*assumedStay)
	survival, kept := make([]float64, 2*oldest), 1.0
	for day := range survival {
		age := min(day, oldest)
		kept *= 1 - (gone[age]+priorDays*overall)/(gone[age]+stayed[age]+priorDays)
		survival[day] = kept
	}
	at := func(days float64) float64 {
		day := min(int(days), len(survival)-2)
		return survival[day] + (survival[day+1]-survival[day])*min(days-float64(day), 1)
	}
	present := func(days float64) (sum float64) {
		for age, n := range inBed {
			if n > 0 {
				sum += n * at(float64(age)+days) / survival[age]
			}
		}
		return sum
	}
	return course{present, at, stayError(ended)}
}

// stayError is the relative variance of a length of stay that was learned from so many.
func stayError(ended float64) float64 { return 0.5 / (ended + 2*priorStays) }
