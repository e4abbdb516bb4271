package inputs

import (
	"math"

	"github.com/wardcast/wardcast/clinical"
)

// tally accumulates numbers. It is small because every open stay holds many.
type tally struct{ count, mean, variance, min, max float32 }

func (t *tally) merge(other tally) {
	switch {
	case other.count == 0:
	case t.count == 0:
		*t = other
	default:
		t.count += other.count
		share, apart := other.count/t.count, other.mean-t.mean
		t.mean += share * apart
		t.variance += share * (other.variance - t.variance + (1-share)*apart*apart)
		t.min, t.max = min(t.min, other.min), max(t.max, other.max)
	}
}

// tally takes in the readings from one position up to another. If sampled, surplus readings count only as extremes.
func (v *Variable) tally(series *clinical.Series, from, to int, sampled bool) tally {
	var count, sum, squares float64
	low, high := math.Inf(1), math.Inf(-1)
	for i := from; i < to; i++ {
		x, ok := series.Exact(i)
		if !ok || len(v.Words) > 0 || math.Abs(x) > Largest {
			_, value := series.Point(i)
			x, ok = v.Number(value)
		}
		if ok {
			if !sampled || !series.Surplus(i) {
				count, sum, squares = count+1, sum+x, squares+x*x
			}
			if x < low { // quicker than min, which minds NaN
				low = x
			}
			if x > high {
				high = x
			}
		}
	}
	if count == 0 {
		return tally{}
	}
	mean := sum / count
	return tally{float32(count), float32(mean), float32(squares/count - mean*mean), float32(low), float32(high)}
}
