package clinical

import (
	"cmp"
	"slices"
	"time"
)

// UnknownWard is the ward of a patient whose admission names none.
const UnknownWard = "unknown"

// itineraries works out each stay's itinerary from a patient's moves, given in any order.
func itineraries(events []Event) map[string]itinerary {
	events = uncancelled(events)
	slices.SortFunc(events, compareMoves)
	stays := map[string]itinerary{}
	var admitted []string
	for _, e := range events {
		if e.Stay == "" {
			e.Stay = latestOpen(stays, admitted, &e)
		}
		c := stays[e.Stay]
		switch {
		case c.outcome != "":
			continue
		case len(c.moves) == 0 && e.Kind != Admit:
			continue // it waits for the admission
		case e.Kind == Discharge:
			c.discharged, c.outcome = e.Time.UTC(), Outcome(e.Value.Word())
		default:
			if len(c.moves) == 0 {
				admitted = append(admitted, e.Stay)
			}
			c.moves = appendMove(c.moves, &e)
		}
		stays[e.Stay] = c
	}
	return stays
}

// latestOpen finds the stay of a move that names none. A discharge at the very
// moment of an admission ends the stay before, if that is still open.
func latestOpen(stays map[string]itinerary, admitted []string, e *Event) (found string) {
	for _, stay := range slices.Backward(admitted) {
		if c := stays[stay]; c.outcome == "" {
			found = stay
			if e.Kind != Discharge || c.moves[0].Time.Before(e.Time) {
				break
			}
		}
	}
	return found
}

// appendMove adds a move, keeping from the last one whatever the event leaves unsaid.
func appendMove(moves []Move, e *Event) []Move {
	last := Move{Place: Place{Ward: UnknownWard, Level: WardLevel}}
	if len(moves) > 0 {
		last = moves[len(moves)-1]
	}
	rest := last.Place
	if e.Ward != "" && e.Ward != rest.Ward {
		rest = Place{Ward: e.Ward, Level: WardLevel}
	}
	move := Move{e.Time.UTC(), Place{rest.Ward, cmp.Or(e.Level, rest.Level), cmp.Or(e.Bed, rest.Bed)}}
	if move == last {
		return moves
	}
	return append(moves, move)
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
			return !m.Retracted && m.Kind == e.Kind && (e.Stay == "" || m.Stay == "" || m.Stay == e.Stay)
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

var moveOrder = map[Kind]int{Admit: 0, Transfer: 1, Discharge: 2}

// compareMoves is a total order, so that the order of arrival cannot matter.
func compareMoves(a, b Event) int {
	return cmp.Or(
		a.Time.Compare(b.Time),
		cmp.Compare(moveOrder[a.Kind], moveOrder[b.Kind]),
		a.Issued.Compare(b.Issued),
		cmp.Compare(a.Stay, b.Stay),
		cmp.Compare(a.Ward, b.Ward),
		cmp.Compare(a.Level, b.Level),
		cmp.Compare(a.Bed, b.Bed),
		a.Value.compare(b.Value),
	)
}

// divergence returns the first moment at which two itineraries differ.
func (c itinerary) divergence(other itinerary) (since time.Time, differ bool) {
	note := func(t time.Time) {
		if !t.IsZero() && (!differ || t.Before(since)) {
			since, differ = t, true
		}
	}
	i := 0
	for i < min(len(c.moves), len(other.moves)) && c.moves[i] == other.moves[i] {
		i++
	}
	for _, side := range [...]itinerary{c, other} {
		if i < len(side.moves) {
			note(side.moves[i].Time)
		}
		if c.outcome != other.outcome || !c.discharged.Equal(other.discharged) {
			note(side.discharged)
		}
	}
	return since, differ
}
