package planning

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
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

// Horizon is the number of days ahead for which overflow alerts.
func (c Capacity) Horizon() int { return cmp.Or(c.AlertDays, defaultDays) }

// Set gives places their beds. They are named as for [ParsePlace], and the wards replace all that were listed.
func (c *Capacity) Set(beds map[string]int) {
	c.Wards = map[string]int{}
	for key, n := range beds {
		switch ParsePlace(key) {
		case Place{Ward: All}:
			c.Hospital = n
		case Place{All, clinical.ICU}:
			c.ICU = n
		default:
			c.Wards[key] = n
		}
	}
}

// WardNames lists the wards that have a capacity.
func (c Capacity) WardNames() []string { return slices.Sorted(maps.Keys(c.Wards)) }

// within takes the beds of a ward "icu" for those of intensive care, in a hospital whose intensive care lies in wards of other names.
func (c Capacity) within(h *History) Capacity {
	const name = string(clinical.ICU)
	beds, listed := c.Wards[name]
	if listed && c.ICU == 0 && !h.knows(name) && h.pastBedDays(h.places(All, clinical.ICU)) > 0 {
		c.ICU, c.Wards = beds, maps.Clone(c.Wards)
		delete(c.Wards, name)
	}
	return c
}

// given returns the beds that the settings give to a place itself.
func (c Capacity) given(at Place) (beds int, known bool) {
	if at.Ward != All {
		beds, known = c.Wards[at.Ward]
		return beds, known
	}
	beds = map[clinical.Level]int{"": c.Hospital, clinical.ICU: c.ICU}[at.Level]
	return beds, beds > 0
}

// staffed returns a place's beds before any are closed: its own number, or else the
// sum of its wards. A ward that is all of intensive care, or of the hospital, has that number.
func (p *plan) staffed(at Place) (beds int, known bool) {
	wards := p.wardsOf(at)
	if at.Ward != All && len(wards) == 0 {
		return 0, false // the ward's beds are of the other level
	}
	if beds, known := p.Capacity.given(at); known {
		return beds, true
	}
	if at.Ward != All {
		for _, whole := range []Place{{All, clinical.ICU}, {Ward: All}} {
			if beds, known := p.Capacity.given(whole); known && p.contains(at, whole) {
				return beds, true
			}
		}
		return 0, false
	}
	for _, ward := range wards {
		n, known := p.staffed(Place{Ward: ward})
		if !known {
			return 0, false
		}
		beds += n
	}
	return beds, len(wards) > 0
}

// capacity returns the open beds of a place, or nil if they are not known.
func (p *plan) capacity(at Place) *int {
	beds, known := p.staffed(at)
	if !known {
		return nil
	}
	for part, closed := range p.closed {
		if p.contains(at, part) {
			beds -= closed
		}
	}
	return new(max(beds, 0))
}

// closeBeds finds the places of the scenario's closed beds. Where no ward has that name, "icu" is intensive care.
func (p *plan) closeBeds() error {
	p.closed = map[Place]int{}
	for _, key := range slices.Sorted(maps.Keys(p.Closed)) {
		at := ParsePlace(key)
		if key == string(clinical.ICU) && !slices.Contains(p.wards, key) {
			at = Place{All, clinical.ICU}
		}
		p.closed[at] += p.Closed[key]
		if err := cmp.Or(p.checkWard(at.Ward), p.checkClosed(at)); err != nil {
			return err
		}
	}
	return nil
}

// checkClosed compares a place's closed beds with the capacity of the smallest place around it that has one.
func (p *plan) checkClosed(at Place) error {
	for _, around := range []Place{at, {All, clinical.ICU}, {Ward: All}} {
		beds, known := p.staffed(around)
		switch {
		case !known || !p.contains(around, at):
		case p.closed[at] > beds:
			return fmt.Errorf("%w: %q has %d beds, so %d cannot be closed", ErrQuery, around.Name(), beds, p.closed[at])
		default:
			return nil
		}
	}
	return fmt.Errorf("%w: beds cannot be closed in %q, whose capacity is not set", ErrQuery, at.Name())
}

