package predict_test

import (
	"strings"
	"testing"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/study/predict"
)

func TestEachStepIsTheForecastAtThatMoment(t *testing.T) {
	m, err := forecast.Open("../../forecast/testdata/model-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	var cohort clinical.Cohort
	start := time.Date(2026, 1, 5, 7, 30, 0, 0, time.UTC)
	cohort.Add(clinical.Event{Time: start, Patient: "p", Stay: "s", Kind: clinical.Admit})
	for h := 3; h <= 60; h += 3 {
		cohort.Add(clinical.Event{
			Time: start.Add(time.Duration(h) * time.Hour), Patient: "p", Stay: "s", Kind: clinical.Observation, Code: "heart_rate", Value: clinical.Number(float64(70 + h)),
		})
	}
	rows := func(questions []predict.Question) []string {
		var out strings.Builder
		if err := predict.Table(t.Context(), &out, m, questions); err != nil {
			t.Fatal(err)
		}
		return strings.Split(strings.TrimSpace(out.String()), "\n")[1:]
	}
	steps := rows(predict.Steps(cohort.Charts(), 2*time.Hour))
	if len(steps) != 30 || !strings.HasSuffix(steps[0], ",2") || !strings.HasSuffix(steps[29], ",60") {
		t.Fatalf("%d rows, from %s", len(steps), steps[0])
	}
	for i, row := range steps {
		if alone := rows(predict.Questions(cohort.Charts(), new(clinical.Span(time.Duration(2*i+2)*time.Hour)))); alone[0] != row {
			t.Errorf("got %s, want %s", row, alone[0])
		}
	}
}
