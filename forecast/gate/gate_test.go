package gate_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast/gate"
	"github.com/wardcast/wardcast/internal/learn"
)

// The log odds of the event are the sum of a part that the baseline knows and of an illness that it does not.
func cases(n int, forecast, news2 func(known, illness float64) float64) (all []gate.Case) {
	rng := rand.New(rand.NewPCG(1, 2))
	for i := range n {
		m := gate.Moment{Patient: fmt.Sprint(i), Level: clinical.WardLevel, Days: 5 * rng.Float64(), Age: 65 + 15*rng.NormFloat64()}
		known, illness := -3+(m.Age-65)/12, 1.5*rng.NormFloat64()
		m.NEWS2 = news2(known, illness)
		all = append(all, gate.Case{Moment: m, Chance: learn.Sigmoid(forecast(known, illness)), Happened: rng.Float64() < learn.Sigmoid(known+illness), Weight: 1})
	}
	return all
}

func TestJudge(t *testing.T) {
	part := func(share float64) func(known, illness float64) float64 {
		return func(known, illness float64) float64 { return known + share*illness }
	}
	unscored := func(_, _ float64) float64 { return math.NaN() }
	timid := func(known, illness float64) float64 { return (known + illness) / 4 }
	for want, c := range map[string][]gate.Case{
		"":                 cases(3000, part(1), part(0.3)),
		"it takes 10":      cases(30, part(1), unscored),
		"under 0.70":       cases(3000, func(_, _ float64) float64 { return -2 }, unscored),
		"does not beat":    cases(3000, part(0), unscored),
		"worse than NEWS2": cases(3000, part(0.3), part(1)),
		"calibration":      cases(3000, timid, unscored),
	} {
		if v := gate.Judge("an event", c, 0); v.Passed != (want == "") || !strings.Contains(v.Reason, want) {
			t.Errorf("got %+v, want %q", v, want)
		}
	}
}
