package report

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/wardcast/wardcast/alerts"
)

// horizon is how long before a deterioration a page counts as its warning, and how long an alert is followed.
const horizon = day

// A Query says what to count.
type Query struct {
	// Periods are resolved. A second is compared with the first.
	Periods []Dates
	Wards   []string // none is all
	// Priority leaves out lower alerts. They still count as the warning of a deterioration.
	Priority alerts.Priority

	Zone *time.Location
	Now  time.Time
	// Grace says how long after they are due a ward's observations are still on time.
	Grace func(ward string) time.Duration
	// Outcomes are the named outcomes that count as deterioration.
	Outcomes []string
}

// A Counter adds up digests.
type Counter struct {
	query   Query
	now     Instant
	periods []*periodCount
}

type periodCount struct {
	calendar
	wards     map[string][]tally // by week
	unalerted []Unalerted
	trial     []Instant // the first and last would-have-paged calls
}

// NewCounter returns a counter that has seen no digest.
func NewCounter(q Query) *Counter {
	c := &Counter{query: q, now: q.Now.Unix()}
	for _, dates := range q.Periods {
		c.periods = append(c.periods, &periodCount{calendar: newCalendar(dates, q.Zone, c.now), wards: map[string][]tally{}})
	}
	return c
}

// Span returns the times that the digests must cover.
func (c *Counter) Span() (since, until time.Time) {
	first, last := Never, -Never
	for _, p := range c.periods {
		first, last = min(first, p.bounds[0]), max(last, p.bounds[len(p.bounds)-1])
	}
	return time.Unix(first, 0), time.Unix(last, 0)
}

// Add counts one patient, and keeps nothing of the digest.
func (c *Counter) Add(d *Digest) {
	for _, p := range c.periods {
		for i := range d.Spells {
			c.addSpell(p, &d.Spells[i])
		}
		for i := range d.Alerts {
			c.addAlert(p, &d.Alerts[i], d.Deteriorations)
		}
		for _, e := range d.Deteriorations {
			c.addDeterioration(p, e, d.Alerts)
		}
	}
}

// weeks returns a ward's tallies, or nil if the ward is not asked for.
func (c *Counter) weeks(p *periodCount, ward string) []tally {
	weeks, known := p.wards[ward]
	if !known && (len(c.query.Wards) == 0 || slices.Contains(c.query.Wards, ward)) {
		weeks = make([]tally, len(p.names))
		p.wards[ward] = weeks
	}
	return weeks
}

// cell returns the tally of a ward at a moment, or nil if that is outside the report.
func (c *Counter) cell(p *periodCount, ward string, at Instant) *tally {
	if week, within := p.week(at); within && c.weeks(p, ward) != nil {
		return &p.wards[ward][week]
	}
	return nil
}

func (c *Counter) addSpell(p *periodCount, s *Spell) {
	if s.Until < p.bounds[0] || s.From >= p.bounds[len(p.bounds)-1] {
		return
	}
	weeks := c.weeks(p, s.Ward)
	if weeks == nil {
		return
	}
	first, _ := p.week(max(s.From, p.bounds[0]))
	for i := first; i < len(weeks) && p.bounds[i] < s.Until; i++ {
		from, until := max(s.From, p.bounds[i]), min(s.Until, p.bounds[i+1], c.now)
		weeks[i].counts[seconds] += max(until-from, 0)
		weeks[i].counts[watchedSeconds] += max(until-max(from, s.Watched), 0)
	}
	grace := Instant(c.query.Grace(s.Ward).Seconds())
	for _, w := range s.Waits {
		week, within := p.week(w.moment())
		if late := min(w.Ended, c.now) > w.Due+grace; within && (late || w.Met) {
			weeks[week].add(setsDue, true)
			weeks[week].add(setsTaken, w.Met)
			weeks[week].add(setsOnTime, !late)
		}
	}
}

func (c *Counter) addAlert(p *periodCount, a *Alert, after []Deterioration) {
	first := true
	for _, call := range a.Calls {
		if call.Rank < int64(c.query.Priority.Rank()) {
			continue
		}
		if t := c.cell(p, call.Ward, call.At); t != nil {
			t.addCall(call)
			if call.Trial {
				p.trial = append(p.trial, call.At, call.At)
				p.trial = []Instant{slices.Min(p.trial), slices.Max(p.trial)}
			}
			if first {
				t.addAlert(a, call)
				c.follow(t, call.At, after)
			}
		}
		first = false
	}
}

