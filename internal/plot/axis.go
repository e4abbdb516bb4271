package plot

import (
	"math"
	"strconv"
	"time"
)

// An Axis maps values to a side of the chart. Its zero value covers the data,
// with round ticks. Values past its ends are drawn at the ends.
type Axis struct {
	Label    string
	Min, Max float64              // taken from the data unless Min < Max
	Zero     bool                 // whether a range taken from the data includes 0
	Include  []float64            // other values that such a range includes
	Ticks    []Tick               // round values if nil; none if empty
	Format   func(float64) string // labels the round values; plain numbers if nil
}

// A Tick is a labelled grid line.
type Tick struct {
	At    float64
	Label string
}

// Percent is an [Axis.Format] for shares of 1.
func Percent(share float64) string { return number(100*share) + "%" }

// Categories returns an axis with the names at 0, 1, 2 and so on.
func Categories(names ...string) Axis {
	axis := Axis{Min: -0.5, Max: float64(len(names)) - 0.5, Ticks: []Tick{}}
	for i, name := range names {
		axis.Ticks = append(axis.Ticks, Tick{float64(i), name})
	}
	return axis
}

// Time returns a moment's place on a [Times] axis.
func Time(t time.Time) float64 { return float64(t.Unix()) }

// Times returns an axis between two moments, with at most six ticks at round
// hours or midnights in the zone of from.
func Times(from, to time.Time) Axis {
	axis := Axis{Min: Time(from), Max: max(Time(to), Time(from)+1), Ticks: []Tick{}}
	least := (axis.Max - axis.Min) / 3600 / 5.5
	step := 7 * 24 * int(math.Ceil(least/(7*24)))
	for _, hours := range [...]int{1, 2, 3, 6, 12, 24, 48, 72, 96} {
		if float64(hours) >= least {
			step = hours
			break
		}
	}
	for hour := 0; ; hour += step {
		t := time.Date(from.Year(), from.Month(), from.Day(), hour, 0, 0, 0, from.Location())
		switch {
		case t.After(to):
			return axis
		case t.Before(from):
		case hour%24 == 0:
			axis.Ticks = append(axis.Ticks, Tick{Time(t), t.Format("2 Jan")})
		default:
			axis.Ticks = append(axis.Ticks, Tick{Time(t), t.Format("15:04")})
		}
	}
}

// span is the range of some finite values.
type span struct{ low, high float64 }

func nothing() span { return span{math.Inf(1), math.Inf(-1)} }

func (s *span) cover(v float64) {
	if finite(v) {
		s.low, s.high = min(s.low, v), max(s.high, v)
	}
}

func (a Axis) fixed() bool { return a.Min < a.Max }

// fit gives an axis without a range one that covers the data and ends on ticks.
func (a Axis) fit(data span) Axis {
	if a.fixed() {
		return a
	}
	for _, v := range a.Include {
		data.cover(v)
	}
	if a.Zero || data.low > data.high {
		data.cover(0)
	}
	if size := max(math.Abs(data.low), math.Abs(data.high)); size < 1e-12 {
		data = span{0, 1}
	} else if data.high-data.low < size*1e-4 {
		data = span{data.low - size/10, data.high + size/10}
	}
	step := roundStep(data.high - data.low)
	a.Min, a.Max = math.Floor(data.low/step)*step, math.Ceil(data.high/step)*step
	if a.Ticks == nil {
		a.Ticks = a.every(step)
	}
	return a
}

// roundStep returns 1, 2 or 5 times a power of ten that cuts a width into about four.
func roundStep(width float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(width/5)))
	for _, multiple := range [...]float64{1, 2, 5} {
		if width/(multiple*power) <= 5 {
			return multiple * power
		}
	}
	return 10 * power
}

func (a Axis) ticks() []Tick {
	if a.Ticks != nil {
		return a.Ticks
	}
	return a.every(roundStep(a.Max - a.Min))
}

func (a Axis) every(step float64) []Tick {
	format := a.Format
	if format == nil {
		format = number
	}
	const slack, most = 1e-6, 12
	first := math.Ceil(a.Min/step - slack)
	var ticks []Tick
	for i := 0.0; i < most && first+i <= a.Max/step+slack; i++ {
		ticks = append(ticks, Tick{(first + i) * step, format((first + i) * step)})
	}
	return ticks
}

// share returns how far along the axis a value lies, from 0 to 1.
func (a Axis) share(v float64) float64 { return min(1, max(0, (v-a.Min)/(a.Max-a.Min))) }

func (a Axis) holds(v float64) bool { return a.Min <= v && v <= a.Max }

// number prints a tick's value without the noise of floating point.
func number(v float64) string { return strconv.FormatFloat(v, 'g', 8, 64) }
