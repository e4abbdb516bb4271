package alerts

import (
	"cmp"
	"fmt"
	"time"
)

// A Condition is the present state of a problem of a ward or the hospital.
// Conditions with the same Rule, Ward and Subject are the same problem.
type Condition struct {
	Rule     Rule     `json:"rule"`
	Ward     string   `json:"ward,omitempty"` // empty for the hospital
	Subject  string   `json:"subject,omitempty"`
	Priority Priority `json:"priority"`
	Summary  string   `json:"summary"`
	Advice   string   `json:"advice,omitempty"`
	Active   bool     `json:"active"`
	// Step is the escalation step whose routes a Test tries.
	Step int `json:"step,omitzero"`
}

// Report applies a condition to the hospital's Watch. Reporting an unchanged
// condition does nothing, except that every Test pages.
func (w *Watch) Report(rules Rules, c Condition, now time.Time) []Notice {
	w.Trial = rules.Trial
	r := review{Watch: w, Situation: Situation{Now: now}, settings: rules.For(c.Ward), subject: c.Subject}
	r.place.Ward = c.Ward
	e := w.episode(func(e *episode) bool {
		return e.Alert.Rule == c.Rule && e.Alert.Ward == c.Ward && e.Subject == c.Subject
	})
	if c.Rule.definition().life > 0 && e != nil {
		r.end(e, Cleared)
		e = nil
	}
	f := finding{at: now}
	if c.Active {
		f.status, f.Priority = active, cmp.Or(c.Priority, Medium)
		f.describe = func(a *Alert) { a.Summary, a.Advice, a.Step = c.Summary, c.Advice, max(a.Step, c.Step) }
	}
	r.consider(c.Rule, e, f)
	return r.notices
}

// TestPage returns the condition that pages a ward's routes as a real alert of
// that priority would after so many escalations.
func TestPage(ward string, priority Priority, step int) Condition {
	return Condition{
		Rule: Test, Ward: ward, Priority: priority, Step: step, Active: true,
		Summary: "This is a test of the paging route", Advice: "No patient needs attention.",
	}
}

// Silence returns the state of a feed whose last event came at last: a ward's,
// or with an empty ward the whole hospital's. Nothing is expected from a place
// without patients.
func (r Rules) Silence(ward string, patients int, last, now time.Time) Condition {
	limit := r.For(ward).SilentFeed.Duration()
	return Condition{
		Rule: SilentFeed, Ward: ward, Priority: Medium,
		Active:  limit > 0 && patients > 0 && now.Sub(last) >= limit,
		Summary: fmt.Sprintf("No data has arrived for over %s, so patients are not being watched", roughly(limit)),
		Advice:  "Score and escalate by hand until data returns. Check the interface engine and the Feeds page.",
	}
}
