// Package fhir reads FHIR R4 resources in JSON, alone, in Bundles or one a line,
// and writes replies to their senders and our own results.
package fhir

import (
	"cmp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// resource has the elements that are used of every type that is read. One pass
// decodes it, wherever resourceType stands.
type resource struct {
	Type string `json:"resourceType"`
	ID   string `json:"id"`
	Meta struct {
		VersionID   string       `json:"versionId"`
		LastUpdated string       `json:"lastUpdated"`
		Security    list[coding] `json:"security"`
	} `json:"meta"`
	Identifier list[identifier] `json:"identifier"`
	Status     string           `json:"status"`
	Subject    reference        `json:"subject"`
	Encounter  reference        `json:"encounter"`
	PartOf     list[reference]  `json:"partOf"`
	Contained  []jsontext.Value `json:"contained"`

	// Bundle
	Entry span `json:"entry"`

	// Patient and Location
	Name         jsontext.Value `json:"name"` // a list of names, or a string
	Gender       string         `json:"gender"`
	BirthDate    string         `json:"birthDate"`
	Deceased     string         `json:"deceasedDateTime"`
	PhysicalType concept        `json:"physicalType"`
	Kinds        jsontext.Value `json:"type"`
	Link         []struct {
		Other reference `json:"other"`
		Type  string    `json:"type"`
	} `json:"link"`

	// Encounter
	Class           coding     `json:"class"`
	Period          period     `json:"period"`
	Location        list[stop] `json:"location"`
	Hospitalization *struct {
		Disposition concept `json:"dischargeDisposition"`
	} `json:"hospitalization"`

	// Observation
	measured
	Component         []measured      `json:"component"`
	EffectiveDateTime string          `json:"effectiveDateTime"`
	EffectiveInstant  string          `json:"effectiveInstant"`
	EffectivePeriod   period          `json:"effectivePeriod"`
	Issued            string          `json:"issued"`
	Specimen          list[reference] `json:"specimen"`
	Focus             list[reference] `json:"focus"`
	BodySite          list[concept]   `json:"bodySite"`
	BasedOn           list[reference] `json:"basedOn"`

	// Condition and Procedure
	Verification      concept `json:"verificationStatus"`
	OnsetDateTime     string  `json:"onsetDateTime"`
	OnsetPeriod       period  `json:"onsetPeriod"`
	RecordedDate      string  `json:"recordedDate"`
	PerformedDateTime string  `json:"performedDateTime"`
	PerformedPeriod   period  `json:"performedPeriod"`

	// DiagnosticReport
	Results list[reference] `json:"result"`

	// MedicationAdministration and MedicationRequest
	Context             reference `json:"context"`
	Medication          concept   `json:"medicationCodeableConcept"`
	MedicationReference reference `json:"medicationReference"`
	Dosage              list[struct {
		Dose quantity `json:"dose"`
	}] `json:"dosage"`
	Intent            string `json:"intent"`
	DoNotPerform      bool   `json:"doNotPerform"`
	AuthoredOn        string `json:"authoredOn"`
	DosageInstruction []struct {
		Timing struct {
			Repeat struct {
				Bounds period `json:"boundsPeriod"`
			} `json:"repeat"`
		} `json:"timing"`
	} `json:"dosageInstruction"`
	DispenseRequest struct {
		Validity period `json:"validityPeriod"`
	} `json:"dispenseRequest"`
}

// stop is one of an Encounter's locations.
type stop struct {
	Location     reference `json:"location"`
	Status       string    `json:"status"`
	PhysicalType concept   `json:"physicalType"`
	Period       period    `json:"period"`
}

// measured is an Observation's code and value, or a component's.
type measured struct {
	Code     concept        `json:"code"`
	Quantity quantity       `json:"valueQuantity"`
	Concept  concept        `json:"valueCodeableConcept"`
	String   string         `json:"valueString"`
	Integer  jsontext.Value `json:"valueInteger"`
	Boolean  jsontext.Value `json:"valueBoolean"`
	Absent   *concept       `json:"dataAbsentReason"`
	Range    struct {
		Low  quantity `json:"low"`
		High quantity `json:"high"`
	} `json:"valueRange"`
	Ratio struct {
		Numerator   quantity `json:"numerator"`
		Denominator quantity `json:"denominator"`
	} `json:"valueRatio"`
	Interpretation list[concept] `json:"interpretation"`
}

type quantity struct {
	Value      jsontext.Value `json:"value"`
	Comparator string         `json:"comparator"`
	Unit       string         `json:"unit"`
	Code       string         `json:"code"`
}

func (q quantity) text() string {
	if len(q.Value) == 0 || q.Value.Kind() == 'n' {
		return ""
	}
	return q.Comparator + strings.Trim(string(q.Value), `"`)
}

type period struct {
	Start string `json:"start"`
	End   string `json:"end"`
}

type identifier struct {
	System   string `json:"system,omitempty"`
	Value    string `json:"value"`
	Assigner struct {
		Display string `json:"display"`
	} `json:"assigner,omitzero"`
}

type reference struct {
	Reference  string     `json:"reference,omitempty"`
	Identifier identifier `json:"identifier,omitzero"`
	Display    string     `json:"display,omitempty"`
}

type coding struct {
	System  string `json:"system,omitempty"`
	Code    string `json:"code,omitempty"`
	Display string `json:"display,omitempty"`
}

type concept struct {
	Coding []coding `json:"coding,omitempty"`
	Text   string   `json:"text,omitempty"`
}

// names returns a concept's codes and labels.
func (c concept) names() (codes, labels []string) {
	for _, coding := range c.Coding {
		codes = append(codes, coding.Code)
		if coding.Display != "" {
			labels = append(labels, coding.Display)
		}
	}
	if c.Text != "" {
		labels = append(labels, c.Text)
	}
	return codes, labels
}

func (c concept) code() string {
	if len(c.Coding) == 0 {
		return c.Text
	}
	return cmp.Or(c.Coding[0].Code, c.Text)
}

// list is an element that repeats in some types of resource, and not in others.
type list[T any] []T

func (l *list[T]) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if decoder.PeekKind() == '[' {
		return json.UnmarshalDecode(decoder, (*[]T)(l))
	}
	*l = make([]T, 1)
	return json.UnmarshalDecode(decoder, &(*l)[0])
}

func (l list[T]) first() (first T) {
	if len(l) > 0 {
		return l[0]
	}
	return first
}
