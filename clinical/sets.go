package clinical

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// BedsideCodes are the variables that make a set out of a feed's readings.
var BedsideCodes = []string{
	"resp_rate", "spo2", "oxygen", "oxygen_flow", "fio2", "systolic_bp", "diastolic_bp", "heart_rate", "consciousness", "gcs", "temperature",
}

// A Set is observations that were taken together: those that a person charted in one go, or else the
// bedside readings that came with one time. Each value that a person gave is a fact of its own,
// so that corrections of different values cannot undo each other.
type Set struct {
	ID   string
	Time time.Time
	By   string // who charted it; empty if that is not known
	// Values are the observations in force. One that a person gave has its ID, and the others have none.
	Values []Event
	// Corrections are the changes since it was charted, oldest first.
	Corrections []Correction
}

// A Correction replaces a value of a set. It adds one if Was is empty, and withdraws one if Value is.
type Correction struct {
	Code  string    `json:"code"`
	Was   Value     `json:"was,omitzero"`
	Value Value     `json:"value,omitzero"`
	By    string    `json:"by,omitempty"`
	Time  time.Time `json:"time,omitzero"`
}

const (
	// SetMark begins the ID of each value that a person gave to a set.
	SetMark = "set/"
	// timedMark begins the id of a set that is known only by its time.
	timedMark = "at."
)

// SetFactID returns the ID of a value that a person gives to a set. The slot tells it from the set's other values.
func SetFactID(set, slot string) string { return SetMark + set + "/" + slot }

func timedSetID(t time.Time) string { return timedMark + strconv.FormatInt(t.UnixMicro(), 10) }

// SetTime returns the time of a set that is known only by that.
func SetTime(id string) (time.Time, bool) {
	digits, timed := strings.CutPrefix(id, timedMark)
	micros, err := strconv.ParseInt(digits, 10, 64)
	return time.UnixMicro(micros).UTC(), timed && err == nil
}

// Sets returns a chart's sets, oldest first. One whose values were all withdrawn is among them.
func (r *Record) Sets(c *Chart) []*Set { return r.SetsSince(c, time.Time{}) }

// SetsSince is Sets, for those from a moment on.
func (r *Record) SetsSince(c *Chart, since time.Time) []*Set {
	from := period{since.UnixMicro(), forever}
	return slices.DeleteFunc(r.gatherSets(c, from, from), func(s *Set) bool { return s.Time.Before(since) })
}

// SetOutlines is Sets without the values that feeds sent, which for a monitor would take hundreds of megabytes.
func (r *Record) SetOutlines(c *Chart) []*Set {
	return r.gatherSets(c, period{-forever, forever}, period{forever, -forever})
}

// Set returns one of a chart's Sets, or nil.
func (r *Record) Set(c *Chart, id string) *Set {
	at, _ := SetTime(id) // a set that a person charted has no feed's values
	moment := around(at, 0)
	sets := r.gatherSets(c, moment, moment)
	if i := slices.IndexFunc(sets, func(s *Set) bool { return s.ID == id }); i >= 0 {
		return sets[i]
	}
	return nil
}

// LatestSets is Sets, but may leave out any before the last n. It reports whether it has them all.
func (r *Record) LatestSets(c *Chart, n int) (sets []*Set, all bool) {
	const mostAtOnce = 20 // readings of one variable in a set
	var since time.Time
	for _, code := range BedsideCodes {
		if series := c.Observed(code); series.Len() > n*mostAtOnce && series.At(series.Len()-n*mostAtOnce).Time.After(since) {
			since = series.At(series.Len() - n*mostAtOnce).Time
		}
	}
	latest := period{since.UnixMicro() + 1, forever}
	return r.gatherSets(c, latest, latest), since.IsZero()
}

// gatherSets takes a feed's sets from one period, and their values from another.
func (r *Record) gatherSets(c *Chart, listed, valued period) []*Set {
	g := setGatherer{record: r, chart: c, sets: map[string]*Set{}, entered: map[enteredKey]support{}}
	g.addEntered()
	g.addSent(listed, valued)
	g.addStruck()
	sets := slices.SortedFunc(maps.Values(g.sets), func(a, b *Set) int {
		return cmp.Or(a.Time.Compare(b.Time), g.charted[a.ID].Compare(g.charted[b.ID]), cmp.Compare(a.ID, b.ID))
	})
	for _, set := range sets {
		slices.SortStableFunc(set.Corrections, func(a, b Correction) int { return a.Time.Compare(b.Time) })
	}
	return sets
}

type setGatherer struct {
	record  *Record
	chart   *Chart
	sets    map[string]*Set
	charted map[string]time.Time   // by set, when its first value was issued
	entered map[enteredKey]support // the support that people's entries give to each reading
}

