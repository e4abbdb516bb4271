package planning

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// volatility says how much the logarithm of the daily rate can change. Each day it takes
// a random step and follows its slope, and the slope fades and takes a step too.
type volatility struct {
	step  float64 // standard deviation of the level's step
	slope float64 // standard deviation of the slope in the long run, without pull
	fade  float64 // the share of the slope that is left a day later
	pull  float64 // how much the slope turns against a level far from the usual one
}

// volatilities run from a steady hospital to an epidemic that comes in waves.
func volatilities() []volatility {
	all := []volatility{{}, {step: 0.01}, {step: 0.03}, {step: 0.1}, {slope: 0.05, fade: 0.995}}
	for _, step := range []float64{0, 0.03} {
		for _, slope := range []float64{0.01, 0.025, 0.05, 0.1} {
			for _, pull := range []float64{0, 0.001, 0.002} {
				all = append(all, volatility{step: step, slope: slope, fade: 0.93, pull: pull})
			}
		}
	}
	return all
}

// memory is the factor by which a volatility's past log likelihood is discounted each day.
const memory = 0.995

// trend is a Kalman filter's belief about the level and slope, under one volatility.
type trend struct {
	volatility
	usual                  float64 // the mean level over the days learned from
	level, rise            float64
	levelVar, cov, riseVar float64
	weight                 float64 // of this volatility among the others
}

// fitTrends filters the days under every volatility, and weighs each by how well it predicted them.
func fitTrends(days []day, r *rhythm) []trend {
	var count, watched float64
	for _, d := range days[:min(len(days), 7)] {
		count, watched = count+d.count, watched+d.watched
	}
	usual := usualLevel(days)
	var trends []trend
	var scores []float64
	for _, volatility := range volatilities() {
		t := trend{volatility: volatility, usual: usual, level: math.Log((count + 0.5) / max(watched, 0.5)), levelVar: 1, riseVar: volatility.slope * volatility.slope}
		var score float64
		for _, d := range days {
			t.advance()
			if exposure := d.watched * r.weekdays[d.weekday]; exposure > 0 {
				score = memory*score + t.observe(d.count, exposure, r.dispersion)
			}
		}
		trends, scores = append(trends, t), append(scores, score)
	}
	scores[0] += math.Log(float64(len(scores) - 1)) // beforehand, a steady rate is as likely as all the others
	total := floats.LogSumExp(scores)
	for i := range trends {
		trends[i].weight = math.Exp(scores[i] - total)
	}
	return trends
}

func usualLevel(days []day) float64 {
	var sum, watched float64
	for _, d := range days {
		if d.watched > 0 {
			sum, watched = sum+d.watched*math.Log((d.count+0.5)/d.watched), watched+d.watched
		}
	}
	return sum / watched
}

// advance moves the belief on by a day.
func (t *trend) advance() {
	t.level, t.rise = t.level+t.rise, t.fade*t.rise-t.pull*(t.level-t.usual)
	l, c, r := t.levelVar, t.cov, t.riseVar
	t.levelVar = l + 2*c + r + t.step*t.step
	t.cov = t.fade*(c+r) - t.pull*(l+c)
	t.riseVar = t.fade*t.fade*r - 2*t.fade*t.pull*c + t.pull*t.pull*l + (1-t.fade*t.fade)*t.slope*t.slope
}

// observe takes in a negative binomial count by Laplace's approximation. It
// returns the count's log likelihood, but for a term that all volatilities share.
func (t *trend) observe(count, exposure, dispersion float64) float64 {
	level := t.level
	var mean, information float64
	for range 20 { // Newton's method
		mean = exposure * math.Exp(level)
		spread := 1 + dispersion*mean
		information = mean * (1 + dispersion*count) / (spread * spread)
		move := ((count-mean)/spread - (level-t.level)/t.levelVar) / (information + 1/t.levelVar)
		if math.Abs(move) < 1e-4 {
			break
		}
		level += min(max(move, -1), 1)
	}
	shift, gain, kept := level-t.level, t.cov/t.levelVar, 1/(1+information*t.levelVar)
	likelihood := count*level - (count+1/dispersion)*math.Log1p(dispersion*mean) - shift*shift/t.levelVar/2 + math.Log(kept)/2

	t.level, t.rise = level, t.rise+gain*shift
	t.riseVar -= gain * t.cov * (1 - kept)
	t.levelVar, t.cov = t.levelVar*kept, t.cov*kept
	return likelihood
}

// rates is the daily rate of admissions on the last day learned from, and on those after it.
type rates struct {
	median []float64
	// logCov[d][e] is the covariance of the rate's logarithm on two days, for e ≤ d.
	logCov [][]float64
}

// project averages the trends over n days. Their disagreement adds to the covariance.
func project(trends []trend, n int) rates {
	r := rates{median: make([]float64, n), logCov: make([][]float64, n)}
	paths := make([][]float64, len(trends))
	for d := range r.logCov {
		r.logCov[d] = make([]float64, d+1)
	}
	for i, t := range trends {
		for e := range n {
			paths[i] = append(paths[i], t.level)
			r.median[e] += t.weight * t.level
			withLevel, withRise := t.levelVar, t.cov
			for d := e; d < n; d++ {
				r.logCov[d][e] += t.weight * withLevel
				withLevel, withRise = withLevel+withRise, t.fade*withRise-t.pull*withLevel
			}
			t.advance()
		}
	}
	for i, path := range paths {
		floats.Sub(path, r.median)
		for d := range n {
			floats.AddScaled(r.logCov[d], trends[i].weight*path[d], path[:d+1])
		}
	}
	for d, level := range r.median {
		r.median[d] = math.Exp(level)
	}
	return r
}
