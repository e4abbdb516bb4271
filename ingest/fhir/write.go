package fhir

import (
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/clinical/result"
)

const (
	terminology = "http://terminology.hl7.org/CodeSystem/"
	// ownSystem is that of the identifier which repeats the id of each resource that we write.
	ownSystem = "urn:wardcast:result"
)

// Subject says whom a resource is about. Encounter is zero if the stay has no number.
type Subject struct{ Patient, Encounter Target }

// SubjectOf refers to a result's patient and visit. An id without an authority is the Patient's own id,
// as the reader took it, and any other is an identifier. A visit's is the Encounter's own id if the feed was FHIR.
func SubjectOf(r *result.Result, naming result.Naming) (s Subject) {
	patient, visit := naming.Patient(r), naming.Visit(r)
	s.Patient = target("Patient", patient, patient.Authority == "")
	if visit.Value != "" {
		fedAsFHIR := len(naming.Authorities) == 0 && (patient.Authority == "" || isURI(patient.Authority))
		s.Encounter = target("Encounter", visit, visit.Authority == "" && fedAsFHIR)
	}
	return s
}

func isURI(authority string) bool { return strings.Contains(authority, ":") }

func target(kind string, id result.Identifier, isOwnID bool) Target {
	t := Target{Type: kind}
	if isOwnID && validID().MatchString(id.Value) {
		t.Reference = kind + "/" + id.Value
		return t
	}
	t.Identifier.Value = id.Value
	switch {
	case isURI(id.Authority):
		t.Identifier.System = id.Authority
	case id.IsOID():
		t.Identifier.System = "urn:oid:" + id.Authority
	default:
		t.Identifier.Assigner.Display = id.Authority
	}
	return t
}

// A Resource is ready to be put at Path, which is "Type/id".
type Resource struct {
	Path string
	JSON []byte
	// Unchanged marks a reading that is still as first charted, in a set that has been corrected.
	Unchanged bool
}

type object = map[string]any

// Resources returns a result as an Observation for each reading or for the score, a RiskAssessment, or a Flag.
func Resources(r *result.Result, naming result.Naming, about Subject) (all []Resource) {
	w := writer{r, naming, about}
	switch r.Kind {
	case result.Observations:
		for _, reading := range r.Readings {
			all = append(all, encode("Observation", reading.ID, w.reading(reading)))
			all[len(all)-1].Unchanged = r.Status.Revises() && !reading.Status.Revises()
		}
	case result.Score:
		all = append(all, encode("Observation", r.ID, w.score()))
	case result.Forecast:
		risk := assess(*r.Forecast, r.Time.In(naming.Zone), r.Note)
		risk.ID, risk.Identifier, risk.Status = r.ID, []identifier{{System: ownSystem, Value: r.ID}}, statuses[r.Status]
		risk.Subject, risk.Encounter = about.Patient, about.Encounter
		all = append(all, encode(risk.Type, r.ID, risk))
	case result.Alert:
		all = append(all, encode("Flag", r.ID, w.flag()))
	}
	return all
}

func encode(kind, id string, resource any) Resource {
	return Resource{Path: kind + "/" + id, JSON: marshal(resource)}
}

func marshal(value any) []byte {
	data, _ := json.Marshal(value, json.Deterministic(true), lenient) // all of it is ours, or has been decoded before
	return data
}

var statuses = map[result.Status]string{
	result.Final: "final", result.Preliminary: "preliminary", result.Corrected: "amended", result.Withdrawn: "entered-in-error",
}

type writer struct {
	*result.Result
	result.Naming
	about Subject
}

func (w writer) time(t time.Time) string { return t.In(w.Zone).Format(time.RFC3339Nano) }

func (w writer) resource(kind, id, status string, category coding, code concept) object {
	res := object{
		"resourceType": kind, "id": id, "identifier": []identifier{{System: ownSystem, Value: id}}, "status": status,
		"category": []concept{{Coding: []coding{category}}}, "code": code, "subject": w.about.Patient,
	}
	if w.about.Encounter != (Target{}) {
		res["encounter"] = w.about.Encounter
	}
	return res
}

func (w writer) observation(id string, status result.Status, category string, code concept, at time.Time, value clinical.Value, unit string) object {
	res := w.resource("Observation", id, statuses[status], coding{System: terminology + "observation-category", Code: category}, code)
	res["effectiveDateTime"], res["issued"] = w.time(at), w.time(w.Issued)
	if x, isNumber := value.Float(); isNumber {
		amount := object{"value": x}
		if unit != "" {
			amount["unit"], amount["system"], amount["code"] = clinical.SpellUnit(unit), "http://unitsofmeasure.org", unit
		}
		if value.Comparator() != "" {
			amount["comparator"] = value.Comparator()
		}
		res["valueQuantity"] = amount
	} else if !value.IsZero() {
		res["valueCodeableConcept"] = concept{Text: value.Word()}
	}
	return res
}

func (w writer) reading(r result.Reading) object {
	v := w.Variable(r)
	code := concept{Text: v.Label}
	if len(v.LOINC) > 0 {
		code.Coding = append(code.Coding, coding{System: "http://loinc.org", Code: v.LOINC[0]})
	}
	code.Coding = append(code.Coding, coding{System: "urn:wardcast:variable", Code: v.Name})
	category := "exam"
	switch v.Group {
	case clinical.VitalGroup:
		category = "vital-signs"
	case clinical.LabGroup:
		category = "laboratory"
	}
	res := w.observation(r.ID, r.Status, category, code, r.Time, r.Value, r.Unit)
	res["performer"] = []reference{{Display: r.By}}
	return res
}

func (w writer) score() object {
	code := concept{Text: w.Label}
	if w.SNOMED() != "" {
		code.Coding = append(code.Coding, coding{System: "http://snomed.info/sct", Code: w.SNOMED()})
	}
	code.Coding = append(code.Coding, coding{System: "urn:wardcast:score", Code: w.Code})
	res := w.observation(w.ID, w.Status, "survey", code, w.Time, w.Total, "{score}")
	res["note"] = []object{{"text": w.Note}}
	return res
}

func (w writer) flag() object {
	status, during := "active", object{"start": w.time(w.Time)}
	if !w.Alert.Ended.IsZero() {
		status, during["end"] = "inactive", w.time(w.Alert.Ended)
	}
	if w.Status == result.Withdrawn {
		status = statuses[w.Status]
	}
	code := concept{[]coding{{System: "urn:wardcast:rule", Code: w.Code, Display: w.Label}}, w.Note}
	res := w.resource("Flag", w.ID, status, coding{System: terminology + "flag-category", Code: "clinical"}, code)
	priority := coding{System: "http://hl7.org/fhir/flag-priority-code", Code: "P" + strings.ToUpper(w.Alert.Priority[:1])} // PL, PM or PH
	res["period"] = during
	res["extension"] = []object{{"url": "http://hl7.org/fhir/StructureDefinition/flag-priority", "valueCodeableConcept": concept{Coding: []coding{priority}}}}
	return res
}

// ownID returns the id that we gave a resource, or "". A server that gives it another keeps ours as an identifier.
func (res *resource) ownID() string {
	for _, id := range res.Identifier {
		if result.KindOf(id.Value) != "" {
			return id.Value
		}
	}
	if result.KindOf(res.ID) != "" {
		return res.ID
	}
	return ""
}
