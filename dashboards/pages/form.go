package pages

import (
	"cmp"
	"crypto/rand"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/dashboards/gateway"
	"github.com/wardcast/wardcast/monitor"
)

// A field takes one variable's value, in the hospital's unit.
type field struct {
	Code, Label, Unit, Value string
	Name                     string   // in the form; Code unless the form has the variable twice
	Choices                  []string // if any, the only values
	Prose                    bool     // free text, and not a number
	Note                     string   // shown under the field
	Wrong                    bool     // the last attempt to save failed here
}

func (s *Site) newField(code string) field {
	f := field{Code: code, Name: code, Label: s.hospital.Catalogue.Label(code)}
	if v := s.hospital.Catalogue.Find(code); v != nil {
		f.Unit, f.Choices = s.hospital.Units().Of(code, v.Unit), slices.Sorted(maps.Keys(v.Words))
	}
	if code == "consciousness" {
		f.Choices = []string{"A", "C", "V", "P", "U"}
	}
	return f
}

// typed returns the field as it was posted. Its unit is the one that the person saw beside it.
func (f field) typed(r *http.Request) field {
	f.Value, f.Unit = typedText(r, f.Name), cmp.Or(r.PostFormValue("unit."+f.Name), f.Unit)
	return f
}

func typedText(r *http.Request, name string) string { return strings.TrimSpace(r.PostFormValue(name)) }

// parseTyped reads a value as people type it.
func parseTyped(text string) clinical.Value {
	if whole, decimals, _ := strings.Cut(text, ","); len(decimals) == 1 || len(decimals) == 2 {
		text = whole + "." + decimals // some keypads have only a comma; "1,200" stays ambiguous, and is refused
	}
	return clinical.ParseValue(text)
}

// observations returns the values of the fields that are filled.
func observations(fields []field) (events []clinical.Event) {
	for _, f := range fields {
		if f.Value != "" {
			events = append(events, clinical.Event{Kind: clinical.Observation, Code: f.Code, Unit: f.Unit, Value: parseTyped(f.Value)})
		}
	}
	return events
}

// formTime reads a field as a time in the hospital's zone, or with its own
// offset. It returns the zero time for an empty field.
func (s *Site) formTime(r *http.Request, field string) (time.Time, error) {
	text := r.FormValue(field)
	if text == "" {
		return time.Time{}, nil
	}
	for _, layout := range []string{fieldTime, time.RFC3339} {
		if t, err := time.ParseInLocation(layout, text, s.hospital.Zone); err == nil {
			return t.In(s.hospital.Zone), nil
		}
	}
	return time.Time{}, invalid("%q is not a time such as 2026-03-01T14:30", text)
}

// An entryForm is what every form that changes a chart carries, with the result of the last attempt to save it.
type entryForm struct {
	ID      string // see gateway.Entry
	Patient string
	Seen    string // the state that the form shows, in the gateway's terms
	Do      string // which of a page's forms this is

	Problem string
	Query   gateway.Query
	Wrong   string // the code of the value that Problem is about
	typed   func(name string) string
}

// Typed returns what a field held in the attempt that failed, or else its first value.
func (f entryForm) Typed(name string, first any) any {
	if f.typed == nil {
		return first
	}
	return f.typed(name)
}

// newEntryForm returns one of a page's forms. If that one was posted and failed, it holds the cause and what was typed.
func newEntryForm(r *http.Request, do, patient, seen string, failure error) entryForm {
	f := entryForm{ID: rand.Text(), Patient: patient, Seen: seen, Do: do}
	if failure == nil || r.PostFormValue("do") != do {
		return f
	}
	f.Problem, f.typed = failure.Error(), r.PostFormValue
	f.Query, _ = errors.AsType[gateway.Query](failure)
	wrong, _ := errors.AsType[gateway.ValueError](failure)
	f.Wrong = wrong.Code
	if gateway.Status(failure) != http.StatusConflict { // the entry may have been saved after all, and must not be saved twice
		f.ID = cmp.Or(r.PostFormValue("entry"), f.ID)
	}
	return f
}

// entryOf returns what a posted entryForm carried.
func entryOf(r *http.Request) gateway.Entry {
	return gateway.Entry{
		Stay: r.PathValue("stay"), Patient: r.PostFormValue("patient"), ID: r.PostFormValue("entry"), Confirmed: gateway.Query(r.PostFormValue("confirmed")),
	}
}

// A formPage draws a page of forms, given why the one that was posted failed, if one did.
type formPage func(r *http.Request, failure error) (view, error)

func (draw formPage) blank(r *http.Request) (view, error) { return draw(r, nil) }

// saving returns a page that saves a form and goes on to the address that save gives. If that fails, it draws the form again.
func (draw formPage) saving(save func(*http.Request) (next string, err error)) page {
	return func(r *http.Request) (view, error) {
		next, failure := save(r)
		if failure == nil {
			return view{redirect: next}, nil
		}
		v, err := draw(r, failure)
		v.status = gateway.Status(failure)
		return v, err
	}
}

// entryRoutes returns the pages on which people enter things by hand.
func (s *Site) entryRoutes() map[string]http.Handler {
	routes := map[string]http.Handler{"GET /stays/{stay}/sets": s.serve(s.allSets)}
	add := func(path string, draw formPage, save func(*http.Request) (string, error)) {
		routes["GET "+path], routes["POST "+path] = s.serve(draw.blank), s.serve(draw.saving(save))
	}
	add("/admit", s.admissionForm, s.admit)
	add("/stays/{stay}/observations", s.observationForm, s.observe)
	add("/stays/{stay}/sets/{set}", s.correctionForm, s.correct)
	add("/stays/{stay}/care", s.careForms, s.saveCare)
	add("/stays/{stay}/outcomes", s.outcomeForm, s.saveOutcome)
	add("/stays/{stay}/place", s.placeForms, s.savePlace)
	return routes
}

// presentStay returns the stay that an address names, as it now stands.
func (s *Site) presentStay(r *http.Request) (*monitor.View, error) {
	return s.gateway.Stays.Get(r.Context(), r.PathValue("stay"), time.Time{})
}

var errNoSuchForm = invalid("this page has no such form")
