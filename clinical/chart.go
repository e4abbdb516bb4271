package clinical

import (
	"iter"
	"math"
	"slices"
	"time"
)

// Place is where a patient lies.
type Place struct {
	Ward  string `json:"ward"`
	Level Level  `json:"level"`
	Bed   string `json:"bed,omitempty"`
}

// Move is the arrival at a place, by admission or transfer.
type Move struct {
	Time time.Time `json:"time"`
	Place
}

// Chart is all that is in force about one stay: the readings that name it, and those that it
// borrows from the rest of the patient's record. Only its Record changes it.
type Chart struct {
	Stay    string
	Patient string

	itinerary
	observed, given, outcomes, unusable seriesList
	limits                              seriesList
	readings                            int
	reassigned                          bool  // to another patient
	past                                bool  // see the type past
	newest                              int64 // the time of the last reading, if there is any
}

// Admitted returns when the stay began, or the zero time while only other events of it have arrived.
func (c *Chart) Admitted() time.Time {
	if len(c.moves) == 0 {
		return time.Time{}
	}
	return c.moves[0].Time
}

// Discharged returns when and how the stay ended, if it has.
func (c *Chart) Discharged() (time.Time, Outcome, bool) {
	return c.discharged, c.outcome, c.outcome != ""
}

// Open reports whether the stay has an admission and no discharge.
func (c *Chart) Open() bool { return len(c.moves) > 0 && c.outcome == "" }

// Reassigned reports whether the stay has been moved to another patient's record.
func (c *Chart) Reassigned() bool { return c.reassigned }

// OpenAt reports whether the patient had been admitted by t, and not yet discharged.
func (c *Chart) OpenAt(t time.Time) bool {
	return len(c.moves) > 0 && !t.Before(c.Admitted()) && (c.outcome == "" || t.Before(c.discharged))
}

// covers is OpenAt, with the moment of discharge included.
func (c *Chart) covers(t time.Time) bool {
	return c.OpenAt(t) || c.outcome != "" && t.Equal(c.discharged)
}

// Moves returns the admission and the transfers in order. Do not change the result.
func (c *Chart) Moves() []Move { return c.moves }

// PlaceAt returns the last move up to and including t, or the admission if t is before it.
func (c *Chart) PlaceAt(t time.Time) Move {
	for i, move := range slices.Backward(c.moves) {
		if i == 0 || !move.Time.After(t) {
			return move
		}
	}
	return Move{}
}

// Observed returns the readings of a variable.
func (c *Chart) Observed(code string) *Series { return c.observed.find(code) }

// Given returns the doses of a drug.
func (c *Chart) Given(drug string) *Series { return c.given.find(drug) }

// Observations yields each variable that has readings, in the order of their codes.
func (c *Chart) Observations() iter.Seq2[string, *Series] { return c.observed.all }

// Drugs yields each drug that was given, in the order of their names.
func (c *Chart) Drugs() iter.Seq2[string, *Series] { return c.given.all }

// Outcomes yields each named outcome that has happened, in the order of their names. Its readings have only times.
func (c *Chart) Outcomes() iter.Seq2[string, *Series] { return c.outcomes.all }

// Happened returns the times of a named outcome.
func (c *Chart) Happened(outcome string) *Series { return c.outcomes.find(outcome) }

// Unusable returns the readings of a variable that could not be read, or were impossible.
func (c *Chart) Unusable(code string) *Series { return c.unusable.find(code) }

// Unusables yields each variable that has such readings, in the order of their codes.
func (c *Chart) Unusables() iter.Seq2[string, *Series] { return c.unusable.all }

// Doubted returns a variable's latest unusable reading up to t, if no usable one is as new.
func (c *Chart) Doubted(code string, t time.Time) (Reading, bool) {
	unusable, ok := c.Unusable(code).Latest(t)
	if !ok {
		return Reading{}, false
	}
	usable, _ := c.Observed(code).Latest(t)
	return unusable, unusable.Time.After(usable.Time)
}

// Doubts yields each variable that is Doubted at t, in the order of their codes.
func (c *Chart) Doubts(t time.Time) iter.Seq2[string, Reading] {
	return func(yield func(string, Reading) bool) {
		for code := range c.unusable.all {
			if reading, ok := c.Doubted(code, t); ok && !yield(code, reading) {
				return
			}
		}
	}
}

