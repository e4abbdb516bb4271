package gateway

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/monitor"
	"github.com/wardcast/wardcast/store"
)

// PlaceSeen returns a text that changes whenever a stay moves or ends.
func PlaceSeen(view *monitor.View) string {
	return fmt.Sprint(len(view.Chart.Moves()), view.Place, view.Outcome)
}

var errMoved = conflict("this patient has moved or left since you opened the page. Check where they are now")

// Move transfers a patient at a time, or now if that is zero. seen is from PlaceSeen.
func (a *Admissions) Move(ctx context.Context, entry Entry, seen string, to clinical.Place, at time.Time) error {
	e := clinical.Event{Time: at, Kind: clinical.Transfer, Ward: to.Ward, Level: to.Level, Bed: to.Bed}
	return a.addMove(ctx, entry, seen, e, func(view *monitor.View) error {
		if to.Ward == "" || to == view.Place {
			return invalid("give the new ward, bed or level of care")
		}
		census, err := a.live.Census(ctx, "")
		return cmp.Or(err, entry.ask(a.placeDoubts(ctx, census, view.Stay, to)...))
	})
}

// Discharge ends a stay, as Move moves it.
func (a *Admissions) Discharge(ctx context.Context, entry Entry, seen string, outcome clinical.Outcome, at time.Time) error {
	e := clinical.Event{Time: at, Kind: clinical.Discharge, Value: clinical.Word(string(outcome))}
	return a.addMove(ctx, entry, seen, e, func(view *monitor.View) error {
		var doubts []string
		for _, alert := range view.Alerts {
			doubts = append(doubts, fmt.Sprintf("this ends the %s alert “%s”", alert.Priority, alert.Summary))
		}
		return entry.ask(doubts...)
	})
}

func (a *Admissions) addMove(ctx context.Context, entry Entry, seen string, e clinical.Event, check func(*monitor.View) error) error {
	return a.enter(ctx, entry, string(e.Kind), func(view *monitor.View) ([]clinical.Event, error) {
		e.ID, e.Patient = moveID(entry), view.Patient
		switch saved := view.Record.Entered(e.ID); {
		case saved != nil && saved[0][0].Ward == e.Ward && saved[0][0].Bed == e.Bed && saved[0][0].Value == e.Value:
			return nil, nil
		case saved != nil, !view.Open, seen != PlaceSeen(view):
			return nil, errMoved
		}
		last := view.Chart.PlaceAt(view.AsOf).Time
		if !e.Time.IsZero() && e.Time.Before(last.Truncate(time.Minute)) {
			return nil, invalid("%s is before the patient's last move, on %s", a.hospital.when(e.Time), a.hospital.when(last))
		}
		e.Time = after(last, cmp.Or(e.Time, a.hospital.Now()))
		if err := a.hospital.Catalogue.Check(&e); err != nil {
			return nil, invalid("%w", err)
		}
		return []clinical.Event{e}, cmp.Or(a.hospital.checkPast(e.Time), check(view))
	})
}

// MovesByHand returns the moves and changes of number that people entered for a stay and that stand, in the order of entry.
func MovesByHand(view *monitor.View) (moves []clinical.Event) {
	for _, versions := range view.Record.Entered(moveMark) {
		if e := versions[len(versions)-1]; !e.Retracted && view.Record.Find(clinical.StayNumber(e.Stay)) == view.Chart {
			moves = append(moves, e)
		}
	}
	slices.SortStableFunc(moves, func(a, b clinical.Event) int { return a.Issued.Compare(b.Issued) })
	return moves
}

