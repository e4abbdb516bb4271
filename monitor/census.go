package monitor

import (
	"slices"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/alerts/oversight"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
)

// summaryLife is how long the summary of a stay that has not changed serves on a board.
const summaryLife = 5 * time.Minute

// Handle refers to a stay from one call to the next, so that a long census can give way to inputs.
type Handle struct{ stay *stay }

func (h Handle) open() bool { return !h.stay.dropped && h.stay.chart.Open() }

// Open lists the open stays of a ward, or of every ward if that is empty.
func (m *Monitor) Open(ward string) []Handle {
	var open []Handle
	for s := range m.allStays {
		if s.chart.Open() && (ward == "" || s.ward == ward) {
			open = append(open, Handle{s})
		}
	}
	return open
}

// Summary returns a stay's summary, for now or a few minutes before, if it is still open.
func (m *Monitor) Summary(h Handle, now time.Time) (Summary, bool) {
	s := h.stay
	if !h.open() {
		return Summary{}, false
	}
	if s.summary == nil || now.Sub(s.summary.AsOf) > summaryLife {
		// A question may be older than the stay's last change, and its answer is kept for later ones.
		s.summary = new(m.summarize(s, later(now, s.Heard)))
	}
	return *s.summary, true
}

// Bed is Summary for a planner.
func (m *Monitor) Bed(h Handle, now time.Time) (forecast.Bed, bool) {
	s := h.stay
	if !h.open() {
		return forecast.Bed{}, false
	}
	if s.bed == nil || s.bed.Outlook == nil || now.Sub(s.bed.Outlook.AsOf) > summaryLife {
		s.bed = new(m.bedOf(s, later(now, s.chart.Last())))
		s.bed.Unwell = s.bed.Unwell || slices.ContainsFunc(s.Watch.Unresolved(), isUrgent)
	}
	return *s.bed, true
}

func isUrgent(a alerts.Alert) bool { return a.Priority.Rank() >= alerts.Medium.Rank() }

// Unwell reports whether the patient has an urgent NEWS2, or an unresolved alert that is medium or high.
func (s *Summary) Unwell() bool { return s.NEWS2.Urgent() || slices.ContainsFunc(s.Alerts, isUrgent) }

// bedOf leaves the bed without a forecast if there is no model, or it breaks on this chart.
func (m *Monitor) bedOf(s *stay, now time.Time) (bed forecast.Bed) {
	defer m.rejectPanic(s.patient, nil)
	bed = forecast.BedOf(s.chart, now)
	t := m.trackerInForce(s)
	if t == nil {
		return bed
	}
	foreseen := t.Bed(now)
	mustBeFinite(foreseen.Outlook.Days[forecast.OutlookDays].InBed() + total(foreseen.Drugs))
	return foreseen
}

// Readings is Summary for the drift check, which needs no forecast.
func (m *Monitor) Readings(h Handle, _ time.Time) (oversight.Stay, bool) {
	return oversight.StayOf(h.stay.chart), h.open()
}

// Admissions returns an event for the admission of each stay that is held, in no order.
func (m *Monitor) Admissions() (admissions []clinical.Event) {
	for s := range m.allStays {
		if at := s.chart.Admitted(); !at.IsZero() {
			admissions = append(admissions, clinical.Event{Time: at, Patient: s.patient.Patient, Stay: s.chart.Stay, Kind: clinical.Admit})
		}
	}
	return admissions
}
