package triage_test

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/ingest"
	"github.com/wardcast/wardcast/internal/testenv"
	"github.com/wardcast/wardcast/triage"
	"github.com/wardcast/wardcast/triage/mcdm"
	"github.com/wardcast/wardcast/triage/table"
)

func must[T any](value T, err error) func(testing.TB) T {
	return func(tb testing.TB) T {
		tb.Helper()
		if err != nil {
			tb.Fatal(err)
		}
		return value
	}
}

func tongji(t *testing.T) *table.Table {
	t.Helper()
	var batch ingest.Batch
	if err := new(ingest.Reader).ReadFiles(t.Context(), []string{testenv.Shared(t, "data/cohorts/tongji-train.csv.gz")}, &batch); err != nil {
		t.Fatal(err)
	}
	var cohort clinical.Cohort
	for _, e := range batch.Events {
		cohort.Add(e)
	}
	return table.FromCharts(cohort.Charts(), table.Snapshot{At: 2 * clinical.Day})
}

func TestOnTongji(t *testing.T) {
	cases := tongji(t)
	madrid := must(triage.CrossValidate(t.Context(), cases, triage.Options{Method: triage.Madrid}, 5))(t).Outcomes[0]
	if madrid.Accuracy.Value < 0.864 {
		t.Errorf("Madrid's accuracy is %v, under the paper's", madrid.Accuracy)
	}
	grade := must(triage.CrossValidate(t.Context(), cases, triage.Options{Method: triage.CRABNs}, 5))(t).Outcomes[0]
	if grade.Accuracy.Low < grade.Commoner {
		t.Errorf("CRABNs' accuracy is %v, and that of the commonest grade %.3f", grade.Accuracy, grade.Commoner)
	}
	eight := strings.Fields("sex age wbc lymphocytes lymphocytes_pct neutrophils neutrophils_pct nlr")
	study := must(mcdm.Run(t.Context(), cases, nil, mcdm.Options{Target: "died", Inputs: eight, Most: 4}))(t)
	for _, r := range study.Results[:2] {
		if r.AUC.Value < 0.9 {
			t.Errorf("MCDM's AUC, %s, is %v", r.Name, r.AUC)
		}
	}
}

func TestSameSeedSameModelAndItReadsBack(t *testing.T) {
	cases := tongji(t)
	for _, o := range []triage.Options{{Method: triage.Madrid}, {Method: triage.CRABNs}, {Method: triage.ISW, Target: "died", Inputs: []string{"age", "sex", "crp"}}} {
		var first, second bytes.Buffer
		m := must(triage.Fit(t.Context(), cases, o))(t)
		if m.Save(&first) != nil || must(triage.Fit(t.Context(), cases, o))(t).Save(&second) != nil || first.String() != second.String() {
			t.Fatalf("%s: two fits differ", o.Method)
		}
		var fitted, loaded strings.Builder
		if m.WritePredictions(&fitted, cases) != nil || must(triage.Load(&first))(t).WritePredictions(&loaded, cases) != nil || fitted.String() != loaded.String() {
			t.Errorf("%s: the saved model predicts otherwise", o.Method)
		}
	}
}

// Rows that repeat one another can be learned by heart; the second figure must not reward that.
func TestDuplicatesAreKeptOutOfTheSecondFigure(t *testing.T) {
	var rows []table.Findings
	for i := range 800 {
		n := i % 40
		rows = append(rows, table.Findings{"a": fmt.Sprint(n), "b": fmt.Sprint(n * 7 % 40), "y": fmt.Sprint(n * n * n % 41 % 2)})
	}
	o := triage.Options{Method: triage.ISW, Target: "y"}
	r := must(triage.CrossValidate(t.Context(), table.Of(rows...), o, 2))(t)
	if r.Outcomes[0].Accuracy.Value < 0.9 || r.Unseen.Accuracy.Value > 0.7 {
		t.Errorf("accuracy %v, and %v without duplicates", r.Outcomes[0].Accuracy, r.Unseen.Accuracy)
	}
	test := table.Of(rows[0], rows[1], table.Findings{"a": "99", "b": "1", "y": "1"})
	if r = must(triage.HeldOut(t.Context(), table.Of(rows...), test, o))(t); r.Outcomes[0].Rows != 3 || r.Unseen.Rows != 1 {
		t.Errorf("%d rows, of which %d unseen", r.Outcomes[0].Rows, r.Unseen.Rows)
	}
}

// The files in testdata were fitted to simulated stays, and must open in every release.
var saved = map[string]float64{"madrid": 0.3358, "crabns": 0.1436, "isw": 0.4519}

func TestSavedModelsOpen(t *testing.T) {
	for method, want := range saved {
		a := must(must(triage.Open("testdata/" + method + "-1.json"))(t).Predict(triage.Findings{"age": "85", "heart_rate": "135"}))(t)
		if got := a.Outcomes[0].Chances[1]; math.Abs(got-want) > 1e-4 {
			t.Errorf("%s gives %.4f, want %.4f", method, got, want)
		}
	}
}

func TestFillTakesOnlyWhatWasKnown(t *testing.T) {
	record, start := clinical.NewRecord("p"), time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)
	record.Apply(clinical.Event{Time: start, Patient: "p", Stay: "s", Kind: clinical.Admit, Ward: "w", Level: clinical.WardLevel})
	for i, code := range []string{"crp", "sodium", "age", "heart_rate"} {
		at := start.Add(time.Duration(i) * time.Hour)
		record.Apply(clinical.Event{Time: at, Patient: "p", Stay: "s", Kind: clinical.Observation, Code: code, Value: clinical.Number(100)})
	}
	got := must(triage.Open("testdata/crabns-1.json"))(t).Fill(record.Chart("s"), start.Add(2*time.Hour))
	if want := (triage.Findings{"age": "100", "protein_content": "100"}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
}

func FuzzLoad(f *testing.F) {
	for method := range saved {
		f.Add(must(os.ReadFile("testdata/" + method + "-1.json"))(f))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		m, err := triage.Load(bytes.NewReader(text))
		if err != nil {
			return
		}
		m.Describe()
		a, _ := m.Predict(triage.Findings{"age": "85"})
		for _, o := range a.Outcomes {
			if len(o.Chances) != len(o.States) || math.IsNaN(o.Chances[0]) {
				t.Errorf("the chances are %v", o.Chances)
			}
		}
	})
}
