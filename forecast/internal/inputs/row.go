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
	r.describe(row, w, at)
	for i := range l.Variables {
		row[l.Column(i, State)] = r.state(i, belief, w, at.UnixMicro())
	}
	l.scoreBurdens(row)
}

// FillReadings is Fill without the work of the network's estimates, so that each State is NaN. It is for format 2.
func (r *Reader) FillReadings(row []float64, at time.Time) {
	w := r.workspace()
	defer r.layout.workspaces.Put(w)
	r.reach(at, w)
	r.gather(at, w)
	r.describe(row, w, at)
	r.layout.scoreBurdens(row)
}

// describe writes all but the states and the burdens.
func (r *Reader) describe(row []float64, w *workspace, at time.Time) {
	l, now := r.layout, at.UnixMicro()
	r.describeCare(row, at)
	row[Quiet] = row[Elapsed]
	var measured, usual float64
	for i := range l.Variables {
		v, of := &l.Variables[i], row[l.Column(i, 0):][:Statistics]
		v.summarize(of, &w.variables[i], r.total(i), now)
		if v.Steady || v.Added {
			continue
		}
		usual += v.Share
		if !math.IsNaN(of[Last]) {
			measured, row[Quiet] = measured+v.Share, min(row[Quiet], of[Age])
		}
	}
	row[Coverage] = measured / max(usual, 1e-9)
	if l.hourly() {
		r.describeHours(row, w)
		r.gradeSigns(row, w, now)
	}
}

func (l *Layout) scoreBurdens(row []float64) {
	if l.hourly() {
		l.scoreSystems(row)
	} else {
		l.scoreOrgans(row)
	}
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
			row[DrugsRunning] += flag(!slices.Contains(l.AddedDrugs, drug))
		}
	}
}

func (r *Reader) state(variable int, belief *kalman.Belief, w *workspace, now int64) float64 {
	v := &r.layout.Variables[variable]
	switch {
	case v.node < 0:
		return math.NaN()
	case len(v.Words) > 0:
		return 1 - belief.Chances(v.node)[0]
	}
	return r.estimate(variable, belief, w, now).Mean
}

// summarize writes a variable's statistics, but for its state. The work is
// bounded by a day's readings, since the rest comes from the carried totals.
func (v *Variable) summarize(of []float64, open *opened, closed *total, now int64) {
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

	split := open.series.SearchAmong(open.end, newest-recent)
	begin := open.series.SearchAmong(split, newest-oneDay)
	day := v.tally(open.series, split, open.end, false)
	of[Recent], open.recent = float64(day.mean), day
	day.merge(v.tally(open.series, begin, split, false))
	open.day = day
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
	of[Age], of[Count] = float64(now-newest)/oneDay, float64(open.end-open.series.SearchAmong(open.end, now-oneDay))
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

// Neutralise rewrites a row without what one variable's readings say. Its signs
// become normal or, if they were, typical. Its other statistics become those of
// the median reading, or of the commonest word.
func (l *Layout) Neutralise(row []float64, code string) {
	l.regrade(row, code)
	if variable := l.Find(code); variable >= 0 {
		l.makeTypical(row, variable)
	}
	l.scoreBurdens(row)
}

func (l *Layout) makeTypical(row []float64, variable int) {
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
	for h := Own; h <= RecentMax && l.hourly(); h++ {
		if x := &row[l.HourlyColumn(variable, h)]; !math.IsNaN(*x) {
			*x = typical * flag(h >= RecentMin)
		}
	}
}

// Estimate is a normal distribution on the network's scale.
type Estimate struct{ Mean, Deviation float64 }

// BandDeviations is how many deviations either side of the mean hold 80% of cases.
const BandDeviations = 1.2816

// Rollout returns the estimates of each indicator, by variable, at a moment
// and in so many steps after its own.
func (r *Reader) Rollout(at time.Time, steps int) [][]Estimate {
	l := r.layout
	belief, w := l.filter.Belief(), r.workspace()
	defer belief.Release()
	defer l.workspaces.Put(w)
	r.believe(at, belief, w)

	path := make([][]Estimate, steps+1)
	for step := range path {
		if step > 0 {
			belief.Step(nil)
		}
		path[step] = make([]Estimate, len(l.Variables))
		for i := range l.Variables {
			if v := &l.Variables[i]; v.Indicator() && step == 0 {
				path[step][i] = r.estimate(i, belief, w, at.UnixMicro())
			} else if v.Indicator() {
				path[step][i] = Estimate{belief.Mean(v.node), math.Sqrt(max(belief.Variance(v.node), 0))}
			}
		}
	}
	return path
}
