package planning

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
)

// The limits of a query.
const (
	MaxDays     = forecast.OutlookDays
	MinStep     = 4 * time.Hour
	MaxArrivals = 10_000_000 // expected within the horizon
	maxPerDay   = 100_000
	maxBeds     = 2_000_000
	defaultDays = 7
)

var badIncomplete = fmt.Sprintf("incomplete must be from 0 to %d dates", dailyLag-1)

// The errors that a query can cause.
var (
	ErrQuery       = errors.New("invalid query")
	ErrUnknownWard = errors.New("unknown ward")
)

// Query says what to forecast. The zero value asks for the whole hospital, daily for a week.
type Query struct {
	Ward  string         `json:"ward,omitempty"`
	Level clinical.Level `json:"level,omitempty"`
	// Days is the horizon, up to MaxDays. Nil means 7, and 0 gives the census alone.
	Days *int `json:"days,omitempty"`
	// Step is the time between points: 4h, 8h, 12h or, by default, 1d.
	Step clinical.Span `json:"step,omitzero"`
	// Drugs asks for drug demand, in each week that begins within the horizon.
	Drugs bool `json:"drugs,omitempty"`
	// Distribution asks for the chance of every count at every point.
	Distribution bool `json:"distribution,omitempty"`
	// Daily replaces the admissions of recent stays as what arrivals are learned from.
	Daily []DailyCount `json:"daily,omitempty"`
	// Incomplete is how many of Daily's last dates to leave out, as not yet fully counted. Nil leaves out those that look it.
	Incomplete *int `json:"incomplete,omitempty"`
	// DailyBeds is the beds in use at the end of each date, and Census those in use now. They go with Daily, where no stay is known.
	DailyBeds []DailyCount `json:"daily_beds,omitempty"`
	Census    *int         `json:"census,omitempty"`
	Scenario

	// Alone leaves out a result's Wards and Levels, which take most of the time.
	Alone bool `json:"-"`
	// pointsOnly leaves out the peaks, and so the steps between the points.
	pointsOnly bool
}

// Scenario departs from what was learned. The zero value changes nothing.
type Scenario struct {
	// PerDay replaces the learned admissions by this many a day.
	PerDay *float64 `json:"per_day,omitempty"`
	// Admissions changes admissions by a share: 0.2 is a fifth more, and -1 is none.
	Admissions float64 `json:"admissions,omitempty"`
	// Doubling replaces the learned trend: admissions double in so many days, or halve if it is negative.
	Doubling float64 `json:"doubling,omitempty"`
	// Ages is the mix of new admissions: a weight for each of the AgeBands.
	Ages map[string]float64 `json:"ages,omitempty"`
	// Stays changes the time that patients have yet to stay by a share: -0.1 is a tenth shorter.
	Stays float64 `json:"stays,omitempty"`
	// Closed takes beds out of places, which are named as for [ParsePlace].
	Closed map[string]int `json:"closed,omitempty"`
}

const ageBands = 4

// AgeBands names the age groups of Scenario.Ages.
func AgeBands() [ageBands]string { return [...]string{"0-39", "40-59", "60-79", "80+"} }

func ageBand(years float64) int { return min(max(int(years)/20-1, 0), ageBands-1) }

func (q *Query) days() int {
	if q.Days == nil {
		return defaultDays
	}
	return *q.Days
}

func (q *Query) step() time.Duration { return cmp.Or(q.Step.Duration(), clinical.Day) }

// Check reports what is wrong with a query, whatever the hospital.
func (q *Query) Check() error {
	within := func(x, low, high float64) bool { return low <= x && x <= high } // and not NaN
	var problem string
	switch {
	case q.days() < 0 || q.days() > MaxDays:
		problem = fmt.Sprintf("days is %d, but forecasts reach from 0 to %d days", q.days(), MaxDays)
	case q.step() < MinStep || q.step()%MinStep != 0 || clinical.Day%q.step() != 0:
		problem = fmt.Sprintf("step is %s, but must be 4h, 8h, 12h or 1d", q.Step)
	case q.Level != "" && q.Level != clinical.WardLevel && q.Level != clinical.ICU:
		problem = fmt.Sprintf("level is %q, but must be ward or icu", q.Level)
	case len(q.Daily) == 0 && (len(q.DailyBeds) > 0 || q.Census != nil || q.Incomplete != nil):
		problem = "beds in use and incomplete dates go with daily counts of admissions"
	case q.Census != nil && !within(float64(*q.Census), 0, maxBeds):
		problem = fmt.Sprintf("the census must be from 0 to %d", maxBeds)
	case q.Incomplete != nil && !within(float64(*q.Incomplete), 0, dailyLag-1):
		problem = badIncomplete
	case q.PerDay != nil && !within(*q.PerDay, 0, maxPerDay):
		problem = fmt.Sprintf("admissions per day must be from 0 to %d", maxPerDay)
	case !within(q.Admissions, -1, 10):
		problem = "admissions must change by a share from -1 to 10, such as 0.2 for a fifth more"
	case q.Doubling != 0 && !within(math.Abs(q.Doubling), 1, math.MaxFloat64):
		problem = "doubling must take at least 1 day"
	case !within(q.Stays, -0.75, 3):
		problem = "stays must change by a share from -0.75 to 3, such as -0.1 for a tenth shorter"
	}
	for ward, beds := range q.Closed {
		if beds < 0 {
			problem = fmt.Sprintf("%q cannot close %d beds", ward, beds)
		}
	}
	if problem != "" {
		return fmt.Errorf("%w: %s", ErrQuery, problem)
	}
	_, err := q.ageMix()
	return err
}

// ageMix returns the share of each age band, or nil if the scenario sets none.
func (s *Scenario) ageMix() ([]float64, error) {
	if len(s.Ages) == 0 {
		return nil, nil
	}
	mix := make([]float64, ageBands)
	var total float64
	known := 0
	for i, band := range AgeBands() {
		if weight, ok := s.Ages[band]; ok && weight >= 0 {
			mix[i], total, known = weight, total+weight, known+1
		}
	}
	if known < len(s.Ages) || total == 0 || math.IsInf(total, 0) {
		return nil, fmt.Errorf("%w: ages must give weights, not negative and not all zero, to some of %v", ErrQuery, AgeBands())
	}
	for i := range mix {
		mix[i] /= total
	}
	return mix, nil
}
