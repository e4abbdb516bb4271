package occupancy

import (
	"cmp"
	"errors"
	"fmt"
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
