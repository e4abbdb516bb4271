package planning

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
)

// A correction is what the errors of past forecasts say about the next one. It is
// worked out from the history alone, so it is the same after a restart and in the command.
type correction struct {
	// lift multiplies the admissions up to each of the horizons, from the one before. Applied
	// there, it reaches every ward and flow, so that they still add up.
	lift [len(horizons)]float64
	// doubt is the hospital's variance beyond what chance explains, over its squared mean. It may be negative.
	doubt  [len(horizons)]float64
	scores Scores // of the corrected forecasts
}

// horizons are the days ahead at which past forecasts are judged.
var horizons = [...]int{1, 3, 7, longestHorizon}

const longestHorizon = 14

// correct replays the forecast of each day of a ledger, corrected by the errors that were known on that day.
func (l *ledger) correct() *correction {
	if len(l.beds) <= settlingDays {
		return nil
	}
	var c correction
	var judges [len(horizons)]judge
	var last [len(horizons)]trial
	for t := settlingDays; t < len(l.beds); t++ {
		if math.IsNaN(l.beds[t]) {
			continue
		}
		stretch := 1.0
		for i, days := range horizons {
			j := &judges[i]
			j.days = days
			j.hear(t, l.beds[t])
			last[i] = j.try(t, l, stretch)
			stretch = last[i].stretch
		}
	}
	if last[0].admitted == nil {
		return nil
	}
	var lifted [longestHorizon]float64 // the admissions that are added on each day
	from := 0
	for i, f := range last {
		var carried, base float64
		for d := range horizons[i] {
			carried += lifted[d] * f.stayed[d]
			if d >= from {
				base += f.admitted[d] * f.stayed[d]
			}
		}
		c.lift[i] = min(max(1+(f.corrected-f.mean-carried)/max(base, negligible), 1/maxLift), maxLift)
		for ; from < horizons[i]; from++ {
			lifted[from] = (c.lift[i] - 1) * f.admitted[from]
		}
		c.doubt[i] = (f.stretch*f.stretch - 1) * f.variance / max(f.mean*f.mean, 1)
		if judges[i].score.Forecasts > 0 {
			c.scores = append(c.scores, judges[i].score)
		}
	}
	return &c
}

const (
	settlingDays = 3 // of history before the first forecast that is replayed
	maxLift      = 2.0
)

// liftOn returns the factor for admissions so many whole days ahead.
func (c *correction) liftOn(day int) float64 {
	for i, days := range horizons {
		if day < days {
			return c.lift[i]
		}
	}
	return c.lift[len(horizons)-1]
}

// doubtAt interpolates between the horizons.
func (c *correction) doubtAt(days float64) float64 {
	var from, before float64
	for i, doubt := range c.doubt {
		to := float64(horizons[i])
		if days < to {
			return before + (doubt-before)*(days-from)/(to-from)
		}
		from, before = to, doubt
	}
	return before
}

// A trial is a past forecast, with what its errors so far made of it.
type trial struct {
	projection
	census             float64
	signs              [signs]float64
	base               float64 // scaled, with the weights beforehand
	corrected, stretch float64 // stretch multiplies the standard deviation
}

// A judge learns from the forecasts for one horizon: the bias by ridge regression, and the spread from the size of the errors.
type judge struct {
	days    int
	pending map[int]trial // by the day that they are for
	score   Score

	xx             [signs * signs]float64
	xy             [signs]float64
	yy, heard      float64
	missed, recent float64 // the sum of errors in units of their expected size, and their number, with old ones discounted
}

// The signs that an error is regressed on: the change that was forecast, the census's own change in
// the last week and in the week two before that, and a constant.
const signs = 4

// inWaves returns the signs' weights before any error is known, if admissions come in waves: the census's own
// trend and its change then add to what the admissions say. They were fitted on four Belgian provinces.
func inWaves() []float64 { return []float64{-0.4, 0.4, -0.12, 0} }

