package clinical

import (
	"cmp"
	"slices"
	"time"
)

// amendMoves adds a move to the record or, with negative support, takes it out. It reports false for a duplicate.
func (r *Record) amendMoves(e *Event, by support) bool {
	if by > 0 && r.inOrder && e.isPlainMove() && (len(r.moves) == 0 || compareMoves(*e, r.moves[len(r.moves)-1]) > 0) {
		r.moves = append(r.moves, *e)
		r.plotter.add(e)
		r.settle(e.Kind)
		return true
	}
	i := slices.IndexFunc(r.moves, func(held Event) bool { return e.same(&held) })
	switch {
	case by < 0:
		r.moves = slices.Delete(r.moves, i, i+1)
	case i < 0:
		r.moves = append(r.moves, *e)
	default:
		return false
	}
	r.replot(e.Kind)
	return true
}

// isPlainMove reports a move that changes none before it.
func (e *Event) isPlainMove() bool { return !e.Retracted && !e.renames() }

func (e *Event) renames() bool { return e.Kind == Renumber || e.Kind == Reassign }

// replot works out every itinerary afresh.
func (r *Record) replot(cause Kind) {
	slices.SortFunc(r.moves, compareMoves)
	r.inOrder = !slices.ContainsFunc(r.moves, func(e Event) bool { return !e.isPlainMove() })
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
			r.noteNumber(number, StayNumber(to))
			for i := range moves {
				if StayNumber(moves[i].Stay) == number {
					moves[i].Stay = to
				}
			}
		case slices.Contains(r.Known(), to):
			delete(r.owners, number)
		case r.owners == nil:
			r.owners = map[string]string{number: to}
		default:
			r.owners[number] = to
		}
	}
	return slices.DeleteFunc(moves, func(e Event) bool { return r.owners[StayNumber(e.Stay)] != "" })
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
			c.Stay = stay.id
			r.changes = append(r.changes, Change{Chart: c, Since: it.moves[0].Time, Kind: Renumber})
		}
		r.setItinerary(c, it, cause)
	}
	p.touched = nil
	slices.SortFunc(r.charts, func(a, b *Chart) int {
		return cmp.Or(a.Admitted().Compare(b.Admitted()), cmp.Compare(a.Stay, b.Stay))
	})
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
	c.itinerary = it
	r.changes = append(r.changes, Change{Chart: c, Since: since, Kind: cause})
	r.reborrow(c, before)
}

// uncancelled returns a copy of the moves without the cancellations and what they
// cancel: of the moves reported before it, those at the cancellation's own time,
// or else the latest; and if there are none, the next one reported for that time.
func uncancelled(events []Event) []Event {
	events = slices.SortedFunc(slices.Values(events), func(a, b Event) int {
		return cmp.Or(a.known().Compare(b.known()), compareBools(a.Retracted, b.Retracted), compareMoves(a, b))
	})
	var kept []Event
	for ; len(events) > 0; events = events[1:] {
		e := events[0]
		if !e.Retracted {
			kept = append(kept, e)
			continue
		}
		fits := func(m Event) bool {
			return !m.Retracted && m.Kind == e.Kind && (e.Stay == "" || m.Stay == "" || StayNumber(m.Stay) == StayNumber(e.Stay))
		}
		named := func(m Event) bool { return fits(m) && m.Time.Equal(e.Time) }
		if !slices.ContainsFunc(kept, named) {
			for _, m := range slices.Backward(kept) {
				if fits(m) {
					e.Time, e.Stay = m.Time, cmp.Or(e.Stay, m.Stay)
					break
				}
			}
		}
		if slices.ContainsFunc(kept, named) {
			kept = slices.DeleteFunc(kept, named)
		} else if i := slices.IndexFunc(events, named); i >= 0 {
			events = slices.Delete(events, i, i+1)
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
	return cmp.Or(
		a.Time.Compare(b.Time),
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
