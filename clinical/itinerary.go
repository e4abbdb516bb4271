package clinical

import (
	"cmp"
	"slices"
	"time"
)

// UnknownWard is the ward of a patient whose admission names none.
const UnknownWard = "unknown"

// How far a discharge may be dated from the admission that it belongs with, if it names its stay and if not.
const (
	namedSlack   = Day
	unnamedSlack = time.Hour
)

// itinerary is where a stay has been, and how it ended.
type itinerary struct {
	moves      []Move // the admission, then the transfers; empty until the admission is known
	discharged time.Time
	outcome    Outcome
}

func (it *itinerary) lastMove() Move { return it.moves[len(it.moves)-1] }

// divergence returns the first moment at which two itineraries differ.
func (it itinerary) divergence(other itinerary) (since time.Time, differ bool) {
	note := func(t time.Time) {
		if !t.IsZero() && (!differ || t.Before(since)) {
			since, differ = t, true
		}
	}
	i := 0
	if len(it.moves) > 0 && len(other.moves) > 0 && &it.moves[0] == &other.moves[0] { // one has grown from the other
		i = min(len(it.moves), len(other.moves))
	}
	for i < min(len(it.moves), len(other.moves)) && it.moves[i] == other.moves[i] {
		i++
	}
	for _, side := range [...]itinerary{it, other} {
		if i < len(side.moves) {
			note(side.moves[i].Time)
		}
		if it.outcome != other.outcome || !it.discharged.Equal(other.discharged) {
			note(side.discharged)
		}
	}
	return since, differ
}

// A plotter works out the itineraries of a patient's stays from moves that are given in the order of compareMoves.
type plotter struct {
	stays      map[string]*plot // by number
	open       []*plot          // in order of admission
	superseded *plot            // the stay that the latest admission ended, until a move of its own comes
	early      []Event          // discharges of stays that had no admission yet
	touched    []*plot          // since the caller last emptied it
}

// A plot is a stay that has an admission.
type plot struct {
	id string
	itinerary
	// presumed is set if the stay's end is not a feed's discharge dated after its admission. A later move undoes such an end.
	presumed bool
	// sighted is set if its last move is known only from a sighting: see Seen.
	sighted bool
	// left is the ward that the patient was on when last admitted again under this id, at readmitted.
	left       string
	readmitted time.Time
}

func (p *plotter) add(e *Event) {
	stay := p.stayOf(e)
	switch {
	case stay == nil && e.Kind == Admit:
		stay = &plot{id: e.Stay}
		if p.stays == nil {
			p.stays = map[string]*plot{}
		}
		p.stays[StayNumber(e.Stay)] = stay
		p.arrive(stay, e)
	case stay == nil && e.Kind == Discharge:
		p.early = append(p.early, *e)
	case stay == nil, e.Kind != Admit && stay.outcome != "" && !stay.presumed:
	case e.leaves() && stay.outcome != "", e.sights() && !stay.movedBy(e):
	case e.Kind != Discharge:
		p.arrive(stay, e)
	case !stay.endedEarlierPart(e):
		p.end(stay, e.Time, Outcome(e.Value.Word()), e.byHand())
	}
}

func (p *plotter) find(id string) *plot { return p.stays[StayNumber(id)] }

// stayOf returns the stay that a move names or else, as a rule, the one last admitted. A discharge
// that names none just after an admission is of the stay before, unless it names the new ward.
func (p *plotter) stayOf(e *Event) *plot {
	if e.Stay != "" {
		return p.find(e.Stay)
	}
	if len(p.open) == 0 {
		if e.Kind == Discharge {
			return p.superseded
		}
		return nil
	}
	latest := p.open[len(p.open)-1]
	if before := p.superseded; before != nil && e.Kind == Discharge && Outcome(e.Value.Word()) != Died &&
		e.Time.Sub(before.discharged) <= unnamedSlack && (e.Ward != latest.lastMove().Ward || e.Ward == before.lastMove().Ward) {
		return before
	}
	return latest
}

// arrive applies an admission or a transfer, which leaves the stay open unless its discharge was dated too early.
func (p *plotter) arrive(stay *plot, e *Event) {
	if e.Kind == Admit {
		if len(stay.moves) > 0 {
			stay.left, stay.readmitted = stay.lastMove().Ward, e.Time
		}
		if len(e.Stay) < len(stay.id) {
			stay.id = e.Stay
		}
	}
	opens := len(stay.moves) == 0 || stay.outcome != ""
	stay.moves, stay.discharged, stay.outcome = appendMove(stay.moves, e), time.Time{}, ""
	stay.sighted = e.sights()
	p.touched = append(p.touched, stay)
	if opens {
		if p.superseded == stay {
			p.superseded = nil
		}
		if e.Kind == Admit {
			p.supersede(e.Time)
		}
		p.open = append(p.open, stay)
	}
	if i := slices.IndexFunc(p.early, stay.endsEarly); i >= 0 {
		p.end(stay, e.Time, Outcome(p.early[i].Value.Word()), true)
	}
}

// supersede ends the open stays at a new admission, since their discharges were lost or are late.
func (p *plotter) supersede(at time.Time) {
	if p.superseded != nil {
		p.touched, p.superseded = append(p.touched, p.superseded), nil
	}
	for _, stay := range slices.Clone(p.open) {
		if stay.moves[0].Time.Before(at) {
			p.end(stay, at, Readmitted, true)
			p.superseded = stay
		}
	}
}

func (p *plotter) end(stay *plot, at time.Time, outcome Outcome, presumed bool) {
	stay.discharged, stay.outcome, stay.presumed = at.UTC(), outcome, presumed
	p.open = slices.DeleteFunc(p.open, func(other *plot) bool { return other == stay })
	p.touched = append(p.touched, stay)
	if p.superseded == stay {
		p.superseded = nil
	}
}

// endsEarly reports whether a discharge that is dated before the stay's admission is nevertheless its own.
// One from another ward is of an earlier visit.
func (s *plot) endsEarly(discharge Event) bool {
	last := s.lastMove()
	if discharge.Ward != "" && discharge.Ward != last.Ward {
		return false
	}
	if discharge.Stay == "" {
		return last.Time.Sub(discharge.Time) <= unnamedSlack
	}
	return StayNumber(discharge.Stay) == StayNumber(s.id) && last.Time.Sub(discharge.Time) <= namedSlack
}

// endedEarlierPart reports whether a discharge is from the place that the patient left on being admitted
// again under the same id: it names that ward, or names none and has the time of that admission.
func (s *plot) endedEarlierPart(discharge *Event) bool {
	if s.left == s.lastMove().Ward || Outcome(discharge.Value.Word()) != Alive || discharge.Time.Sub(s.readmitted) > unnamedSlack {
		return false
	}
	return discharge.Ward == s.left || discharge.Ward == "" && discharge.Time.Equal(s.readmitted)
}

// appendMove adds a move, keeping from the last one whatever the event leaves unsaid.
func appendMove(moves []Move, e *Event) []Move {
	if e.leaves() && len(moves) > 0 {
		return leave(moves, e)
	}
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
