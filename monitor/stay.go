package monitor

import (
	"cmp"
	"slices"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/monitor/filing"
)

// stay is a chart with its alerts, forecasts and timer.
type stay struct {
	stayState
	patient  *patient
	chart    *clinical.Chart
	trackers []*tracker    // nil until first needed
	summary  *Summary      // as last asked for, until the stay changes
	bed      *forecast.Bed // likewise

	changes   []clinical.Change // since the last review
	setTime   time.Time         // of the event behind the last of them
	touched   bool              // listed in Monitor.touched
	touchedAt time.Time         // the clock when it last needed a new forecast
	dropped   bool              // merged away, erased or released
	indexedAs string            // its key in Monitor.stays, if it is there
	ward      string            // on whose board it was last shown

	due   time.Time
	timer int // index in Monitor.timers
}

// stayState is the part of a stay that is saved, as it cannot be worked out from the chart.
type stayState struct {
	Watch     alerts.Watch   `json:"watch,omitzero"`
	Trend     []RiskPoint    `json:"trend,omitempty"`
	Heard     time.Time      `json:"heard,omitzero"`     // the clock at the last change
	Published time.Time      `json:"published,omitzero"` // the moment of the last forecast put out
	Filed     *filing.Ledger `json:"filed,omitempty"`
}

// review shows the rules a stay's changes or, when a timer is due, just the time.
func (m *Monitor) review(s *stay) {
	if s == m.hospital {
		m.notify(s, s.Watch.Review(m.settings.Rules, alerts.Situation{Now: m.now, Replay: m.settings.Replay}))
		return
	}
	if slices.ContainsFunc(s.changes, func(c clinical.Change) bool { return c.Kind.IsMove() }) {
		m.passAlerts(s.patient)
	}
	if !m.applyRules(s) {
		m.timers.set(s, time.Time{})
	}
	if len(s.changes) > 0 {
		m.touch(s)
	}
	if cap(s.changes) > cap(m.spareChanges) {
		m.spareChanges = emptied(s.changes)
	}
	s.changes = nil
	if !s.chart.Open() {
		s.trackers = nil
	}
}

// passAlerts moves a patient's alerts to the stay that now watches them.
func (m *Monitor) passAlerts(p *patient) {
	var busy []*stay
	for _, s := range p.stays {
		if !s.Watch.Idle() {
			busy = append(busy, s)
		}
	}
	slices.SortFunc(busy, func(a, b *stay) int { return cmp.Compare(a.chart.Stay, b.chart.Stay) })
	for _, from := range busy {
		if watching := p.Watching(from.chart); watching != nil && watching != from.chart {
			m.takeOver(m.stayOf(p, watching), &from.Watch)
			m.notify(from, nil)
		}
	}
}

// takeOver gives a stay another's alerts, and has the rules look at them as after a transfer.
func (m *Monitor) takeOver(s *stay, from *alerts.Watch) {
	m.notify(s, s.Watch.TakeOver(from, m.now))
	m.queue(s, clinical.Change{Chart: s.chart, Since: m.now, Kind: clinical.Transfer})
}

// applyRules reports false if a rule panicked.
func (m *Monitor) applyRules(s *stay) (ok bool) {
	defer m.rejectPanic(s.patient, nil)
	situation := alerts.Situation{Chart: s.chart, Record: s.patient.Record, Now: m.now, Changed: s.changes, Replay: m.settings.Replay}
	if watching := s.patient.Watching(s.chart); watching != nil && watching != s.chart {
		situation.Changed = nil // the stay that watches this one has been told of them
	}
	m.fileScores(s, situation.Changed)
	m.recordRisk(s)
	m.offerModel(s, &situation)
	m.notify(s, s.Watch.Review(m.settings.Rules, situation))
	return true
}

// notify puts out what a stay's Watch has decided, and sets its timer.
func (m *Monitor) notify(s *stay, notices []alerts.Notice) {
	m.out.Notices = append(m.out.Notices, notices...)
	due := s.Watch.Due()
	if !due.IsZero() && !due.After(m.now) {
		due = m.now.Add(time.Second) // a timer that never moved on would stop the clock
	}
	m.timers.set(s, due)
	if s != m.hospital {
		s.patient.unsaved = true
		m.refresh(s)
		m.fileAlerts(s, notices)
	}
	for _, notice := range notices {
		m.out.Wards[notice.Ward] = true
	}
}

// touch notes that a stay needs a new forecast.
func (m *Monitor) touch(s *stay) {
	s.touchedAt = m.now
	if !s.touched && !m.settings.AlertsOnly {
		s.touched, m.touched = true, append(m.touched, s)
	}
}

// refresh notes that a stay looks different on its board, or has left it.
func (m *Monitor) refresh(s *stay) {
	s.summary, s.bed = nil, nil
	for _, ward := range [...]string{s.ward, s.place().Ward} {
		if ward != "" {
			m.out.Wards[ward], s.ward = true, ward
		}
	}
}

func (s *stay) place() clinical.Place {
	if moves := s.chart.Moves(); len(moves) > 0 {
		return moves[len(moves)-1].Place
	}
	return clinical.Place{}
}
