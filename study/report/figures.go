package report

import (
	"cmp"
	"strings"

	"github.com/wardcast/wardcast/alerts"
)

// A figure has no value unless it rests on at least so many cases, or patient-days.
const (
	fewestCases = 10
	fewestDays  = 20
)

// Why a figure has no value.
const (
	None        = "none"
	TooFew      = "too few"
	NotRecorded = "not recorded"
	NotWatched  = "not watched"
	SilentTrial = "silent trial"
	Unanswered  = "unanswered"
)

// The names of the figures, besides those of what reviews found.
const (
	OnTime           = "observations_on_time"
	AlertRate        = "alerts_per_100_days"
	InTrial          = "would_have_paged"
	Acknowledged     = "acknowledged"
	MedianDelay      = "acknowledge_median"
	LongDelay        = "acknowledge_p90"
	Escalated        = "escalated"
	Reviewed         = "reviewed"
	ThenDeteriorated = "then_deteriorated"
	ThenICU          = "then_intensive_care"
	ThenDied         = "then_died"
	NoRecentPage     = "no_page_the_day_before"
	NoAlertBefore    = "no_alert_before"
)

// Found returns the name of the figure about one of [alerts.Findings].
func Found(code string) string { return "found_" + code }

type figure struct {
	Definition
	of func(*tally) Figure
}

var figures = defineFigures()

func defineFigures() []figure {
	all := []figure{
		{Definition{OnTime, "Observations on time", Share, "sets due",
			"Sets of observations that came within NEWS2's interval and the ward's grace. One that never came is late."}, observationsOnTime},
		{Definition{AlertRate, "Alerts per 100 patient-days", Rate, "patient-days",
			"Alerts about a patient that paged, or would have in a silent trial. Each counts once."}, alertRate},
		{Definition{InTrial, "Would have paged", Share, "alerts",
			"Alerts whose first page a silent trial held back."}, shareOf(raisedInTrial, raised)},
		{Definition{Acknowledged, "Acknowledged", Share, "calls",
			"Calls that a person acknowledged, snoozed or closed. A call is a page with its escalations."}, ofCalls(shareOf(answered, calls))},
		{Definition{MedianDelay, "Time to acknowledge, median", Minutes, "calls answered",
			"Half of the calls were answered within this. An unanswered one counts as the slowest."}, ofCalls(delay(50))},
		{Definition{LongDelay, "Time to acknowledge, 90th percentile", Minutes, "calls answered",
			"Nine calls in ten were answered within this. An unanswered one counts as the slowest."}, ofCalls(delay(90))},
		{Definition{Escalated, "Escalated", Share, "calls",
			"Calls that paged again because nobody had answered in time."}, ofCalls(shareOf(escalated, calls))},
		{Definition{Reviewed, "Reviewed", Share, "alerts",
			"Alerts for which someone recorded a bedside review."}, ofReviews(shareOf(reviewed, reviewable))},
	}
	for _, choice := range alerts.Findings {
		all = append(all, figure{
			Definition{Found(choice.Code), "Found: " + strings.ToLower(choice.Label), Share, "reviews", "Reviewed alerts whose last review found this."},
			ofReviews(func(t *tally) Figure { return share(t.found[choice.Code], t.counts[reviewed]) }),
		})
	}
	return append(all,
		figure{Definition{ThenDeteriorated, "Deteriorated after an alert", Share, "alerts",
			"Alerts with a deterioration in the 24 hours after their first page. Those of the last day are left out."}, shareOf(thenDeteriorated, followed)},
		figure{Definition{ThenICU, "Intensive care after an alert", Share, "alerts",
			"Alerts with a move from ward to intensive care in those 24 hours."}, shareOf(thenICU, followed)},
		figure{Definition{ThenDied, "Died after an alert", Share, "alerts",
			"Alerts with a death in those 24 hours."}, shareOf(thenDied, followed)},
		figure{Definition{NoRecentPage, "Deteriorations with no recent page", Share, "deteriorations",
			"Deaths and moves to intensive care with no page in the 24 hours before."}, ofDeteriorations(unpaged)},
		figure{Definition{NoAlertBefore, "Deteriorations with no alert before", Share, "deteriorations",
			"Those with no recent page, and no older paged alert still unresolved."}, ofDeteriorations(unalerted)},
	)
}

func share(part, whole int64) Figure {
	f := Figure{Count: part, Of: float64(whole)}
	switch {
	case whole == 0:
		return f.without(None)
	case whole < fewestCases:
		return f.without(TooFew)
	}
	return f.with(float64(part) / float64(whole))
}

func (f Figure) with(value float64) Figure { return Figure{Value: &value, Count: f.Count, Of: f.Of} }

func (f Figure) without(why string) Figure { return Figure{Count: f.Count, Of: f.Of, Why: why} }

// unless takes the value from a figure for a reason, if that holds.
func (f Figure) unless(holds bool, why string) Figure {
	if holds {
		return f.without(why)
	}
	return f
}

func shareOf(part, whole count) func(*tally) Figure {
	return func(t *tally) Figure { return share(t.counts[part], t.counts[whole]) }
}

func ofCalls(of func(*tally) Figure) func(*tally) Figure {
	return func(t *tally) Figure {
		return of(t).unless(t.counts[calls] == 0 && t.counts[raisedInTrial] > 0, SilentTrial)
	}
}

func ofReviews(of func(*tally) Figure) func(*tally) Figure {
	return func(t *tally) Figure {
		return of(t).unless(t.counts[reviewable] == 0 && t.counts[raised] > 0, NotRecorded)
	}
}

func observationsOnTime(t *tally) Figure {
	return share(t.counts[setsOnTime], t.counts[setsDue]).unless(t.counts[setsTaken] == 0 && t.counts[setsDue] > 0, NotRecorded)
}

func alertRate(t *tally) Figure {
	days := t.days(watchedSeconds)
	f := Figure{Count: t.counts[raised], Of: days}
	switch {
	case t.counts[seconds] == 0 && f.Count == 0:
		return f.without(None)
	case days == 0 && f.Count == 0:
		return f.without(NotWatched)
	case days < fewestDays:
		return f.without(TooFew)
	}
	return f.with(100 * float64(f.Count) / days)
}

// delay returns a percentile of the times to answer, by nearest rank among all calls. The tally's delays are sorted.
func delay(percent int64) func(*tally) Figure {
	return func(t *tally) Figure {
		f, rank := share(t.counts[answered], t.counts[calls]), (t.counts[calls]*percent+99)/100
		if f.Value == nil || rank > t.counts[answered] {
			return f.without(cmp.Or(f.Why, Unanswered))
		}
		return f.with(float64(t.delays[rank-1]) / float64(minute))
	}
}

func ofDeteriorations(part count) func(*tally) Figure {
	return func(t *tally) Figure {
		history := t.counts[unwatchedDeteriorations] > 0 || t.counts[watchedSeconds] == 0 && t.counts[seconds] > 0
		return share(t.counts[part], t.counts[watchedDeteriorations]).unless(history && t.counts[watchedDeteriorations] == 0, NotWatched)
	}
}
