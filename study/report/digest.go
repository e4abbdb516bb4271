// Package report counts, by ward and week, how a hospital observed its patients and answered their alerts.
//
// [NewDigest] reduces one patient's record to a few hundred bytes that depend on no setting, zone or clock.
// A [Counter] adds digests up into a [Report]. Neither reads a store.
package report

import (
	"slices"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/clinical"
)

// DigestVersion rises whenever a record would give another digest, or that would be packed differently.
const DigestVersion = 1

// An Instant is a time in Unix seconds.
type Instant = int64

// Never is the end of what has not ended, and the time of what has not happened.
const Never Instant = 1 << 40

// A Digest is all that reports need of one patient.
type Digest struct {
	Spells         []Spell
	Alerts         []Alert
	Deteriorations []Deterioration
}

// A Spell is a part of a stay on one ward.
type Spell struct {
	Ward        string
	From, Until Instant
	// Watched is when the service began to follow the stay. What lies before was loaded as history, and could raise no page.
	Watched Instant
	Waits   []Wait
}

// An Alert is one that paged, or would have but for a silent trial.
type Alert struct {
	Calls []Call
	Ended Instant
	// Warns is unset if it only asks for a measurement.
	Warns bool
	// Reviewable is unset if the first release raised it, which recorded no reviews.
	Reviewable bool
	Found      string // by its last review
}

// A Call lasts from a page until a person answers. Pages in between belong to it.
type Call struct {
	Ward               string
	At, Last, Answered Instant // Last is its latest page
	Rank               int64   // of its highest priority
	Escalated, Trial   bool
}

// The kinds of [Deterioration], besides the names of outcomes.
const (
	MovedToICU = "intensive care"
	Died       = "death"
)

// A Deterioration is a move from ward to intensive care, a death, or a named outcome.
type Deterioration struct {
	Kind, Stay string
	At         Instant
	// Ward is where the patient was just before, and LastWard where the stay now stands.
	Ward, LastWard             string
	Watched, Palliative, InICU bool
}

// NewDigest takes a record, its events with their times of receipt, and its notices in order of alert and revision.
func NewDigest(record *clinical.Record, events []clinical.Event, notices []alerts.Notice) (d Digest) {
	for _, chart := range record.Charts() {
		if !chart.Admitted().IsZero() && !chart.Reassigned() {
			watched := watchedFrom(chart, events)
			d.Spells = append(d.Spells, spells(chart, watched)...)
			d.Deteriorations = append(d.Deteriorations, deteriorations(chart, watched)...)
		}
	}
	for len(notices) > 0 {
		next := slices.IndexFunc(notices, func(n alerts.Notice) bool { return n.ID != notices[0].ID })
		if next < 0 {
			next = len(notices)
		}
		if alert := newAlert(notices[:next]); len(alert.Calls) > 0 {
			d.Alerts = append(d.Alerts, alert)
		}
		notices = notices[next:]
	}
	return d
}

// Span returns the first and last times at which the digest adds to a report.
func (d *Digest) Span() (from, until time.Time) {
	first, last := Never, -Never
	cover := func(from, until Instant) { first, last = min(first, from), max(last, until) }
	for _, s := range d.Spells {
		cover(s.From, s.Until)
	}
	for _, a := range d.Alerts {
		cover(a.Calls[0].At, a.Calls[len(a.Calls)-1].At)
	}
	for _, e := range d.Deteriorations {
		cover(e.At, e.At)
	}
	return time.Unix(first, 0), time.Unix(last, 0)
}

func end(chart *clinical.Chart) Instant {
	if chart.Open() {
		return Never
	}
	return chart.Followed().Unix()
}

// watchedFrom returns the admission if the first news of the stay came within a day of it, as the rules
// take what is older for history. Otherwise it returns when that news came.
func watchedFrom(chart *clinical.Chart, events []clinical.Event) Instant {
	admitted, ended, heard := chart.Admitted().Unix(), end(chart), Never
	for i := range events {
		if at := events[i].Time.Unix(); admitted <= at && at <= ended {
			heard = min(heard, events[i].Received.Unix())
		}
	}
	if heard-admitted < day {
		return admitted
	}
	return heard
}

func spells(chart *clinical.Chart, watched Instant) (all []Spell) {
	for _, move := range chart.Moves() {
		last := len(all) - 1
		if last >= 0 && all[last].Ward == move.Ward {
			continue
		}
		if last >= 0 {
			all[last].Until = move.Time.Unix()
		}
		all = append(all, Spell{Ward: move.Ward, From: move.Time.Unix(), Until: end(chart), Watched: watched})
	}
	i := 0
	for _, wait := range waits(chart, watched) {
		for i+1 < len(all) && all[i+1].From < wait.moment() {
			i++
		}
		all[i].Waits = append(all[i].Waits, wait)
	}
	return all
}

func deteriorations(chart *clinical.Chart, watched Instant) (all []Deterioration) {
	add := func(kind string, times ...time.Time) {
		for _, at := range times {
			before := chart.PlaceAt(at.Add(-time.Microsecond))
			care, _ := chart.Observed("palliative").Latest(at)
			all = append(all, Deterioration{
				Kind: kind, Stay: chart.Stay, At: at.Unix(), Ward: before.Ward, LastWard: chart.Moves()[len(chart.Moves())-1].Ward,
				Watched: at.Unix() > watched, Palliative: care.Value.Word() == "yes", InICU: before.Level == clinical.ICU,
			})
		}
	}
	add(MovedToICU, chart.Escalations()...)
	for outcome, series := range chart.Outcomes() {
		add(outcomePrefix+outcome, series.Times()...)
	}
	if at, outcome, _ := chart.Discharged(); outcome == clinical.Died {
		add(Died, at)
	}
	return all
}

// outcomePrefix keeps an outcome that a site calls "death" apart from [Died].
const outcomePrefix = "outcome: "

// newAlert follows one alert's notices.
func newAlert(notices []alerts.Notice) Alert {
	first := notices[0]
	a := Alert{Ended: Never, Warns: first.Rule != alerts.Overdue && first.Rule != alerts.Repeat, Reviewable: first.Basis > 0}
	for _, n := range notices {
		at := n.Updated.Unix()
		if n.State != alerts.Resolved {
			a.Ended = Never
		} else {
			a.Ended = min(a.Ended, at)
		}
		if n.Change == alerts.Reviewed && n.Review != nil {
			a.Found, a.Reviewable = n.Review.Found, true
		}
		if len(a.Calls) > 0 {
			a.Calls[len(a.Calls)-1].noteAnswer(n)
		}
		if n.Page || n.WouldPage {
			a.notePage(n)
		}
	}
	return a
}

func (c *Call) noteAnswer(n alerts.Notice) {
	switch {
	case n.Change == alerts.Taken, n.Change == alerts.Snoozed, n.Change == alerts.Closed:
		c.Answered = min(c.Answered, n.Updated.Unix())
	case n.Change == alerts.Undone && n.State == alerts.Open:
		c.Answered = Never
	}
}

func (a *Alert) notePage(n alerts.Notice) {
	at, last := n.Updated.Unix(), len(a.Calls)-1
	if last < 0 || a.Calls[last].Answered != Never || a.Calls[last].Trial != n.WouldPage {
		a.Calls = append(a.Calls, Call{Ward: n.Ward, At: at, Answered: Never, Trial: n.WouldPage})
	}
	call := &a.Calls[len(a.Calls)-1]
	call.Last, call.Rank = at, max(call.Rank, int64(n.Priority.Rank()))
	call.Escalated = call.Escalated || n.Change == alerts.Escalated
}
