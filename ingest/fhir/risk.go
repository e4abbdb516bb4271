package fhir

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"math"
	"regexp"
	"sync"
	"time"
)

// Assessment is a forecast for one stay. Its chances are from 0 to 1.
type Assessment struct {
	Patient, Stay, Model string
	AsOf                 time.Time

	Death, Deteriorate24h, Deteriorate7d float64
	ICU                                  *float64 // nil if the model cannot know
	Severity                             int      // from 1 to 4
	Outcomes                             []OutcomeChance
	Unchecked                            bool // on this hospital's patients
}

// OutcomeChance is the chance of a named outcome within so many hours. Code is the forecast's name.
type OutcomeChance struct {
	Code, Name string
	Hours      int
	Chance     float64
}

// RiskAssessment is the FHIR R4 resource, for any JSON encoder.
type RiskAssessment struct {
	Type       string       `json:"resourceType"`
	ID         string       `json:"id"`
	Status     string       `json:"status"`
	Method     concept      `json:"method"`
	Subject    target       `json:"subject"`
	Encounter  target       `json:"encounter"`
	Occurrence string       `json:"occurrenceDateTime"`
	Prediction []prediction `json:"prediction"`
}

type target struct {
	Reference  string `json:"reference,omitempty"`
	Type       string `json:"type"`
	Identifier struct {
		Value string `json:"value"`
	} `json:"identifier"`
}

type prediction struct {
	Outcome concept `json:"outcome"`
	// Probability is a percentage, as the standard defines it.
	Probability float64  `json:"probabilityDecimal"`
	Qualitative *concept `json:"qualitativeRisk,omitempty"`
	When        *period  `json:"whenPeriod,omitempty"`
}

// Resource returns the forecast as a RiskAssessment. Each prediction's outcome
// has the forecast's name, such as p_death, as its code.
func (a Assessment) Resource() RiskAssessment {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %d", a.Stay, a.Model, a.AsOf.UnixMicro()))
	week := a.predict("p_deteriorate_7d", "Death, or a move to intensive care, within 7 days", a.Deteriorate7d, 7*24*time.Hour)
	grade := [...]string{"negligible", "low", "moderate", "high"}[min(max(a.Severity, 1), 4)-1]
	week.Qualitative = &concept{Coding: []coding{{System: "http://terminology.hl7.org/CodeSystem/risk-probability", Code: grade}}}
	predictions := []prediction{
		a.predict("p_death", "Death before this stay ends", a.Death, 0),
		a.predict("p_deteriorate_24h", "Death, or a move to intensive care, within 24 hours", a.Deteriorate24h, 24*time.Hour),
		week,
	}
	if a.ICU != nil {
		predictions = append(predictions, a.predict("p_icu", "A move to intensive care before this stay ends", *a.ICU, 0))
	}
	for _, o := range a.Outcomes {
		text := fmt.Sprintf("%s within %d hours", o.Name, o.Hours)
		predictions = append(predictions, a.predict(o.Code, text, o.Chance, time.Duration(o.Hours)*time.Hour))
	}
	status, method := "final", "wardcast model "+a.Model
	if a.Unchecked {
		status, method = "preliminary", method+", not yet checked on this hospital's patients"
	}
	return RiskAssessment{
		Type: "RiskAssessment", ID: hex.EncodeToString(sum[:16]), Status: status,
		Method:  concept{Text: method},
		Subject: refer("Patient", a.Patient), Encounter: refer("Encounter", a.Stay),
		Occurrence: a.AsOf.Format(time.RFC3339), Prediction: predictions,
	}
}

func (a Assessment) predict(name, text string, chance float64, within time.Duration) prediction {
	p := prediction{Outcome: concept{[]coding{{System: "urn:wardcast:forecast", Code: name}}, text}, Probability: math.Round(chance*1e8) / 1e6}
	if within > 0 {
		p.When = &period{a.AsOf.Format(time.RFC3339), a.AsOf.Add(within).Format(time.RFC3339)}
	}
	return p
}

var validID = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z0-9.-]{1,64}$`) })

// refer names a resource by identifier, and also by id if ours can be one.
func refer(kind, id string) (t target) {
	t.Type, t.Identifier.Value = kind, id
	if validID().MatchString(id) {
		t.Reference = kind + "/" + id
	}
	return t
}
