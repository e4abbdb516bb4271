package monitor

import (
	"cmp"
	"slices"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
)

// Summary is a stay at a glance. Copies share their maps and slices, so do not change those.
type Summary struct {
	Stay    string `json:"stay"`
	Patient string `json:"patient"`
	Name    string `json:"name,omitempty"`
	clinical.Place
	Open       bool             `json:"open"`
	Admitted   time.Time        `json:"admitted,omitzero"` // zero until the admission has arrived
	Discharged time.Time        `json:"discharged,omitzero"`
	Outcome    clinical.Outcome `json:"outcome,omitempty" doc:"alive, died, transferred, or readmitted if no discharge came before the next admission"`

	// AsOf is the present or, once the stay has ended, the time of its last reading.
	AsOf time.Time `json:"as_of"`
	// Heard is when the stay last changed, by the service's clock.
	Heard time.Time `json:"heard,omitzero"`
	// Events counts the distinct events in force.
	Events int                         `json:"events"`
	Latest map[string]clinical.Reading `json:"latest"`
	// Unusable holds each variable whose latest reading could not be read, with the text that came. Latest leaves those out.
	Unusable map[string]clinical.Reading `json:"unusable,omitempty"`
	NEWS2    clinical.Score              `json:"news2"`
	// Due is when the next observations are; zero if none are expected.
	Due time.Time `json:"observations_due,omitzero"`
	// Exclusions say which rules leave this patient out, and why.
	Exclusions map[alerts.Rule]alerts.Exclusion `json:"exclusions,omitempty"`
	// Limits are the patient's own that are in force.
	Limits []clinical.OwnLimit `json:"limits,omitempty"`

	Forecast *forecast.Forecast `json:"forecast,omitempty"` // nil without a model
	Trend    []RiskPoint        `json:"trend,omitempty"`
	Alerts   []alerts.Alert     `json:"alerts,omitempty"` // those not resolved
}

// Summarize describes a chart as it stood at a moment. The tracker may be nil.
// What the chart cannot tell is left out: the name, the trend and the alerts.
func Summarize(chart *clinical.Chart, tracker *forecast.Tracker, rules alerts.Rules, now time.Time) Summary {
	sum := Summary{
		Stay: chart.Stay, Patient: chart.Patient, Open: chart.OpenAt(now), Admitted: chart.Admitted(),
		AsOf: now, Events: chart.Len(), Latest: map[string]clinical.Reading{}, Place: chart.PlaceAt(now).Place,
	}
	sum.Ward = cmp.Or(sum.Ward, clinical.UnknownWard)
	for code, series := range chart.Observations() {
		if reading, ok := series.Latest(now); ok {
			sum.Latest[code] = reading
		}
	}
	for code, reading := range chart.Doubts(now) {
		if sum.Unusable == nil {
			sum.Unusable = map[string]clinical.Reading{}
		}
		sum.Unusable[code] = reading
		delete(sum.Latest, code)
	}
	if end, outcome, ok := chart.Discharged(); ok && !end.After(now) {
		sum.Discharged, sum.Outcome, sum.AsOf = end, outcome, later(chart.Admitted(), chart.Last())
		if !sum.AsOf.Before(end) {
			sum.AsOf = later(chart.Admitted(), end.Add(-time.Second))
		}
	}
	sum.NEWS2 = clinical.NEWS2(chart, sum.AsOf, time.Duration(rules.For(sum.Ward).NEWS2.Window))
	if sum.Open {
		sum.Due, sum.Exclusions = rules.NextObservations(chart, now), rules.Exclusions(chart, now)
		sum.Limits = chart.OwnLimits(now)
	}
	if tracker != nil {
		sum.Forecast = new(tracker.Forecast(sum.AsOf))
	}
	return sum
}

// View is a private copy of all that is known about a stay.
type View struct {
	Summary
	// History holds the stay's alerts, the resolved ones too.
	History []alerts.Alert `json:"history"`
	// Packed is the patient's record; Unpack turns it into Record and Chart.
	Packed clinical.Snapshot `json:"packed"`
	Record *clinical.Record  `json:"-"`
	Chart  *clinical.Chart   `json:"-"`
}

// Unpack builds the view's Record and Chart. That takes a while, so it is left to whoever asked.
func (v *View) Unpack() (err error) {
	if v.Chart != nil {
		return nil
	}
	if v.Record, err = v.Packed.Record(v.Patient); err != nil {
		return err
	}
	v.Chart, v.Packed = v.Record.Chart(v.Stay), clinical.Snapshot{}
	if v.Chart == nil {
		return ErrNotFound
	}
	return nil
}

// View returns the stay that an id leads to, open or not, if it is held. See [clinical.Record.Find].
func (m *Monitor) View(stay string, now time.Time) (View, bool) {
	if s := m.stays[stay]; s != nil {
		return m.PatientView(s.patient.Patient, stay, now)
	}
	if number := clinical.StayNumber(stay); number != stay {
		for s := range m.allStays {
			if clinical.StayNumber(s.chart.Stay) == number && s.patient.Find(stay) != nil {
				return m.PatientView(s.patient.Patient, stay, now)
			}
		}
	}
	return View{}, false
}

// PatientView is View among one patient's stays.
func (m *Monitor) PatientView(patient, id string, now time.Time) (View, bool) {
	p := m.patients[patient]
	if p == nil {
		return View{}, false
	}
	chart := p.Find(id)
	i := slices.IndexFunc(p.stays, func(s *stay) bool { return s.chart == chart })
	if i < 0 {
		return View{}, false
	}
	view := View{Summary: m.summarize(p.stays[i], now), History: p.stays[i].Watch.Alerts(), Packed: p.Snapshot()}
	for j := range view.History {
		view.History[j] = view.History[j].Following(p.Record)
	}
	if view.Admitted.IsZero() && clinical.StayNumber(id) == view.Stay {
		view.Stay = id // the bare number may lead to another patient, who was admitted under it
	}
	return view, true
}

func (m *Monitor) summarize(s *stay, now time.Time) Summary {
	end, _, _ := s.chart.Discharged()
	sum := Summarize(s.chart, nil, m.settings.Rules, later(later(now, end), s.chart.Last()))
	sum.Forecast = m.forecast(s, m.trackerInForce(s), sum.AsOf)
	sum.Events += s.patient.Omitted(s.chart)
	sum.Name, sum.Heard, sum.Trend, sum.Alerts = s.patient.Name(), s.Heard, slices.Clone(s.Trend), s.Watch.Unresolved()
	return sum
}

// Unresolved returns the alerts that are not resolved, in no order.
func (m *Monitor) Unresolved() []alerts.Alert {
	unresolved := m.hospital.Watch.Unresolved()
	for s := range m.allStays {
		unresolved = append(unresolved, s.Watch.Unresolved()...)
	}
	return unresolved
}

// Alert returns an alert about the hospital or a stay that is held.
func (m *Monitor) Alert(id string) (alerts.Alert, bool) {
	s, alert := m.holderOf(id)
	return alert, s != nil
}

func (m *Monitor) holderOf(id string) (*stay, alerts.Alert) {
	for s := range m.allStays {
		if alert, ok := s.Watch.Find(id); ok {
			return s, alert.Following(s.patient.Record)
		}
	}
	if alert, ok := m.hospital.Watch.Find(id); ok {
		return m.hospital, alert
	}
	return nil, alerts.Alert{}
}

func (m *Monitor) allStays(yield func(*stay) bool) {
	for _, p := range m.patients {
		for _, s := range p.stays {
			if !yield(s) {
				return
			}
		}
	}
}