// placeNotes tell of capacities and closed beds that have no effect on an answer.
func (p *plan) placeNotes(areas []*area) (notes []string) {
	var unseen []string
	for _, a := range areas {
		if a.NoData && a.Capacity != nil && len(p.History.stays) > 0 {
			unseen = append(unseen, a.Place().Name())
		}
	}
	if unseen != nil {
		notes = append(notes, fmt.Sprintf("No recent stay lay in %s, so nothing is forecast there. If patients do, check that the feed and the capacity use the same names and levels.", strings.Join(unseen, "; ")))
	}
	for at, beds := range p.closed {
		if asked := areas[0].Place(); beds > 0 && !p.contains(asked, at) {
			notes = append(notes, fmt.Sprintf("The beds closed in %s are not counted against %s.", at.Name(), asked.Name()))
		}
	}
	slices.Sort(notes)
	return notes
}

// Warning says that a place is likely to run out of beds or, if it is not Active, that it is not.
type Warning struct {
	Ward    string         // or All
	Level   clinical.Level // empty but for a level of the whole hospital
	Active  bool
	Soon    bool // within 24 hours
	Summary string
}

// Warnings judges the daily peaks of every series that has a capacity. One whose chance of
// overflow is between half of Likely and Likely gets none, so that an alert does not flap. Where
// two places are the same beds, only one is active.
func (c Capacity) Warnings(r *Result) []Warning {
	var warnings []Warning
	horizon := r.AsOf.Add(time.Duration(c.Horizon()) * clinical.Day)
	for _, s := range r.AllSeries() {
		if s.Capacity == nil {
			continue
		}
		s.Peaks = slices.DeleteFunc(slices.Clone(s.Peaks), func(p Peak) bool { return p.Date > horizon.In(p.Time.Location()).Format(time.DateOnly) })
		w := Warning{Ward: s.Ward, Level: s.Level, Summary: s.Place().subject() + " is not expected to run out of beds"}
		switch worst := s.Worst(); {
		case worst == nil || s.Repeats || *worst.Overflow < c.likely()/2:
		case *worst.Overflow < c.likely():
			continue
		default:
			w.Active, w.Soon, w.Summary = true, s.Overflows.Sub(r.AsOf) <= clinical.Day, s.overflowSummary()
		}
		warnings = append(warnings, w)
	}
	return warnings
}

// markRepeats finds the areas that are the same beds and patients as another. Of such areas, the
// one that is not marked is the first whose capacity is given, wards before wholes, or else the first.
func (p *plan) markRepeats(areas []*area) {
	rank := func(a *area) int {
		switch _, given := p.Capacity.given(a.Place()); {
		case !given:
			return 2
		case a.Ward == All:
			return 1
		}
		return 0
	}
	areas = slices.DeleteFunc(slices.Clone(areas), func(a *area) bool { return a.Capacity == nil })
	slices.SortStableFunc(areas, func(a, b *area) int { return cmp.Compare(rank(a), rank(b)) })
	for i, a := range areas {
		a.Repeats = rank(a) > 0 && slices.ContainsFunc(areas[:i], func(b *area) bool {
			return *a.Capacity == *b.Capacity && a.Points[0].Mean == b.Points[0].Mean && p.contains(a.Place(), b.Place()) && p.contains(b.Place(), a.Place())
		})
	}
}

// overflowSummary gives the peak of the first day on which overflow is likely.
func (s Series) overflowSummary() string {
	if now := s.Points[0]; s.Overflows.Equal(now.Time) {
		return fmt.Sprintf("%s has %d patients for %d beds", s.Place().subject(), now.P50, *s.Capacity)
	}
	peak := s.PeakOn(s.Overflows)
	return fmt.Sprintf("%s is likely (%s) to need more than its %d beds on %s: %d expected at the peak (%d to %d)",
		s.Place().subject(), percent.Chance(*peak.Overflow), *s.Capacity, peak.Time.Format(dayLayout), peak.P50, peak.P10, peak.P90)
}
