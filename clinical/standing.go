package clinical

import (
	"cmp"
	"slices"
)

// Holds reports whether a reading is in force under the stay that its event names, by that event or another.
func (r *Record) Holds(e *Event) bool {
	c := r.named(e.Stay)
	if c == nil {
		return false
	}
	series := c.seriesOf(e.Kind).find(e.Code)
	if series == nil {
		return false
	}
	i, found := slices.BinarySearchFunc(series.points, Reading{e.Value, e.Unit, e.Time}, series.compare)
	return found && series.points[i].isOwn()
}

// Whereabouts returns the last place of a stay or, if it has no admission, of the stay that watches it.
func (r *Record) Whereabouts(stay string) (Place, bool) {
	c := r.Chart(cmp.Or(r.numbers[StayNumber(stay)], stay))
	if c == nil {
		c = &Chart{}
	}
	if len(c.moves) == 0 {
		c = r.Watching(c)
	}
	if c == nil || len(c.moves) == 0 {
		return Place{}, false
	}
	return c.lastMove().Place, true
}
