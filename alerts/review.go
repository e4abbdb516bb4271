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
	Chart   *clinical.Chart  // nil for the hospital's Watch
	Record  *clinical.Record // the patient's, for baselines from other stays; optional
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
	// Outcomes are the named outcomes that the model forecasts, and Deterioration those that it counts as that.
	Outcomes      []OutcomeForecast
	Deterioration []string
}

// A review is one pass over a Watch.
type review struct {
	*Watch
	Situation
	settings Settings
	defined  Defined
	units    clinical.Units
	place    clinical.Place
	latest   time.Time      // of the chart's newest event
	score    clinical.Score // see latestScore
	vitals   *Limits        // see vitalLimits
	received []*episode     // unanswered, and come to a ward in this review
	subject  string         // of a Condition
	notices  []Notice
}

func (w *Watch) newReview(rules Rules, s Situation) *review {
	w.Trial = rules.Trial
	r := &review{Watch: w, Situation: s, defined: rules.Defined, units: rules.Units}
	if s.Chart != nil {
		r.latest = s.Chart.Last()
		r.place = s.Chart.PlaceAt(r.present()).Place
		r.place.Ward = cmp.Or(r.place.Ward, clinical.UnknownWard)
		r.settings = rules.For(r.place.Ward)
	}
	return r
}

// Review applies the rules to what has changed, and then fires the timers that
// are due. Call it after each set of events, and at each [Watch.Due].
func (w *Watch) Review(rules Rules, s Situation) []Notice {
	r := w.newReview(rules, s)
	if s.Chart != nil {
		r.applyRules()
	}
	for _, e := range slices.Clone(w.Episodes) {
		if s.Chart == nil {
			r.settings = rules.For(e.Alert.Ward)
		}
		r.pageAfterTrial(e)
		if r.isDue(e.Timer) {
			r.fireTimer(e)
		}
		if r.isDue(e.Expires) && slices.Contains(w.Episodes, e) {
			r.expire(e)
		}
	}
	if s.Chart != nil {
		for _, e := range w.Episodes {
			r.setExpiry(e)
		}
	}
	return r.notices
}

func (r *review) isDue(timer time.Time) bool { return !timer.IsZero() && !timer.After(r.Now) }

// present is Now, allowing for a sender whose clock runs a little ahead.
func (r *review) present() time.Time { return later(r.Now, r.latest) }

// inHospital reports whether the stay is open. The hospital's own Watch counts as that.
func (r *review) inHospital() bool { return r.Chart == nil || r.Chart.Open() }

// placed reports whether it is known which ward to page.
func (r *review) placed() bool { return r.Chart == nil || !r.Chart.Admitted().IsZero() }

func (r *review) outcome() (outcome clinical.Outcome) {
	if r.Chart != nil {
		_, outcome, _ = r.Chart.Discharged()
	}
	return outcome
}

func (r *review) ended() bool { return r.outcome() != "" }

func (r *review) changed(matters func(clinical.Change) bool) bool {
	return slices.ContainsFunc(r.Changed, matters)
}

// isNews reports whether a change is an observation that has just come, and is not history.
func (r *review) isNews(c clinical.Change) bool {
	return c.Kind == clinical.Observation && !c.Reported.IsZero() && r.Now.Sub(c.Reported) < historic
}

// disputeText says what the chart has in the place of a disputed reading.
func (r *review) disputeText(code string, inForce clinical.Value) string {
	if inForce.IsZero() {
		return "the sender has also withdrawn this reading"
	}
	return "another version of this reading says " + r.units.Amount(code, inForce)
}

func (r *review) applyRules() {
	moved, open := r.changed(func(c clinical.Change) bool { return c.Kind.IsMove() }), r.Chart.Open()
	if moved && !open {
		r.endStay()
	}
	if r.Chart.Reassigned() {
		return
	}
	for _, e := range r.Episodes {
		if e.live() {
			r.follow(e)
		}
		if e.Alert.Rule.Manual() {
			r.pageNewWard(e)
		}
	}
	r.redefine()
	r.dropExplainedHistory()
	all := open && (moved || r.ownLimitsChanged() || r.changed(func(c clinical.Change) bool { return BearsOnExclusions(c.Code) }))
	for rule, d := range r.detectors {
		// A review without changes may follow new settings, which a defined rule heeds at once.
		anew := open && len(r.Changed) == 0 && r.defined.Find(rule) != nil
		// Without an open stay, only readings that come or are withdrawn count, and not those that pass between charts.
		read := func(c clinical.Change) bool { return (open || c.Withdrawn || !c.Reported.IsZero()) && d.reads(r, c) }
		if all || anew || r.changed(read) || r.isDue(r.timer(rule)) {
			r.apply(rule, d)
		} else {
			r.pageNewWard(r.episodeOf(rule))
		}
	}
	for _, e := range slices.Clone(r.Episodes) {
		if outcome := e.Alert.Rule.Outcome(); outcome != "" && !r.settings.Outcomes[outcome].Enabled {
			r.end(e, Cleared) // no detector would ever clear it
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
	if rule.definition().dangerousValues && r.changed(func(c clinical.Change) bool { return c.Kind == clinical.Limit }) {
		f.clearAfter = 0 // an alert that new limits answer ends now, so that their end can raise another
	}
	if r.recheck(e, f, d) {
		e.Causes, e.HiddenBy = nil, time.Time{}
	} else {
		r.consider(rule, e, f)
	}
	if e := r.episodeOf(rule); e != nil {
		e.remember(f)
		r.noteMisdated(e)
		if f.partial {
			r.pageNewWard(e)
		}
	}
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
