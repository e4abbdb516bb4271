package alerts

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// A BedsideReview is what a person found when they saw the patient, and what they did.
type BedsideReview struct {
	Found string   `json:"found" doc:"deteriorating, unwell, expected, recovered or wrong_reading"`
	Did   []string `json:"did" doc:"One or more of observe, tests, treatment, senior, outreach, higher_care, goals and nothing"`
}

// A Choice is a fixed answer in a [BedsideReview].
type Choice struct{ Code, Label string }

// Choices is a list to choose from.
type Choices []Choice

// The choices of a review. Reports count their codes, so none may change its meaning.
var (
	Findings = Choices{
		{"deteriorating", "Deteriorating"},
		{"unwell", "Unwell, but stable"},
		{"expected", "As expected for this patient"},
		{"recovered", "Already recovered"},
		{"wrong_reading", "The reading was wrong"},
	}
	Measures = Choices{
		{"observe", "More frequent observations"},
		{"tests", "Tests ordered"},
		{"treatment", "Treatment started or changed"},
		{"senior", "Senior doctor called"},
		{"outreach", "Outreach or emergency team called"},
		{"higher_care", "Move to higher care arranged"},
		{"goals", "Goals of care discussed"},
		{didNothing, "Nothing was needed"},
	}
)

const didNothing = "nothing"

// Label returns a code's words, or "" if it is not a choice.
func (c Choices) Label(code string) string {
	if i := slices.IndexFunc(c, func(choice Choice) bool { return choice.Code == code }); i >= 0 {
		return c[i].Label
	}
	return ""
}

func (c Choices) String() string {
	codes := make([]string, len(c))
	for i, choice := range c {
		codes[i] = choice.Code
	}
	return strings.Join(codes, ", ")
}

// String writes the review for people: "Deteriorating. Tests ordered. Senior doctor called".
func (b *BedsideReview) String() string {
	parts := []string{Findings.Label(b.Found)}
	for _, code := range b.Did {
		parts = append(parts, Measures.Label(code))
	}
	return strings.Join(parts, ". ")
}

func (b *BedsideReview) check() error {
	switch {
	case b == nil || b.Found == "" || len(b.Did) == 0:
		return fmt.Errorf("%w: a review says what was found, and what was done", ErrInvalid)
	case Findings.Label(b.Found) == "":
		return fmt.Errorf("%w: what was found must be one of %s", ErrInvalid, Findings)
	case len(b.Did) > 1 && slices.Contains(b.Did, didNothing):
		return fmt.Errorf("%w: “%s” cannot go with something that was done", ErrInvalid, Measures.Label(didNothing))
	}
	for i, code := range b.Did {
		if Measures.Label(code) == "" || slices.Contains(b.Did[:i], code) {
			return fmt.Errorf("%w: what was done must be among %s, each once", ErrInvalid, Measures)
		}
	}
	return nil
}

// record adds a review to an alert, which may be resolved, and so have no episode.
func (w *Watch) record(e *episode, a Action, now time.Time) (notices []Notice) {
	var alert *Alert
	if e.live() {
		alert = &e.Alert
	} else {
		alert = &w.Past[slices.IndexFunc(w.Past, func(past Alert) bool { return past.ID == a.Alert })]
	}
	if alert.State == Open {
		notices = w.answer(e, Action{Kind: Ack, By: a.By}, now)
	}
	alert.Review = a.Review
	return append(notices, a.sign(alert.revise(Reviewed, now)))
}
