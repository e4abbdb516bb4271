package monitor

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/clinical/result"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/monitor/filing"
)

// chartedSet is a set that the input in hand has changed.
type chartedSet struct {
	patient *patient
	prefix  string
}

// files reports whether results of a kind go to the hospital's record. Those of a patient without a number wait for it.
func (m *Monitor) files(kind result.Kind, p *patient) bool {
	return slices.Contains(m.settings.Rules.Record.Kinds, kind) && !m.settings.Trial && !clinical.IsProvisional(p.Patient)
}

// file completes results about a stay, which may have no chart, and puts out those that are wanted.
func (m *Monitor) file(p *patient, chart *clinical.Chart, results ...result.Result) {
	for _, r := range results {
		r.Patient, r.Issued, r.History = p.Patient, m.now, r.History || m.settings.Replay
		if chart != nil {
			place := chart.PlaceAt(r.Time)
			r.Visit, r.Ward, r.Bed = chart.Stay, place.Ward, place.Bed
		}
		r.Visit = clinical.VisitNumber(r.Visit)
		if !r.History || m.settings.Rules.Record.History {
			m.out.Results = append(m.out.Results, r)
		}
	}
}

// noteCharted notes the sets that a fresh event has changed, to be filed once the input is done.
func (m *Monitor) noteCharted(p *patient, e *clinical.Event) {
	if !m.files(result.Observations, p) {
		return
	}
	if set := (chartedSet{p, filing.SetOf(e)}); set.prefix != "" && !slices.Contains(m.charted, set) {
		m.charted = append(m.charted, set)
	}
	if e.Kind == clinical.Reassign {
		for _, versions := range p.Entered(clinical.SetMark) {
			if clinical.StayNumber(versions[0].Stay) == clinical.StayNumber(e.Stay) {
				m.noteCharted(p, &versions[0])
			}
		}
	}
}

func (m *Monitor) fileCharted() {
	for _, set := range m.charted {
		for _, r := range filing.Set(set.patient.Record, set.prefix) {
			m.file(set.patient, set.patient.Find(r.Visit), r)
		}
	}
	m.charted = emptied(m.charted)
}

func (s *stay) ledger() *filing.Ledger {
	if s.Filed == nil {
		s.Filed = filing.NewLedger(s.chart)
	}
	return s.Filed
}

// fileScores files what some changes mean for a stay's scores, and notes what they mean for its last forecast.
func (m *Monitor) fileScores(s *stay, changes []clinical.Change) {
	if s.Filed != nil {
		s.Filed.NoteCorrections(changes)
	}
	if s.chart.Reassigned() && m.files(result.Forecast, s.patient) {
		m.file(s.patient, s.chart, s.ledger().WithdrawForecast()...)
	}
	if !m.files(result.Score, s.patient) {
		return
	}
	defer m.rejectPanic(s.patient, nil)
	for _, scorer := range filing.Scorers(m.settings.Rules, s.patient.Record, s.chart) {
		if s.chart.Reassigned() {
			m.file(s.patient, s.chart, s.ledger().WithdrawScores(scorer)...)
		} else {
			m.file(s.patient, s.chart, s.ledger().Rescore(scorer, changes, m.now)...)
		}
	}
}

// fileForecast files a forecast that is due, unless its model is silent or unchecked.
func (m *Monitor) fileForecast(s *stay, t *tracker, f *forecast.Forecast) {
	if m.files(result.Forecast, s.patient) && t.model.Role.Alerts() && !s.chart.Reassigned() {
		at := func(then time.Time) *forecast.Forecast { return m.forecast(s, t, then) }
		m.file(s.patient, s.chart, s.ledger().Reforecast(f, at, t.model.Role == Shadow, m.now)...)
	}
}

func (m *Monitor) fileAlerts(s *stay, notices []alerts.Notice) {
	if !m.files(result.Alert, s.patient) {
		return
	}
	for _, n := range notices {
		if r, isNews := filing.Alert(n); isNews {
			m.file(s.patient, s.chart, r)
		}
	}
}

// hear deals with an event that may bring back a reading which we filed, and reports whether that is all it needs.
// If it names a reading that the patient lacks, it is a feed's like any other. If there is no such patient, it is set aside.
func (m *Monitor) hear(p *patient, echo *clinical.Event) (done bool) {
	if !result.IsEcho(echo.ID) || echo.Kind == clinical.Unusable {
		if m.files(result.Observations, p) {
			filing.Align(p.Record, echo)
		}
		return false
	}
	if len(p.Charts()) == 0 {
		m.out.Rejections = append(m.out.Rejections, clinical.Rejection{
			ID: digest(fmt.Sprint(echo.Patient, echo.ID, echo.Value, echo.Retracted)), Time: m.now, Source: "record", Patient: echo.Patient, Cause: clinical.Unmapped, Code: cmp.Or(echo.Code, "withdrawal"),
			Reason: "a reading that was charted here came back for an unknown patient: under feeds.senders, give its sender the admitting feed's prefix, and the authority or system under which it sends patient numbers; then send it again",
		})
		return true
	}
	corrections, known := filing.Hear(p.Record, echo, m.now)
	for i := range corrections {
		m.take(p, &corrections[i], nil)
	}
	return known
}
