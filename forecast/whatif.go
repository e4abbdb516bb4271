package forecast

import (
	"fmt"
	"slices"
	"time"

	"github.com/wardcast/wardcast/clinical"
)

// WhatIf sets a forecast beside that of the same chart with supposed events.
type WhatIf struct {
	Actual   Forecast `json:"actual"`
	Supposed Forecast `json:"supposed"`
	Caveat   string   `json:"caveat"`
}

// WhatIf forecasts as if some checked observations and drugs were on the chart.
// One without a time stands at the given moment, and an observation replaces
// any reading of its variable at the very same time. It is an error to suppose
// what the model does not read.
func (t *Tracker) WhatIf(at time.Time, events []clinical.Event) (WhatIf, error) {
	events = slices.Clone(events)
	for i := range events {
		e := &events[i]
		if e.Time.IsZero() {
			e.Time = at
		}
		if err := t.model.checkSupposed(e, at); err != nil {
			return WhatIf{}, err
		}
	}
	return WhatIf{t.Forecast(at), t.model.Track(t.chart.Supposing(events...)).Forecast(at), Caveat}, nil
}

func (m *Model) checkSupposed(e *clinical.Event, at time.Time) error {
	layout := m.parts.Inputs
	switch {
	case e.Time.After(at):
		return fmt.Errorf("%s is supposed after the moment of the forecast", e.Code)
	case e.Kind == clinical.Drug && slices.Contains(layout.Drugs, e.Code):
		return nil
	case e.Kind != clinical.Observation && e.Kind != clinical.Drug:
		return fmt.Errorf("only an observation or a drug can be supposed, not %q", e.Kind)
	case e.Kind == clinical.Drug || !slices.Contains(layout.Codes(), e.Code):
		return fmt.Errorf("the model was not trained on %s", e.Code)
	case !layout.Reads(e.Code, e.Value):
		return fmt.Errorf("the model has not met %q as a value of %s", e.Value, e.Code)
	}
	return nil
}
