package planning

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/wardcast/wardcast/clinical"
)

// All stands for every ward.
const All = "all"

// Place is a ward, a level of care throughout the hospital, or the hospital.
type Place struct {
	Ward  string         // or All
	Level clinical.Level // empty for every level
}

// ParsePlace reads a place's key: a ward's name, "all" or nothing for the hospital, "all:icu" or "all:ward".
func ParsePlace(key string) Place {
	for _, level := range levels() {
		if p := (Place{All, level}); key == p.Key() {
			return p
		}
	}
	return Place{Ward: cmp.Or(key, All)}
}

// Key is what [ParsePlace] reads. It leaves out the level of a single ward.
func (p Place) Key() string {
	if p.Ward == All && p.Level != "" {
		return All + ":" + string(p.Level)
	}
	return p.Ward
}

// Name is what people call the place.
func (p Place) Name() string {
	if p.Ward != All {
		return p.Ward
	}
	return map[clinical.Level]string{"": "Whole hospital", clinical.ICU: "Intensive care", clinical.WardLevel: "Ward-level care"}[p.Level]
}

// subject names the place at the start of a sentence.
func (p Place) subject() string {
	switch {
	case p == Place{Ward: All}:
		return "The hospital"
	case p.Ward == All || strings.Contains(strings.ToLower(p.Ward), "ward"):
		return p.Name()
	}
	return "Ward " + p.Ward
}

// Place returns the place that a series is for.
func (s Series) Place() Place { return Place{s.Ward, s.Level} }

// findWards lists the wards that have a capacity or a recent stay, and checks the query's places against them.
func (p *plan) findWards() error {
	p.wards = p.Capacity.WardNames()
	if len(p.History.stays) > 0 {
		p.wards = append(p.wards, p.History.wards...)
	}
	if p.wardless() && p.Ward != All {
		return fmt.Errorf("%w %q: with no stays to learn from, admissions cannot be placed in wards", ErrUnknownWard, p.Ward)
	}
	slices.Sort(p.wards)
	p.wards = slices.DeleteFunc(slices.Compact(p.wards), func(ward string) bool { return ward == All })
	if err := p.checkWard(p.Ward); err != nil {
		return err
	}
	return p.closeBeds()
}

func (p *plan) checkWard(ward string) error {
	if ward == All || slices.Contains(p.wards, ward) {
		return nil
	}
	return fmt.Errorf("%w %q; the wards are %q", ErrUnknownWard, ward, append([]string{All}, p.wards[:min(len(p.wards), 30)]...))
}

// levelOf returns the level at which a ward has given most of its care.
func (p *plan) levelOf(ward string) clinical.Level {
	if at := p.History.places(ward, ""); at != nil && p.History.bedDays[at[1]] > p.History.bedDays[at[0]] {
		return clinical.ICU
	}
	return clinical.WardLevel
}

// wardsOf lists the wards whose beds make up a place.
func (p *plan) wardsOf(at Place) (wards []string) {
	for _, ward := range p.wards {
		if (at.Ward == All || at.Ward == ward) && (at.Level == "" || p.levelOf(ward) == at.Level) {
			wards = append(wards, ward)
		}
	}
	return wards
}

// contains reports whether every bed of one place is a bed of another.
func (p *plan) contains(whole, part Place) bool {
	if whole == part || whole == (Place{Ward: All}) {
		return true
	}
	inner, outer := p.wardsOf(part), p.wardsOf(whole)
	return len(inner) > 0 && !slices.ContainsFunc(inner, func(ward string) bool { return !slices.Contains(outer, ward) })
}

// pastBedDays returns the bed days that the history has seen in an area.
func (h *History) pastBedDays(places []place) (days float64) {
	for _, at := range places {
		days += h.bedDays[at]
	}
	return days
}
