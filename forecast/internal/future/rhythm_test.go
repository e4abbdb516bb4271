package future

import (
	"math"
	"slices"
	"testing"
	"time"
)

func TestRhythmMovesAnEndingWithinItsDay(t *testing.T) {
	from := time.Date(2026, 1, 5, 20, 10, 0, 0, time.UTC)
	even, afternoon := slices.Repeat(Rhythm{1.0 / RhythmSteps}, RhythmSteps), slices.Repeat(Rhythm{1e-9}, RhythmSteps)
	afternoon[30] = 1 // from 14:45 to 15:15
	for _, days := range []float64{0.1, 0.9, 2.5} {
		if got := even.Days(from, days); math.Abs(got-days) > 1e-9 {
			t.Errorf("an even rhythm took %v days to %v", days, got)
		}
		got := afternoon.Days(from, days)
		if end := from.Add(time.Duration(got * 24 * float64(time.Hour))); end.Round(30*time.Minute).Format("15:04") != "15:00" || int(got) != int(days) {
			t.Errorf("%v days end at %v", days, end)
		}
	}
}
