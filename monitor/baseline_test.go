package monitor_test

import (
	"slices"
	"testing"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/monitor"
)

func TestABaselineOutlastsItsStay(t *testing.T) {
	const later = 300 * clinical.Day
	for _, readmitted := range []string{"a", "b"} { // under the same id, or one that a merge then joins to it
		h := newHost()
		send := func(after time.Duration, patient, stay string, e clinical.Event) {
			e.Patient, e.Stay, e.Time, e.Received = patient, stay, opening.Add(after), opening.Add(after)
			h.step(monitor.Input{Events: []clinical.Event{e}})
		}
		creatinine := func(x float64) clinical.Event {
			return clinical.Event{Kind: clinical.Observation, Code: "creatinine", Value: clinical.Number(x)}
		}
		send(0, "a", "first", clinical.Event{Kind: clinical.Admit, Ward: "east"})
		send(time.Hour, "a", "first", creatinine(0.8))
		send(2*time.Hour, "a", "first", clinical.Event{Kind: clinical.Discharge, Value: clinical.Word("alive")})
		h.restart()
		if h.Holds("a") {
			t.Fatal("the patient should have been released")
		}
		send(later, readmitted, "second", clinical.Event{Kind: clinical.Admit, Ward: "west"})
		h.restart()
		send(later+time.Minute, readmitted, "second", creatinine(1.7))
		if readmitted != "a" {
			send(later+time.Hour/2, "a", "", clinical.Event{Kind: clinical.Merge, Value: clinical.Word(readmitted)})
		}
		pages := slices.DeleteFunc(h.notices, func(n alerts.Notice) bool { return !n.Page })
		if len(pages) != 1 || pages[0].Rule != "aki" || pages[0].Priority != alerts.Medium || pages[0].Ward != "west" {
			t.Errorf("readmitted as %s: pages = %+v", readmitted, pages)
		}
	}
}
