package evaluate

import (
	"testing"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast/train"
	"github.com/wardcast/wardcast/ingest"
	"github.com/wardcast/wardcast/internal/testenv"
)

func BenchmarkHeldOut(b *testing.B) {
	var batch ingest.Batch
	if err := new(ingest.Reader).ReadFiles(b.Context(), []string{testenv.Shared(b, "data/cohorts/physionet-train.csv.gz")}, &batch); err != nil {
		b.Fatal(err)
	}
	var cohort clinical.Cohort
	for _, e := range batch.Events {
		cohort.Add(e)
	}
	charts := cohort.Charts()
	model, err := train.Fit(b.Context(), charts[:300], train.Options{Quick: true})
	if err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		if _, err := HeldOut(b.Context(), model, charts, Options{}); err != nil {
			b.Fatal(err)
		}
	}
}
