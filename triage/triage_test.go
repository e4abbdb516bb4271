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

func TestAChartFillsInWhatWasKnownAtAdmission(t *testing.T) {
	record, start := clinical.NewRecord("p"), time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)
	record.Apply(clinical.Event{Time: start, Patient: "p", Stay: "s", Kind: clinical.Admit, Ward: "w", Level: clinical.WardLevel})
	for code, hours := range map[string]time.Duration{"crp": 1, "sodium": 1, "heart_rate": 3, "resp_rate": 72, "age": 96} {
		record.Apply(clinical.Event{Time: start.Add(hours * time.Hour), Patient: "p", Stay: "s", Kind: clinical.Observation, Code: code, Value: clinical.ParseValue(">50")})
	}
	grade := must(triage.Open("testdata/crabns-1.json"))(t)
	for hours, want := range map[time.Duration]triage.Findings{2: {"protein_content": ">50"}, 500: {"age": ">50", "heart_rate": ">50", "protein_content": ">50"}} {
		got := grade.FromChart(record.Chart("s"), start.Add(hours*time.Hour))
		if !reflect.DeepEqual(got.Findings, want) || !got.Times["protein_content"].Equal(start.Add(time.Hour)) || !got.Until.Equal(start.Add(min(hours, 24)*time.Hour)) {
			t.Errorf("after %d hours: got %+v", hours, got)
		}
	}
	prognosis := must(triage.Open("testdata/madrid-1.json"))(t)
	if out := prognosis.FromChart(record.Chart("s"), start.Add(60*clinical.Day)).RuledOut; len(out) != 1 || len(out[table.StayDays]) != 2 {
		t.Errorf("on day 60, these are ruled out: %v", out)
	}
}

// edgeCases die if their CRP is over 100, and had intensive care and insulin if so.
func edgeCases() *table.Table {
	var rows []table.Findings
	for i := range 400 {
		crp := 91 + i%20
		died := map[bool]string{true: "yes", false: "no"}[crp > 100]
		rows = append(rows, table.Findings{"crp": fmt.Sprint(crp), "died": died, "icu": died, "drug_insulin": died})
	}
	return table.Of(rows...)
}

func TestADrugThatAnEndedStayNeverHadIsRuledOut(t *testing.T) {
	start, record := time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC), clinical.NewRecord("p")
	record.Apply(clinical.Event{Time: start, Patient: "p", Stay: "s", Kind: clinical.Admit})
	record.Apply(clinical.Event{Time: start.Add(clinical.Day), Patient: "p", Stay: "s", Kind: clinical.Discharge, Value: clinical.Word("alive")})
	m := must(triage.Fit(t.Context(), edgeCases(), triage.Options{Method: triage.Madrid}))(t)
	if out := m.FromChart(record.Chart("s"), start.Add(clinical.Week)).RuledOut; fmt.Sprint(out["drug_insulin"]) != "[yes]" {
		t.Errorf("these are ruled out: %v", out)
	}
}

func TestABoundFallsOnItsOwnSideOfAnEdge(t *testing.T) {
	chance := func(m *triage.Model, name, value string) float64 {
		return must(m.Predict(triage.Findings{name: value}))(t).Outcomes[0].Chances[1]
	}
	// The same edge, learned from a table that holds the bound itself.
	bounded := edgeCases().With("crp", func(row int) string { return map[bool]string{true: ">100", false: "100"}[row%20 >= 10] })
	for _, cases := range []*table.Table{edgeCases(), bounded} {
		for _, o := range []triage.Options{{Method: triage.Madrid}, {Method: triage.ISW, Target: "died"}} {
			m := must(triage.Fit(t.Context(), cases, o))(t)
			for value, high := range map[string]bool{">100": true, "> 100": true, "＞100": true, "101": true, "100": false, "≤100": false, "<100": false} {
				if got := chance(m, "crp", value); got > 0.5 != high {
					t.Errorf("%s gives %.2f for a CRP of %s", o.Method, got, value)
				}
			}
		}
	}
	for file, pairs := range map[string][][3]string{
		"madrid": {{"heart_rate", ">100", "101"}, {"heart_rate", "≥100", "101"}, {"heart_rate", "<60", "59"}, {"age", ">=80", "80"}, {"age", "<80", "79"}},
		"crabns": {{"age", ">70", "71"}, {"resp_rate", "<20", "19"}, {"protein_content", ">24.1", "25"}},
	} {
		m := must(triage.Open("testdata/" + file + "-1.json"))(t)
		for _, p := range pairs {
			if got, want := chance(m, p[0], p[1]), chance(m, p[0], p[2]); got != want {
				t.Errorf("%s: %s %s gives %v, and %s gives %v", file, p[0], p[1], got, p[2], want)
			}
		}
	}
}

func TestNotSoFarIsNotNever(t *testing.T) {
	for _, o := range []triage.Options{{Method: triage.Madrid}, {Method: triage.ISW, Target: "died", Inputs: []string{"icu"}}} {
		m := must(triage.Fit(t.Context(), edgeCases(), o))(t)
		unasked := must(m.Predict(nil))(t)
		for _, f := range m.Fields() {
			if !table.IsOutcome(f.Name) {
				continue
			}
			no, yes := must(m.Predict(triage.Findings{f.Name: "no"}))(t), must(m.Predict(triage.Findings{f.Name: "yes"}))(t)
			if !reflect.DeepEqual(no.Outcomes, unasked.Outcomes) || len(no.Notes) != 1 || yes.Outcomes[0].Chances[1] < 0.8 {
				t.Errorf("%s, %s: no gives %+v, and yes %+v", o.Method, f.Name, no, yes)
			}
		}
		var out strings.Builder
		if err := m.WritePredictions(&out, table.Of(table.Findings{"icu": "no"}, table.Findings{"icu": ""})); err != nil {
			t.Fatal(err)
		}
		if lines := strings.Split(out.String(), "\n"); lines[1] != lines[2] {
			t.Errorf("%s: in a table, no differs from unknown:\n%s", o.Method, &out)
		}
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