type enteredKey struct {
	chart  *Chart
	code   string
	micros int64
	value  Value
}

func (g *setGatherer) set(id string, at time.Time) *Set {
	if g.sets[id] == nil {
		g.sets[id] = &Set{ID: id, Time: at}
	}
	return g.sets[id]
}

// shows reports whether the chart has a source's observations of some moment.
func (g *setGatherer) shows(source *Chart, t time.Time) bool {
	return source == g.chart || source != nil && !source.reassigned && g.chart.borrows(Observation).has(t.UnixMicro())
}

func setOfFact(id string) string {
	set, _, _ := strings.Cut(strings.TrimPrefix(id, SetMark), "/")
	return set
}

func (g *setGatherer) addEntered() {
	histories := g.record.Entered(SetMark)
	slices.SortStableFunc(histories, func(a, b []Event) int { return a[0].Issued.Compare(b[0].Issued) })
	g.charted = map[string]time.Time{}
	for _, versions := range histories {
		first, last := versions[0], versions[len(versions)-1]
		source := cmp.Or(g.record.named(last.Stay), g.chart) // a stay whose events were all withdrawn has no chart
		if last.Kind != Observation || !g.shows(source, last.Time) {
			continue
		}
		set := g.set(setOfFact(last.ID), last.Time)
		if set.By == "" && !strings.HasPrefix(set.ID, timedMark) {
			set.By, g.charted[set.ID] = first.By, first.Issued
		}
		var was Value
		for _, e := range versions {
			if e.Retracted {
				e.Value = Value{}
			}
			if e.Value != was && !e.Issued.Equal(g.charted[set.ID]) {
				set.Corrections = append(set.Corrections, Correction{e.Code, was, e.Value, e.By, e.Issued})
			}
			was = e.Value
		}
		if !last.Retracted {
			set.Values = append(set.Values, last)
			g.entered[enteredKey{source, last.Code, last.Time.UnixMicro(), last.Value}] += revocableEvent
		}
	}
}

// addSent adds the readings that something other than a person's entry supports.
func (g *setGatherer) addSent(listed, valued period) {
	for source := range g.record.allCharts {
		for _, code := range BedsideCodes {
			series := source.Observed(code)
			if series == nil {
				continue
			}
			for _, p := range series.within(listed) {
				reading := series.reading(p)
				if p.support.own() <= g.entered[enteredKey{source, code, p.time, reading.Value}] || !g.shows(source, reading.Time) {
					continue
				}
				e := Event{Time: reading.Time, Kind: Observation, Code: code, Value: reading.Value, Unit: reading.Unit}
				if set := g.set(timedSetID(e.Time), e.Time); valued.has(p.time) && !slices.Contains(set.Values, e) {
					set.Values = append(set.Values, e)
				}
			}
		}
	}
}

// addStruck notes the sent readings that were withdrawn, each with the value that a person gave in its place.
func (g *setGatherer) addStruck() {
	for _, e := range g.record.struck {
		if e.Kind != Observation || e.Value.IsZero() || !slices.Contains(BedsideCodes, e.Code) || !g.shows(g.record.named(e.Stay), e.Time) {
			continue
		}
		set := g.set(timedSetID(e.Time), e.Time)
		i := slices.IndexFunc(set.Corrections, func(c Correction) bool { return c.Code == e.Code && c.Was.IsZero() && c.Time.Equal(e.Issued) })
		if i >= 0 {
			set.Corrections[i].Was = e.Value
		} else {
			set.Corrections = append(set.Corrections, Correction{Code: e.Code, Was: e.Value, By: e.By, Time: e.Issued})
		}
	}
}

// Version is 1 for a set as it was charted, and one more for each correction.
func (s *Set) Version() int { return 1 + len(s.Corrections) }

// Score returns the set's NEWS2. A parameter that the set lacks is borrowed from the chart's window up to its time.
func (s *Set) Score(c *Chart, window time.Duration) (score Score, borrowed []Part) {
	events := slices.Clone(s.Values)
	add := func(code string, r Reading) {
		events = append(events, Event{Time: r.Time, Kind: Observation, Code: code, Value: r.Value, Unit: r.Unit})
	}
	if scale, ordered := c.Observed("spo2_scale").Latest(s.Time); ordered {
		add("spo2_scale", scale)
	}
	lacking := NEWS2(new(Chart).With(events...), s.Time, window).Missing
	for _, part := range NEWS2(c, s.Time, window).Parts {
		if slices.Contains(lacking, part.Parameter) {
			borrowed = append(borrowed, part)
			add(part.Code, part.Reading)
		}
	}
	return NEWS2(new(Chart).With(events...), s.Time, window), borrowed
}
