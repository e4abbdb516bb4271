package alerts

import (
	"time"

	"github.com/wardcast/wardcast/alerts/criteria"
	"github.com/wardcast/wardcast/clinical"
)

// Reasons for [Alert.Muted], besides the exclusions.
const (
	MutedHistory    = "history"    // raised by back-filled values
	MutedShadow     = "shadow"     // raised by a model in shadow
	MutedSuperseded = "superseded" // raised by late values, where newer ones are better
	MutedDischarged = "discharged" // raised by values from before the patient left
	MutedDied       = "died"
)

var mutedBecause = map[string]string{
	MutedHistory:                "the readings were dated over a day back when they came",
	MutedShadow:                 "the model is in shadow",
	MutedSuperseded:             "the readings came late, and newer ones are better",
	MutedDischarged:             "the readings came after the patient had left",
	MutedDied:                   "the patient is recorded as having died",
	string(Palliative):          "the patient is in palliative care",
	string(IntensiveCare):       "the patient is in intensive care",
	string(Under16):             "the patient is under 16",
	string(Pregnancy):           "the patient is pregnant",
	string(Leave):               "the patient is on leave",
	string(criteria.NotFor):     "the rule is no longer for this patient",
	string(criteria.AgeUnknown): "the rule is for children, and the patient's age is unknown",
	string(SwitchedOff):         "the rule is switched off on this ward",
}

// WhyMuted says in words why the alert pages nobody, or returns "" if it may page.
func (a Alert) WhyMuted() string { return mutedBecause[a.Muted] }

// shownFor is how long an alert stays on show if no reading can clear it, and no page of it is unanswered.
const shownFor = clinical.Day

// mutedNow says why an alert may not page at present, whatever its readings.
func (r *review) mutedNow(a *Alert) string {
	switch why := r.exclusion(a.Rule); {
	case why != "":
		return string(why)
	case a.Model != "" && r.forecastOf(a.Rule.Outcome()).Shadow:
		return MutedShadow
	case r.outcome() == clinical.Died:
		return MutedDied
	}
	return ""
}

// muted says why an alert may not page about a finding, if it may not.
func (r *review) muted(a *Alert, f finding) string {
	switch why := r.mutedNow(a); {
	case why != "":
		return why
	case r.Now.Sub(f.at) >= historic:
		return MutedHistory
	}
	return f.muted
}

// isAboutReadings reports whether a reason for muting lies in an alert's readings, and so lasts until there are others.
func (r *review) isAboutReadings(why string) bool {
	return why == MutedHistory || why == MutedSuperseded || why == MutedDischarged && r.ended()
}

// mute stops an alert's pages. An open one is owed a page once it is no longer muted.
func (e *episode) mute(why string) {
	e.Alert.Muted = why
	if e.Alert.State == Open {
		e.paging = paging{Owed: true}
	}
}

// setAside keeps on show, with the reason, an alert whose page is not to be sent after all.
func (r *review) setAside(e *episode, why string) {
	e.mute(why)
	r.note(e, Updated)
}

// isSetAside reports whether an alert is on show in place of a page, and nobody has answered it.
func (e *episode) isSetAside() bool {
	why := e.Alert.Muted
	return e.Alert.State == Open && (why == MutedSuperseded || why == MutedDischarged || why == MutedDied)
}

// setExpiry starts or stops the time after which an episode ends by itself.
func (r *review) setExpiry(e *episode) {
	switch {
	case r.Chart.Open() && e.Alert.Muted != MutedSuperseded, e.live() && e.Alert.Rule.Manual():
		e.Expires = time.Time{}
	case e.Expires.IsZero():
		e.Expires = r.Now.Add(shownFor)
	}
}

// expire ends an episode whose time on show is over, unless someone has yet to answer its page.
func (r *review) expire(e *episode) {
	if a := e.Alert; a.State == Open && a.Round > 0 && a.Muted == "" && !r.Replay {
		e.Expires = r.Now.Add(shownFor)
		return
	}
	r.end(e, Expired)
}
