package monitor

import (
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/clinical/result"
	"github.com/wardcast/wardcast/forecast"
)

// Input is one entry of the log: events, a command, or just the passing of time.
type Input struct {
	// Seq is the entry's place in the log. A patient who was saved after that
	// place has seen the input already, and is passed over. Zero passes over nobody.
	Seq uint64 `json:"-"`
	// Now is the clock once the input is done.
	Now time.Time `json:"now,omitzero"`
	// Events are checked. The clock advances to each one's Received in turn.
	Events []clinical.Event `json:"-"`

	Action    *alerts.Action    `json:"action,omitempty"`
	Worry     *alerts.Worry     `json:"worry,omitempty"`
	Condition *alerts.Condition `json:"condition,omitempty"`
	Settings  *Settings         `json:"settings,omitempty"`
	Handoff   *Handoff          `json:"parcel,omitempty"`
}

// Output is what came of some inputs.
type Output struct {
	// Events are the fresh ones, each with its stay if that is known.
	Events    []clinical.Event
	Forecasts []forecast.Forecast
	Notices   []alerts.Notice
	// Results are for the hospital's record.
	Results []result.Result
	// Rejections are of what broke the monitor.
	Rejections []clinical.Rejection
	// Erased must be carried out before the next Save.
	Erased []Erasure
	// Handoffs must come back as inputs, each to the Monitor that holds its To.
	Handoffs []Handoff
	// Wards are those whose boards have changed.
	Wards map[string]bool
}
