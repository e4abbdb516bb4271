package clinical

import (
	"cmp"
	"slices"
	"time"
)

// amendMoves adds a move to the record or, with negative support, takes it out. It reports false for a duplicate.
func (r *Record) amendMoves(e *Event, by support) bool {
	i, _ := slices.BinarySearchFunc(r.moves, *e, compareMoves)
	for i < len(r.moves) && compareMoves(r.moves[i], *e) == 0 && !e.same(&r.moves[i]) {
		i++
	}
	switch held := i < len(r.moves) && e.same(&r.moves[i]); {
	case by < 0:
		r.moves = slices.Delete(r.moves, i, i+1)
	case held:
		return false
	default:
		r.moves = slices.Insert(r.moves, i, *e)
	}
	switch {
	case by > 0 && i == len(r.moves)-1 && r.continues(e):
		r.plotter.add(e)
		r.settle(e.Kind)
	case e.mayRename() || !r.batch.postpone():
		r.replot(e.Kind)
	}
	return true
}

// continues reports whether the plotter can take the latest move as it comes: it changes no other, and no other changes it.
func (r *Record) continues(e *Event) bool {
	return !e.Retracted && !e.mayRename() && !r.renamed && !r.batch.stale && e.Time.After(r.cancelled) && e.known().After(r.cancelled)
}

func (e *Event) renames() bool { return e.Kind == Renumber || e.Kind == Reassign }

// mayRename also reports the moves of a provisional stay, which any admission may give a number.
func (e *Event) mayRename() bool { return e.renames() || IsProvisional(e.Stay) }

// replot works out every itinerary afresh.
func (r *Record) replot(cause Kind) {
	r.renamed, r.cancelled, r.batch.stale = false, time.Time{}, false
	for i := range r.moves {
		e := &r.moves[i]
		r.renamed = r.renamed || e.mayRename()
		if e.Retracted {
			r.cancelled = slices.MaxFunc([]time.Time{r.cancelled, e.Time, e.Issued}, time.Time.Compare)
		}
	}
	moves := uncancelled(r.renamedMoves())
	slices.SortFunc(moves, compareMoves)
	r.plotter = plotter{}
	for i := range moves {
		r.plotter.add(&moves[i])
	}
	for _, c := range r.charts {
		r.setOwner(c, r.owners[StayNumber(c.Stay)] != "")
	}
	for _, c := range r.charts {
		if r.plotter.find(c.Stay) == nil {
			r.setItinerary(c, itinerary{}, cause)
		}
	}
	r.settle(cause)
}

// renamedMoves returns the admissions, transfers and discharges under their stays' present
// numbers, without those of stays that were reassigned to another patient. It sets r.owners and r.numbers.
func (r *Record) renamedMoves() []Event {
	moves := slices.DeleteFunc(slices.Clone(r.moves), func(e Event) bool { return e.renames() })
	r.owners, r.numbers = nil, nil
	for _, e := range uncancelled(slices.DeleteFunc(slices.Clone(r.moves), func(e Event) bool { return !e.renames() })) {
		number, to := StayNumber(e.Stay), e.Value.Word()
		switch {
		case e.Kind == Renumber:
			r.renumber(moves, number, to)
		case slices.Contains(r.Known(), to):
			delete(r.owners, number)
		case r.owners == nil:
			r.owners = map[string]string{number: to}
		default:
			r.owners[number] = to
		}
	}
	moves = slices.DeleteFunc(moves, func(e Event) bool { return r.owners[StayNumber(e.Stay)] != "" })
	r.joinProvisional(moves)
	return moves
}

func (r *Record) renumber(moves []Event, number, to string) {
	r.noteNumber(number, StayNumber(to))
	for i := range moves {
		if StayNumber(moves[i].Stay) == number {
			moves[i].Stay = to
		}
	}
}

// settle gives the charts what the plotter has changed.
func (r *Record) settle(cause Kind) {
	p := &r.plotter
	if p.superseded != nil {
		p.touched = append(p.touched, p.superseded)
	}
	for _, stay := range p.touched {
		c, it := r.ChartOrNew(stay.id), stay.itinerary
		if stay == p.superseded && r.outlasted(c) {
			it.discharged, it.outcome = time.Time{}, ""
		}
		if c.Stay != stay.id {
			r.revive(c)
			c.Stay, r.unsorted = stay.id, true
			r.changes = append(r.changes, Change{Chart: c, Since: it.moves[0].Time, Kind: Renumber})
		}
		r.setItinerary(c, it, cause)
	}
	p.touched = nil
	r.sortCharts()
}

