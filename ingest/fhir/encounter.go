package fhir

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"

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
	before, _ := r.lookUp(res.key())
	now := note{parent: r.resolve(res.PartOf.first(), "Encounter"), notStay: !isStay(res)}
	defer func() { r.remember(res.key(), now) }()
	if now.notStay || res.Status == "planned" {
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
	retract := func(part string) {
		e := base
		e.ID += part
		withdraw(&e, res)
		r.Emit(&e)
	}
	if res.Status == "entered-in-error" || res.Status == "cancelled" {
		retract("/admit")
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
			err = r.discharge(res, base, person)
		}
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

// moves returns the admission, if there is to be one, and then the transfers.
func (r *reader) moves(res *resource, base clinical.Event, admit bool) (moves []clinical.Event, err error) {
	for _, stop := range res.Location {
		if stop.Status == "planned" || stop.Status == "reserved" {
			continue
		}
		e := base
		if e.Time, err = r.time(cmp.Or(stop.Period.Start, res.Period.Start)); err != nil {
			return nil, err
		}
		if n := len(moves) - 1; n >= 0 && moves[n].Time.Equal(e.Time) { // ward, room and bed, listed apart
			e, moves = moves[n], moves[:n]
		}
		e.Kind = clinical.Transfer
		r.place(&e, res, stop.Location, stop.PhysicalType.code())
		moves = append(moves, e)
	}
	slices.SortStableFunc(moves, func(a, b clinical.Event) int { return a.Time.Compare(b.Time) })
	if admit {
		start, err := r.time(res.Period.Start)
		if res.Period.Start == "" && len(moves) > 0 {
			start = moves[0].Time
		} else if err != nil {
			return nil, err
		}
		for len(moves) > 1 && !moves[1].Time.After(start) {
			moves = moves[1:]
		}
		if len(moves) == 0 {
			moves = append(moves, base)
		}
		moves[0].Kind, moves[0].Time = clinical.Admit, start
	}
	for n := range moves {
		if moves[n].Kind == clinical.Admit {
			moves[n].ID += "/admit"
		} else {
			moves[n].ID += "/move/" + strconv.Itoa(n)
		}
	}
	return moves, nil
}

// place sets an event's ward, level and bed from a location and those that it is part of.
func (r *reader) place(e *clinical.Event, res *resource, ref reference, form string) {
	key := r.resolve(ref, "Location")
	location, _ := r.lookUp(key)
	if inner, ok := contained(res, ref); ok {
		location = r.noteLocation(inner)
	}
	location.name, location.form = cmp.Or(location.name, ref.Display, idOf(key), ref.Identifier.Value), cmp.Or(form, location.form)
	for range MaxDepth {
		if location.form != "bd" && location.form != "ro" {
			break
		}
		if e.Bed == "" || location.form == "bd" {
			e.Bed = location.name
		}
		key = location.parent
		location, _ = r.lookUp(key)
		location.name = cmp.Or(location.name, idOf(key))
	}
	if location.name != "" {
		e.Ward, e.Level = location.name, r.Sender.Level(location.name)
		if location.intensive {
			e.Level = clinical.ICU
		}
	}
}

func (r *reader) noteLocation(res *resource) note {
	location := note{parent: r.resolve(res.PartOf.first(), "Location"), form: res.PhysicalType.code()}
	var kinds []concept
	_, _ = json.Unmarshal(res.Name, &location.name, lenient), json.Unmarshal(res.Kinds, &kinds, lenient) // both may be absent
	location.intensive = slices.ContainsFunc(kinds, func(kind concept) bool {
		return slices.Contains([]string{"ICU", "PEDICU", "PEDNICU", "CCU"}, kind.code())
	})
	return location
}

// admitPerson emits what is known of the patient, and remembers the admission for when more is.
func (r *reader) admitPerson(res *resource, admit clinical.Event) note {
	admission := clinical.Event{Time: admit.Time, Patient: admit.Patient, Stay: admit.Stay, ID: res.key(), Issued: admit.Issued}
	key := r.resolve(res.Subject, "Patient")
	person, _ := r.lookUp(key)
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