// Has reports whether the reading that an event gives is in force.
func (c *Chart) Has(e *Event) bool { return c.supportOf(e) > 0 }

func (c *Chart) supportOf(e *Event) (total support) {
	series := c.seriesOf(e.Kind).find(e.Code)
	for i := series.Search(e.Time) - 1; i >= 0 && series.points[i].time == e.Time.UnixMicro(); i-- {
		if series.value(series.points[i]) == e.Value {
			total += series.points[i].support
		}
	}
	return total
}

// Len returns the number of distinct events in force.
func (c *Chart) Len() int {
	n := c.readings + len(c.moves)
	if c.outcome != "" {
		n++
	}
	return n
}

// Last returns the time of the latest move or reading, leaving out the discharge.
func (c *Chart) Last() time.Time {
	var last time.Time
	if n := len(c.moves); n > 0 {
		last = c.moves[n-1].Time
	}
	micros := last.UnixMicro()
	if c.readings > 0 {
		micros = max(micros, c.newest)
	}
	return time.UnixMicro(micros).UTC()
}

// With returns a copy of the chart with further observations and drugs, as for a what-if.
func (c *Chart) With(events ...Event) *Chart {
	copied := *c
	for _, kind := range readingKinds {
		list := copied.seriesOf(kind)
		*list = slices.Clone(*list)
		for i, series := range *list {
			(*list)[i].points, (*list)[i].styles = slices.Clone(series.points), slices.Clip(series.styles)
		}
	}
	for _, e := range events {
		copied.amend(&e, plainEvent)
	}
	return &copied
}

// amend changes the support for a reading; see Series.amend.
func (c *Chart) amend(e *Event, by support) (before, after support) {
	series := c.seriesOf(e.Kind).findOrAdd(e.Code, e.Unit)
	length := series.Len()
	before, after = series.amend(Reading{e.Value, e.Unit, e.Time}, by)
	c.recount(e, series.Len()-length)
	return before, after
}

// strike removes the readings that match an event, and reports whether there were any.
func (c *Chart) strike(e *Event) bool {
	series := c.seriesOf(e.Kind).find(e.Code)
	if series == nil {
		return false
	}
	before := series.Len()
	series.points = slices.DeleteFunc(series.points, func(p point) bool { return p.time == e.Time.UnixMicro() && series.value(p) == e.Value })
	c.recount(e, series.Len()-before)
	return series.Len() < before
}

// recount notes that so many readings came at a moment or, if that is negative, went.
func (c *Chart) recount(e *Event, added int) {
	switch at := e.Time; {
	case !e.Kind.counted():
		return
	case added > 0 && (c.readings == 0 || at.UnixMicro() > c.newest):
		c.newest = at.UnixMicro()
	case added < 0:
		c.newest = math.MinInt64
		for _, s := range [...]seriesList{c.observed, c.given, c.outcomes} {
			for _, series := range s.all {
				c.newest = max(c.newest, series.points[series.Len()-1].time)
			}
		}
	}
	c.readings += added
}

func (c *Chart) seriesOf(kind Kind) *seriesList {
	switch kind {
	case Drug:
		return &c.given
	case OutcomeEvent:
		return &c.outcomes
	case Unusable:
		return &c.unusable
	case Limit:
		return &c.limits
	}
	return &c.observed
}

// readingKinds are the kinds of event that a chart holds in series.
var readingKinds = [...]Kind{Observation, Drug, OutcomeEvent, Unusable, Limit}

// counted reports whether a kind of reading adds to a chart's Len and Last.
func (k Kind) counted() bool { return k != Unusable && k != Limit }

// events yields every reading as an event, with its support.
func (c *Chart) events(yield func(Event, support) bool) { c.eventsWith(^support(0))(yield) }

// eventsWith is events, for the readings whose support has any of some bits.
func (c *Chart) eventsWith(bits support) iter.Seq2[Event, support] {
	return func(yield func(Event, support) bool) {
		e := Event{Patient: c.Patient, Stay: c.Stay}
		for _, e.Kind = range readingKinds {
			for code, series := range c.seriesOf(e.Kind).all {
				for _, p := range series.points {
					if p.support&bits == 0 {
						continue
					}
					r := series.reading(p)
					e.Code, e.Time, e.Value, e.Unit = code, r.Time, r.Value, r.Unit
					if !yield(e, p.support) {
						return
					}
				}
			}
		}
	}
}
