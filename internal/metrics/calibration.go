package metrics

import (
	"math"
	"slices"
)

// Bin is a point of the calibration curve.
type Bin struct {
	Forecast float64 `json:"forecast"` // the mean probability
	Observed float64 `json:"observed"` // the share of positive cases
	Cases    float64 `json:"cases"`
}

// Reliability returns the calibration curve, in at most the given number of
// bins of about equal counts, lowest first. Equal scores share a bin.
func (b Binary) Reliability(bins int) []Bin {
	negatives, positives := b.Counts()
	var curve []Bin
	var open Bin
	var seen float64
	for i, l := range slices.Backward(b.levels) {
		n := l.count[0] + l.count[1]
		open, seen = Bin{open.Forecast + n*l.score, open.Observed + l.count[1], open.Cases + n}, seen+n
		share := (negatives + positives) / float64(bins)
		if full := math.Floor(seen/share+1e-9) > math.Floor((seen-open.Cases)/share+1e-9); open.Cases > 0 && (full || i == 0) {
			curve, open = append(curve, Bin{open.Forecast / open.Cases, open.Observed / open.Cases, open.Cases}), Bin{}
		}
	}
	return curve
}

// Calibration regresses the outcomes on the log-odds of the probabilities (Cox
// 1958). Perfect forecasts have intercept 0 and slope 1; a slope under 1 means
// that they are too extreme. Both are NaN if no finite fit exists.
func (b Binary) Calibration() (intercept, slope float64) {
	levels := b.coarse(make([]level, 0, 1024))
	slope = 1
	last, da, db := math.Inf(1), 0.0, 0.0
	for range 60 {
		var ga, gb, haa, hab, hbb float64
		for _, l := range levels {
			n, p := l.count[0]+l.count[1], 1/(1+math.Exp(-intercept-slope*l.logit))
			g, h := l.count[1]-n*p, n*p*(1-p)
			ga, gb = ga+g, gb+g*l.logit
			haa, hab, hbb = haa+h, hab+h*l.logit, hbb+h*l.logit*l.logit
		}
		if size := ga*ga + gb*gb; size < last {
			last = size
		} else { // Newton's step went too far
			da, db = da/2, db/2
			intercept, slope = intercept-da, slope-db
			continue
		}
		det := haa*hbb - hab*hab
		if !(det > 1e-10*haa*hbb) {
			break
		}
		da, db = (hbb*ga-hab*gb)/det, (haa*gb-hab*ga)/det
		intercept, slope = intercept+da, slope+db
		if math.Abs(da)+math.Abs(db) < 1e-3 {
			return intercept, slope
		}
	}
	return math.NaN(), math.NaN()
}

// closeLogits is how far apart log-odds may be and still be pooled.
const closeLogits = 0.02

// coarse appends pools of the levels whose log-odds are close, at their mean. That leaves
// a fit's third decimal alone, and its cost no longer grows with the cases.
func (b Binary) coarse(pooled []level) []level {
	first := math.Inf(1)
	for _, l := range b.levels {
		n := l.count[0] + l.count[1]
		if n == 0 {
			continue
		}
		if first-l.logit > closeLogits {
			pooled, first = append(pooled, level{}), l.logit
		}
		p := &pooled[len(pooled)-1]
		p.count[0], p.count[1], p.logit = p.count[0]+l.count[0], p.count[1]+l.count[1], p.logit+n*l.logit
	}
	for i, p := range pooled {
		pooled[i].logit /= p.count[0] + p.count[1]
	}
	return pooled
}
