package clinical

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// A plain set of readings is the oracle for a chart's compact ones.
func TestAChartGivesBackItsReadings(t *testing.T) {
	value := rapid.Custom(func(t *rapid.T) Value {
		return ParseValue(fmt.Sprint(rapid.SampledFrom([]string{"", "<", "note "}).Draw(t, "form"), rapid.IntRange(0, 30).Draw(t, "number")))
	})
	reading := rapid.Custom(func(t *rapid.T) Reading {
		return Reading{value.Draw(t, "value"), rapid.SampledFrom([]string{"", "g", "mg"}).Draw(t, "unit"), hour(float64(rapid.IntRange(1, 9).Draw(t, "hour")))}
	})
	rapid.Check(t, func(t *rapid.T) {
		readings, want := rapid.SliceOfN(reading, 1, 80).Draw(t, "readings"), map[Reading]bool{}
		record := recordOf([]Event{event("0 admit ward=a")})
		apply := func(r Reading, retracted bool) {
			record.Apply(Event{Time: r.Time, Patient: "p", Stay: "s", Kind: Observation, Code: "x", Value: r.Value, Unit: r.Unit, Retracted: retracted})
		}
		for _, r := range slices.Concat(readings, readings) {
			apply(r, false)
			want[r] = true
		}
		for _, struck := range rapid.SliceOf(rapid.SampledFrom(readings)).Draw(t, "struck") {
			apply(struck, true)
			maps.DeleteFunc(want, func(r Reading, _ bool) bool { return r.Value == struck.Value && r.Time.Equal(struck.Time) })
		}
		chart, got, last := record.Chart("s"), map[Reading]bool{}, epoch
		for i := range chart.Observed("x").Len() {
			r := chart.Observed("x").At(i)
			got[r], last = true, r.Time
		}
		if !maps.Equal(got, want) || chart.Len() != len(want)+1 || !chart.Last().Equal(last) {
			t.Fatalf("got %v, of length %d and last at %v; want %v", got, chart.Len(), chart.Last(), want)
		}
	})
}
