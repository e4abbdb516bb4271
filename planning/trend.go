package planning

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// volatility says how much the logarithm of the daily rate can change. Each day it takes
// a random step and follows its slope, and the slope fades and takes a step too.
type volatility struct {
	step   float64 // standard deviation of the level's step
	slope  float64 // standard deviation of the slope in the long run, without pull
	fade   float64 // the share of the slope that is left a day later
	pull   float64 // how much the slope turns against a level far from the usual one
	settle float64 // the share of the way back to the usual level that the level goes each day
}

// isCalm reports whether the rate keeps to its usual level, or returns to it.
func (v volatility) isCalm() bool { return v == volatility{} || v.settle > 0 }

// waveFade is the fade of an ordinary wave's slope.
const waveFade = 0.93

// volatilities run from a steady hospital, through one with busy and quiet spells, to an epidemic that comes in waves.
func volatilities() []volatility {
	all := []volatility{{}, {step: 0.03}, {step: 0.1}, {slope: 0.05, fade: 0.995}}
	for _, step := range []float64{0.05, 0.1, 0.2} {
		all = append(all, volatility{step: step, settle: 0.15}, volatility{step: step, settle: 0.3})
	}
	for _, step := range []float64{0, 0.03} {
		for _, slope := range []float64{0.025, 0.05, 0.1} {
			all = append(all, volatility{step: step, slope: slope, fade: waveFade, pull: 0.002}, volatility{step: step, slope: slope, fade: 0.97, pull: 0.002})
		}
	}
	return all
}

// trend is a Kalman filter's belief about the level and slope, under one volatility.
type trend struct {
	volatility
	usual                  float64 // the level that it returns to
	level, rise            float64
	levelVar, cov, riseVar float64
	weight                 float64 // of this volatility among the others
}

// fitTrends filters the days under every volatility. It also returns what they foresaw together after each day.
func fitTrends(days []day, r *rhythm) (trends []trend, past []rates) {
	var count, watched float64
	for _, d := range days[:min(len(days), 7)] {
		count, watched = count+d.count, watched+d.watched
	}
	for _, v := range volatilities() {
		trends = append(trends, trend{volatility: v, level: math.Log((count + 0.5) / max(watched, 0.5)), levelVar: 1, riseVar: v.slope * v.slope})
	}
	usual, race := usualLevels{mean: trends[0].level, median: trends[0].level}, newContest(trends)
	for t, d := range days {
		usual.add(days[max(t-6, 0):t+1], r)
		exposure := d.watched * r.factor(d.date)
		for i := range trends {
			f := &trends[i]
			f.usual = usual.mean
			if f.isCalm() {
				f.usual = usual.median
			}
			f.advance()
			if exposure > 0 {
				f.observe(d.count, exposure, r.dispersion)
			}
		}
		race.judge(trends, d.count, exposure, usual.surge)
		past = append(past, project(trends, longestHorizon+1))
	}
	return trends, past
}

// usualLevels follows two levels of the logarithm of the daily rate.
type usualLevels struct {
	mean   float64 // of all days so far
	median float64 // of the weeks that end on each of the last usualDays
	// surge is how unlikely the last week is as a busy spell, as minus the logarithm of a chance.
	surge float64

	watched float64
	weeks   []float64
}

// add takes the days of a week, of which the last is new.
func (u *usualLevels) add(week []day, r *rhythm) {
	today := week[len(week)-1]
	if today.watched == 0 {
		return
	}
	u.watched += today.watched
	u.mean += (math.Log((today.count+0.5)/today.watched) - u.mean) * today.watched / u.watched
	var count, exposure float64
	for _, d := range week {
		count, exposure = count+d.count, exposure+d.watched*r.factor(d.date)
	}
	u.weeks = append(u.weeks[max(len(u.weeks)+1-usualDays, 0):], (count+0.5)/max(exposure, 0.5))
	u.median = math.Log(median(u.weeks))
	excess := max(math.Log(u.weeks[len(u.weeks)-1])-u.median-busySpell, 0)
	settled := float64(len(u.weeks)) / usualDays // a short history has no usual level to surge from
	u.surge = settled * settled * excess * excess / (busySpread*busySpread + 2/(count+0.5)) / 2
}

const usualDays = 91

// A busy spell raises the logarithm of the rate by up to about this much. A rate far above that is a wave, however calm the past was.
const busySpell, busySpread = 0.2, 0.1

func median(values []float64) float64 {
	sorted := slices.Clone(values)
	slices.Sort(sorted)
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// advance moves the belief on by a day.
func (t *trend) advance() {
	keep := 1 - t.settle
	t.level, t.rise = t.usual+keep*(t.level-t.usual)+t.rise, t.fade*t.rise-t.pull*(t.level-t.usual)
	l, c, r := t.levelVar, t.cov, t.riseVar
	t.levelVar = keep*keep*l + 2*keep*c + r + t.step*t.step
	t.cov = t.fade*(keep*c+r) - t.pull*(keep*l+c)
	t.riseVar = t.fade*t.fade*r - 2*t.fade*t.pull*c + t.pull*t.pull*l + (1-t.fade*t.fade)*t.slope*t.slope
}

// observe takes in a negative binomial count by Laplace's approximation.
func (t *trend) observe(count, exposure, dispersion float64) {
	level := t.level
	var information float64
	for range 20 { // Newton's method
		mean := exposure * math.Exp(level)
		spread := 1 + dispersion*mean
		information = mean * (1 + dispersion*count) / (spread * spread)
		move := ((count-mean)/spread - (level-t.level)/t.levelVar) / (information + 1/t.levelVar)
		if math.Abs(move) < 1e-4 {
			break
		}
		level += min(max(move, -1), 1)
	}
	shift, gain, kept := level-t.level, t.cov/t.levelVar, 1/(1+information*t.levelVar)
	t.level, t.rise = level, t.rise+gain*shift
	t.riseVar -= gain * t.cov * (1 - kept)
	t.levelVar, t.cov = t.levelVar*kept, t.cov*kept
}

// rates is the daily rate of admissions on the last day learned from, and on those after it.
type rates struct {
	mean []float64
	wave float64 // the weight of the trends that have a slope
	// logCov[d][e] is the covariance of the rate's logarithm on two days, for e ≤ d.
	logCov [][]float64
}

// project averages the trends over n days. Their disagreement adds to the covariance.
func project(trends []trend, n int) rates {
	r := rates{mean: make([]float64, n), logCov: make([][]float64, n)}
	trends = slices.DeleteFunc(slices.Clone(trends), func(t trend) bool { return t.weight < 1e-4 })
	paths := make([][]float64, len(trends))
	for d := range r.logCov {
		r.logCov[d] = make([]float64, d+1)
	}
	for i, t := range trends {
		if t.slope > 0 {
			r.wave += t.weight
		}
		paths[i] = make([]float64, n)
		for e := range n {
			paths[i][e] = t.level
			r.mean[e] += t.weight * t.level
			withLevel, withRise := t.levelVar, t.cov
			for d := e; d < n; d++ {
				r.logCov[d][e] += t.weight * withLevel
				withLevel, withRise = (1-t.settle)*withLevel+withRise, t.fade*withRise-t.pull*withLevel
			}
			t.advance()
		}
	}
	for i, path := range paths {
		floats.Sub(path, r.mean)
		for d := range n {
			floats.AddScaled(r.logCov[d], trends[i].weight*path[d], path[:d+1])
		}
	}
	for d, level := range r.mean {
		r.mean[d] = math.Exp(level + r.logCov[d][d]/2)
	}
	return r
}
