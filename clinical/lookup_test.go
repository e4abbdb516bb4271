package clinical_test

import (
	"slices"
	"testing"
	"time"

	"github.com/wardcast/wardcast/clinical"
)

func TestInFilesTheLaterOfTwoPatientsGetsAQualifiedId(t *testing.T) {
	day := time.Date(2024, 3, 1, 0, 0, 0, 0, time.UTC)
	var cohort clinical.Cohort
	cohort.Add(clinical.Event{Time: day.Add(time.Hour), Patient: "a", Stay: "V1", Kind: clinical.Admit})
	cohort.Add(clinical.Event{Time: day, Patient: "b", Stay: "V1", Kind: clinical.Admit})
	for range 2 {
		var got []string
		for _, chart := range cohort.Charts() {
			got = append(got, chart.Patient, chart.Stay)
		}
		if want := []string{"b", "V1", "a", clinical.QualifyStay("V1", "a")}; !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
		cohort.Add(clinical.Event{Time: day.Add(2 * time.Hour), Patient: "a", Stay: "V1", Kind: clinical.Transfer, Ward: "east"})
	}
}
