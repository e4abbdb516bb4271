package monitor

import (
	"math"
	"slices"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
)

const (
	// forecastGap is the longest stretch of a stay that one batch of events may cover with one forecast.
	forecastGap = 6 * time.Hour
	// A stay's trend has at most trendLength points, at least trendGap apart.
	trendGap    = time.Hour
	trendLength = 24
)

// RiskPoint is the chance of deteriorating within a day, as it stood at one time.
type RiskPoint struct {
	Time time.Time `json:"time"`
	Risk float64   `json:"p_deteriorate_24h"`
}

// A tracker follows one stay with one model, and caches its latest answers.
type tracker struct {
	*forecast.Tracker
	model Model

	riskAt    time.Time // risk is for this moment; zero after a change
	risk      forecast.Risk
	draft     *forecast.Forecast // for the last change, until it is published
	published bool               // a forecast has been published since the last change
}

// rewind drops what was cached before the chart changed.
func (t *tracker) rewind(since time.Time) {
	t.riskAt, t.draft, t.published = time.Time{}, nil, false
	t.Rewind(since)
}

func (t *tracker) riskOf(at time.Time) forecast.Risk {
	if !at.Equal(t.riskAt) {
		risk := t.Chances(at)
		mustBeFinite(sumOf(risk))
		t.riskAt, t.risk = at, risk
	}
	return t.risk
}

// trackers returns a stay's tracker for each loaded model that does not panic on it, or none before the admission.
func (m *Monitor) trackers(s *stay) []*tracker {
	if s.chart.Admitted().IsZero() {
		return nil
	}
	if s.trackers == nil {
		for _, model := range m.settings.Models {
			if model.Loaded != nil {
				m.startTracker(s, model)
			}
		}
	}
	return s.trackers
}

func (m *Monitor) startTracker(s *stay, model Model) {
	defer m.rejectPanic(s.patient, nil)
	s.trackers = append(s.trackers, &tracker{Tracker: model.Loaded.Track(s.chart), model: model})
}

// trackerInForce returns the stay's tracker for the model in force, or nil.
func (m *Monitor) trackerInForce(s *stay) *tracker {
	for _, t := range m.trackers(s) {
		if t.model.Role != Silent {
			return t
		}
	}
	return nil
}

// offerModel lets the rules ask the model in force. Each call recovers from a panic
// by itself, so that the other rules' pages from the same review are not lost.
func (m *Monitor) offerModel(s *stay, to *alerts.Situation) {
	t := m.trackerInForce(s)
	if t == nil || t.model.Role == Unchecked {
		return
	}
	to.Model, to.Thresholds, to.Shadow = t.model.ID, t.model.Loaded.Card.Thresholds, t.model.Role == Shadow
	to.Deterioration = t.model.Loaded.Card.Deterioration
	for _, o := range t.model.Loaded.Card.Outcomes {
		to.Outcomes = append(to.Outcomes, alerts.OutcomeForecast{Name: o.Name, Thresholds: o.Thresholds, Shadow: !slices.Contains(t.model.PagingOutcomes, o.Name)})
	}
	to.Risk = func(at time.Time) (risk forecast.Risk) {
		defer m.rejectPanic(s.patient, nil)
		risk.Deteriorate24h = math.NaN()
		return t.riskOf(at)
	}
	if m.settings.AlertsOnly {
		return
	}
	to.Factors = func(at time.Time) []forecast.Factor {
		defer m.rejectPanic(s.patient, nil)
		return t.Factors(at)
	}
}

// recordRisk publishes a forecast and extends the trend, where either is due after a set of changes.
func (m *Monitor) recordRisk(s *stay) {
	defer m.rejectPanic(s.patient, nil)
	at := s.chart.Last()
	if m.settings.AlertsOnly || len(s.changes) == 0 || !s.chart.OpenAt(at) {
		return
	}
	inForce := m.trackerInForce(s)
	if at.Sub(s.Published) >= forecastGap || !s.chart.Open() { // a stay that has ended gets no forecast from Drain
		m.publish(s, m.now)
	} else if !s.touched && inForce != nil { // its first set in a batch is most often its last, which Drain will forecast
		m.draft(s, inForce)
	}
	if n := len(s.Trend); inForce != nil && (n == 0 || at.Sub(s.Trend[n-1].Time) >= trendGap) {
		s.Trend = append(s.Trend[max(0, n+1-trendLength):], RiskPoint{at, inForce.riskOf(at).Deteriorate24h})
	}
}

// draft makes the forecast at a stay's last event, and caches its risk for the rules.
func (m *Monitor) draft(s *stay, t *tracker) {
	if t.draft != nil {
		return
	}
	t.draft = m.forecast(s, t, s.chart.Last())
	if t.draft != nil {
		t.riskAt, t.risk = t.draft.AsOf, t.draft.Risk
	}
}

// publish outputs each model's forecast at a stay's last event, unless it has done so already.
func (m *Monitor) publish(s *stay, made time.Time) {
	for _, t := range m.trackers(s) {
		if t.published || s.dropped {
			continue
		}
		m.draft(s, t)
		if t.draft != nil {
			t.draft.Made = made
			m.out.Forecasts = append(m.out.Forecasts, *t.draft)
			m.fileForecast(s, t, t.draft)
			s.Published, t.draft, t.published = t.draft.AsOf, nil, true
		}
	}
}

// publishTouched outputs the forecasts that wait for the end of a batch. Each counts as made when it was called for.
func (m *Monitor) publishTouched() {
	for _, s := range m.touched {
		s.touched = false
		if s.chart.Open() {
			m.publish(s, s.touchedAt)
		}
	}
	m.touched = emptied(m.touched)
}

// publishBefore outputs a waiting forecast that an event would otherwise replace
// with hindsight: before a move or a discharge, or after a long gap.
func (m *Monitor) publishBefore(s *stay, e *clinical.Event) {
	if s.touched && len(s.changes) == 0 && s.chart.Open() && (e.Kind.IsMove() || m.now.Sub(s.touchedAt) >= forecastGap) {
		m.publish(s, s.touchedAt)
	}
}

// forecast returns nil if the tracker is nil, or its model panics on this chart.
func (m *Monitor) forecast(s *stay, t *tracker, at time.Time) *forecast.Forecast {
	if t == nil {
		return nil
	}
	defer m.rejectPanic(s.patient, nil)
	f := t.Forecast(at)
	mustBeFinite(sumOf(f.Risk) + f.RemainingP10 + f.RemainingP90 + total(f.Drugs))
	f.Silent, f.Unchecked = t.model.Role == Silent, t.model.Role == Unchecked
	return &f
}

func sumOf(risk forecast.Risk) float64 {
	sum := risk.Death + risk.Deteriorate24h + risk.Deteriorate7d
	for _, o := range risk.Outcomes {
		sum += o.Within12h + o.Within24h
	}
	return sum
}

func total(chances map[string]float64) (sum float64) {
	for _, chance := range chances {
		sum += chance
	}
	return sum
}
