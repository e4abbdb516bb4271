package forecast

import (
	"time"

	"github.com/wardcast/wardcast/clinical"
)

// Bed is a patient who is in hospital now, as a planner sees them.
type Bed struct {
	Stay, Patient string
	clinical.Place
	Admitted time.Time
	// Unwell is set if the patient needs an urgent review, and so is not to be listed as likely to leave.
	Unwell bool
	// Outlook and Drugs are the patient's own forecast; both are nil without a model.
	Outlook *Outlook
	Drugs   map[string]float64
}

// BedOf returns a stay's bed at a moment, with no forecast.
func BedOf(chart *clinical.Chart, at time.Time) Bed {
	score := clinical.NEWS2(chart, at, clinical.NEWS2Window)
	return Bed{Stay: chart.Stay, Patient: chart.Patient, Place: chart.PlaceAt(at).Place, Admitted: chart.Admitted(), Unwell: score.Urgent()}
}

// Bed returns the stay's bed at a moment, with its forecast.
func (t *Tracker) Bed(at time.Time) Bed {
	w := t.model.plot(t.reader, at, OutlookDays)
	defer t.model.release(w)
	bed := BedOf(t.chart, at)
	bed.Outlook, bed.Drugs = new(w.outlook(at)), t.drugs(w, at, 0, clinical.Week)
	return bed
}
