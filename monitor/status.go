package monitor

import (
	"errors"
	"time"
)

// The errors of queries and commands that are sent to running monitors.
var (
	ErrNotFound       = errors.New("no such stay")
	ErrBusy           = errors.New("the service is busy; try again")
	ErrNoEarlierModel = errors.New("there is no earlier model to go back to")
	ErrModelsChanged  = errors.New("the models have changed meanwhile; look at them again")
	ErrNoStays        = errors.New("the store holds no stay to learn from: send some first")
	ErrNotPromotable  = errors.New("the model cannot be promoted")
)

// Status is the health of the pipeline that monitors run in.
type Status struct {
	Processes  int               `json:"processes"`
	Partitions []PartitionStatus `json:"partitions"`
	// Unrouted counts the producers' messages that were not in the log a second ago.
	Unrouted uint64 `json:"unrouted"`
	// Unstored counts the messages that wait for the store, if that answers.
	Unstored   uint64 `json:"unstored"`
	StoreError string `json:"store_error,omitempty"`
}

// PartitionStatus is the health of one monitor.
type PartitionStatus struct {
	Owner string `json:"owner"`
	Open  int    `json:"open_stays"`
	// Delay is how long its last input took from the log to its outputs.
	Delay float64 `json:"delay_seconds"`
}

// Ward is a ward's share of the open stays, and when the last data about any of them came.
type Ward struct {
	Open  int       `json:"open"`
	Heard time.Time `json:"heard,omitzero"`
}

// Wards holds each ward by name, and the whole hospital under "".
type Wards map[string]Ward

// Add counts in some more stays of a ward.
func (w Wards) Add(name string, more Ward) {
	w[name] = Ward{w[name].Open + more.Open, later(w[name].Heard, more.Heard)}
}

// Wards lists the wards that have patients, and the empty ones that still have an alert.
func (m *Monitor) Wards() Wards {
	wards := Wards{}
	for _, alert := range m.hospital.Watch.Unresolved() {
		wards.Add(alert.Ward, Ward{})
	}
	for s := range m.allStays {
		if s.chart.Open() {
			wards.Add(s.ward, Ward{1, s.Heard})
			wards.Add("", Ward{1, s.Heard})
		}
	}
	return wards
}
