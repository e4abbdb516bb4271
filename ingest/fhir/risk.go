package fhir

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"math"
	"regexp"
	"sync"
	"time"

	"github.com/wardcast/wardcast/clinical/result"
)

// RiskAssessment is the FHIR R4 resource, for any JSON encoder.
type RiskAssessment struct {
	Type       string       `json:"resourceType"`
	ID         string       `json:"id"`
	Identifier []identifier `json:"identifier,omitempty"`
	Status     string       `json:"status"`
	Method     concept      `json:"method"`
	Subject    Target       `json:"subject"`
	Encounter  Target       `json:"encounter,omitzero"`
	Occurrence string       `json:"occurrenceDateTime"`
	Prediction []prediction `json:"prediction,omitempty"`
}

// A Target is a reference to a Patient or an Encounter.
type Target struct {
	Reference  string     `json:"reference,omitempty"`
	Type       string     `json:"type"`
	Identifier identifier `json:"identifier,omitzero"`
}

type prediction struct {
	Outcome concept `json:"outcome"`
	// Probability is a percentage, as the standard defines it.
	Probability float64  `json:"probabilityDecimal"`
	Qualitative *concept `json:"qualitativeRisk,omitempty"`
	When        *period  `json:"whenPeriod,omitempty"`
}

// Assess returns a stay's forecast as a RiskAssessment, under the service's own ids.
// Unchecked says that its model is not yet checked on this hospital's patients.
func Assess(a result.Assessment, patient, stay string, asOf time.Time, unchecked bool) RiskAssessment {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %d", stay, a.Model, asOf.UnixMicro()))
	risk := assess(a, asOf, "")
	risk.ID, risk.Status, risk.Subject, risk.Encounter = hex.EncodeToString(sum[:16]), "final", refer("Patient", patient), refer("Encounter", stay)
	if unchecked {
		risk.Status, risk.Method.Text = "preliminary", risk.Method.Text+", not yet checked on this hospital's patients"
	}
	return risk
}

// assess fills in the forecast itself. Each prediction's outcome has the forecast's name, such as p_death, as its code.
func assess(a result.Assessment, asOf time.Time, method string) RiskAssessment {
	risk := RiskAssessment{Type: "RiskAssessment", Method: concept{Text: cmp.Or(method, "wardcast model "+a.Model)}, Occurrence: asOf.Format(time.RFC3339)}
	for _, c := range a.Chances {
		p := prediction{Outcome: concept{[]coding{{System: "urn:wardcast:forecast", Code: c.Code}}, c.Label}, Probability: math.Round(c.Chance*1e8) / 1e6}
		if c.Within > 0 {
			p.When = &period{risk.Occurrence, asOf.Add(c.Within).Format(time.RFC3339)}
		}
		if c.Code == result.Graded {
			grade := [...]string{"negligible", "low", "moderate", "high"}[min(max(a.Severity, 1), 4)-1]
			p.Qualitative = &concept{Coding: []coding{{System: terminology + "risk-probability", Code: grade}}}
		}
		risk.Prediction = append(risk.Prediction, p)
	}
	return risk
}

var validID = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z0-9.-]{1,64}$`) })

// refer names a resource by identifier, and also by id if ours can be one.
func refer(kind, id string) (t Target) {
	t.Type, t.Identifier.Value = kind, id
	if validID().MatchString(id) {
		t.Reference = kind + "/" + id
	}
	return t
}
