package forecast

import (
	"math"
	"time"

	"github.com/wardcast/wardcast/forecast/internal/course"
	"github.com/wardcast/wardcast/forecast/internal/inputs"
)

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

// Trajectory rolls the network forward.
func (t *Tracker) Trajectory(at time.Time) Trajectory {
	m, layout := t.model, t.model.parts.Inputs
	w := m.plot(t.reader, at, course.Forever)
	defer m.release(w)
	width, perSlice := layout.Slice.Duration(), int(layout.Slice/layout.Step)
	path := t.reader.Rollout(at, TrajectorySlices*perSlice)

	trajectory := Trajectory{AsOf: at.UTC(), Now: m.bands(path[:1], []float64{1})}
	for i := range TrajectorySlices {
		from := time.Duration(i) * width
		// A step counts as far as the patient is likely to be there for it.
		weights := make([]float64, perSlice)
		for step := range weights {
			weights[step] = w.course.InBed((from+time.Duration(step)*layout.Step.Duration()).Hours()/24) + 1e-12
		}
		trajectory.Slices = append(trajectory.Slices, SliceForecast{
			From:       at.UTC().Add(from),
			To:         at.UTC().Add(from + width),
			InBed:      w.course.InBed(from.Hours() / 24),
			Indicators: m.bands(path[1+i*perSlice:], weights),
			Drugs:      t.drugs(w, at, from, from+width),
		})
	}
	return trajectory
}

// bands averages each indicator over the first steps of a path, one for each weight.
func (m *Model) bands(path [][]inputs.Estimate, weights []float64) map[string]Band {
	bands := map[string]Band{}
	for i := range m.parts.Inputs.Variables {
		v := &m.parts.Inputs.Variables[i]
		if !v.Indicator() {
			continue
		}
		var mean, deviation, total float64
		for step, weight := range weights {
			mean += weight * path[step][i].Mean
			deviation += weight * math.Sqrt(max(path[step][i].Variance, 0))
			total += weight
		}
		bands[v.Code] = band(v, mean/total, deviation/total)
	}
	return bands
}

func band(v *inputs.Variable, mean, deviation float64) Band {
	const z90 = 1.2816
	return Band{v.Value(mean - z90*deviation), v.Value(mean), v.Value(mean + z90*deviation)}
}
