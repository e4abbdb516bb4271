package monitor

import (
	"maps"
	"slices"
	"time"

	"github.com/wardcast/wardcast/clinical"
)

// A stay is quiet from quietFrom after its last event, until quietUntil after it.
const quietFrom, quietUntil = 12 * time.Hour, 14 * clinical.Day

// forecastQuiet puts out a forecast for each quiet stay at each midnight (UTC) that the clock passes on its way
// to a moment. It does so only while a model is on trial, which would otherwise be judged just after new readings.
func (m *Monitor) forecastQuiet(to time.Time) {
	midnight := m.now.Truncate(clinical.Day).Add(clinical.Day)
	if midnight.After(to) || m.now.IsZero() || !m.settings.triesModel() {
		return
	}
	for _, id := range slices.Sorted(maps.Keys(m.patients)) {
		if p := m.patients[id]; m.unseenBy(p) {
			for _, s := range p.stays {
				m.forecastMidnights(s, midnight, to)
			}
		}
	}
}

func (m *Monitor) forecastMidnights(s *stay, first, to time.Time) {
	last := s.chart.Last()
	for at := first; s.chart.Open() && !at.After(to) && at.Sub(last) <= quietUntil; at = at.Add(clinical.Day) {
		if at.Sub(last) < quietFrom {
			continue
		}
		for _, t := range m.trackers(s) {
			if f := m.forecast(s, t, at); f != nil {
				f.Made = to
				if m.settings.Replay { // the event clock jumps over the moments between events
					f.Made = at
				}
				m.out.Forecasts = append(m.out.Forecasts, *f)
			}
		}
	}
}
