package feed

import (
	"cmp"
	"fmt"

	"github.com/wardcast/wardcast/clinical"
)

// checkOutcome completes the entry of a code that stands for an outcome. Its Name is one that no variable has.
func checkOutcome(where string, code *Code) error {
	name := clinical.OutcomeName(code.Outcome)
	if name == "" || code.Name != "" || code.Unit != "" {
		return fmt.Errorf("%s: an outcome has a name such as sepsis, and no variable or unit beside it", where)
	}
	code.Name, code.Outcome = "outcome/"+name, name
	return nil
}

// MappedOutcome returns the entry for the first of some codes and labels that the mapping takes for an outcome, or nil.
func (o *Output) MappedOutcome(names ...string) *Code {
	for _, name := range names {
		if code := o.Mapped(name); code != nil && code.Outcome != "" {
			return code
		}
	}
	return nil
}

// Answer reads whether an outcome happened. It is not ok if the text says neither yes nor no.
func (c *Code) Answer(text string) (happened, ok bool) {
	switch fold(cmp.Or(c.Values[fold(text)], text)) {
	case "y", "yes", "true", "1", "1.0", "x", "✓", "positive", "present":
		return true, true
	case "n", "no", "false", "0", "0.0", "none", "negative", "absent":
		return false, true
	}
	return false, false
}

// Outcome emits e as the outcome that its code stands for. One that did not
// happen withdraws any earlier version with its id.
func (o *Output) Outcome(e clinical.Event, code *Code, happened bool) {
	if !happened && !e.Retracted && e.ID == "" {
		o.Pass("no value")
		return
	}
	e.Kind, e.Code, e.Unit, e.Retracted = clinical.OutcomeEvent, code.Outcome, "", e.Retracted || !happened
	o.Emit(&e)
}

// readOutcome emits a reading whose code stands for an outcome. An observation's value says whether it happened.
func (o *Output) readOutcome(e clinical.Event, code *Code, text string) {
	happened, ok := code.Answer(text)
	switch {
	case e.Retracted || e.Kind == clinical.Drug || text == "":
		o.Outcome(e, code, true)
	case ok:
		o.Outcome(e, code, happened)
	default:
		err := fmt.Errorf("%q does not say whether %s happened: give it as yes or no under the code's values in the mapping", text, code.Outcome)
		o.reject(clinical.Unreadable, e.Patient, code.Outcome, err)
	}
}
