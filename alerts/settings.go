package alerts

import (
	"time"

	"github.com/wardcast/wardcast/alerts/criteria"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/clinical/result"
)

// Rules are the settings of every ward.
type Rules struct {
	Default Settings            `json:"default"`
	Wards   map[string]Settings `json:"wards,omitempty"` // each is complete in itself
	// Defined holds only those that are switched on for some ward.
	Defined Defined `json:"defined,omitempty"`
	// Units are those of the alerts' texts, and of the pages.
	Units clinical.Units `json:"units,omitempty"`
	// Record says which results go to the hospital's record.
	Record result.Wanted `json:"record,omitzero"`
	// Trial turns every page into a notice that says it would have been one.
	Trial bool `json:"-"`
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
	NEWS2      NEWS2Settings              `json:"news2"`
	Risk       RiskSettings               `json:"risk"`
	Labs       LabSettings                `json:"critical_lab"`
	Vitals     VitalSettings              `json:"critical_vital"`
	Repeat     RepeatSettings             `json:"repeat"`
	Overdue    OverdueSettings            `json:"overdue"`
	Outcomes   map[string]OutcomeSettings `json:"outcomes,omitempty"`
	Switches   map[Rule]Switch            `json:"rules,omitempty"` // of the defined rules
	SilentFeed clinical.Span              `json:"silent_feed"`     // how long without any event; 0 is never
	Escalate   Escalation                 `json:"escalate"`
	// ClearAfter is how long readings must stay better before an alert believes them.
	ClearAfter clinical.Span `json:"clear_after"`
	// Gather is how long the readings of one set may take to arrive.
	Gather clinical.Span `json:"gather"`
}

// Scope says whom a rule applies to.
type Scope struct {
	Enabled bool        `json:"enabled"`
	Exclude []Exclusion `json:"exclude"`
}

// NEWS2Settings tune the [NEWS2] rule.
type NEWS2Settings struct {
	Scope           `json:",inline"`
	Window          clinical.Span `json:"window"`           // how far apart a set's readings may be
	Urgent          int           `json:"urgent"`           // the total that gives Medium
	Emergency       int           `json:"emergency"`        // the total that gives High
	SingleParameter bool          `json:"single_parameter"` // whether 3 in one parameter gives Low
}

// RiskSettings tune the [Risk] rule, which watches the chance of death or a
// move to intensive care in the next 24 hours.
type RiskSettings struct {
	Scope `json:",inline"`
	// Threshold replaces the model's own, unless it is 0.
	Threshold float64 `json:"threshold"`
	// Rise is the factor by which a risk of at least half the threshold must
	// have grown within RiseWithin to give Low. With 0, no rise does.
	Rise       float64       `json:"rise"`
	RiseWithin clinical.Span `json:"rise_within"`
}

// LabSettings tune the [CriticalLab] rule.
type LabSettings struct {
	Scope  `json:",inline"`
	Limits Limits `json:"limits"`
}

// VitalSettings tune the [CriticalVital] rule.
type VitalSettings struct {
	Scope `json:",inline"`
	// Limits are for adults. One reading at a VeryLow or VeryHigh makes a [NEWS2] alert High, too.
	Limits      Limits `json:"limits"`
	ChildLimits Limits `json:"child_limits"` // dangerous at every age under 16
}

// RepeatSettings tune the [Repeat] rule.
type RepeatSettings struct {
	Scope `json:",inline"`
}

// OverdueSettings tune the [Overdue] rule.
type OverdueSettings struct {
	Scope `json:",inline"`
	Grace clinical.Span `json:"grace"` // how late observations may be
}

// Escalation gives, for each priority, the waits between one unanswered page
// and the next. The last wait of High repeats until someone answers.
type Escalation struct {
	Low    []clinical.Span `json:"low"`
	Medium []clinical.Span `json:"medium"`
	High   []clinical.Span `json:"high"`
}

// Defaults returns the rules of a hospital that has configured none.
func Defaults() Rules {
	const minute, hour = clinical.Span(time.Minute), clinical.Span(time.Hour)
	except := func(groups ...Exclusion) Scope { return Scope{Enabled: true, Exclude: groups} }
	return Rules{Default: Settings{
		NEWS2: NEWS2Settings{
			Scope:  except(Palliative, IntensiveCare, Under16, Pregnancy),
			Window: clinical.Span(clinical.NEWS2Window), Urgent: 5, Emergency: 7, SingleParameter: true,
		},
		Risk: RiskSettings{Scope: except(Palliative, Under16, Pregnancy), Rise: 4, RiseWithin: 24 * hour},
		Labs: LabSettings{Scope: except(), Limits: Limits{
			"potassium":       {2.2, 2.8, 6.2, 6.8},
			"sodium":          {114, 120, 160, 166},
			"glucose":         {30, 45, 450, 600},
			"calcium":         {5, 6, 13, 14},
			"ph":              {7.1, 7.2, 7.6, 7.7},
			"venous_ph":       {7.07, 7.17, 7.57, 7.67},
			"ionised_calcium": {0.65, 0.8, 1.6, 1.75},
			"bicarbonate":     {VeryLow: 6, Low: 10},
			"hemoglobin":      {VeryLow: 5, Low: 7},
			"platelets":       {VeryLow: 10, Low: 20},
			"neutrophils":     {VeryLow: 0.1, Low: 0.5},
			"lactate":         {High: 4, VeryHigh: 7},
			"inr":             {High: 5, VeryHigh: 8},
		}},
		Vitals: VitalSettings{
			Scope: except(Palliative, IntensiveCare),
			Limits: Limits{
				"spo2":        {VeryLow: 80, Low: 91},
				"resp_rate":   {5, 8, 30, 40},
				"heart_rate":  {30, 40, 131, 170},
				"systolic_bp": {70, 85, 160, 260},
				"temperature": {32, 35, 39.5, 41.5},
				"gcs":         {VeryLow: 8, Low: 13},
			},
			ChildLimits: Limits{
				"spo2":        {VeryLow: 80, Low: 89},
				"resp_rate":   {5, 8, 70, 90},
				"heart_rate":  {35, 45, 200, 230},
				"systolic_bp": {50, 60, 160, 200},
				"temperature": {32, 35, 40.5, 41.5},
				"gcs":         {VeryLow: 8, Low: 13},
			},
		},
		Repeat:     RepeatSettings{except()},
		Overdue:    OverdueSettings{Scope: except(Palliative, IntensiveCare, Leave), Grace: hour},
		SilentFeed: 2 * hour,
		Escalate: Escalation{
			Low:    []clinical.Span{hour},
			Medium: []clinical.Span{30 * minute, 30 * minute},
			High:   []clinical.Span{10 * minute, 10 * minute, 20 * minute},
		},
		ClearAfter: 4 * hour,
		Gather:     minute / 6,
	}}.Define(criteria.Shipped())
}

func (e Escalation) waits(p Priority) []clinical.Span {
	return [...][]clinical.Span{nil, e.Low, e.Medium, e.High}[p.Rank()]
}
