package monitor

import "errors"

// The errors of whatever serves monitors' answers.
var (
	ErrNotFound       = errors.New("no such stay")
	ErrBusy           = errors.New("the service is busy; try again")
	ErrNoEarlierModel = errors.New("there is no earlier model to go back to")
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
