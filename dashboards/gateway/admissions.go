package gateway

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/monitor"
	"github.com/wardcast/wardcast/store"
)

// Admissions admits, moves and discharges patients by hand, where no feed does.
type Admissions struct {
	*entries
	live liveWards
}

// moveMark begins the ID of a move that a person entered.
const moveMark = "move/"

func moveID(entry Entry) string { return moveMark + cmp.Or(entry.ID, rand.Text()) + "/" }

// An Admission is a patient's arrival. Without a Patient or Stay number, a provisional one is made.
type Admission struct {
	Patient, Stay, Name string
	clinical.Place
	Time     time.Time // now if zero
	Age, Sex clinical.Value
}

// Admit opens a stay, and returns its id. The entry names no stay.
func (a *Admissions) Admit(ctx context.Context, entry Entry, in Admission) (string, error) {
	if err := cmp.Or(a.audit.Need(ctx, access.TendPatients), entry.check()); err != nil {
		return "", err
	}
	if in.Ward == "" || in.Name == "" {
		return "", invalid("give the patient's name, or a description, and the ward")
	}
	audited := store.Access{Action: "admit", Ward: in.Ward}
	if err := a.audit.needWard(ctx, audited); err != nil {
		return "", err
	}
	entry.ID = cmp.Or(entry.ID, rand.Text())
	id := moveID(entry)
	in.Patient = cmp.Or(in.Patient, clinical.Provisional(id))
	in.Stay = cmp.Or(in.Stay, clinical.Provisional(id+in.Patient))
	defer a.awaitTurn(in.Patient)()

	if held, err := unpacked(a.stays.live.Stay(ctx, in.Stay)); err == nil {
		switch saved := held.Record.Entered(id); {
		case saved != nil && saved[0][0].Name == in.Name && saved[0][0].Ward == in.Ward && saved[0][0].Bed == in.Bed:
			return held.Stay, nil
		case saved != nil:
			return "", errUsedID
		case !held.Admitted.IsZero() && !slices.Contains(held.Record.Known(), in.Patient):
			return "", errTakenNumber
		}
	}
	events, err := a.admission(entry, in)
	if err != nil {
		return "", err
	}
	if err := a.checkArrival(ctx, entry, in); err != nil {
		return "", err
	}
	audited.Patient, audited.Stay = in.Patient, in.Stay
	if err := a.write(ctx, audited, events); err != nil {
		return "", err
	}
	census, _ := a.live.Census(ctx, in.Ward) // the stay may have got another id; if this fails, the number still leads to it
	return cmp.Or(openStayOf(census, in.Patient).Stay, in.Stay), nil
}

var errTakenNumber = conflict("that visit number belongs to another patient")

// admission returns the checked events of an admission. Age and sex make a set, so that they can be corrected.
func (a *Admissions) admission(entry Entry, in Admission) ([]clinical.Event, error) {
	now := a.hospital.Now()
	base := clinical.Event{Time: cmp.Or(in.Time, now), Issued: now, Patient: in.Patient, Stay: in.Stay}
	admit := base
	admit.Kind, admit.ID, admit.Name, admit.Ward, admit.Level, admit.Bed = clinical.Admit, moveID(entry), in.Name, in.Ward, in.Level, in.Bed
	if err := a.hospital.Catalogue.Check(&admit); err != nil {
		return nil, invalid("%w", err)
	}
	events := []clinical.Event{admit}
	for _, given := range []Change{{Code: "age", Value: in.Age}, {Code: "sex", Value: in.Sex}} {
		if given.Value.IsZero() {
			continue
		}
		v, e := a.hospital.Catalogue.Find(given.Code), base
		value, err := a.hospital.Convert(v, given.Value, v.Unit)
		if err != nil {
			return nil, err
		}
		e.Kind, e.Code, e.Value, e.Unit, e.ID = clinical.Observation, v.Name, value, v.Unit, clinical.SetFactID(entry.ID, v.Name)
		events = append(events, e)
	}
	return events, a.hospital.checkPast(admit.Time)
}

// checkArrival refuses a patient who is in hospital already, and queries a place or a number that may be mistyped.
func (a *Admissions) checkArrival(ctx context.Context, entry Entry, in Admission) error {
	census, err := a.live.Census(ctx, "")
	if err != nil {
		return err
	}
	switch open := openStayOf(census, in.Patient); {
	case open.Open && access.From(ctx).Sees(open.Ward):
		return conflict("that patient number is in hospital already: %s. Move them from their page", describe(open))
	case open.Open:
		return conflict("that patient number is in hospital already, outside your wards. Check it, or ask their ward to move them")
	}
	doubts := a.placeDoubts(ctx, census, "", in.Place)
	if name := a.nameOnRecord(ctx, in.Patient); name != "" && !strings.EqualFold(name, in.Name) {
		doubts = append(doubts, "that patient number is on record under another name")
	}
	if years, given := in.Age.Float(); given && years < 16 {
		doubts = append(doubts, "the patient is under 16, so the alerts for adults may be off")
	}
	return entry.ask(doubts...)
}

// nameOnRecord returns "" if the store cannot say: an admission does not wait for it.
func (a *Admissions) nameOnRecord(ctx context.Context, patient string) (name string) {
	ctx, cancel := context.WithTimeout(ctx, storePatience)
	defer cancel()
	a.progress.catchUp(ctx)
	events, _ := a.stays.store.Events(ctx, patient, time.Time{})
	for _, e := range events {
		name = cmp.Or(e.Name, name)
	}
	return name
}

func openStayOf(census []monitor.Summary, patient string) monitor.Summary {
	if i := slices.IndexFunc(census, func(s monitor.Summary) bool { return s.Patient == patient }); i >= 0 {
		return census[i]
	}
	return monitor.Summary{}
}

func describe(stay monitor.Summary) string {
	return strings.TrimSpace(fmt.Sprintf("%s, on %s %s", cmp.Or(stay.Name, stay.Patient), stay.Ward, stay.Bed))
}

// placeDoubts describes a ward that nothing else names, or a bed that another stay has.
func (a *Admissions) placeDoubts(ctx context.Context, census []monitor.Summary, stay string, to clinical.Place) []string {
	_, known := a.hospital.Capacity().Wards[to.Ward]
	known = known || slices.Contains(access.From(ctx).Wards, to.Ward)
	for _, other := range census {
		known = known || other.Ward == to.Ward
		if other.Ward == to.Ward && to.Bed != "" && strings.EqualFold(other.Bed, to.Bed) && other.Stay != stay {
			return []string{fmt.Sprintf("another patient is in bed %s on %s", to.Bed, to.Ward)}
		}
	}
	if !known {
		return []string{fmt.Sprintf("no other patient is on a ward called “%s”, and only staff who have that ward will see this one", to.Ward)}
	}
	return nil
}
