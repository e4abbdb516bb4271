package alerts

import "time"

const erasedSummary = "The patient's record was erased"

// IsErased reports whether the notice is one that [Notice.Erased] gave. It is for pagers, and is not stored.
func (n Notice) IsErased() bool { return n.Summary == erasedSummary }

// Erase returns the notices that resolve the unresolved alerts of a patient who is being erased.
func (w *Watch) Erase(now time.Time) []Notice {
	var notices []Notice
	for _, a := range w.Unresolved() {
		a.State = Resolved
		notices = append(notices, a.revise(Erased, now).Erased())
	}
	return notices
}

// Erased returns the notice for a patient who was erased. It pages nobody, and says only
// where the alert stands and on which ward, so that those who were paged can close it.
func (n Notice) Erased() Notice {
	return Notice{Key: n.Key, Change: n.Change, Alert: Alert{
		ID: n.ID, Revision: n.Revision, Rule: n.Rule, Priority: n.Priority, State: n.State, Ward: n.Ward,
		Summary: erasedSummary, Round: n.Round, Step: n.Step, Paged: n.Paged, Opened: n.Opened, Updated: n.Updated,
	}}
}
