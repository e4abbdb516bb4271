package inputs

import (
	"fmt"
	"slices"

	"github.com/wardcast/wardcast/clinical"
)

// Variable is something observed that a model reads.
type Variable struct {
	Code string `json:"code"`
	Unit string `json:"unit,omitempty"`
	// Share is that of the training stays which had a reading.
	Share float64 `json:"share"`
	// Steady marks a trait of the person, of which only the last reading counts.
	Steady bool `json:"steady,omitzero"`
	// Added marks one that came by adapting. It takes no part in the columns about the whole chart.
	Added bool `json:"added,omitzero"`
	// Words are the values of a variable that is not a number, commonest first. Each counts as its position.
	Words []string `json:"words,omitempty"`
	// Values and Scores are points of the rising curve that takes readings to
	// the standard normal scale on which the network works.
	Values []float64 `json:"values,omitempty"`
	Scores []float64 `json:"scores,omitempty"`
	// Noise is the variance, on that scale, of readings around their step's mean.
	Noise float64 `json:"noise,omitzero"`
	// Fading is the rate, a day, at which a reading's departure from its step's mean dies away.
	Fading float64 `json:"fading,omitzero"`
	// Forgetting is the rate, a day, at which the network's estimate returns to typical without a reading.
	Forgetting float64 `json:"forgetting,omitzero"`

	node int
}

func (v *Variable) check() error {
	sound := len(v.Words)+len(v.Values) > 0 && len(v.Values) == len(v.Scores) && min(v.Noise, v.Fading, v.Forgetting) >= 0 && v.Share > 0 &&
		slices.IsSorted(v.Values) && slices.IsSorted(v.Scores)
	if !sound {
		return fmt.Errorf("variable %q has no sound scale", v.Code)
	}
	return nil
}

// Largest is the size of the largest number that counts as a reading. Its square fits a float32.
const Largest = 1e15

// Number returns a reading as a number. It is not ok for a word that the model has not met.
func (v *Variable) Number(value clinical.Value) (x float64, ok bool) {
	if len(v.Words) == 0 {
		x, ok = value.Float()
		return x, ok && -Largest <= x && x <= Largest
	}
	i := slices.Index(v.Words, value.Word())
	return float64(i), i >= 0
}

// Score takes a number to the network's scale.
func (v *Variable) Score(x float64) float64 { return along(v.Values, v.Scores, x) }

// Value is the inverse of Score.
func (v *Variable) Value(score float64) float64 { return along(v.Scores, v.Values, score) }

// Indicator reports whether the network forecasts the variable as a number that changes.
func (v *Variable) Indicator() bool { return v.node >= 0 && len(v.Words) == 0 && !v.Steady }

// along follows straight lines between points, and is level beyond them.
func along(from, to []float64, x float64) float64 {
	i, _ := slices.BinarySearch(from, x)
	if i == 0 || i == len(from) {
		return to[max(i-1, 0)]
	}
	return to[i-1] + (to[i]-to[i-1])*(x-from[i-1])/(from[i]-from[i-1])
}

// Statistic is one thing that a row says of each variable. It is NaN where there is nothing to say.
type Statistic int

// The statistics. Recent and Day reach back 6 and 24 hours from the last reading.
const (
	State Statistic = iota // the network's estimate for the open step, on its own scale
	Last
	Recent
	DayMean
	DayMin
	DayMax
	DayTotal
	SliceMean
	First
	Min
	Max
	Mean
	Deviation
	Change // from the first reading to Recent
	Trend  // from Mean to DayMean
	Age    // days since the last reading
	Count  // readings in the 24 hours up to now
	Statistics
)
