package monitor

import (
	"math"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
)

const (
	// forecastGap is the longest stretch of a stay that one batch of events may cover with one forecast.
	forecastGap = 6 * time.Hour
	trendGap    = time.Hour
	trendLength = 24
)

// stay is a chart with all that follows it.
type stay struct {
	stayState
	patient *patient
	chart   *clinical.Chart
	tracker *forecast.Tracker
	summary *Summary      // as last asked for, until the stay changes
	bed     *forecast.Bed // likewise

	changes []clinical.Change // since the last review
	setTime time.Time         // of the event behind the last of them
	touched bool              // listed in Monitor.touched
	shown   bool              // a forecast has been put out since the last change
	dropped bool              // merged away, erased or released
	ward    string            // on whose board it was last shown

	riskAt time.Time // risk is for this moment; zero after a change
	risk   forecast.Risk
	draft  *forecast.Forecast // for the last change, until it is put out

	due   time.Time
	timer int // index in Monitor.timers
}

// stayState is the part of a stay that is saved, as it cannot be worked out from the chart.
type stayState struct {
	Watch     alerts.Watch `json:"watch,omitzero"`
	Trend     []RiskPoint  `json:"trend,omitempty"`
	Heard     time.Time    `json:"heard,omitzero"`     // the clock at the last change
	Published time.Time    `json:"published,omitzero"` // the moment of the last forecast put out
}

// RiskPoint is the chance of deteriorating within a day, as it stood at one time.
type RiskPoint struct {
	Time time.Time `json:"time"`
	Risk float64   `json:"p_deteriorate_24h"`
}

func (s *stay) note(change clinical.Change, setTime, now time.Time) {
	s.changes, s.setTime, s.Heard = append(s.changes, change), setTime, now
	s.riskAt, s.draft, s.shown = time.Time{}, nil, false
	if s.tracker != nil {
		s.tracker.Rewind(change.Since)
	}
}

// track returns the stay's tracker, or nil if there is no model or no admission yet.
func (m *Monitor) track(s *stay) *forecast.Tracker {
	if s.chart.Admitted().IsZero() || m.settings.Model == nil {
		return nil
	}
	if s.tracker == nil {
		s.tracker, s.riskAt = m.settings.Model.Track(s.chart), time.Time{}
	}
	return s.tracker
}

func (s *stay) riskOf(at time.Time) forecast.Risk {
	if !at.Equal(s.riskAt) {
		risk := s.tracker.Risk(at)
		mustBeFinite(risk.Death + risk.Deteriorate24h + risk.Deteriorate7d)
		s.riskAt, s.risk = at, risk
	}
	return s.risk
}

// review shows the rules a stay's changes or, when a timer is due, just the time.
func (m *Monitor) review(s *stay) {
	if s == m.hospital {
		m.notify(s, s.Watch.Review(m.settings.Rules, alerts.Situation{Now: m.now, Replay: m.settings.Replay}))
		return
	}
	if !m.consult(s) {
		m.timers.set(s, time.Time{})
	}
	if len(s.changes) > 0 {
		m.touch(s)
	}
	if cap(s.changes) > cap(m.spare) {
		m.spare = emptied(s.changes)
	}
	if s.changes = nil; !s.chart.Open() {
		s.tracker = nil
	}
}

func (m *Monitor) consult(s *stay) (survived bool) {
	defer m.survive(s.patient, nil)
	situation := alerts.Situation{Chart: s.chart, Now: m.now, Changed: s.changes, Replay: m.settings.Replay}
	m.lendModel(s, &situation)
	m.notify(s, s.Watch.Review(m.settings.Rules, situation))
	return true
}

// lendModel lets the rules ask the model. Each call survives on its own, since a
// panic through a review would lose the pages that the other rules had decided on.
func (m *Monitor) lendModel(s *stay, to *alerts.Situation) {
	defer m.survive(s.patient, nil)
	if m.track(s) == nil {
		return
	}
	m.chronicle(s)
	to.Model, to.Thresholds, to.Shadow = m.settings.ModelID, m.settings.Model.Card.Thresholds, m.settings.Shadow
	to.Risk = func(at time.Time) (risk forecast.Risk) {
		defer m.survive(s.patient, nil)
		risk.Deteriorate24h = math.NaN()
		return s.riskOf(at)
	}
	to.Factors = func(at time.Time) []forecast.Factor {
		defer m.survive(s.patient, nil)
		return s.tracker.Factors(at)
	}
}

// chronicle keeps the trend and the stored forecasts going while a batch runs through a stay.
func (m *Monitor) chronicle(s *stay) {
	if len(s.changes) == 0 {
		return
	}
	at := s.chart.Last()
	if !s.chart.OpenAt(at) {
		return
	}
	if at.Sub(s.Published) >= forecastGap || !s.chart.Open() { // a stay that has ended gets no forecast from Drain
		m.publish(s)
	} else if !s.touched { // its first set in a batch is most often its last, which Drain will forecast
		m.prepare(s)
	}
	if n := len(s.Trend); n == 0 || at.Sub(s.Trend[n-1].Time) >= trendGap {
		s.Trend = append(s.Trend[max(0, n+1-trendLength):], RiskPoint{at, s.riskOf(at).Deteriorate24h})
	}
}

// prepare drafts the forecast at a stay's last event, whose risk the rules then need not work out.
func (m *Monitor) prepare(s *stay) {
	if s.draft != nil {
		return
	}
	if s.draft = m.forecast(s, s.chart.Last()); s.draft != nil {
		s.riskAt, s.risk = s.draft.AsOf, s.draft.Risk
	}
}

func (m *Monitor) publish(s *stay) {
	if s.shown || s.dropped {
		return
	}
	if m.prepare(s); s.draft != nil {
		m.out.Forecasts = append(m.out.Forecasts, *s.draft)
		s.Published, s.draft, s.shown = s.draft.AsOf, nil, true
	}
}

// forecast returns nil if there is no model, or it breaks on this chart.
func (m *Monitor) forecast(s *stay, at time.Time) *forecast.Forecast {
	defer m.survive(s.patient, nil)
	tracker := m.track(s)
	if tracker == nil {
		return nil
	}
	f := tracker.Forecast(at)
	mustBeFinite(f.Death + f.Deteriorate24h + f.Deteriorate7d + f.RemainingP10 + f.RemainingP90 + total(f.Drugs))
	return &f
}

func total(chances map[string]float64) (sum float64) {
	for _, chance := range chances {
		sum += chance
	}
	return sum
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
	}
	for _, notice := range notices {
		m.out.Wards[notice.Ward] = true
	}
}

// touch notes that a stay needs a new forecast.
func (m *Monitor) touch(s *stay) {
	if !s.touched {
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
