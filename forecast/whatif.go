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
	var doses []clinical.Event
	observed := map[string][]clinical.Reading{}
	for _, e := range events {
		if e.Time.IsZero() {
			e.Time = at
		}
		if err := t.model.checkSupposed(&e, at); err != nil {
			return WhatIf{}, err
		}
		if e.Kind == clinical.Drug {
			doses = append(doses, e)
		} else {
			observed[e.Code] = append(observed[e.Code], clinical.Reading{Time: e.Time, Value: e.Value})
		}
	}
	swaps := map[string]*clinical.Series{}
	for code, supposed := range observed {
		kept := slices.DeleteFunc(readingsOf(t.chart.Observed(code), at), func(actual clinical.Reading) bool {
			return slices.ContainsFunc(supposed, func(r clinical.Reading) bool { return r.Time.Equal(actual.Time) })
		})
		swaps[code] = seriesOf(append(kept, supposed...))
	}
	other := t.model.Track(t.chart.With(doses...))
	other.reader = other.reader.Swap(swaps, time.Time{})
	return WhatIf{t.Forecast(at), other.Forecast(at), Caveat}, nil
}

func (m *Model) checkSupposed(e *clinical.Event, at time.Time) error {
	layout := m.parts.Inputs
	switch i := layout.Find(e.Code); {
	case e.Time.After(at):
		return fmt.Errorf("%s is supposed after the moment of the forecast", e.Code)
	case e.Kind == clinical.Drug && slices.Contains(layout.Drugs, e.Code):
		return nil
	case e.Kind != clinical.Observation && e.Kind != clinical.Drug:
		return fmt.Errorf("only an observation or a drug can be supposed, not %q", e.Kind)
	case e.Kind == clinical.Drug || i < 0:
		return fmt.Errorf("the model was not trained on %s", e.Code)
	default:
		if _, ok := layout.Variables[i].Number(e.Value); !ok {
			return fmt.Errorf("the model has not met %q as a value of %s", e.Value, e.Code)
		}
		return nil
	}
}

// readingsOf copies a series, up to and including a moment.
func readingsOf(series *clinical.Series, until time.Time) []clinical.Reading {
	readings := make([]clinical.Reading, series.Search(until))
	for i := range readings {
		readings[i] = series.At(i)
	}
	return readings
}

// seriesOf is the inverse of readingsOf.
func seriesOf(readings []clinical.Reading) *clinical.Series {
	events := make([]clinical.Event, len(readings))
	for i, r := range readings {
		events[i] = clinical.Event{Kind: clinical.Observation, Time: r.Time, Value: r.Value}
	}
	return new(clinical.Chart).With(events...).Observed("")
}
