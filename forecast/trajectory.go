package forecast

import "time"

// TrajectorySlices is how many slices a [Trajectory] looks ahead.
const TrajectorySlices = 4

// Band is a median with the range that holds 80% of cases, in the variable's unit.
type Band struct {
	P10 float64 `json:"p10"`
	P50 float64 `json:"p50"`
	P90 float64 `json:"p90"`
}

// Trajectory is the expected path of a stay's indicators and drugs.
type Trajectory struct {
	AsOf time.Time `json:"as_of"`
	// Now is each indicator's present estimate, measured lately or not.
	Now map[string]Band `json:"now"`
	// Slices follow one another from AsOf, each as wide as the model's slice.
	Slices []SliceForecast `json:"slices"`
}

// SliceForecast is what is expected after From, up to and including To.
type SliceForecast struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
	// InBed is the chance that the stay is still open at From.
	InBed float64 `json:"in_bed"`
	// Indicators holds each numeric variable's mean reading, if the patient is there to be measured.
	Indicators map[string]Band `json:"indicators"`
	// Drugs holds each drug's chance of being given; a stay that has ended gets none.
	Drugs map[string]float64 `json:"drugs"`
}
