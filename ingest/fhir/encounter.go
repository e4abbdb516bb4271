package fhir

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wardcast/wardcast/clinical"
)

// stay returns the stay that an encounter is, or is part of. It returns "" where
// that is not known, which leaves an event to the stay that covers its time.
func (r *reader) stay(ref reference) string {
	key := r.resolve(ref, "Encounter")
	for range MaxDepth {
		encounter, ok := r.lookUp(key)
		switch {
		case encounter.notStay, !ok && r.Folder == "": // a service may have started after the encounter was sent
			return ""
		case encounter.parent == "":
			return idOf(key)
		}
		key = encounter.parent
	}
	return ""
}

// isStay tells an admission or a visit to the emergency department from an appointment.
func isStay(res *resource) bool {
	switch res.Class.Code {
	case "AMB", "HH", "VR", "FLD", "PRENC":
		return res.Hospitalization != nil
	}
	return true
}

// readEncounter emits a stay's course. An encounter that is part of another only adds its locations.
func (r *reader) readEncounter(res *resource) error {
	res.ID = cmp.Or(res.ID, res.Identifier.first().Value)
	if res.ID == "" {
		return errors.New("it has no id")
	}
	before, _ := r.lookUpStored(res.key())
	now := note{parent: r.resolve(res.PartOf.first(), "Encounter"), notStay: !isStay(res)}
	defer func() { r.remember(res.key(), now) }()
	if now.notStay || res.Status == "planned" && now.parent != "" {
		r.Pass("FHIR appointment")
		return nil
	}
	base, err := r.begin(res, "")
	if err != nil {
		return err
	}
	base.Stay = res.ID
	if now.parent != "" {
		base.Stay = cmp.Or(r.stay(res.PartOf.first()), idOf(now.parent))
	}
	if res.Status == "planned" {
		return r.readPlanned(res, base)
	}
	retract := func(part string) {
		e := base
		e.ID += part
		withdraw(&e, res)
		r.Emit(&e)
	}
	if res.isWithdrawn() {
		retract("/admit")
		retract("/planned")
		if now.parent != "" { // its moves belong to a stay that goes on
			for n := range max(before.moves, len(res.Location), 1) {
				retract("/move/" + strconv.Itoa(n))
			}
		}
		return nil
	}
	moves, err := r.moves(res, base, now.parent == "")
	if err != nil {
		return err
	}
	for _, e := range moves {
		r.Emit(&e)
	}
	now.moves = len(moves)
	if now.parent == "" {
		person := r.admitPerson(res, moves[0])
		now.ended = res.Status == "finished" || res.Status == "unknown" && res.Period.End != ""
		if now.ended {
			now.end, _ = r.time(res.Period.End)
			err = r.discharge(res, base, person)
		}
	}
	now.onLeave = res.Status == "onleave"
	if now.onLeave || before.onLeave && !now.ended {
		r.readLeave(base, moves, now.onLeave)
	}
	// A new version may have lost its end or its last locations. Only one that is dated can be ranked.
	if revised := res.Meta.VersionID != "" && res.Meta.VersionID != "1"; res.Meta.LastUpdated != "" {
		if !now.ended && (before.ended || revised) {
			retract("/discharge")
		}
		for n := max(now.moves, 1); n < before.moves || revised && n == now.moves; n++ {
			retract("/move/" + strconv.Itoa(n))
		}
	}
	return err
}

// readLeave notes a leave of absence, or its end, as of the Encounter's last update.
func (r *reader) readLeave(e clinical.Event, moves []clinical.Event, onLeave bool) {
	e.Time = cmp.Or(e.Issued, r.Now)
	if e.Time.IsZero() && len(moves) > 0 {
		e.Time = moves[len(moves)-1].Time
	}
	e.Kind, e.Code, e.Value = clinical.Observation, "on_leave", clinical.Word(strconv.FormatBool(onLeave))
	e.ID += "/leave"
	r.Emit(&e)
}

// admitPerson emits what is known of the patient, and remembers the admission for when more is.
func (r *reader) admitPerson(res *resource, admit clinical.Event) note {
	admission := clinical.Event{Time: admit.Time, Patient: admit.Patient, Stay: admit.Stay, ID: res.key(), Issued: admit.Issued}
	key := r.keyOf(res.Subject, "Patient")
	person, _ := r.lookUp(key)
	if strings.HasPrefix(key, "Patient?") { // the note under an identifier only leads to the Patient's
		key = person.parent
		person, _ = r.lookUp(key)
	}
	r.readPerson(admission, person)
	if key != "" {
		others := slices.DeleteFunc(slices.Clone(person.admissions), func(e clinical.Event) bool { return e.ID == admission.ID })
		const kept = 32
		person.admissions = slices.Concat(others[max(0, len(others)-kept):], []clinical.Event{admission})
		r.remember(key, person)
	}
	return person
}

func (r *reader) discharge(res *resource, e clinical.Event, person note) (err error) {
	if e.Time, err = r.time(res.Period.End); err != nil {
		return err
	}
	var outcome clinical.Outcome
	if res.Hospitalization != nil {
		codes, labels := res.Hospitalization.Disposition.names()
		for _, name := range append(codes, labels...) {
			outcome = cmp.Or(outcome, r.Sender.Outcome(name))
		}
	}
	if outcome == "" && !person.died.IsZero() && !person.died.After(e.Time.Add(time.Hour)) {
		outcome = clinical.Died
	}
	e.Kind, e.Value = clinical.Discharge, clinical.Word(string(cmp.Or(outcome, clinical.Alive)))
	e.ID += "/discharge"
	r.Emit(&e)
	return nil
}
