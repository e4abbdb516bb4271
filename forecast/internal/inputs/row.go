package inputs

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/dbn/kalman"
)

// Lengths of time in microseconds, which is how a series keeps it.
const recent, oneDay = 6 * 3600e6, 24 * 3600e6

// Fill writes the chart, up to and including a moment, to the first [Layout.Width] places of row.
func (r *Reader) Fill(row []float64, at time.Time) {
	l := r.layout
	belief, w := l.filter.Belief(), r.workspace()
	defer belief.Release()
	defer l.workspaces.Put(w)
	r.believe(at, belief, w)

	r.describeCare(row, at)
	row[Quiet] = row[Elapsed]
	var measured, usual float64
	for i := range l.Variables {
		v, of := &l.Variables[i], row[l.Column(i, 0):][:Statistics]
		v.summarize(of, w.variables[i], r.total(i), at.UnixMicro())
		of[State] = v.state(belief)
		if v.Steady {
			continue
		}
		usual += v.Share
		if !math.IsNaN(of[Last]) {
			measured, row[Quiet] = measured+v.Share, min(row[Quiet], of[Age])
		}
	}
	row[Coverage] = measured / max(usual, 1e-9)
	l.scoreOrgans(row)
}

func days(d time.Duration) float64 { return float64(max(d, 0)) / float64(clinical.Day) }

func (r *Reader) describeCare(row []float64, at time.Time) {
	l, place := r.layout, r.chart.PlaceAt(at)
	clear(row[:l.Column(0, 0)])
	row[Elapsed], row[SinceMove] = days(at.Sub(r.admitted)), days(at.Sub(place.Time))
	row[InICU] = flag(place.Level == clinical.ICU)
	for i, move := range r.chart.Moves() {
		if i > 0 && move.Time.After(at) {
			break
		}
		row[Moves], row[EverICU] = float64(i), max(row[EverICU], flag(move.Level == clinical.ICU))
	}
	if ward := slices.Index(l.Wards, place.Ward); ward >= 0 {
		row[l.WardColumn(ward)] = 1
	}
	for i, drug := range l.Drugs {
		if last, given := r.chart.Given(drug).Latest(at); given && at.Sub(last.Time) < clinical.Day {
			row[l.DrugColumn(i)] = 1
			row[DrugsRunning]++
		}
	}
}

func (v *Variable) state(belief *kalman.Belief) float64 {
	switch {
	case v.node < 0:
		return math.NaN()
	case len(v.Words) > 0:
		return 1 - belief.Chances(v.node)[0]
	}
	return belief.Mean(v.node)
}

// summarize writes a variable's statistics, but for its state. The work is
// bounded by a day's readings, since the rest comes from the carried totals.
func (v *Variable) summarize(of []float64, open opened, closed total, now int64) {
	for i := range of {
		of[i] = math.NaN()
	}
	stay, slice := closed.stay, closed.slice
	stay.merge(open.tally)
	slice.merge(open.tally)
	of[Count] = 0
	if stay.count == 0 {
		return
	}
	newest, last := v.nearest(open.series, open.end-1, -1)
	of[Last], of[Recent], of[First], of[Mean] = last, last, last, last
	if v.Steady {
		return
	}
	_, of[First] = v.nearest(open.series, 0, 1)

	split := firstAfter(open.series, open.end, newest-recent)
	begin := firstAfter(open.series, split, newest-oneDay)
	day := v.tally(open.series, split, open.end)
	of[Recent] = float64(day.mean)
	day.merge(v.tally(open.series, begin, split))
	of[DayMean], of[DayMin], of[DayMax] = float64(day.mean), float64(day.min), float64(day.max)
	of[DayTotal] = float64(day.mean) * float64(day.count)
	of[Mean], of[Min], of[Max] = float64(stay.mean), float64(stay.min), float64(stay.max)
	if stay.count > 1 {
		of[Deviation] = math.Sqrt(float64(max(stay.variance, 0)))
	}
	if slice.count > 0 {
		of[SliceMean] = float64(slice.mean)
	}
	of[Change], of[Trend] = of[Recent]-of[First], of[DayMean]-of[Mean]
	of[Age], of[Count] = float64(now-newest)/oneDay, float64(open.end-firstAfter(open.series, open.end, now-oneDay))
}

// firstAfter walks back from a position to the first reading after a time.
func firstAfter(series *clinical.Series, i int, after int64) int {
	for ; i > 0; i-- {
		if at, _ := series.Point(i - 1); at <= after {
			break
		}
	}
	return i
}

// nearest walks from a position to the first reading that is a number to the model. There must be one.
func (v *Variable) nearest(series *clinical.Series, i, direction int) (at int64, x float64) {
	for ; ; i += direction {
		at, value := series.Point(i)
		if x, ok := v.Number(value); ok {
			return at, x
		}
	}
}

// MakeTypical rewrites a row as if every reading of a variable had been the median, or the commonest word.
func (l *Layout) MakeTypical(row []float64, variable int) {
	v, of, typical := &l.Variables[variable], row[l.Column(variable, 0):], 0.0
	if len(v.Words) == 0 {
		typical = v.Value(0)
	}
	readings := of[DayTotal] / cmp.Or(of[DayMean], 1)
	for s := range Age {
		switch {
		case math.IsNaN(of[s]) || s == Deviation: // no spread at all would be far from typical
		case s == State || s == Change || s == Trend:
			of[s] = 0
		case s == DayTotal:
			of[s] = typical * readings
		default:
			of[s] = typical
		}
	}
	l.scoreOrgans(row)
}

// Estimate is a normal distribution on the network's scale.
type Estimate struct{ Mean, Deviation float64 }

// BandDeviations is how many deviations either side of the mean hold 80% of cases.
const BandDeviations = 1.2816

// Rollout returns the estimates of each indicator, by variable, in the open
// step and in so many steps after it.
func (r *Reader) Rollout(at time.Time, steps int) [][]Estimate {
	l := r.layout
	belief, w := l.filter.Belief(), r.workspace()
	defer belief.Release()
	defer l.workspaces.Put(w)
	r.believe(at, belief, w)

	path := make([][]Estimate, steps+1)
	for step := range path {
		path[step] = make([]Estimate, len(l.Variables))
		for i := range l.Variables {
			if v := &l.Variables[i]; v.Indicator() {
				path[step][i] = Estimate{belief.Mean(v.node), math.Sqrt(max(belief.Variance(v.node), 0))}
			}
		}
		belief.Step(nil)
	}
	return path
}
