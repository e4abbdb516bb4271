package inputs

import (
	"math"

	"github.com/wardcast/wardcast/dbn"
	"github.com/wardcast/wardcast/dbn/kalman"
)

// Hourly is one more thing that a row of format 2 says of each variable. It is NaN where there is nothing to say.
type Hourly int

// The hourly statistics.
const (
	Remembered Hourly = iota // the share of the newest reading's departure from typical that the network still expects
	Own                      // the network's estimate from this variable's readings alone, on its own scale
	Step                     // from the reading before the last to the last
	HourTrend                // from DayMean to Last
	ShiftTrend               // from DayMean to Recent
	RecentMin
	RecentMax
	DayDeviation
	Total // readings in the stay, without the surplus of closed steps
	HourlyStatistics
)

// Whole is a column of format 2 about the whole chart.
type Whole int

// The columns about the whole chart.
const (
	Prior       Whole = iota // the log odds that the signs' priors add
	Floor                    // and that the worst grave sign adds
	JustTested               // variables measured in the last hour
	ShiftTested              // in the last 6 hours
	DayTested                // in the last day
	TestPace                 // readings a day, over the stay
	Shock                    // the pulse over the systolic pressure
	Wholes
)

// describeHours writes the hourly statistics and the pattern of testing, from the other statistics.
func (r *Reader) describeHours(row []float64, w *workspace) {
	l := r.layout
	whole := row[l.WholeColumn(0):][:Wholes]
	clear(whole)
	for i := range l.Variables {
		v, of, hourly := &l.Variables[i], row[l.Column(i, 0):][:Statistics], row[l.HourlyColumn(i, 0):][:HourlyStatistics]
		for h := range hourly {
			hourly[h] = math.NaN()
		}
		open := &w.variables[i]
		hourly[Total] = float64(r.total(i).stay.count + open.tally.count)
		if math.IsNaN(of[Last]) {
			continue
		}
		hourly[Remembered], hourly[Own] = 1, flag(of[Last] > 0)
		if !v.Steady {
			hourly[Remembered] = math.Exp(-of[Age] * v.Forgetting)
			hourly[HourTrend], hourly[ShiftTrend] = of[Last]-of[DayMean], of[Recent]-of[DayMean]
			hourly[RecentMin], hourly[RecentMax] = float64(open.recent.min), float64(open.recent.max)
			hourly[DayDeviation] = math.Sqrt(float64(max(open.day.variance, 0)))
		}
		if !v.Steady && !v.Added {
			whole[JustTested], whole[ShiftTested] = whole[JustTested]+flag(of[Age] < 1.0/24), whole[ShiftTested]+flag(of[Age] < 0.25)
			whole[DayTested], whole[TestPace] = whole[DayTested]+flag(of[Age] < 1), whole[TestPace]+hourly[Total]/(row[Elapsed]+1.0/24)
		}
		if len(v.Words) == 0 {
			hourly[Own] = v.Score(of[Recent]) * hourly[Remembered]
		}
		if open.end > 1 {
			_, value := open.series.Point(open.end - 2)
			if x, ok := v.Number(value); ok {
				hourly[Step] = of[Last] - x
			}
		}
	}
	whole[Shock] = math.NaN()
	if l.pulse >= 0 && l.systolic >= 0 {
		whole[Shock] = row[l.Column(l.pulse, Last)] / max(row[l.Column(l.systolic, Last)], 1)
	}
}

// estimate is the network's estimate of a numeric variable at a moment.
//
// A node is the variable's mean over a step. In format 2 the estimate also follows
// the hours: it moves evenly from one step's mean to the next, and the newest
// reading's departure from that mean counts in full at first and then fades.
func (r *Reader) estimate(variable int, belief *kalman.Belief, w *workspace, now int64) Estimate {
	v, open := &r.layout.Variables[variable], &w.variables[variable]
	mean, variance := belief.Mean(v.node), max(belief.Variance(v.node), 0)
	if v.Fading == 0 {
		return Estimate{mean, math.Sqrt(variance)}
	}
	if open.tally.count == 0 && r.now.steps > 0 {
		before := w.before[variable]
		mean, variance = mean+w.unseen*(before.mean-mean), variance+w.unseen*(before.variance-variance)
	}
	if open.tally.count+r.total(variable).stay.count > 0 {
		at, last := v.nearest(open.series, open.end-1, -1)
		kept := math.Exp(-float64(now-at) / oneDay * v.Fading)
		mean, variance = mean+kept*(v.Score(last)-mean), variance*(1-kept*kept)
	}
	return Estimate{mean, math.Sqrt(variance)}
}

// Persistence returns the share of a numeric variable's departure from typical
// that the network expects one step later, if nothing else is measured.
func (l *Layout) Persistence(variable int) float64 {
	node := l.Variables[variable].node
	after := func(score float64) float64 {
		belief, evidence := l.filter.Belief(), dbn.Unobserved(l.nodes)
		defer belief.Release()
		evidence[node] = score
		belief.Step(evidence)
		belief.Step(nil)
		return belief.Mean(node)
	}
	return after(1) - after(0)
}
