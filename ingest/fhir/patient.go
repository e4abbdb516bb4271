package fhir

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/wardcast/wardcast/clinical"
)

var errNotPatient = errors.New("its subject is not a patient")

// patient returns the id of a resource's subject.
func (r *reader) patient(res *resource) (string, error) {
	if inner, ok := contained(res, res.Subject); ok {
		if id := cmp.Or(r.number(inner), inner.Identifier.first().Value); id != "" {
			return id, nil
		}
		return "", errors.New("the patient that it contains has no identifier")
	}
	// We write an HL7 authority that has no system as the assigner. Without it, the number may be another patient's.
	id := res.Subject.Identifier
	if authority := id.Assigner.Display; authority != "" && id.System == "" && res.ownID() != "" && !strings.EqualFold(authority, r.Sender.Authority) {
		return id.Value + "@" + authority, nil
	}
	return r.patientAt(res.Subject)
}

// patientAt returns the Patient's id or, if the mapping names an authority, its identifier in that system.
func (r *reader) patientAt(ref reference) (string, error) {
	authority, key, id := r.Sender.Authority, r.resolve(ref, "Patient"), ref.Identifier
	if searched, ok := searched(ref, "Patient"); ok {
		id = searched
	}
	if key == "" && id.Value != "" {
		if known, ok := r.lookUp("Patient?" + id.System + "|" + id.Value); ok {
			return known.patient, nil
		}
	}
	switch {
	case id.Value != "" && (id.System == authority && authority != "" || key == "" && id.System == ""):
		return id.Value, nil
	case id.Value != "" && key == "":
		return id.Value + "@" + id.System, nil
	case key == "" && ref.Reference != "":
		return "", errNotPatient
	case key == "":
		return "", errors.New("its subject refers to no patient")
	case authority == "":
		return idOf(key), nil
	}
	if known, _ := r.lookUp(key); known.patient != "" {
		return known.patient, nil
	}
	return "", fmt.Errorf("its patient's identifier in %s is not known: send the Patient first, and replay this", authority)
}

// number returns a Patient's identifier in the mapping's system, or "".
func (r *reader) number(res *resource) string {
	for _, id := range res.Identifier {
		if id.System == r.Sender.Authority && id.System != "" {
			return id.Value
		}
	}
	return ""
}

// readPatient notes a person. Name, age and sex become events once there is an admission to date them.
func (r *reader) readPatient(res *resource) error {
	person := note{patient: cmp.Or(r.number(res), res.ID), name: nameOf(res), sex: res.Gender, birth: res.BirthDate}
	if person.patient == "" {
		return errors.New("it has no id")
	}
	person.died, _ = r.time(res.Deceased)
	before, _ := r.lookUp(res.key())
	person.admissions = before.admissions
	for _, id := range res.Identifier {
		alias := "Patient?" + id.System + "|" + id.Value
		person.codes = append(person.codes, alias)
		r.remember(alias, note{patient: person.patient, parent: res.key()})
	}
	r.remember(res.key(), person)
	updated, _ := r.time(res.Meta.LastUpdated)
	for _, admission := range person.admissions {
		if updated.After(admission.Issued) {
			admission.Issued = updated
		}
		r.readPerson(admission, person)
	}
	if len(person.admissions) == 0 && person.name != "" && !updated.IsZero() {
		r.Emit(&clinical.Event{Time: updated, Patient: person.patient, Kind: clinical.Identity, Name: person.name})
	}
	return r.readLinks(res, person.patient, cmp.Or(updated, time.Unix(0, 0).UTC()))
}

func (r *reader) readLinks(res *resource, patient string, at time.Time) error {
	for _, link := range res.Link {
		if link.Type != "replaced-by" && link.Type != "replaces" {
			continue
		}
		old := patient
		survivor, err := r.patientAt(link.Other)
		if err != nil {
			return err
		}
		if link.Type == "replaces" {
			old, survivor = survivor, old
		}
		r.Emit(&clinical.Event{Time: at, Patient: old, Kind: clinical.Merge, Value: clinical.Word(survivor)})
	}
	return nil
}

// readPerson emits a person's name, age and sex as of an admission.
func (r *reader) readPerson(e clinical.Event, person note) {
	id := e.ID
	if person.name != "" {
		r.Emit(&clinical.Event{Time: e.Time, Patient: e.Patient, Kind: clinical.Identity, Name: person.name, Issued: e.Issued})
	}
	if person.birth != "" {
		// A year or a month alone stands for its middle.
		birth := person.birth + "0000-07-15"[min(len(person.birth), len(time.DateOnly)):]
		if born, err := time.Parse(time.DateOnly, birth); err == nil {
			e.ID = id + "/age"
			r.Age(e, born)
		}
	}
	if person.sex == "female" || person.sex == "male" {
		e.Kind, e.Code, e.Value, e.ID = clinical.Observation, "sex", clinical.Word(person.sex), id+"/sex"
		r.Emit(&e)
	}
}

func nameOf(patient *resource) (best string) {
	var names []struct {
		Use    string   `json:"use"`
		Text   string   `json:"text"`
		Family string   `json:"family"`
		Given  []string `json:"given"`
	}
	_ = json.Unmarshal(patient.Name, &names, lenient) // a patient can be watched without a name
	for _, name := range names {
		if best == "" || name.Use == "official" {
			best = cmp.Or(strings.TrimSpace(strings.Join(name.Given, " ")+" "+name.Family), name.Text)
		}
	}
	return best
}