// follow counts what came after an alert, once the whole horizon has passed.
func (c *Counter) follow(t *tally, paged Instant, events []Deterioration) {
	if paged+horizon > c.now {
		return
	}
	came := func(kind string) bool {
		return slices.ContainsFunc(events, func(e Deterioration) bool {
			return paged < e.At && e.At <= paged+horizon && c.counts(e) && cmp.Or(kind, e.Kind) == e.Kind
		})
	}
	t.add(followed, true)
	t.add(thenDeteriorated, came(""))
	t.add(thenICU, came(MovedToICU))
	t.add(thenDied, came(Died))
}

func (c *Counter) counts(e Deterioration) bool {
	name, named := strings.CutPrefix(e.Kind, outcomePrefix)
	return !named || slices.Contains(c.query.Outcomes, name)
}

func (c *Counter) addDeterioration(p *periodCount, e Deterioration, before []Alert) {
	t := c.cell(p, e.Ward, e.At)
	if t == nil || !c.counts(e) {
		return
	}
	paged, standing := warnings(before, e.At)
	missed := e.Watched && !paged && !standing
	t.add(unwatchedDeteriorations, !e.Watched)
	t.add(watchedDeteriorations, e.Watched)
	t.add(unpaged, e.Watched && !paged)
	t.add(unalerted, missed)
	if missed {
		p.unalerted = append(p.unalerted, Unalerted{
			Time: time.Unix(e.At, 0).In(c.query.Zone), Ward: e.Ward, Kind: strings.TrimPrefix(e.Kind, outcomePrefix),
			Stay: e.Stay, LastWard: e.LastWard, Palliative: e.Palliative, InICU: e.InICU,
		})
	}
}

// warnings reports whether a page came in the horizon before a moment, and whether an alert that had paged was unresolved then.
func warnings(all []Alert, at Instant) (paged, standing bool) {
	for _, a := range all {
		for _, c := range a.Calls {
			if a.Warns && c.At < at {
				paged, standing = paged || c.Last >= at-horizon, standing || a.Ended >= at
			}
		}
	}
	return paged, standing
}

// Report returns the figures of the digests so far.
func (c *Counter) Report() *Report {
	r := &Report{AsOf: c.query.Now.In(c.query.Zone), Zone: c.query.Zone.String(), Wards: c.query.Wards, Priority: c.query.Priority}
	for _, f := range figures {
		r.Definitions = append(r.Definitions, f.Definition)
	}
	for i, p := range c.periods {
		period, total := p.sum()
		period.Dates, period.Notes = c.query.Periods[i], total.notes()
		if len(p.trial) > 0 {
			date := func(t Instant) string { return time.Unix(t, 0).In(c.query.Zone).Format(time.DateOnly) }
			period.Trial = &Dates{date(p.trial[0]), date(p.trial[1])}
		}
		r.Periods = append(r.Periods, period)
	}
	for _, ward := range c.query.Wards {
		if err := r.CheckWard(ward); err != nil {
			r.Notes = append(r.Notes, "Note that "+err.Error()+".")
		}
	}
	if len(c.query.Outcomes) > 0 {
		r.Notes = append(r.Notes, "These outcomes also count as deterioration, as they do for the model in force: "+strings.Join(c.query.Outcomes, ", ")+".")
	}
	return r
}

func (p *periodCount) sum() (period Period, total tally) {
	weeks := make([]tally, len(p.names))
	for _, ward := range slices.Sorted(maps.Keys(p.wards)) {
		var whole tally
		for i := range p.wards[ward] {
			t := &p.wards[ward][i]
			period.Cells = append(period.Cells, t.row(ward, p.names[i]))
			whole.merge(t)
			weeks[i].merge(t)
		}
		period.Wards = append(period.Wards, whole.row(ward, ""))
		total.merge(&whole)
	}
	for i := range weeks {
		period.Weeks = append(period.Weeks, weeks[i].row("", p.names[i]))
	}
	slices.SortFunc(p.unalerted, func(a, b Unalerted) int {
		return cmp.Or(b.Time.Compare(a.Time), cmp.Compare(a.Stay, b.Stay), cmp.Compare(a.Kind, b.Kind))
	})
	period.Total, period.Unalerted = total.row("", ""), p.unalerted
	return period, total
}
