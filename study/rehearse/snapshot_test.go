package rehearse

import (
	"testing"

	"github.com/wardcast/wardcast/forecast"
)

func TestSnapshotMatchesSensitivity(t *testing.T) {
	stay := func(risk float64, flagged, died bool) glance {
		return glance{forecast.Risk{Death: risk, Deteriorate24h: 0.5}, flagged, died}
	}
	got := *compare(0, []glance{
		stay(0.9, false, true), stay(0.6, true, true), stay(0.1, true, true),
		stay(0.7, true, false), stay(0.6, false, false), stay(0.5, true, false), stay(0.2, true, false), stay(0, false, false),
	})
	if want := (Snapshot{Deaths: 3, Survivors: 5, Caught: 2, ByNEWS2: 3, ByDeath: 2, ByDeteriorate24h: 5}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
