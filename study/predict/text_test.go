package predict

import (
	"strings"
	"testing"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
)

func TestAnExplanationIsInTheHospitalsUnits(t *testing.T) {
	units, _ := clinical.Standard().Units("si", nil)
	var text strings.Builder
	err := Explanation(&text, "s", forecast.Explanation{
		Factors: []forecast.Factor{{Code: "creatinine", Value: "4.75005655", Was: "1", Unit: "mg/dL", Effect: forecast.Effect{Death: 0.1}}},
		Missing: []forecast.Gap{{Code: "hemoglobin", Unit: "g/dL", Expected: forecast.Band{P10: 10, P90: 14}}},
	}, units)
	if got := text.String(); err != nil || !strings.Contains(got, "420 µmol/L, was 88.42") || !strings.Contains(got, "100 to 140 g/L") {
		t.Errorf("%v:\n%s", err, got)
	}
}
