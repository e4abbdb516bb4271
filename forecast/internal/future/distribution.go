package future

import (
	"math"
	"slices"
)

// Forever is a number of days by which every stay has ended.
const Forever = 36500

const (
	survives = iota
	dies
)

// Distribution is one patient's future. Its methods take days from now.
type Distribution struct {
	fates  [2]float64
	starts []float64
	spans  [MaxSpans][2]span
	terms  [maxTerms]float64
}

// span is a stretch of time under one fate: its rates, and how things stand as it begins.
type span struct {
	rates
	standing
}

// rates are events a day.
type rates struct{ leaveWard, leaveICU, up, down float64 }

// beds are the chances of lying on a ward and in intensive care.
type beds struct{ ward, icu float64 }

func (b beds) sum() float64 { return b.ward + b.icu }

type standing struct {
	all     beds
	unmoved beds    // and with no move to intensive care so far
	movedUp float64 // the chance of such a move so far
}

// flow solves the two beds' linear equations over so many days, with the
// closed form of a 2×2 matrix exponential. Moves up arrive at the given rate.
func (r rates) flow(b beds, days, arrive float64) beds {
	outWard, outICU := r.leaveWard+r.up, r.leaveICU+r.down
	mean, half := (outWard+outICU)/2, (outICU-outWard)/2
	spread := max(math.Sqrt(half*half+arrive*r.down), 1e-7)
	slow, fast := math.Exp((spread-mean)*days), math.Exp((-spread-mean)*days)
	even, odd := (slow+fast)/2, (slow-fast)/(2*spread)
	return beds{
		ward: max(even*b.ward+odd*(half*b.ward+r.down*b.icu), 0),
		icu:  max(even*b.icu+odd*(arrive*b.ward-half*b.icu), 0),
	}
}

// after returns how things stand so many days into the span.
func (s *span) after(days float64) standing {
	all := s.flow(s.all, days, s.up)
	if s.up == 0 {
		return standing{all, all, 0}
	}
	unmoved := s.flow(s.unmoved, days, 0)
	steppedDown := (s.unmoved.icu - unmoved.icu) * s.down / (s.down + s.leaveICU)
	leftWard := max(s.unmoved.ward+steppedDown-unmoved.ward, 0)
	return standing{all, unmoved, s.movedUp + leftWard*s.up/(s.up+s.leaveWard)}
}

// at returns how things stand under each fate.
func (c *Distribution) at(days float64) (lives, doomed standing) {
	i, _ := slices.BinarySearch(c.starts, days)
	i = max(i-1, 0)
	return c.spans[i][survives].after(days - c.starts[i]), c.spans[i][dies].after(days - c.starts[i])
}

func (c *Distribution) mix(lives, doomed float64) float64 {
	return min(max(c.fates[survives]*lives+c.fates[dies]*doomed, 0), 1)
}

// Death is the chance of dying before the stay ends.
func (c *Distribution) Death() float64 { return c.fates[dies] }

// DeadBy is the chance of having died by then, in a model whose rate of death is the same in both places.
// It reads only that rate and the fate, so it never falls when either rises.
func (c *Distribution) DeadBy(days float64) float64 {
	hazard := 0.0
	for i, start := range slices.Backward(c.starts) {
		hazard += c.spans[i][dies].leaveWard * max(days-start, 0)
		days = min(days, start)
	}
	return -c.fates[dies] * math.Expm1(-hazard)
}

// Places returns the chances of where the patient will be.
func (c *Distribution) Places(days float64) (ward, icu, discharged, dead float64) {
	lives, doomed := c.at(days)
	return c.mix(lives.all.ward, doomed.all.ward), c.mix(lives.all.icu, doomed.all.icu),
		c.mix(1-lives.all.sum(), 0), c.mix(0, 1-doomed.all.sum())
}

// InBed is the chance that the stay will still be open.
func (c *Distribution) InBed(days float64) float64 {
	lives, doomed := c.at(days)
	return c.mix(lives.all.sum(), doomed.all.sum())
}

// Escalation is the chance of a move from ward to intensive care by then.
func (c *Distribution) Escalation(days float64) float64 {
	lives, doomed := c.at(days)
	return c.mix(lives.movedUp, doomed.movedUp)
}

// Deterioration is the chance of such a move, or of death, by then. Only format 1 reads it.
func (c *Distribution) Deterioration(days float64) float64 {
	lives, doomed := c.at(days)
	return c.mix(lives.movedUp, 1-doomed.unmoved.sum())
}

// Remaining returns a quantile of the days until the stay ends. The course must be plotted [Forever].
func (c *Distribution) Remaining(quantile float64) float64 {
	open := func(i int) float64 { return c.mix(c.spans[i][survives].all.sum(), c.spans[i][dies].all.sum()) }
	i := 0
	for i+1 < len(c.starts) && open(i+1) > 1-quantile {
		i++
	}
	// The log of InBed is nearly straight within a span, so secants soon find the day.
	miss := func(days float64) float64 { return math.Log(max(c.InBed(days), 1e-300) / (1 - quantile)) }
	start, end := c.starts[i], float64(Forever)
	if i+1 < len(c.starts) {
		end = c.starts[i+1]
	}
	before, missed := start, math.Log(open(i)/(1-quantile))
	days := min(start+1, end)
	for range 8 {
		now := miss(days)
		if math.Abs(now) < 1e-5 || now == missed {
			break
		}
		before, missed, days = days, now, min(max(days-now*(days-before)/(now-missed), start), end)
	}
	return days
}
