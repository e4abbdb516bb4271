package inputs

import (
	"math"
	"slices"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/dbn/kalman"
)

const recent = 6 * time.Hour

// Fill writes the chart, up to and including a moment, to the first [Layout.Width] places of row.
func (r *Reader) Fill(row []float64, at time.Time) {
	l := r.layout
	belief, w := l.filter.Belief(), l.workspace()
	defer belief.Release()
	defer l.workspaces.Put(w)
	r.believe(at, belief, w)

	r.describeCare(row, at)
	row[Quiet] = row[Elapsed]
	var measured, usual float64
	for i := range l.Variables {
		v, of := &l.Variables[i], row[l.Column(i, 0):][:Statistics]
		v.summarize(of, w.variables[i], r.total(i), at)
		of[State] = v.state(belief)
		if v.Steady {
			continue
		}
		if usual += v.Share; !math.IsNaN(of[Last]) {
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
func (v *Variable) summarize(of []float64, open opened, closed total, at time.Time) {
	for i := range of {
		of[i] = math.NaN()
	}
	stay, slice := closed.stay, closed.slice
	stay.merge(open.tally)
	slice.merge(open.tally)
	if of[Count] = 0; stay.count == 0 {
		return
	}
	last, first := v.nearest(open.series, open.end-1, -1), v.nearest(open.series, 0, 1)
	newest := open.series.At(last)
	of[Last], _ = v.Number(newest.Value)
	of[Recent], of[First], of[Mean] = of[Last], of[Last], of[Last]
	if v.Steady {
		return
	}
	_, oldest := open.series.Point(first)
	of[First], _ = v.Number(oldest)

	split := open.series.Search(newest.Time.Add(-recent))
	day := v.tally(open.series, split, open.end)
	of[Recent] = float64(day.mean)
	day.merge(v.tally(open.series, open.series.Search(newest.Time.Add(-clinical.Day)), split))
	of[DayMean], of[DayMin], of[DayMax] = float64(day.mean), float64(day.min), float64(day.max)
	of[DayTotal] = float64(day.mean) * float64(day.count)
	of[Mean], of[Min], of[Max] = float64(stay.mean), float64(stay.min), float64(stay.max)
	if slice.count > 0 {
		of[SliceMean] = float64(slice.mean)
	}
	of[Change], of[Trend] = of[Recent]-float64(narrow(of[First])), of[DayMean]-of[Mean]
	of[Age], of[Count] = days(at.Sub(newest.Time)), float64(open.end-open.series.Search(at.Add(-clinical.Day)))
}

// nearest walks from a position to the first reading that is a number to the model. There must be one.
func (v *Variable) nearest(series *clinical.Series, i, direction int) int {
	for ; ; i += direction {
		_, value := series.Point(i)
		if _, ok := v.Number(value); ok {
			return i
		}
	}
}

// Estimate is a normal distribution on the network's scale.
type Estimate struct{ Mean, Variance float64 }

// Rollout returns the estimates of each indicator, by variable, in the open
// step and in so many steps after it.
func (r *Reader) Rollout(at time.Time, steps int) [][]Estimate {
	l := r.layout
	belief, w := l.filter.Belief(), l.workspace()
	defer belief.Release()
	defer l.workspaces.Put(w)
	r.believe(at, belief, w)

	path := make([][]Estimate, steps+1)
	for step := range path {
		path[step] = make([]Estimate, len(l.Variables))
		for i := range l.Variables {
			if v := &l.Variables[i]; v.Indicator() {
				path[step][i] = Estimate{belief.Mean(v.node), belief.Variance(v.node)}
			}
		}
		belief.Step(nil)
	}
	return path
}
