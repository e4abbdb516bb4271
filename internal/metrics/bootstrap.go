package metrics

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/wardcast/wardcast/internal/parallel"
)

// Estimate is a figure with its 95% interval. In JSON, NaN is null.
type Estimate struct{ Value, Low, High float64 }

// Exactly returns a figure that has no interval.
func Exactly(value float64) Estimate { return Estimate{value, math.NaN(), math.NaN()} }

// Defined reports whether the cases gave the figure a value.
func (e Estimate) Defined() bool { return !math.IsNaN(e.Value) }

// Text gives the estimate with so many decimals, as in "0.87 (0.84–0.90)".
func (e Estimate) Text(decimals int) string {
	switch {
	case !e.Defined():
		return "–"
	case math.IsNaN(e.Low):
		return fmt.Sprintf("%.*f", decimals, e.Value)
	case e.Low < 0:
		return fmt.Sprintf("%.*f (%.*f to %.*f)", decimals, e.Value, decimals, e.Low, decimals, e.High)
	}
	return fmt.Sprintf("%.*f (%.*f–%.*f)", decimals, e.Value, decimals, e.Low, decimals, e.High)
}

// String gives the estimate with three decimals.
func (e Estimate) String() string { return e.Text(3) }

type estimateJSON struct {
	Value *float64 `json:"value"`
	Low   *float64 `json:"low,omitempty"`
	High  *float64 `json:"high,omitempty"`
}

// MarshalJSON implements [json.Marshaler].
func (e Estimate) MarshalJSON() ([]byte, error) {
	number := func(v float64) *float64 {
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return nil
		}
		return new(math.Round(v*1e6) / 1e6)
	}
	return json.Marshal(estimateJSON{number(e.Value), number(e.Low), number(e.High)})
}

// UnmarshalJSON implements [json.Unmarshaler].
func (e *Estimate) UnmarshalJSON(text []byte) error {
	*e = Exactly(math.NaN())
	return json.Unmarshal(text, &estimateJSON{&e.Value, &e.Low, &e.High})
}

// Bootstrap gives percentile intervals for figures by drawing whole groups
// (patients, say) with replacement. groups has each case's group. figures is
// called with nil for the values themselves and then, concurrently, with the
// weights of each draw, which it may overwrite. A figure that is NaN in over a fifth of the draws gets
// no interval, and nor does one that the draws hardly move: that is no certainty.
func Bootstrap[G comparable](groups []G, draws int, seed uint64, figures func(weights []float64) []float64) []Estimate {
	numbers, count := Number(groups)
	return resample(count, draws, seed, figures(nil), len(groups), func(times, weights []float64) []float64 {
		for i, group := range numbers {
			weights[i] = times[group]
		}
		return figures(weights)
	})
}

// resample gives values their intervals. figures is told how many times each of count groups
// was drawn, and is lent so many numbers as room.
func resample(count, draws int, seed uint64, values []float64, roomSize int, figures func(times, room []float64) []float64) []Estimate {
	const batches = 8 // each reuses its memory
	drawn := make([][]float64, draws)
	parallel.For(batches, func(batch int) {
		random := rand.New(rand.NewPCG(seed, uint64(batch)))
		times, room := make([]float64, count), make([]float64, roomSize)
		for draw := batch; draw < draws; draw += batches {
			clear(times)
			for range count {
				times[random.IntN(count)]++
			}
			drawn[draw] = figures(times, room)
		}
	})
	var estimates []Estimate
	for i, value := range values {
		var defined []float64
		for _, draw := range drawn {
			if !math.IsNaN(draw[i]) {
				defined = append(defined, draw[i])
			}
		}
		e := Exactly(value)
		if e.Defined() && count > 1 && len(defined) > 0 && 5*len(defined) >= 4*draws {
			slices.Sort(defined)
			e.Low, e.High = stat.Quantile(0.025, stat.Empirical, defined, nil), stat.Quantile(0.975, stat.Empirical, defined, nil)
		}
		if e.Low == e.High {
			e = Exactly(value)
		}
		estimates = append(estimates, e)
	}
	return estimates
}

// Number numbers the distinct keys from 0, in order of appearance. It returns
// the number of each key, and how many there are.
func Number[K comparable](keys []K) (numbers []int, count int) {
	numbers = make([]int, len(keys))
	seen := map[K]int{}
	for i, key := range keys {
		number, ok := seen[key]
		if !ok {
			number = len(seen)
			seen[key] = number
		}
		numbers[i] = number
	}
	return numbers, len(seen)
}
