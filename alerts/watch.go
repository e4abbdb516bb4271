package alerts

import (
	"encoding/json"
	"slices"
	"time"
)

// A Watch is the alert state of one stay, or of the hospital's conditions. The
// zero value is ready. Its size is bounded however long the stay, and its JSON
// holds all of it, timers too. The fields are exported for that alone.
type Watch struct {
	// Trial is as in the Rules that it last saw, for the actions that page.
	Trial    bool       `json:"trial,omitzero"`
	Episodes []*episode `json:"episodes,omitempty"`
	Past     []Alert    `json:"past,omitempty"` // the latest resolved alerts
	Raised   int        `json:"raised,omitzero"`
	// Timers say when rules are to be applied again, even if the chart does not change.
	Timers []ruleTimer `json:"timers,omitempty"`
	Trails []trail     `json:"trails,omitempty"`
}

type ruleTimer struct {
	Rule Rule      `json:"rule"`
	At   time.Time `json:"at"`
}

// UnmarshalJSON reads a Watch of any format. Format 1 has a timer for the Overdue rule alone, and one trail.
func (w *Watch) UnmarshalJSON(data []byte) error {
	type fields Watch
	stored := struct {
		*fields
		OverdueAt time.Time `json:"overdue_at"`
		Trail     *trail    `json:"trail"`
	}{fields: (*fields)(w)}
	err := json.Unmarshal(data, &stored)
	if !stored.OverdueAt.IsZero() {
		w.setTimer(Overdue, stored.OverdueAt)
	}
	if stored.Trail != nil {
		w.Trails = []trail{*stored.Trail}
	}
	return err
}

// timer returns when a rule's timer ends, or the zero time if it has none.
func (w *Watch) timer(rule Rule) time.Time {
	if i := slices.IndexFunc(w.Timers, func(t ruleTimer) bool { return t.Rule == rule }); i >= 0 {
		return w.Timers[i].At
	}
	return time.Time{}
}

// setTimer moves a rule's timer, or stops it if the time is zero.
func (w *Watch) setTimer(rule Rule, at time.Time) {
	w.Timers = slices.DeleteFunc(w.Timers, func(t ruleTimer) bool { return t.Rule == rule })
	if !at.IsZero() {
		w.Timers = append(w.Timers, ruleTimer{rule, at})
	}
}

// KeptAlerts is how many resolved alerts a Watch remembers.
const KeptAlerts = 16

// Due returns when the next timer ends, or the zero time if none is running.
func (w *Watch) Due() time.Time {
	var due time.Time
	for _, t := range w.Timers {
		due = sooner(due, t.At)
	}
	for _, e := range w.Episodes {
		due = sooner(due, sooner(e.Timer, e.Expires))
	}
	return due
}

// Alerts returns the unresolved alerts and the latest resolved ones, oldest first.
func (w *Watch) Alerts() []Alert {
	all := append(slices.Clone(w.Past), w.Unresolved()...)
	slices.SortStableFunc(all, func(a, b Alert) int { return a.Opened.Compare(b.Opened) })
	return all
}

// Find returns the one of Alerts that has the id.
func (w *Watch) Find(id string) (Alert, bool) {
	for _, e := range w.Episodes {
		if e.Alert.ID == id && e.live() {
			return e.Alert, true
		}
	}
	for i := range w.Past {
		if w.Past[i].ID == id {
			return w.Past[i], true
		}
	}
	return Alert{}, false
}

// Unresolved returns the open and acknowledged alerts, oldest first.
func (w *Watch) Unresolved() []Alert {
	var alerts []Alert
	for _, e := range w.Episodes {
		if e.live() {
			alerts = append(alerts, e.Alert)
		}
	}
	return alerts
}

func (w *Watch) episode(matches func(*episode) bool) *episode {
	if i := slices.IndexFunc(w.Episodes, matches); i >= 0 {
		return w.Episodes[i]
	}
	return nil
}

func (w *Watch) episodeOf(rule Rule) *episode {
	return w.episode(func(e *episode) bool { return e.Alert.Rule == rule })
}

// resolve ends an alert, but keeps its episode.
func (w *Watch) resolve(e *episode, change Change, now time.Time) Notice {
	e.Alert.State, e.Alert.SnoozedUntil, e.Timer = Resolved, time.Time{}, time.Time{}
	n := e.Alert.revise(change, now)
	w.Past = append(slices.Delete(w.Past, 0, max(len(w.Past)+1-KeptAlerts, 0)), e.Alert)
	return n
}
