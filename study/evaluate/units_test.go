package evaluate

import (
	"strings"
	"testing"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/internal/metrics"
)

func TestErrorsAreGivenInTheHospitalsUnits(t *testing.T) {
	r := wardReport(t)
	one := metrics.Estimate{Value: 1, Low: 1, High: 1}
	r.Groups[0].Indicators = []Indicator{{}, {Code: "creatinine", MAE: one}, {Code: "temperature", MAE: one}}
	r.Units, _ = clinical.Standard().Units("si", map[string]string{"temperature": "°F"})
	var text strings.Builder
	if err := r.WriteText(&text); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"88.4", "µmol/L", "1.80", "°F"} {
		if !strings.Contains(text.String(), want) {
			t.Errorf("%s is not in:\n%s", want, &text)
		}
	}
}
