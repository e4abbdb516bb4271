package forecast

import (
	"errors"
	"time"

	"github.com/wardcast/wardcast/clinical"
)

// Tracker follows one chart. It caches beliefs, which never alters an answer.
// It is not safe for concurrent use.
type Tracker struct {
	model *Model
	chart *clinical.Chart
}

// Track begins to follow a chart.
func (m *Model) Track(chart *clinical.Chart) *Tracker { return &Tracker{m, chart} }

// Rewind must be called after the chart has changed at the given moment.
func (t *Tracker) Rewind(time.Time) {}

// Risk returns the risks at a moment.
func (t *Tracker) Risk(time.Time) Risk { return Risk{} }

// Forecast returns the whole forecast at a moment.
func (t *Tracker) Forecast(time.Time) Forecast { return Forecast{} }

// Outlook returns the daily chances of each place.
func (t *Tracker) Outlook(time.Time) Outlook { return Outlook{} }

// Trajectory returns the expected indicators and drugs.
func (t *Tracker) Trajectory(time.Time) Trajectory { return Trajectory{} }

// Explain says what the risk at a moment rests on.
func (t *Tracker) Explain(time.Time) Explanation { return Explanation{} }

// WhatIf forecasts as if checked observations and drugs were on the chart; one without a time stands at the given moment.
func (t *Tracker) WhatIf(time.Time, []clinical.Event) (WhatIf, error) {
	return WhatIf{}, errors.ErrUnsupported
}