// Undo withdraws the last of MovesByHand, which the person names by its ID.
func (a *Admissions) Undo(ctx context.Context, entry Entry, id string) error {
	return a.enter(ctx, entry, "undo move", func(view *monitor.View) ([]clinical.Event, error) {
		moves := MovesByHand(view)
		i := slices.IndexFunc(moves, func(e clinical.Event) bool { return e.ID == id })
		switch {
		case i < 0:
			return nil, nil
		case i < len(moves)-1:
			return nil, errMoved
		}
		moves[i].Retracted = true
		if moves[i].Kind == clinical.Admit {
			return moves[i:], entry.ask("this cancels the admission, so the patient leaves the board unless a feed has admitted them too")
		}
		return moves[i:], nil
	})
}

// AdmissionByHand returns the admission of a stay whose numbers a person may change: one
// that was admitted by hand, and whose visit number nobody has changed yet.
func AdmissionByHand(view *monitor.View) (clinical.Event, bool) {
	moves := MovesByHand(view)
	i := slices.IndexFunc(moves, func(e clinical.Event) bool { return e.Kind == clinical.Admit })
	if i < 0 || slices.ContainsFunc(moves, func(e clinical.Event) bool { return e.Kind == clinical.Renumber }) {
		return clinical.Event{}, false
	}
	return moves[i], true
}

// Renumber gives a stay that was admitted by hand its visit number. If the patient has a stay of that number, the two become one.
func (a *Admissions) Renumber(ctx context.Context, entry Entry, number string) error {
	return a.enter(ctx, entry, "renumber stay", func(view *monitor.View) ([]clinical.Event, error) {
		if clinical.StayNumber(view.Stay) == number {
			return nil, nil
		}
		events, err := a.rename(view, clinical.Renumber, moveID(entry), number)
		other, missing := a.stays.live.Stay(ctx, number)
		switch {
		case err != nil || missing != nil || other.Admitted.IsZero():
			return events, err
		case other.Patient != view.Patient:
			return nil, errTakenNumber
		}
		return events, cmp.Or(a.audit.needWard(ctx, stayEntry(other, "renumber stay", "")),
			entry.ask("this joins the stay to the one that began on "+a.hospital.when(other.Admitted)))
	})
}

// Reassign moves a stay that was admitted by hand, with all that was charted for it, to the right patient number.
func (a *Admissions) Reassign(ctx context.Context, entry Entry, patient string) error {
	if stay, err := a.stays.Summary(ctx, entry.Stay); err != nil || stay.Patient == patient {
		return err
	}
	return a.enter(ctx, entry, "reassign stay", func(view *monitor.View) ([]clinical.Event, error) {
		events, err := a.rename(view, clinical.Reassign, "owner/"+rand.Text(), patient)
		if err != nil {
			return nil, err
		}
		census, err := a.live.Census(ctx, "")
		if err != nil {
			return nil, err
		}
		if open := openStayOf(census, patient); open.Open {
			return events, cmp.Or(a.audit.needWard(ctx, store.Access{Action: "reassign stay", Patient: patient, Ward: open.Ward}),
				entry.ask(fmt.Sprintf("this gives all that was charted here to %s", describe(open))))
		}
		if a.nameOnRecord(ctx, patient) == "" {
			events = append(events, clinical.Event{Time: view.Admitted, Patient: patient, Kind: clinical.Identity, Name: view.Name})
		}
		return events, entry.ask(fmt.Sprintf("this gives all that was charted here to patient number %s, who is in no bed at present", patient))
	})
}

func (a *Admissions) rename(view *monitor.View, kind clinical.Kind, id, to string) ([]clinical.Event, error) {
	admission, byHand := AdmissionByHand(view)
	if !byHand {
		return nil, conflict("only the numbers of a stay that was admitted by hand can be changed here, and an earlier change must be undone first")
	}
	e := clinical.Event{
		Time: after(view.Record.LastEntered(), a.hospital.Now()), Patient: view.Patient, Stay: admission.Stay, Kind: kind, Value: clinical.Word(to), ID: id,
	}
	if a.hospital.Catalogue.Check(&e) != nil {
		return nil, invalid("give the right number")
	}
	return []clinical.Event{e}, nil
}
