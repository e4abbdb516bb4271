package forecast

import (
	"time"

	"github.com/wardcast/wardcast/forecast/internal/future"
	"github.com/wardcast/wardcast/forecast/internal/indicator"
	"github.com/wardcast/wardcast/forecast/internal/inputs"
)

// TrajectorySlices is how many slices a [Trajectory] looks ahead.
const TrajectorySlices = indicator.Slices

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
	w := m.plot(t.reader, at, future.Forever)
	defer m.release(w)
	now, ahead := t.reader.Rollout(at, 0)[0], indicator.Cases(layout, t.reader, w.row, at, TrajectorySlices)

	trajectory := Trajectory{AsOf: at.UTC(), Now: m.bands(func(i int) inputs.Estimate { return now[i] })}
	for slice := range TrajectorySlices {
		from, to := time.Duration(slice)*layout.Slice.Duration(), time.Duration(slice+1)*layout.Slice.Duration()
		trajectory.Slices = append(trajectory.Slices, SliceForecast{
			From:       at.UTC().Add(from),
			To:         at.UTC().Add(to),
			InBed:      w.future.InBed(from.Hours() / 24),
			Indicators: m.corrected(ahead, slice),
			Drugs:      t.drugs(w, at, from, to),
		})
	}
	return trajectory
}

// NextIndicators returns the times and the indicators of a trajectory's first slice, in a quarter of the time.
func (t *Tracker) NextIndicators(at time.Time) SliceForecast {
	m, layout := t.model, t.model.parts.Inputs
	row := make([]float64, layout.Width())
	t.reader.Fill(row, at)
	return SliceForecast{From: at.UTC(), To: at.UTC().Add(layout.Slice.Duration()), Indicators: m.corrected(indicator.Cases(layout, t.reader, row, at, 1), 0)}
}

// corrected gives each indicator's band in one slice of a rollout.
func (m *Model) corrected(ahead [][indicator.Slices]indicator.Case, slice int) map[string]Band {
	return m.bands(func(i int) inputs.Estimate { return m.parts.Indicators[i][slice].Correct(&ahead[i][slice]) })
}

// bands gives each indicator's estimate in its own unit.
func (m *Model) bands(estimate func(variable int) inputs.Estimate) map[string]Band {
	bands := map[string]Band{}
	for i := range m.parts.Inputs.Variables {
		if v := &m.parts.Inputs.Variables[i]; v.Indicator() {
			bands[v.Code] = band(v, estimate(i))
		}
	}
	return bands
}

func band(v *inputs.Variable, e inputs.Estimate) Band {
	half := inputs.BandDeviations * e.Deviation
	return Band{v.Value(e.Mean - half), v.Value(e.Mean), v.Value(e.Mean + half)}
}
