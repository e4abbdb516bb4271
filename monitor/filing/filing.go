// Package filing decides what goes into the hospital's record, and what to make of it when it comes back.
// All of it is pure, so a worker that replays the log files the same results.
package filing

import (
	"cmp"
	"slices"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/clinical/result"
)

// historic is the age from which a reading's score or forecast counts as history.
const historic = clinical.Day

// A Ledger is what has been filed of a stay's scores and forecasts.
type Ledger struct {
	// Seed keeps the results' ids the same when the patient or the stay gets another number.
	Seed     string                  `json:"seed"`
	Scores   map[string][]scoreEntry `json:"scores,omitempty"` // by name, in order of time
	Forecast forecastEntry           `json:"forecast,omitzero"`
}

// NewLedger returns a stay's empty ledger.
func NewLedger(chart *clinical.Chart) *Ledger {
	return &Ledger{Seed: result.NewID(result.Score, chart.Patient, clinical.StayNumber(chart.Stay))}
}

// An entry is the latest version of the result for one moment.
type entry struct {
	Time    time.Time `json:"t"`
	Version int       `json:"v"`
	History bool      `json:"h,omitzero"`
}

// result begins the entry's result.
func (e entry) result(l *Ledger, kind result.Kind, code string) result.Result {
	r := result.Result{
		ID: result.NewID(kind, l.Seed, code, e.Time.UTC().Format(time.RFC3339Nano)), Version: e.Version,
		Kind: kind, Status: result.Final, History: e.History, Time: e.Time, Code: code,
	}
	if e.Version > 1 {
		r.Status = result.Corrected
	}
	return r
}

// filedChanges are those that the record hears of, besides an alert's end. The rest are about paging.
var filedChanges = []alerts.Change{alerts.Raised, alerts.Worsened, alerts.Called, alerts.Taken, alerts.Undone, alerts.Corrected, alerts.Moved}

// Alert returns a notice as a version of its alert's result, if it is news for the record.
// An alert that only a trial or a model in shadow knew of is not.
func Alert(n alerts.Notice) (result.Result, bool) {
	unpaged, ended := len(n.Paged) == 0, n.State == alerts.Resolved
	switch {
	case n.Change == alerts.Erased, n.Change == alerts.Reviewed && ended, !ended && !slices.Contains(filedChanges, n.Change):
		return result.Result{}, false
	case unpaged && (n.Muted == alerts.MutedShadow || n.WouldHavePaged > 0):
		return result.Result{}, false
	}
	r := result.Result{
		ID: result.NewID(result.Alert, n.ID, n.Opened.UTC().Format(time.RFC3339Nano)), Version: n.Revision, Kind: result.Alert, Status: result.Corrected,
		History: unpaged && n.Muted == alerts.MutedHistory, Time: n.Opened, Code: string(n.Rule), Label: n.Label(), Note: cmp.Or(n.Summary, n.Label()),
		Alert: &result.Flag{Priority: string(n.Priority), State: string(n.State)},
	}
	if n.Note != "" {
		r.Note += ". " + n.Note
	}
	if ended {
		r.Alert.Ended = n.Updated
	}
	if n.Revision == 1 {
		r.Status = result.Final
	} else if ended && n.Change == alerts.Corrected {
		r.Status = result.Withdrawn
	}
	return r, true
}
