package config

import (
	"strings"
	"testing"
)

func TestUnitsAreASystemWithExceptions(t *testing.T) {
	for text, want := range map[string]string{
		"zone: UTC":                       "mg/dL mm[Hg]",
		"units: si":                       "umol/L kPa",
		"units: {system: si, pao2: mmHg}": "umol/L mmHg",
		"units:\n  creatinine: umol/L\n":  "umol/L mm[Hg]",
	} {
		units := mustLoad(t, text).Rules.Units
		if got := units.Of("creatinine", "mg/dL") + " " + units.Of("pao2", "mm[Hg]"); got != want {
			t.Errorf("%q gives %s, want %s", text, got, want)
		}
	}
	for text, want := range map[string]string{
		"units: metric":          `:1: units: "metric" is not si, us or catalogue`,
		"units: {creat: umol/L}": `"creat" is not a name in the catalogue`,
		"units: {glucose: kg}":   `not "kg"`,
		"units: [si]":            ":1: expected text",
	} {
		if _, err := loadText(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v, want %s", text, err, want)
		}
	}
}
