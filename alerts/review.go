package alerts

import (
	"cmp"
	"slices"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
)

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

// A review is one pass over a Watch.
type review struct {
	*Watch
	Situation
	settings Settings
	place    clinical.Place
	latest   time.Time      // of the chart's newest event
	score    clinical.Score // see latestScore
	subject  string         // of a Condition
	notices  []Notice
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
		r.fireTimer(e)
	}
	return r.notices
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
	r.Timers, r.Trail = nil, trail{}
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
	for rule, d := range stayRules {
		if all || r.changed(func(c clinical.Change) bool { return d.reads(r, c) }) {
			r.setTimer(rule, time.Time{})
			r.apply(rule, d)
		} else if r.timerEnded(rule) {
			r.apply(rule, d)
		}
	}
}

// apply advances a rule's episode by its present finding. A rule that leaves the patient out only sees an episode to its end.
func (r *review) apply(rule Rule, d detector) {
	e := r.episodeOf(rule)
	if e == nil && r.exclusion(rule) != "" {
		r.setTimer(rule, time.Time{})
		return
	}
	f := d.find(r, e, r.latest)
	r.setTimer(rule, f.again)
	if f.status == unknown {
		return
	}
	if r.recheck(e, f, d) {
		e.Causes = nil
	} else {
		r.consider(rule, e, f)
	}
	if e := r.episodeOf(rule); e != nil && f.status == active {
		e.addCauses(f.causes)
	}
}

func (r *review) timerEnded(rule Rule) bool {
	return slices.ContainsFunc(r.Timers, func(t ruleTimer) bool { return t.Rule == rule && !t.At.After(r.Now) })
}

// sooner returns the earlier of two times, where zero is never.
func sooner(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
