package planning

import (
	"slices"
	"time"

	"github.com/wardcast/wardcast/clinical"
)

// Result answers a [Query]. Only Leaving identifies patients.
type Result struct {
	AsOf time.Time `json:"as_of"`
	// Scenario says in words what the query changed, if anything.
	Scenario string `json:"scenario,omitempty"`
	// Series is for the place that was asked about.
	Series
	// Wards and Levels each add up to the hospital. They are set when the
	// query names no ward and no level.
	Wards  []Series `json:"wards,omitempty"`
	Levels []Series `json:"levels,omitempty"`
	// KnownWards names every ward that can be asked about, empty ones too.
	KnownWards []string `json:"known_wards,omitempty"`
	// Leaving lists who is likely to go within 24 hours, likeliest first.
	Leaving []Leaver `json:"leaving,omitempty"`
	// Drugs is set if the query asks for it.
	Drugs []DrugDemand `json:"drugs,omitempty"`
	// SilentSince is set if the feed seems to have stopped. The first point is then the census of that moment.
	SilentSince time.Time `json:"silent_since,omitzero"`
	// Replayed is as in a [TrackRecord].
	Replayed Scores `json:"replayed,omitempty"`
	// Notes say, in sentences, what weakens this forecast.
	Notes []string `json:"notes,omitempty"`
}

// Series is the forecast for a ward, a level of care or the hospital.
type Series struct {
	Ward  string         `json:"ward"`            // or All
	Level clinical.Level `json:"level,omitempty"` // empty for every level
	// Capacity is the number of open beds, if that is known.
	Capacity *int `json:"capacity,omitempty"`
	// Overflows is the first moment, on the days of Peaks, at which demand is likely to exceed Capacity.
	Overflows time.Time `json:"overflows,omitzero"`
	// BedDays is the expected use of beds from the first point to the last.
	BedDays float64 `json:"bed_days"`
	// Points[0] is the census.
	Points []Point `json:"points"`
	// Peaks has each day of the calendar, from today to that of the last point.
	Peaks []Peak `json:"peaks,omitempty"`
	// NoData is set if no stay is known to have lain here and none is expected. There is then no chance of overflow.
	NoData bool `json:"no_data,omitempty"`
	// Repeats is set if another series of the result is for the same beds, and is the one to warn of.
	Repeats bool `json:"-"`
}

// Band summarises the distribution of a count.
type Band struct {
	Mean float64 `json:"mean"`
	P10  int     `json:"p10"`
	P50  int     `json:"p50"`
	P90  int     `json:"p90"`
}

// Point is the number of beds in use at one moment.
type Point struct {
	Time time.Time `json:"time"`
	Band
	// Overflow is the chance of more patients than beds, if Capacity is known.
	Overflow *float64 `json:"p_overflow,omitempty"`
	// Present is the part of Mean made of patients who are in hospital now.
	Present float64 `json:"present"`

	// Expected events since the point before. Transfers is moves in less moves
	// out, so that the four account for the change in Mean.
	Admissions float64 `json:"admissions"`
	Transfers  float64 `json:"transfers"`
	Discharges float64 `json:"discharges"`
	Deaths     float64 `json:"deaths"`

	// Distribution is set if the query asks for it.
	Distribution *Distribution `json:"distribution,omitempty"`
}

// Distribution gives the chance of each count, from First upward.
type Distribution struct {
	First   int       `json:"first"`
	Chances []float64 `json:"chances"`
}

// Leaver is a patient who is likely to be discharged alive within 24 hours.
type Leaver struct {
	Stay   string  `json:"stay"`
	Ward   string  `json:"ward"`
	Bed    string  `json:"bed,omitempty"`
	Chance float64 `json:"p_discharge_24h"`
}

// DrugDemand is the use of one drug in one week. It is demand, never advice.
type DrugDemand struct {
	Drug  string         `json:"drug"`
	Ward  string         `json:"ward"` // or All
	Level clinical.Level `json:"level,omitempty"`
	Week  int            `json:"week"` // from 1
	From  time.Time      `json:"from"`
	Until time.Time      `json:"until"`
	// Patients counts those given the drug at least once in the week.
	Patients    Band `json:"patients"`
	PatientDays Band `json:"patient_days"`
}

// Row is one point as the store keeps it. A row whose Time is its AsOf holds
// the census, with which earlier forecasts for that time can be compared.
type Row struct {
	AsOf     time.Time      `json:"as_of"`
	Ward     string         `json:"ward"`
	Level    clinical.Level `json:"level,omitempty"`
	Capacity *int           `json:"capacity,omitempty"`
	Point
}

// AllSeries returns the wards, the levels and then the place that was asked about.
func (r *Result) AllSeries() []Series {
	return slices.Concat(r.Wards, r.Levels, []Series{r.Series})
}

// Rows returns every point of every series.
func (r *Result) Rows() []Row {
	var rows []Row
	for _, s := range r.AllSeries() {
		for _, p := range s.Points {
			rows = append(rows, Row{r.AsOf, s.Ward, s.Level, s.Capacity, p})
		}
	}
	return rows
}
