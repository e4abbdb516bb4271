package clinical

import (
	"cmp"
	"slices"
	"sort"
	"strings"
	"time"
	"unique"
)

// Reading is one value of a variable, or one dose of a drug.
type Reading struct {
	Value Value     `json:"value"`
	Unit  string    `json:"unit"`
	Time  time.Time `json:"time"`
}

// Series holds a stay's distinct readings of one variable or drug, ordered by
// time and then by value. A nil Series is empty. Times are kept to the microsecond.
// One that a Chart gave out holds until that chart next changes.
type Series struct {
	heading unique.Handle[heading]
	points  []point
	styles  []style
}

// heading is a series' code, and the unit of the reading that came first.
type heading struct{ code, unit string }

// point is a Reading in 24 bytes that the garbage collector need not read; there may be tens of millions.
type point struct {
	time    int64 // Unix microseconds
	number  float64
	style   uint32 // 0 for an exact number in the heading's unit, else 1 + an index into Series.styles
	support support
}

// style is what any other reading holds besides its time and number.
type style struct {
	form unique.Handle[form]
	unit string
}

// support counts the events that assert a reading. It stays in force until the
// last of them is withdrawn.
type support int32

const (
	plainEvent     support = 1 // has no ID, so repeats are duplicates and it counts once
	revocableEvent support = 2
	sealedEvent    support = 1 << 19 // stands for all that have left the record, and counts once: see Block
	loan           support = 1 << 20 // from another chart of the record
)

// own returns the support from events that name the chart.
func (s support) own() support { return s % loan }

func (p point) isSealed() bool { return p.support&sealedEvent != 0 }

func (p point) isOwn() bool { return p.support.own() > 0 }

// Len returns the number of readings.
func (s *Series) Len() int {
	if s == nil {
		return 0
	}
	return len(s.points)
}

// At returns the i-th reading.
func (s *Series) At(i int) Reading { return s.reading(s.points[i]) }

func (s *Series) reading(p point) Reading {
	unit := s.heading.Value().unit
	if p.style > 0 {
		unit = s.styles[p.style-1].unit
	}
	return Reading{s.value(p), unit, time.UnixMicro(p.time).UTC()}
}

func (s *Series) value(p point) Value {
	if p.style > 0 {
		return Value{p.number, s.styles[p.style-1].form}
	}
	return Number(p.number)
}

// Point returns the i-th reading's value and its time in Unix microseconds. It is At for hot loops.
func (s *Series) Point(i int) (micros int64, value Value) {
	return s.points[i].time, s.value(s.points[i])
}

// Exact returns the i-th reading's number, if it is an exact one in the series' usual unit. It is quicker still.
func (s *Series) Exact(i int) (x float64, ok bool) { return s.points[i].number, s.points[i].style == 0 }

// Search returns the number of readings up to and including t.
func (s *Series) Search(t time.Time) int {
	return s.SearchAmong(s.Len(), t.UnixMicro())
}

// SearchAmong is Search among the first n readings, for a time in Unix microseconds.
func (s *Series) SearchAmong(n int, micros int64) int {
	if n == 0 || s.points[n-1].time <= micros {
		return n
	}
	return sort.Search(n-1, func(i int) bool { return s.points[i].time > micros })
}

// Until returns the readings up to and including t, and any others that are given.
func (s *Series) Until(t time.Time, others ...Reading) *Series {
	if s == nil {
		s = &Series{heading: unique.Make(heading{})}
	}
	part := &Series{s.heading, slices.Clip(s.points[:s.Search(t)]), slices.Clip(s.styles)}
	if len(others) > 0 {
		part.points = slices.Clone(part.points)
	}
	for _, reading := range others {
		part.amend(reading, plainEvent)
	}
	return part
}

// within returns the points of a period, which are the series' own.
func (s *Series) within(p period) []point {
	return s.points[s.Search(time.UnixMicro(p.from-1)):s.Search(time.UnixMicro(p.to))]
}

// Latest returns the last reading up to and including t.
func (s *Series) Latest(t time.Time) (Reading, bool) {
	n := s.Search(t)
	if n == 0 {
		return Reading{}, false
	}
	return s.At(n - 1), true
}

// find returns the position that a reading has, or would have.
func (s *Series) find(r Reading) (i int, found bool) {
	micros := r.Time.UnixMicro()
	first := s.SearchAmong(len(s.points), micros-1)
	if first == len(s.points) || s.points[first].time > micros {
		return first, false
	}
	if s.compare(s.points[first], r) == 0 {
		return first, true
	}
	i, found = slices.BinarySearchFunc(s.points[first:], r, s.compare)
	return first + i, found
}

// amend adds support to a reading, or takes it away if negative. The reading is in force while it has any.
func (s *Series) amend(r Reading, by support) (before, after support) {
	i, found := s.find(r)
	if !found {
		s.points = slices.Insert(s.points, i, point{r.Time.UnixMicro(), r.Value.number, s.styleOf(r), by})
		return 0, by
	}
	before = s.points[i].support
	if (by == plainEvent || by == sealedEvent) && before&by != 0 {
		return before, before
	}
	s.points[i].support += by
	if before+by == 0 {
		s.points = slices.Delete(s.points, i, i+1)
	}
	return before, before + by
}

// styleOf looks only among the latest styles, since free text makes one for each reading.
func (s *Series) styleOf(r Reading) uint32 {
	const latest = 16
	if r.Value.form == exact && r.Unit == s.heading.Value().unit {
		return 0
	}
	wanted, from := style{r.Value.form, r.Unit}, max(0, len(s.styles)-latest)
	if i := slices.Index(s.styles[from:], wanted); i >= 0 {
		return uint32(from + i + 1)
	}
	s.styles = append(s.styles, wanted)
	return uint32(len(s.styles))
}

func (s *Series) compare(p point, r Reading) int {
	if order := cmp.Compare(p.time, r.Time.UnixMicro()); order != 0 {
		return order
	}
	held := s.reading(p)
	return cmp.Or(held.Value.compare(r.Value), cmp.Compare(held.Unit, r.Unit))
}

// seriesList holds series in the order of their codes.
type seriesList []Series

func (s seriesList) search(code string) (int, bool) {
	low, high := 0, len(s)
	for low < high {
		middle := (low + high) / 2
		switch strings.Compare(s[middle].heading.Value().code, code) {
		case 0:
			return middle, true
		case -1:
			low = middle + 1
		default:
			high = middle
		}
	}
	return low, false
}

func (s seriesList) find(code string) *Series {
	if i, found := s.search(code); found {
		return &s[i]
	}
	return nil
}

func (s *seriesList) findOrAdd(code, unit string) *Series {
	i, found := s.search(code)
	if !found {
		*s = slices.Insert(*s, i, Series{heading: unique.Make(heading{code, unit})})
	}
	return &(*s)[i]
}

func (s seriesList) all(yield func(string, *Series) bool) {
	for i := range s {
		if series := &s[i]; series.Len() > 0 && !yield(series.heading.Value().code, series) {
			return
		}
	}
}
