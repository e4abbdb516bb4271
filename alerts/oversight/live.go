package oversight

import (
	"slices"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
)

const (
	// MostDelay is how long after its moment a forecast may be made and still count: results take some hours to come.
	MostDelay = 6 * time.Hour
	// ScoredEvery is how often a stay's forecasts are scored, so that stays with many readings do not outweigh others.
	ScoredEvery = 6 * time.Hour
)

// Followed is a stay with what one model forecast for it, in order of time and then of making.
// The chart needs only its moves, its outcomes and its discharge.
type Followed struct {
	Chart     *clinical.Chart
	Forecasts []forecast.Forecast
}

// Live returns the forecasts that were made at the time, one for each moment: soon after it,
// while the patient was in hospital, and before any of the deteriorations that followed it.
func (s Followed) Live(deteriorations []time.Time) []forecast.Forecast {
	live := slices.DeleteFunc(slices.Clone(s.Forecasts), func(f forecast.Forecast) bool {
		return f.Made.IsZero() || f.Made.Sub(f.AsOf) > MostDelay || !s.Chart.OpenAt(f.AsOf) ||
			f.Made.After(f.AsOf) && !s.Chart.OpenAt(f.Made) || clinical.AnyWithin(deteriorations, f.AsOf, f.Made)
	})
	return slices.CompactFunc(live, func(a, b forecast.Forecast) bool { return a.AsOf.Equal(b.AsOf) })
}

// Scored returns the places of the live forecasts whose next 24 hours are scored:
// the first in each period, once those hours have passed or the stay has ended.
func Scored(chart *clinical.Chart, live []forecast.Forecast, now time.Time) (places []int) {
	for i, f := range live {
		first := i == 0 || !f.AsOf.Truncate(ScoredEvery).Equal(live[i-1].AsOf.Truncate(ScoredEvery))
		if first && (!chart.Open() || now.Sub(f.AsOf) >= clinical.Day) {
			places = append(places, i)
		}
	}
	return places
}

// FirstDay returns the place of the live forecast on which a stay's end is scored: the last of its first day,
// or else its first. It is not ok unless the stay has a forecast and a known end.
func FirstDay(chart *clinical.Chart, live []forecast.Forecast) (place int, ok bool) {
	for i, f := range live {
		if f.AsOf.Sub(chart.Admitted()) <= clinical.Day {
			place = i
		}
	}
	_, ended := chart.Ended()
	return place, ended && len(live) > 0
}
