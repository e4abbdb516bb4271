package clinical

import (
	"cmp"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// sealedRecord has a reading for each value, at uneven times, in a block that is sealed.
func sealedRecord(values []Value, units []string) *Record {
	r := NewRecord("p")
	e := Event{Time: hour(0), Patient: "p", Stay: "s", Kind: Observation, Code: "x"}
	for i, v := range values {
		e.Time, e.Value, e.Unit = e.Time.Add(time.Duration(i%3)*1234567*time.Microsecond), v, units[i%len(units)]
		r.Apply(e)
	}
	e.Time = hour(24)
	r.Apply(e)
	r.Seal(1)
	return r
}

func readingsOfX(r *Record) (readings []Reading) {
	series := r.Chart("s").Observed("x")
	for i := range series.Len() {
		readings = append(readings, series.At(i))
	}
	return readings
}

func TestASnapshotKeepsSealedReadingsOfEveryForm(t *testing.T) {
	value := rapid.OneOf(
		rapid.Map(rapid.IntRange(-9999, 9999), func(n int) Value { return Number(float64(n) / 10) }),
		rapid.Map(rapid.Float64(), Number),
		rapid.SampledFrom([]Value{Word("paced"), Bound("<", 30)}),
	)
	rapid.Check(t, func(t *rapid.T) {
		units := rapid.SliceOfN(rapid.SampledFrom([]string{"", "/min"}), 1, 5).Draw(t, "units")
		r := sealedRecord(rapid.SliceOfN(value, 2*denseReadings, 80).Draw(t, "values"), units)
		snapshot := r.Snapshot()
		again, err := snapshot.Record("p")
		if err != nil || len(snapshot.Sealed) == 0 || !slices.Equal(readingsOfX(again), readingsOfX(r)) || again.Chart("s").Len() != r.Chart("s").Len() {
			t.Fatalf("got %v, %v\nwant %v", readingsOfX(again), err, readingsOfX(r))
		}
	})
}

func FuzzSealedReadings(f *testing.F) {
	f.Add(sealedRecord(slices.Repeat([]Value{Number(72), Word("paced"), Number(1.0 / 3)}, denseReadings), []string{"/min"}).Snapshot().Sealed)
	f.Fuzz(func(t *testing.T, sealed []byte) {
		r, err := (&Snapshot{Sealed: sealed}).Record("p")
		if err != nil {
			return
		}
		for c := range r.allCharts {
			for code, series := range c.Observations() {
				if !slices.IsSortedFunc(series.points, func(a, b point) int { return cmp.Compare(a.time, b.time) }) {
					t.Errorf("the readings of %q are out of order", code)
				}
			}
		}
	})
}
