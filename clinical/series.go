package clinical

import (
	"cmp"
	"slices"
	"sort"
	"strings"
	"time"
)

// Reading is one value of a variable, or one dose of a drug.
type Reading struct {
	Value Value     `json:"value"`
	Unit  string    `json:"unit"`
	Time  time.Time `json:"time"`
}

// Series holds a stay's distinct readings of one variable or drug, ordered by
// time and then by value. A nil Series is empty. Times are kept to the microsecond.
type Series struct {
	code   string
	units  []string
	points []point
}

// point is a Reading in 32 bytes; there may be tens of millions.
type point struct {
	time    int64 // Unix microseconds
	value   Value
	unit    uint32 // index into Series.units
	support support
}

// support counts the events that assert a reading. It stays in force until the
// last of them is withdrawn.
type support int32

const (
	plainEvent     support = 1 // has no ID, so repeats are duplicates and it counts once
	revocableEvent support = 2
)

// Len returns the number of readings.
func (s *Series) Len() int {
	if s == nil {
		return 0
	}
	return len(s.points)
}

// At returns the i-th reading.
func (s *Series) At(i int) Reading {
	p := &s.points[i]
	return Reading{p.value, s.units[p.unit], time.UnixMicro(p.time).UTC()}
}

// Point returns the i-th reading's value and its time in Unix microseconds. It is At for hot loops.
func (s *Series) Point(i int) (micros int64, value Value) {
	return s.points[i].time, s.points[i].value
}

// Search returns the number of readings up to and including t.
func (s *Series) Search(t time.Time) int {
	n, micros := s.Len(), t.UnixMicro()
	if n == 0 || s.points[n-1].time <= micros {
		return n
	}
	return sort.Search(n, func(i int) bool { return s.points[i].time > micros })
}

// Latest returns the last reading up to and including t.
func (s *Series) Latest(t time.Time) (Reading, bool) {
	n := s.Search(t)
	if n == 0 {
		return Reading{}, false
	}
	return s.At(n - 1), true
}

// amend adds support to a reading, or takes it away if negative. It reports
// whether the support was new, and whether the reading came or went.
func (s *Series) amend(r Reading, by support) (fresh, changed bool) {
	unit := slices.Index(s.units, r.Unit)
	if unit < 0 {
		unit, s.units = len(s.units), append(s.units, r.Unit)
	}
	p := point{r.Time.UnixMicro(), r.Value, uint32(unit), by}
	i, found := len(s.points), false
	if i > 0 && s.points[i-1].time >= p.time {
		i, found = slices.BinarySearchFunc(s.points, p, s.compare)
	}
	if !found {
		s.points = slices.Insert(s.points, i, p)
		return true, true
	}
	held := &s.points[i].support
	if by == plainEvent && *held&plainEvent != 0 {
		return false, false
	}
	if *held += by; *held > 0 {
		return true, false
	}
	s.points = slices.Delete(s.points, i, i+1)
	return true, true
}

func (s *Series) compare(a, b point) int {
	if a.time != b.time {
		return cmp.Compare(a.time, b.time)
	}
	return cmp.Or(a.value.compare(b.value), cmp.Compare(s.units[a.unit], s.units[b.unit]))
}

// shelf holds series in the order of their codes.
type shelf []*Series

func (s shelf) search(code string) (int, bool) {
	return slices.BinarySearchFunc(s, code, func(series *Series, code string) int { return strings.Compare(series.code, code) })
}

func (s shelf) find(code string) *Series {
	if i, found := s.search(code); found {
		return s[i]
	}
	return nil
}

func (s *shelf) findOrAdd(code string) *Series {
	i, found := s.search(code)
	if !found {
		*s = slices.Insert(*s, i, &Series{code: code})
	}
	return (*s)[i]
}

func (s shelf) all(yield func(string, *Series) bool) {
	for _, series := range s {
		if series.Len() > 0 && !yield(series.code, series) {
			return
		}
	}
}
