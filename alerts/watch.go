package alerts

import (
	"cmp"
	"slices"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
)

// A Watch is the alert state of one stay, or of the hospital's conditions. The
// zero value is ready. Its size is bounded however long the stay, and its JSON
// holds all of it, timers too. The fields are exported for that alone.
type Watch struct {
	Episodes []*episode `json:"episodes,omitempty"`
	Past     []Alert    `json:"past,omitempty"` // the latest resolved alerts
	Raised   int        `json:"raised,omitzero"`
	// OverdueAt is when the next observations will be too late.
	OverdueAt time.Time `json:"overdue_at,omitzero"`
	Trail     trail     `json:"trail,omitzero"`
}

// KeptAlerts is how many resolved alerts a Watch remembers.
const KeptAlerts = 16

// A Situation is what a review looks at.
type Situation struct {
	Chart   *clinical.Chart // nil for the hospital's Watch
	Now     time.Time
	Changed []clinical.Change // to Chart, since the last review
	// Replay says that Now follows the events, and stands still without them.
	Replay bool

	// Risk is nil without a model, and gives NaN where the model fails.
	// Factors is optional, and called only for a notice.
	Risk       func(at time.Time) forecast.Risk
	Factors    func(at time.Time) []forecast.Factor
	Model      string
	Thresholds forecast.Thresholds
	Shadow     bool
}

// Review applies the rules to what has changed, and then fires the timers that
// are due. Call it after each set of events, and at each [Watch.Due].
func (w *Watch) Review(rules Rules, s Situation) []Notice {
	r := review{Watch: w, Situation: s}
	if s.Chart != nil {
		r.latest = s.Chart.Last()
		r.place = s.Chart.PlaceAt(r.present()).Place
		r.place.Ward = cmp.Or(r.place.Ward, clinical.UnknownWard)
		r.settings = rules.For(r.place.Ward)
		if r.left() {
			r.closeAll()
			return r.notices
		}
		r.applyRules()
	}
	for _, e := range slices.Clone(w.Episodes) {
		if e.Timer.IsZero() || e.Timer.After(s.Now) {
			continue
		}
		if s.Chart == nil {
			r.settings = rules.For(e.Alert.Ward)
		}
		r.ring(e)
	}
	return r.notices
}

// Due returns when the next timer ends, or the zero time if none is running.
func (w *Watch) Due() time.Time {
	due := w.OverdueAt
	for _, e := range w.Episodes {
		if due.IsZero() || !e.Timer.IsZero() && e.Timer.Before(due) {
			due = e.Timer
		}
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

// A review is one pass over a Watch.
type review struct {
	*Watch
	Situation
	settings Settings
	place    clinical.Place
	latest   time.Time // of the chart's newest event
	subject  string    // of a Condition
	notices  []Notice
}

// present is Now, allowing for a sender whose clock runs a little ahead.
func (r *review) present() time.Time { return later(r.Now, r.latest) }

// left reports whether the patient was discharged, or the admission cancelled.
func (r *review) left() bool {
	_, _, discharged := r.Chart.Discharged()
	return discharged || !r.Chart.Open() && r.changed(func(c clinical.Change) bool { return c.Kind.IsMove() })
}

func (r *review) closeAll() {
	for len(r.Episodes) > 0 {
		r.end(r.Episodes[0], Discharged)
	}
	r.OverdueAt, r.Trail = time.Time{}, trail{}
}

func (r *review) changed(matters func(clinical.Change) bool) bool {
	return slices.ContainsFunc(r.Changed, matters)
}

func (r *review) applyRules() {
	for _, e := range r.Episodes {
		if e.live() {
			r.follow(e)
		}
	}
	all := r.changed(func(c clinical.Change) bool { return c.Kind.IsMove() || BearsOnExclusions(c.Code) })
	if all || r.changed(func(c clinical.Change) bool { return clinical.Scored(c.Code) }) {
		r.reviewVitals()
	}
	if all || r.changed(func(c clinical.Change) bool { return r.settings.Labs.Limits[c.Code] != Limit{} }) {
		r.reviewLabs()
	}
	if r.changed(r.current) {
		r.reviewRisk()
	}
	if !r.OverdueAt.IsZero() && !r.OverdueAt.After(r.Now) {
		r.OverdueAt = time.Time{}
		r.consider(Overdue, r.episodeOf(Overdue), r.overdue(), 0)
	}
}

// concerns reports whether a rule applies to the patient, or has an episode to see to its end.
func (r *review) concerns(rule Rule) bool { return r.episodeOf(rule) != nil || r.exclusion(rule) == "" }

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
