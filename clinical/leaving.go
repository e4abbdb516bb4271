package clinical

import "slices"

// Left is the value of a transfer which says only that the patient has left its ward.
var Left = Word("left")

// Seen is the value of a transfer which says only where the patient was at its time. It takes a
// patient out of intensive care whose move was never sent, and then follows them until a move is.
var Seen = Word("seen")

func (e *Event) sights() bool { return e.Kind == Transfer && e.Value == Seen }

// echoes reports whether e is a sighting that only repeats a transfer, and so is cancelled with it.
func (e *Event) echoes(move *Event) bool {
	return e.sights() && move.Kind == Transfer && e.Ward == move.Ward && !e.Time.Before(move.Time)
}

// movedBy reports whether a sighting changes where the stay is.
func (s *plot) movedBy(sighting *Event) bool {
	last := s.lastMove()
	return s.outcome == "" && sighting.Ward != "" && sighting.Ward != last.Ward && last.Time.Before(sighting.Time) &&
		(s.sighted || last.Level == ICU && sighting.Level != ICU)
}

func (e *Event) leaves() bool { return e.Kind == Transfer && e.Value == Left }

// leave returns a patient who is still in e's ward to the ward before it. If there
// was none outside intensive care, they keep the ward's name at the level of a ward.
func leave(moves []Move, e *Event) []Move {
	last := moves[len(moves)-1]
	if last.Ward != e.Ward || !last.Time.Before(e.Time) {
		return moves
	}
	place := Place{Ward: last.Ward, Level: WardLevel}
	for _, earlier := range slices.Backward(moves) {
		if earlier.Ward != e.Ward && earlier.Level != ICU {
			place = earlier.Place
			break
		}
	}
	return append(moves, Move{e.Time.UTC(), place})
}
