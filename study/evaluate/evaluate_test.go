package evaluate

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/ingest"
)

// charts reads lines of "stay hours kind code value ward level", with _ for an
// empty field. A stay's first letter is its patient.
func charts(t *testing.T, lines string) []*clinical.Chart {
	t.Helper()
	text := "patient,stay,time,kind,code,value,ward,level\n"
	for line := range strings.Lines(strings.TrimSpace(lines)) {
		f := append(strings.Fields(line), "", "", "", "")[:7]
		hours, _ := time.ParseDuration(f[1] + "h")
		f[1] = time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC).Add(hours).Format(time.RFC3339)
		text += strings.ReplaceAll(f[0][:1]+","+strings.Join(f, ","), ",_", ",") + "\n"
	}
	var batch ingest.Batch
	if err := new(ingest.Reader).Read(strings.NewReader(text), "test", ingest.Table, &batch); err != nil || len(batch.Rejections) > 0 {
		t.Fatal(err, batch.Rejections)
	}
	var cohort clinical.Cohort
	for _, e := range batch.Events {
		cohort.Add(e)
	}
	return cohort.Charts()
}

// seer forecasts by the heart rate alone.
type seer struct{ chart *clinical.Chart }

const drug = "<b>drug"

func (s seer) Forecast(at time.Time) forecast.Forecast {
	p := latest(s.chart.Observed("heart_rate"), at) / 200
	return forecast.Forecast{
		Risk: forecast.Risk{Death: p, Deteriorate24h: p, Deteriorate7d: p}, ICU: &p,
		RemainingP10: 1, RemainingP50: 2, RemainingP90: 3, Drugs: map[string]float64{drug: p},
	}
}

func (s seer) Chances(at time.Time) forecast.Risk { return s.Forecast(at).Risk }

func (seer) NextIndicators(at time.Time) forecast.SliceForecast {
	return forecast.SliceForecast{From: at, To: at.Add(clinical.Week), Indicators: map[string]forecast.Band{"heart_rate": {P10: 70, P50: 90, P90: 110}}}
}

// Stay a dies just 24 hours after the first landmark, b moves to intensive care
// and leaves after the second, c has not ended, and d ends right at the first.
const ward = `
a 0 admit _ _ w ward
a 0 observation age 85
a 0 observation sex female
a 20 observation heart_rate 160
a 20 observation resp_rate 18
a 20 observation spo2 97
a 20 observation systolic_bp 120
a 23 drug <b>drug
a 30 observation heart_rate 140
a 48 discharge _ died
b 0 admit _ _ w ward
b 0 observation age 40
b 20 observation heart_rate 80
b 20 observation resp_rate 30
b 20 observation spo2 88
b 20 observation systolic_bp 120
b 49 transfer _ _ i icu
b 60 observation heart_rate 90
b 70 observation heart_rate 110
b 100 drug <b>drug
b 264 discharge _ alive
c 0 admit _ _ w ward
c 1 observation heart_rate 180
c 50 observation heart_rate 180
d 0 admit _ _ w ward
d 1 observation heart_rate 60
d 24 discharge _ alive`

func wardReport(t *testing.T) *Report {
	t.Helper()
	o := Options{Landmarks: []clinical.Span{clinical.Span(10 * clinical.Day), clinical.Span(clinical.Day)}}
	if err := o.settle(); err != nil {
		t.Fatal(err)
	}
	all := charts(t, ward)
	model, trial := subject{track: func(c *clinical.Chart) tracker { return seer{c} }}, trial{}
	cases, err := collect(t.Context(), all, o.Landmarks, model, withIndicators)
	if err != nil || trial.add(t.Context(), all, model) != nil {
		t.Fatal(err)
	}
	report := newReport(all, o)
	if err := report.score(t.Context(), cases, o); err != nil {
		t.Fatal(err)
	}
	report.Verdicts = trial.verdicts(o.Seed, true)
	return report
}

func TestTheGateSeesEventsBetweenTheLandmarks(t *testing.T) {
	// No landmark comes in the day before b's move, at 49 hours.
	if v := wardReport(t).Verdicts; len(v) != 1 || v[0].Events != 2 {
		t.Errorf("want a's death and b's move, got %+v", v)
	}
}

