package clinical

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"time"
	"unicode/utf8"
)

// MaxText is the most bytes that any one field of an event may hold.
const MaxText = 512

// Events lie between these years, so that any two are less than a time.Duration apart.
const firstYear, lastYear = 1970, 2250

var firstTime, endTime = time.Date(firstYear, 1, 1, 0, 0, 0, 0, time.UTC), time.Date(lastYear+1, 1, 1, 0, 0, 0, 0, time.UTC)

// InYears reports whether an event may have this time.
func InYears(t time.Time) bool { return !t.Before(firstTime) && t.Before(endTime) }

// Check validates an event and rewrites it in the catalogue's names, units and
// spellings. A code that the catalogue lacks is a site's own, and is kept as it
// came. The error wraps ErrImplausible if all that is wrong is an impossible value.
func (c *Catalogue) Check(e *Event) error {
	e.Level, e.Kind = Level(strings.ToLower(string(e.Level))), Kind(strings.ToLower(string(e.Kind)))
	if err := e.checkFields(); err != nil {
		return err
	}
	if e.Retracted {
		return c.checkRetraction(e)
	}
	switch e.Kind {
	case Observation, Drug:
		return c.checkReading(e)
	case Admit:
		return nil
	case Transfer:
		return need(e.Ward != "" || e.Level != "" || e.Bed != "", "a transfer needs a ward")
	case Discharge:
		return e.checkOutcome()
	case Merge:
		e.Value = Word(e.Value.String())
		return need(!e.Value.IsZero(), "a merge needs the surviving patient as its value")
	case Renumber, Reassign:
		e.Value = Word(e.Value.String())
		return need(e.Stay != "" && !e.Value.IsZero(), "a "+string(e.Kind)+" event needs a stay, and the new id as its value")
	case OutcomeEvent:
		return e.checkNamedOutcome()
	case Unusable:
		v := c.Find(e.Code)
		if v != nil {
			e.Code, e.Value = v.Name, Word(e.Value.String())
		}
		return need(v != nil, "an unusable reading needs the code of a known variable")
	case Planned:
		return e.checkPlanned()
	case Identity:
		return need(e.Name != "", "an identity event needs a name")
	}
	return fmt.Errorf("kind is admit, transfer, discharge, observation, drug, outcome, planned, unusable, merge, renumber, reassign or identity, not %q", e.Kind)
}

var textFields = [...]string{"kind", "code", "unit", "value", "patient", "stay", "ward", "bed", "name", "id", "panel"}

// checkFields makes the checks that are the same for every kind of event.
func (e *Event) checkFields() error {
	for i, text := range [len(textFields)]string{string(e.Kind), e.Code, e.Unit, e.Value.Word(), e.Patient, e.Stay, e.Ward, e.Bed, e.Name, e.ID, e.Panel} {
		if text != "" && (len(text) > MaxText || !utf8.ValidString(text)) {
			return fmt.Errorf("%s must be UTF-8 text of at most %d bytes", textFields[i], MaxText)
		}
	}
	for _, t := range [...]time.Time{e.Time, e.Issued} {
		if !t.IsZero() && !InYears(t) {
			return fmt.Errorf("time %s is not between the years %d and %d", t.Format(time.RFC3339), firstYear, lastYear)
		}
	}
	switch x := e.Value.number; {
	case e.Patient == "":
		return errors.New("patient is missing")
	case e.Time.IsZero() && (!e.Retracted || e.ID == ""):
		return errors.New("time is missing")
	case e.Level != "" && e.Level != WardLevel && e.Level != ICU:
		return fmt.Errorf("level is ward or icu, not %q", e.Level)
	case math.IsNaN(x) || math.IsInf(x, 0):
		return fmt.Errorf("value %v is not a number", x)
	}
	return nil
}

func (c *Catalogue) checkRetraction(e *Event) error {
	if v := c.Find(e.Code); v != nil {
		e.Code = v.Name
	}
	switch {
	case e.Kind == Merge:
		return errors.New("a merge cannot be retracted")
	case e.ID == "" && e.Kind == Planned:
		return need(e.Stay != "" || !e.Due().IsZero(), "to cancel a planned admission, give its id, its stay or, as the value, when it is due")
	case e.ID == "" && e.Kind == OutcomeEvent:
		return e.checkNamedOutcome()
	case e.ID == "" && (e.Kind == Observation || e.Kind == Drug):
		return c.checkReading(e)
	}
	return need(e.ID != "" || e.Kind.IsMove(), "a retraction needs the id of the event that it withdraws")
}

func (c *Catalogue) checkReading(e *Event) error {
	v := c.Find(e.Code)
	known := v != nil && (v.Group == DrugGroup) == (e.Kind == Drug) // potassium is both measured and given
	if known {
		e.Code = v.Name
	}
	switch {
	case e.Code == "":
		return errors.New("code is missing")
	case e.Retracted && e.Value.IsZero():
		e.Unit = ""
		return nil
	case e.Kind == Observation && e.Value.IsZero():
		return fmt.Errorf("%s has no value", e.Code)
	case !known || e.Kind == Drug:
		return nil
	}
	value, err := v.Convert(e.Value, e.Unit)
	if err == nil {
		e.Value, e.Unit = value, v.Unit
	}
	return err
}

func (e *Event) checkNamedOutcome() error {
	e.Code, e.Value = OutcomeName(e.Code), Value{}
	return need(e.Code != "", "an outcome needs a code that names it, such as sepsis")
}

func (e *Event) checkOutcome() error {
	switch outcome := Outcome(strings.ToLower(e.Value.Word())); outcome {
	case Alive, Died, Transferred:
		e.Value = Word(string(outcome))
		return nil
	}
	return fmt.Errorf("a discharge's value is alive, died or transferred, not %q", e.Value)
}

func need(ok bool, otherwise string) error {
	if ok {
		return nil
	}
	return errors.New(otherwise)
}