func (r *Record) sortCharts() {
	if !r.unsorted {
		return
	}
	r.unsorted = false
	byAdmission := func(a, b *Chart) int {
		if order := a.Admitted().Compare(b.Admitted()); order != 0 {
			return order
		}
		return cmp.Compare(a.Stay, b.Stay)
	}
	slices.SortFunc(r.past.recent, byAdmission)
	// The past charts have not changed, so they are still in order, and the others are put back among them.
	r.charts = slices.DeleteFunc(r.charts, func(c *Chart) bool { return !c.past })
	for _, c := range r.past.recent {
		i, _ := slices.BinarySearchFunc(r.charts, c, byAdmission)
		r.charts = slices.Insert(r.charts, i, c)
	}
	r.past.retire()
}

// outlasted reports whether a superseded stay went on after the stay that superseded it, as around a day
// procedure with a number of its own. Vital signs that name it, in the day after the other's end, show that.
func (r *Record) outlasted(c *Chart) bool {
	if len(r.plotter.open) > 0 {
		return false
	}
	var end time.Time
	for _, stay := range r.plotter.stays {
		if stay.discharged.After(end) {
			end = stay.discharged
		}
	}
	for code, series := range c.observed.all {
		if Scored(code) && slices.ContainsFunc(series.points[series.Search(end):series.Search(end.Add(Day))], point.isOwn) {
			return true
		}
	}
	return false
}

func (r *Record) setItinerary(c *Chart, it itinerary, cause Kind) {
	since, differ := c.divergence(it)
	if !differ {
		return
	}
	before := c.itinerary
	admitted := c.Admitted()
	r.revive(c)
	c.itinerary = it
	r.unsorted = r.unsorted || !admitted.Equal(c.Admitted())
	r.changes = append(r.changes, Change{Chart: c, Since: since, Kind: cause})
	r.reborrow(c, before)
}

// uncancelled returns the moves without the cancellations and what they cancel, in the order of
// reporting. A cancellation takes, of the moves reported before it, those at its own time, or
// else the latest; and if there are none, the next one reported for that time.
func uncancelled(events []Event) []Event {
	slices.SortFunc(events, func(a, b Event) int {
		if order := cmp.Or(a.known().Compare(b.known()), compareBools(a.Retracted, b.Retracted)); order != 0 {
			return order
		}
		return compareMoves(a, b)
	})
	if !slices.ContainsFunc(events, func(e Event) bool { return e.Retracted }) {
		return events
	}
	at, cancelled := map[int64][]int{}, make([]bool, len(events))
	for i := range events {
		at[events[i].Time.UnixMicro()] = append(at[events[i].Time.UnixMicro()], i)
	}
	for i, e := range events {
		if !e.Retracted {
			continue
		}
		fits := func(j int) bool {
			m := &events[j]
			return !cancelled[j] && !m.Retracted && !m.sights() && m.Kind == e.Kind &&
				(e.Stay == "" || m.Stay == "" || StayNumber(m.Stay) == StayNumber(e.Stay))
		}
		cancelEarlier := func() (found bool) {
			for _, j := range at[e.Time.UnixMicro()] {
				if j < i && fits(j) {
					cancelled[j], found = true, true
					for k := range i {
						cancelled[k] = cancelled[k] || events[k].echoes(&events[j])
					}
				}
			}
			return found
		}
		if cancelEarlier() {
			continue
		}
		latest := i - 1
		for latest >= 0 && !fits(latest) {
			latest--
		}
		if latest >= 0 {
			e.Time, e.Stay = events[latest].Time, cmp.Or(e.Stay, events[latest].Stay)
			cancelEarlier()
		} else if next := slices.IndexFunc(at[e.Time.UnixMicro()], fits); next >= 0 {
			cancelled[at[e.Time.UnixMicro()][next]] = true
		}
	}
	kept := events[:0]
	for i, e := range events {
		if !e.Retracted && !cancelled[i] {
			kept = append(kept, e)
		}
	}
	return kept
}

// known returns when the sender reported the event, as far as we can tell.
func (e *Event) known() time.Time {
	if e.Issued.IsZero() {
		return e.Time
	}
	return e.Issued
}

var moveOrder = map[Kind]int{Admit: 0, Transfer: 1, Discharge: 2, Renumber: 3, Reassign: 4}

// compareMoves is a total order, so that the order of arrival cannot matter.
func compareMoves(a, b Event) int {
	if order := a.Time.Compare(b.Time); order != 0 {
		return order
	}
	return cmp.Or(
		cmp.Compare(moveOrder[a.Kind], moveOrder[b.Kind]),
		compareBools(a.leaves(), b.leaves()),
		a.Issued.Compare(b.Issued),
		cmp.Compare(a.Stay, b.Stay),
		cmp.Compare(a.Ward, b.Ward),
		cmp.Compare(a.Level, b.Level),
		cmp.Compare(a.Bed, b.Bed),
		a.Value.compare(b.Value),
	)
}
