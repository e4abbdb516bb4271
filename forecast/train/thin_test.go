package train_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast/train"
)

// panelled admits a patient whose labs all tell the length of the stay, and whose pulse tells nothing.
func panelled(cohort *clinical.Cohort, id string, labs int, rng *rand.Rand) {
	add := func(d float64, kind clinical.Kind, code string, value clinical.Value) {
		cohort.Add(clinical.Event{Time: day(d), Patient: id, Stay: id, Kind: kind, Code: code, Value: value, Ward: "w"})
	}
	illness := rng.NormFloat64()
	days := 1 + 6*math.Exp(0.6*illness+0.25*rng.NormFloat64())
	add(0, clinical.Admit, "", clinical.Value{})
	for d := 0.1; d < days; d++ {
		add(d, clinical.Observation, "pulse", clinical.Number(80+10*rng.NormFloat64()))
		for lab := range labs {
			add(d, clinical.Observation, fmt.Sprint("lab", lab), clinical.Number(illness+0.3*rng.NormFloat64()))
		}
	}
	add(days, clinical.Discharge, "", clinical.Word(string(clinical.Alive)))
}

func TestThinChartGetsWiderStay(t *testing.T) {
	const labs, stays, asked = 8, 600, 400
	rng := rand.New(rand.NewPCG(5, 6))
	var cohort clinical.Cohort
	for i := range stays {
		panelled(&cohort, fmt.Sprint(i), labs, rng)
	}
	m := fit(t, cohort.Charts(), train.Options{Quick: true})

	width := func(labs int) (mean float64) {
		for range asked {
			var one clinical.Cohort
			panelled(&one, "new", labs, rng)
			f := m.Track(one.Charts()[0]).Forecast(day(1))
			mean += (f.RemainingP90 - f.RemainingP10) / asked
		}
		return mean
	}
	if full, thin := width(labs), width(0); thin < 1.2*full {
		t.Errorf("the interval is %.1f days wide without the labs, and %.1f with them", thin, full)
	}
}
