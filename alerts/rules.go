package alerts

import (
	"fmt"
	"time"
)

// Rules are the settings of every ward.
type Rules struct {
	Default Settings            `json:"default"`
	Wards   map[string]Settings `json:"wards,omitempty"` // each is complete in itself
}

// For returns a ward's settings.
func (r Rules) For(ward string) Settings {
	if s, ok := r.Wards[ward]; ok {
		return s
	}
	return r.Default
}

// Settings tune the rules for one ward.
type Settings struct {
	NEWS2      NEWS2Settings   `json:"news2"`
	Risk       RiskSettings    `json:"risk"`
	Labs       LabSettings     `json:"critical_lab"`
	Overdue    OverdueSettings `json:"overdue"`
	SilentFeed Duration        `json:"silent_feed"` // how long without any event; 0 is never
	Escalate   Escalation      `json:"escalate"`
	// ClearAfter is how long readings must stay better before an alert believes them.
	ClearAfter Duration `json:"clear_after"`
	// Gather is how long the readings of one set may take to arrive.
	Gather    Duration `json:"gather"`
}

// Scope says whom a rule applies to.
type Scope struct {
	Enabled bool        `json:"enabled"`
	Exclude []Exclusion `json:"exclude"`
}

// NEWS2Settings tune the [NEWS2] rule.
type NEWS2Settings struct {
	Scope           `json:",inline"`
	Window          Duration `json:"window"`           // how far apart a set's readings may be
	Urgent          int      `json:"urgent"`           // the total that gives Medium
	Emergency       int      `json:"emergency"`        // the total that gives High
	SingleParameter bool     `json:"single_parameter"` // whether 3 in one parameter gives Low
}

// RiskSettings tune the [Risk] rule, which watches the chance of death or a
// move to intensive care in the next 24 hours.
type RiskSettings struct {
	Scope `json:",inline"`
	// Threshold replaces the model's own, unless it is 0.
	Threshold float64 `json:"threshold"`
	// Rise is the factor by which a risk of at least half the threshold must
	// have grown within RiseWithin to give Low. With 0, no rise does.
	Rise       float64  `json:"rise"`
	RiseWithin Duration `json:"rise_within"`
}

// LabSettings tune the [CriticalLab] rule.
type LabSettings struct {
	Scope  `json:",inline"`
	Limits map[string]Limit `json:"limits"` // by catalogue name
}

// A Limit gives the critical values of one test, in the catalogue's unit.
type Limit struct {
	Below *float64 `json:"below,omitempty"`
	Above *float64 `json:"above,omitempty"`
	// Step is the further change that counts as worsening. A result must come
	// back by half of it to clear the alert. With 0 it is a tenth of the limit.
	Step float64 `json:"step,omitzero"`
	Unit string  `json:"unit,omitempty"`
}

// OverdueSettings tune the [Overdue] rule.
type OverdueSettings struct {
	Scope `json:",inline"`
	Grace Duration `json:"grace"` // how late observations may be
}

// Escalation gives, for each priority, the waits between one unanswered page
// and the next.
type Escalation struct {
	Low    []Duration `json:"low"`
	Medium []Duration `json:"medium"`
	High   []Duration `json:"high"`
}

// An Exclusion is a group of patients that a rule leaves out.
type Exclusion string

// The exclusions.
const (
	Palliative    Exclusion = "palliative"
	IntensiveCare Exclusion = "intensive_care"
	Under16       Exclusion = "under_16"
	Pregnancy     Exclusion = "pregnancy"
)

// Defaults returns the rules of a hospital that has configured none.
func Defaults() Rules {
	const minute, hour = Duration(time.Minute), Duration(time.Hour)
	except := func(groups ...Exclusion) Scope { return Scope{Enabled: true, Exclude: groups} }
	return Rules{Default: Settings{
		NEWS2: NEWS2Settings{
			Scope:  except(Palliative, IntensiveCare, Under16, Pregnancy),
			Window: 12 * hour, Urgent: 5, Emergency: 7, SingleParameter: true,
		},
		Risk:       RiskSettings{Scope: except(Palliative, Under16, Pregnancy), Rise: 4, RiseWithin: 12 * hour},
		Labs:       LabSettings{Scope: except()},
		Overdue:    OverdueSettings{Scope: except(Palliative, IntensiveCare), Grace: hour},
		SilentFeed: hour,
		Escalate:   Escalation{Medium: []Duration{30 * minute, 30 * minute}, High: []Duration{10 * minute, 10 * minute}},
		ClearAfter: 4 * hour,
		Gather:     minute / 2,
	}}
}

// A Duration is a length of time that is written as text, such as "90m".
type Duration time.Duration

// MarshalText implements [encoding.TextMarshaler].
func (d Duration) MarshalText() ([]byte, error) { return []byte(time.Duration(d).String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *Duration) UnmarshalText(text []byte) error {
	v, err := time.ParseDuration(string(text))
	if err != nil || v < 0 {
		return fmt.Errorf("%q is not a length of time such as 30s, 15m or 4h", text)
	}
	*d = Duration(v)
	return nil
}