func TestFiguresWorkedOutOnPaper(t *testing.T) {
	r := wardReport(t)
	all := r.Groups[0]
	died, soon, week, icu := all.Events["p_death"], all.Events["p_deteriorate_24h"], all.Events["p_deteriorate_7d"], all.Events["p_icu"]
	counts := func(e *Event) []float64 { return []float64{float64(e.Forecasts), float64(e.Positives)} }
	for name, c := range map[string]struct{ got, want []float64 }{
		// The chances are 0.8 for a, 0.4 and then 0.55 for b, and 0.9 for c.
		"death":               {append(counts(died), died.AUROC.Value, died.Brier.Value, died.F1.Value), []float64{3, 1, 1, (0.04 + 0.16 + 0.3025) / 3, 2.0 / 3}},
		"24 hours, with c":    {append(counts(soon), soon.AUROC.Value), []float64{4, 1, 2.0 / 3}},
		"7 days, without c":   {counts(week), []float64{3, 2}},
		"intensive care":      {counts(icu), []float64{3, 1}},
		"NEWS2 ranks b first": {[]float64{float64(died.NEWS2.Forecasts), died.NEWS2.AUROC.Value, died.NEWS2.Lead.Value}, []float64{2, 0, 1}},
		"1, 10 and 1 days":    {[]float64{all.Stay.MAE.Value, all.Stay.ConstantMAE.Value, all.Stay.Cover80.Value}, []float64{10.0 / 3, 3, 2.0 / 3}},
		"drug":                {[]float64{all.Drugs[1].Brier.Value, all.Drugs[1].NoChangeBrier.Value}, []float64{(0.64 + 0.36 + 0.3025) / 3, 2.0 / 3}},
		"means of 140, 100":   {[]float64{all.Indicators[1].MAE.Value, all.Indicators[1].NoChangeMAE.Value, all.Indicators[1].Cover80.Value}, []float64{30, 20, 0.5}},
	} {
		if diff := cmp.Diff(c.want, c.got, cmpopts.EquateApprox(0, 1e-9)); diff != "" {
			t.Errorf("%s (-want +got)\n%s", name, diff)
		}
	}
	var groups []string
	for _, g := range r.Groups {
		groups = append(groups, fmt.Sprint(g.Name, " ", g.Forecasts))
	}
	if got, want := strings.Join(groups, ", "), "All 4, Week 1 3, Week 2 1, On a ward 3, In intensive care 1, Ward i 1, Ward w 3, Under 50 2, 80 and over 1, Female 1"; got != want || r.Open != 1 {
		t.Errorf("groups are %s, with %d open", got, r.Open)
	}
}

func TestEveryFormatCopesWithUndefinedFigures(t *testing.T) {
	r := wardReport(t)
	var text, page bytes.Buffer
	data, err := json.Marshal(r)
	if err != nil || r.WriteText(&text) != nil || r.WriteHTML(&page) != nil {
		t.Fatal("the report cannot be written", err)
	}
	var back Report
	if err := json.Unmarshal(data, &back); err != nil || !math.IsNaN(back.Groups[2].Events["p_death"].AUROC.Value) {
		t.Errorf("week 2 has one class, but its AUROC read back as a number (%v)", err)
	}
	if !strings.HasSuffix(text.String(), "2 stays had a deterioration within 24 hours of a forecast, and it takes 10 to validate.\n") {
		t.Errorf("the report does not end with its verdict:\n%s", &text)
	}
	for _, bad := range []string{"NaN", "Inf", "%!", "ZgotmplZ"} {
		if strings.Contains(text.String()+page.String(), bad) {
			t.Errorf("the report holds %q", bad)
		}
	}
	for _, bad := range []string{drug, "<script", "http:", "https:"} {
		if strings.Contains(page.String(), bad) {
			t.Errorf("the page holds %q", bad)
		}
	}
	for _, want := range []string{"&lt;b&gt;drug", "ROC curve, beside NEWS2", "Calibration", "Real and forecast days left", "1 of the 4 stays have not ended"} {
		if !strings.Contains(page.String(), want) {
			t.Errorf("the page lacks %q", want)
		}
	}
}

func TestFoldsKeepPatientsWhole(t *testing.T) {
	var lines string
	for _, stay := range []string{"a1", "a2", "a3", "b1", "b2", "c1"} {
		day := int(stay[1]) * 24
		lines += fmt.Sprintf("%s %d admit _ _ w ward\n%s %d discharge _ alive\n", stay, day, stay, day+5)
	}
	splits, err := crossSplits(charts(t, lines), Options{Folds: 3})
	if err != nil {
		t.Fatal(err)
	}
	held := map[string]int{}
	for _, s := range splits {
		held[s.held[0].Patient] = len(s.held)
		if len(s.fit)+len(s.held) != 6 {
			t.Errorf("a fold has %d and %d stays", len(s.fit), len(s.held))
		}
	}
	if !reflect.DeepEqual(held, map[string]int{"a": 3, "b": 2, "c": 1}) {
		t.Errorf("held out %v", held)
	}
	if _, err := crossSplits(charts(t, lines), Options{Folds: 4}); err == nil {
		t.Error("three patients made four folds")
	}
}
