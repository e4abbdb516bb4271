package gateway

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/clinical"
)

// Rules returns the alert settings in force.
func (h *Hospital) Rules() alerts.Rules { return h.settings.Settings().Rules }

// Units returns those in which people read and type values.
func (h *Hospital) Units() clinical.Units { return h.Rules().Units }

// NEWS2Window returns how far back a score reaches, on the ward where a patient was at some moment.
func (h *Hospital) NEWS2Window(chart *clinical.Chart, at time.Time) time.Duration {
	return h.Rules().For(chart.PlaceAt(at).Ward).NEWS2.Window.Duration()
}

// A ValueError says in plain words what is wrong with a variable's value.
type ValueError struct{ Code, Reason string }

func (e ValueError) Error() string { return e.Reason }

// Convert returns a value that a person gave, in the catalogue's unit or spelling. Its error is a [ValueError].
func (h *Hospital) Convert(v *clinical.Variable, value clinical.Value, unit string) (clinical.Value, error) {
	converted, err := v.Convert(value, unit)
	if err == nil {
		return converted, nil
	}
	_, numeric := value.Float()
	reason := strings.Replace(err.Error(), v.Name, v.Label, 1) // about a unit, which only a program can get wrong
	switch {
	case value.IsZero():
		reason = v.Label + " has no value"
	case len(v.Words) > 0:
		reason = fmt.Sprintf("%s is one of %s, not “%s”", v.Label, strings.Join(slices.Sorted(maps.Keys(v.Words)), ", "), value)
	case !numeric:
		reason = fmt.Sprintf("%s needs a number, not “%s”", v.Label, value)
	case errors.Is(err, clinical.ErrImplausible):
		units := h.Units()
		reason = fmt.Sprintf("%s %s is not possible. It must be from %s to %s", v.Label, strings.TrimSpace(value.String()+" "+clinical.SpellUnit(unit)),
			units.Amount(v.Name, clinical.Number(v.Plausible.Low)), units.Write(v.Name, clinical.Number(v.Plausible.High), v.Unit))
	}
	return clinical.Value{}, refusal{ValueError{v.Name, reason}, http.StatusUnprocessableEntity}
}

// contradictions describes the values of one set that are unlikely both to be right.
func (h *Hospital) contradictions(set []clinical.Event) (found []string) {
	units := h.Units()
	for _, a := range set {
		for _, b := range set {
			if a.Time.Equal(b.Time) && contradicts(a, b) {
				found = append(found, fmt.Sprintf("%s is %s, but %s is %s",
					h.Catalogue.Label(a.Code), units.Write(a.Code, a.Value, a.Unit), h.Catalogue.Label(b.Code), units.Write(b.Code, b.Value, b.Unit)))
			}
		}
	}
	return found
}

func contradicts(a, b clinical.Event) bool {
	x, _ := a.Value.Float()
	y, _ := b.Value.Float()
	switch word := a.Value.Word(); a.Code + " " + b.Code {
	case "oxygen oxygen_flow":
		return (word == "air") == (y > 0)
	case "oxygen fio2":
		return (word == "air") == (y > 21)
	case "consciousness gcs":
		return word == "A" && y < 13 || word != "A" && y == 15 || word == "U" && y > 8 || word == "P" && y > 12
	case "diastolic_bp systolic_bp", "diastolic_bp mean_bp", "mean_bp systolic_bp":
		return x >= y
	}
	return false
}
