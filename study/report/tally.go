package report

import (
	"fmt"
	"slices"
)

// A count is one of a tally's numbers.
type count int

const (
	seconds count = iota // that patients spent in beds
	watchedSeconds
	setsDue
	setsTaken
	setsOnTime
	raised
	raisedInTrial
	calls // outside a trial
	answered
	escalated
	reviewable
	reviewed
	followed
	thenDeteriorated
	thenICU
	thenDied
	watchedDeteriorations
	unwatchedDeteriorations
	unpaged
	unalerted
	kindsOfCount
)

// A tally is the counts of some wards and weeks.
type tally struct {
	counts [kindsOfCount]int64
	found  map[string]int64
	delays []Instant // of the calls that were answered
}

func (t *tally) add(c count, holds bool) {
	if holds {
		t.counts[c]++
	}
}

func (t *tally) addFound(code string, n int64) {
	if t.found == nil {
		t.found = map[string]int64{}
	}
	t.found[code] += n
}

func (t *tally) addAlert(a *Alert, first Call) {
	t.add(raised, true)
	t.add(raisedInTrial, first.Trial)
	t.add(reviewable, a.Reviewable)
	t.add(reviewed, a.Found != "")
	if a.Found != "" {
		t.addFound(a.Found, 1)
	}
}

func (t *tally) addCall(c Call) {
	if c.Trial {
		return
	}
	t.add(calls, true)
	t.add(escalated, c.Escalated)
	t.add(answered, c.Answered != Never)
	if c.Answered != Never {
		t.delays = append(t.delays, max(c.Answered-c.At, 0))
	}
}

func (t *tally) merge(other *tally) {
	for i, n := range other.counts {
		t.counts[i] += n
	}
	for code, n := range other.found {
		t.addFound(code, n)
	}
	t.delays = append(t.delays, other.delays...)
}

func (t *tally) days(c count) float64 { return float64(t.counts[c]) / float64(day) }

func (t *tally) row(ward, week string) Row {
	slices.Sort(t.delays)
	row := Row{Ward: ward, Week: week, PatientDays: t.days(seconds), Figures: make(map[string]Figure, len(figures))}
	for _, f := range figures {
		row.Figures[f.Name] = f.of(t)
	}
	return row
}

// notes says what the figures leave out.
func (t *tally) notes() (notes []string) {
	if history := t.days(seconds) - t.days(watchedSeconds); history >= 1 || t.counts[unwatchedDeteriorations] > 0 {
		notes = append(notes, fmt.Sprintf("%.0f patient-days and %d deteriorations were loaded as history, when no alert could page. The figures about alerts leave them out.",
			history, t.counts[unwatchedDeteriorations]))
	}
	if old := t.counts[raised] - t.counts[reviewable]; old > 0 {
		notes = append(notes, fmt.Sprintf("%d alerts are from the first release, which recorded no reviews. The figures about reviews leave them out.", old))
	}
	return notes
}
