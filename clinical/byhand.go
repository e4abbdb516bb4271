package clinical

import (
	"maps"
	"slices"
	"strings"
	"time"
)

// byHand reports an event that a person entered as a version of a fact. Its record keeps every
// version, and only a retraction that has its ID withdraws it.
func (e *Event) byHand() bool { return e.By != "" && e.ID != "" }

// isReading reports whether two events are of one variable or drug, time and value.
func (e *Event) isReading(other *Event) bool {
	return e.Value == other.Value && e.Code == other.Code && e.Kind == other.Kind && e.Time.Equal(other.Time)
}

// Entered returns the facts that people entered whose IDs begin with a prefix. They are in order
// of time, and each is a list of versions that ends with the one in force.
func (r *Record) Entered(prefix string) (histories [][]Event) {
	for _, f := range r.enteredFacts(func(e *Event) bool { return strings.HasPrefix(e.ID, prefix) }) {
		versions := append(slices.Clone(f.outvoted), f.current)
		slices.SortStableFunc(versions, func(a, b Event) int { return compareVersions(&a, &b) })
		histories = append(histories, versions)
	}
	return histories
}

func (r *Record) enteredFacts(chosen func(*Event) bool) (found []*fact) {
	for f := range maps.Values(r.facts) {
		if f.current.byHand() && chosen(&f.current) {
			found = append(found, f)
		}
	}
	slices.SortFunc(found, compareFacts)
	return found
}

// LastEntered returns the latest time at which a person's entry was issued.
func (r *Record) LastEntered() (last time.Time) {
	events := slices.Clone(r.struck)
	for _, f := range r.enteredFacts(func(*Event) bool { return true }) {
		events = append(events, f.current)
	}
	for _, e := range events {
		if e.By != "" && e.Issued.After(last) {
			last = e.Issued
		}
	}
	return last
}

// Withdrawal returns the retractions that take a reading off the charts, whoever gave it.
func (r *Record) Withdrawal(reading Event) (retractions []Event) {
	var sent support
	for c := range r.allCharts {
		sent += c.supportOf(&reading).own()
	}
	entered := r.enteredFacts(reading.isReading)
	for _, f := range entered {
		if e := f.current; !e.Retracted {
			e.Retracted, sent = true, sent-revocableEvent
			retractions = append(retractions, e)
		}
	}
	if sent > 0 || entered == nil {
		reading.ID, reading.Retracted = "", true
		retractions = append(retractions, reading)
	}
	return retractions
}

// provisionalMark begins the id of a stay or patient that a person admitted without its number.
const provisionalMark = "unnumbered-"

// Provisional returns such an id, which is the same for the same seed.
func Provisional(seed string) string { return provisionalMark + hexDigest(seed)[:10] }

// IsProvisional reports whether an id came from Provisional.
func IsProvisional(id string) bool { return strings.HasPrefix(id, provisionalMark) }

// joinProvisional gives each provisional stay's moves the number of the stay that it turns out to be.
func (r *Record) joinProvisional(moves []Event) {
	for _, e := range moves {
		if e.Kind != Admit || !IsProvisional(e.Stay) {
			continue
		}
		if stay := numberedStay(&e, uncancelled(moves)); stay != "" {
			r.renumber(moves, StayNumber(e.Stay), stay)
		}
	}
}

// numberedStay returns the stay that a provisional admission turns out to be, or "". That is the
// one admitted nearest in time, among those that were open then or began within a day while it was open.
func numberedStay(provisional *Event, moves []Event) (stay string) {
	endedBy := func(admission *Event, t time.Time) bool {
		return slices.ContainsFunc(moves, func(e Event) bool {
			named := e.Stay == "" || StayNumber(e.Stay) == StayNumber(admission.Stay)
			return e.Kind == Discharge && named && !e.Time.Before(admission.Time) && !e.Time.After(t)
		})
	}
	var nearest time.Duration
	for _, e := range slices.SortedFunc(slices.Values(moves), compareMoves) {
		gap := e.Time.Sub(provisional.Time)
		if e.Kind != Admit || IsProvisional(e.Stay) || gap > Day || endedBy(&e, provisional.Time) || endedBy(provisional, e.Time) {
			continue
		}
		if stay == "" || gap.Abs() < nearest {
			stay, nearest = e.Stay, gap.Abs()
		}
	}
	return stay
}
