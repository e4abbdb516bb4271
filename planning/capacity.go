package planning

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/internal/percent"
)

// Capacity is the staffed beds, as the configuration gives them. The zero value knows of none.
type Capacity struct {
	Wards map[string]int `json:"wards,omitempty" yaml:"wards"`
	// ICU and Hospital default to the sum of their wards, if each of those is in Wards.
	ICU      int `json:"icu,omitempty" yaml:"icu"`
	Hospital int `json:"hospital,omitempty" yaml:"hospital"`
	// Likely is the chance from which overflow counts as likely; 0.5 by default.
	Likely float64 `json:"likely,omitempty" yaml:"likely"`
	// AlertDays is how far ahead a likely overflow alerts planners; 7 by default.
	AlertDays int `json:"alert_days,omitempty" yaml:"alert_days"`
}

// Check reports what is wrong with the settings.
func (c Capacity) Check() error {
	for ward, beds := range c.Wards {
		if beds < 0 {
			return fmt.Errorf("ward %q cannot have %d beds", ward, beds)
		}
	}
	switch {
	case c.ICU < 0 || c.Hospital < 0:
		return errors.New("a number of beds cannot be negative")
	case !(0 <= c.Likely && c.Likely < 1):
		return fmt.Errorf("likely is %v, but must be a chance such as 0.5", c.Likely)
	case c.AlertDays < 0 || c.AlertDays > MaxDays:
		return fmt.Errorf("alert_days is %d, but must be from 1 to %d", c.AlertDays, MaxDays)
	}
	return nil
}

func (c Capacity) likely() float64 { return cmp.Or(c.Likely, 0.5) }

// capacity returns the open beds of an area, or nil if they are not known.
func (p *plan) capacity(a *area) *int {
	if a.Ward != All && a.Level != "" && p.levelOf(a.Ward) != a.Level {
		return nil
	}
	var sum, closed, known, unknown int
	for _, ward := range p.wards {
		if a.Ward != All && ward != a.Ward || a.Level != "" && p.levelOf(ward) != a.Level {
			continue
		}
		if beds, ok := p.Capacity.Wards[ward]; ok {
			sum, closed, known = sum+beds, closed+p.Closed[ward], known+1
		} else {
			unknown++
		}
	}
	given := map[clinical.Level]int{"": p.Capacity.Hospital, clinical.ICU: p.Capacity.ICU}[a.Level]
	switch {
	case a.Ward == All && given > 0:
		return new(max(given-closed, 0))
	case known > 0 && unknown == 0:
		return new(sum - closed)
	}
	return nil
}

// levelOf returns the level at which a ward has given most of its care.
func (p *plan) levelOf(ward string) clinical.Level {
	if at := p.History.places(ward, ""); at != nil && p.History.bedDays[at[1]] > p.History.bedDays[at[0]] {
		return clinical.ICU
	}
	return clinical.WardLevel
}

// Warning says that a place is likely to run out of beds or, if it is not Active, that it is not.
type Warning struct {
	Ward    string         // or All
	Level   clinical.Level // empty but for a level of the whole hospital
	Active  bool
	Soon    bool // within 24 hours
	Summary string
}

// Warnings judges every series that has a capacity. One whose chance of overflow
// is between half of Likely and Likely gets none, so that an alert does not flap.
// Nor does a level or a hospital that is a single ward, which would say the same twice.
func (c Capacity) Warnings(r *Result) []Warning {
	var warnings []Warning
	horizon := r.AsOf.Add(time.Duration(cmp.Or(c.AlertDays, defaultDays)) * clinical.Day)
	for _, s := range r.AllSeries() {
		sameBeds := func(ward Series) bool {
			return ward.Capacity != nil && *ward.Capacity == *s.Capacity && ward.Points[0].Mean == s.Points[0].Mean
		}
		if s.Capacity == nil || s.Ward == All && slices.ContainsFunc(r.Wards, sameBeds) {
			continue
		}
		w := Warning{Ward: s.Ward, Level: s.Level, Summary: s.name() + " is not expected to run out of beds"}
		var worst float64
		for _, p := range s.Points {
			if p.Time.After(horizon) || w.Active {
				break
			}
			worst = max(worst, *p.Overflow)
			if worst >= c.likely() {
				w.Active, w.Soon = true, p.Time.Sub(r.AsOf) <= clinical.Day
				w.Summary = s.overflowAt(p)
			}
		}
		if w.Active || worst < c.likely()/2 {
			warnings = append(warnings, w)
		}
	}
	return warnings
}

func (s *Series) overflowAt(p Point) string {
	if p.Time.Equal(s.Points[0].Time) {
		return fmt.Sprintf("%s has %d patients for %d beds", s.name(), p.P50, *s.Capacity)
	}
	return fmt.Sprintf("%s is likely (%s) to need more than its %d beds by %s: %d expected (%d to %d)",
		s.name(), percent.Chance(*p.Overflow), *s.Capacity, p.Time.Format(clockLayout+" MST"), p.P50, p.P10, p.P90)
}

func (s *Series) name() string {
	switch {
	case s.Ward != All:
		return "Ward " + s.Ward
	case s.Level == clinical.ICU:
		return "Intensive care"
	case s.Level == clinical.WardLevel:
		return "Ward-level care"
	}
	return "The hospital"
}