const (
	// ridge is the number of independent forecasts that the weights beforehand are worth. Those of successive days overlap.
	ridge = 20
	// spreadPrior is the same for the spread beforehand.
	spreadPrior = 2
	// spreadMemory discounts an error each day.
	spreadMemory = 0.99
	// unitError is the mean size of a normal error, in standard deviations.
	unitError = 0.8
	// worstMiss is the most that one error counts for, in usual ones.
	worstMiss = 3
)

// scaled takes counts to a scale on which large ones change by their ratio, and small ones do not leap.
func scaled(beds float64) float64 { return math.Log(beds + fewBeds) }

func unscaled(x float64) float64 { return math.Exp(x) - fewBeds }

const fewBeds = 5

func (j *judge) try(t int, l *ledger, shorter float64) trial {
	f := trial{projection: l.project(t, j.days), census: l.beds[t]}
	days := float64(j.days)
	lasting := waveFade * (1 - math.Pow(waveFade, days)) / (1 - waveFade) / 7
	f.signs = [signs]float64{scaled(f.mean) - scaled(f.census), lasting * l.change(t, 7), lasting * l.change(t-14, 7), 0.03 * math.Sqrt(days)}
	f.base = scaled(f.mean) + l.arrivals.past[t].wave*floats.Dot(inWaves(), f.signs[:])
	f.corrected = max(unscaled(f.base+floats.Dot(j.weights(), f.signs[:])), 0)
	// Until it has a record, a forecast is taken to be as far out as at the horizon before, or as the census has lately moved.
	moved := math.Abs(l.change(t, min(t, longestHorizon))) * math.Sqrt(days/longestHorizon) / unitError
	moved *= max(2*math.Sqrt(days/float64(t)), 1) // a history of under four times the horizon has shown little of what can happen
	prior := spreadPrior * (days + 1)
	untried := max(moved/f.spread()-shorter, 0) * math.Exp(-j.heard/prior)
	f.stretch = (j.missed+prior*shorter)/(j.recent+prior) + untried
	if j.pending == nil {
		j.pending = map[int]trial{}
	}
	j.pending[t+j.days] = f
	return f
}

func (j *judge) weights() []float64 {
	weights, xx := j.xy, j.xx
	for i := range signs {
		xx[i*signs+i] += ridge*float64(j.days)*j.yy/max(j.heard, 1) + negligible
	}
	factor, _ := lapack64.Potrf(blas64.Symmetric{Uplo: blas.Upper, N: signs, Stride: signs, Data: xx[:]}) // the ridge makes it positive definite
	lapack64.Potrs(factor, blas64.General{Rows: signs, Cols: 1, Stride: 1, Data: weights[:]})
	return weights[:]
}

// hear learns from the forecast that was made for a day, if there was one.
func (j *judge) hear(t int, beds float64) {
	f, made := j.pending[t]
	if !made {
		return
	}
	delete(j.pending, t)
	weight, miss := f.census+fewBeds, scaled(beds)-f.base
	for i, x := range f.signs {
		floats.AddScaled(j.xx[i*signs:(i+1)*signs], weight*x, f.signs[:])
	}
	floats.AddScaled(j.xy[:], weight*miss, f.signs[:])
	j.yy, j.heard = j.yy+weight*miss*miss, j.heard+1

	j.missed = spreadMemory*j.missed + min(math.Abs(scaled(beds)-scaled(f.corrected))/(unitError*f.spread()), worstMiss*f.stretch)
	j.recent = spreadMemory*j.recent + 1

	const z80 = 1.2816
	at := func(z float64) int {
		return max(int(math.Round(unscaled(scaled(f.corrected)+z*f.stretch*f.spread()))), 0)
	}
	j.score.Days = j.days
	j.score.add(Band{f.corrected, at(-z80), at(0), at(z80)}, f.census, beds)
}
