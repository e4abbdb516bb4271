package forecast

import "time"

// Caveat accompanies every explanation and what-if.
const Caveat = "Associations among past patients, not effects of treatment. Drug forecasts are demand, not advice."

// Explanation says what a risk rests on.
type Explanation struct {
	AsOf time.Time `json:"as_of"`
	Risk Risk      `json:"risk"`
	// Factors are the variables that raise or lower the risk, strongest first.
	// Each effect is measured against a typical patient's readings of that variable.
	Factors []Factor `json:"factors"`
	// Change compares with the forecast at the set of observations before the
	// newest. It is nil if there has been no earlier set.
	Change *Change `json:"change,omitempty"`
	// Missing are absent or old measurements, the most telling first.
	Missing []Gap  `json:"missing"`
	Caveat  string `json:"caveat"`
}

// Effect is a difference in risk; a positive one raises it.
type Effect struct {
	Death          float64 `json:"p_death"`
	Deteriorate24h float64 `json:"p_deteriorate_24h"`
	Deteriorate7d  float64 `json:"p_deteriorate_7d"`
}

// Factor is one variable's part in a risk, with its latest reading.
type Factor struct {
	Code   string    `json:"code"`
	Value  string    `json:"value"`
	Unit   string    `json:"unit,omitempty"`
	Time   time.Time `json:"time"`
	Was    string    `json:"was,omitempty"` // in a Change, the reading before
	Effect Effect    `json:"effect"`
}

// Change is how a risk has moved since an earlier forecast.
type Change struct {
	Since  time.Time `json:"since"`
	Before Risk      `json:"before"`
	// Factors are the variables measured since, each with the effect of its new readings.
	Factors []Factor `json:"factors"`
}

// Gap is a measurement that is absent or old.
type Gap struct {
	Code string    `json:"code"`
	Unit string    `json:"unit,omitempty"`
	Last time.Time `json:"last,omitzero"` // zero if never measured
	// Expected is what a reading now would probably be.
	Expected Band `json:"expected"`
	// DeathIfLow and DeathIfHigh are the risk of death after a reading at each end of Expected.
	DeathIfLow  float64 `json:"p_death_if_low"`
	DeathIfHigh float64 `json:"p_death_if_high"`
}

// WhatIf sets a forecast beside that of the same chart with supposed events.
type WhatIf struct {
	Actual   Forecast `json:"actual"`
	Supposed Forecast `json:"supposed"`
	Caveat   string   `json:"caveat"`
}
