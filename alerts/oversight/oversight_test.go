package oversight

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
)

var now = time.Date(2030, 1, 10, 0, 0, 0, 0, time.UTC)

// card is of a validated model with eight standard normal inputs, of which a leads.
func card() forecast.Card {
	c := forecast.Card{
		Validation: forecast.Validation{Passed: true}, Predictors: map[string][]string{"death": {"a"}},
		Thresholds: forecast.Thresholds{Warning: 0.1, Budget: 3},
	}
	for code := range strings.SplitSeq("abcdefgh", "") {
		input := forecast.Input{Code: code, Share: 1}
		for i := range 9 {
			input.Deciles = append(input.Deciles, distuv.UnitNormal.Quantile(float64(i+1)/10))
		}
		c.Inputs = append(c.Inputs, input)
	}
	return c
}

// hospital has stays whose readings are shifted by so many deviations; NaN leaves one out.
func hospital(stays int, shifts map[string]float64) Evidence {
	random, e := rand.New(rand.NewPCG(1, 2)), Evidence{Now: now, Model: "m"}
	for range stays {
		stay := Stay{Admitted: now.Add(-2 * clinical.Day), Latest: map[string]float64{}}
		for _, input := range card().Inputs {
			if x := random.NormFloat64() + shifts[input.Code]; !math.IsNaN(x) {
				stay.Latest[input.Code] = x
			}
		}
		e.Stays = append(e.Stays, stay)
	}
	return e
}

func TestUnvalidatedModelRunsInShadow(t *testing.T) {
	failed, unlearnt := card(), card()
	failed.Validation = forecast.Validation{Reason: "too few deaths"}
	unlearnt.BaseRates = []string{"p_deteriorate_24h"}
	for want, c := range map[string]forecast.Card{"did not validate: too few deaths": failed, "too few deteriorations": unlearnt} {
		v := Judge(c, Evidence{})
		if announced := v.Announcement(); !announced.Active || !strings.Contains(announced.Summary, want) {
			t.Errorf("announcement = %+v, want %q", announced, want)
		}
	}
}

func TestDriftedInputsPutAModelInShadow(t *testing.T) {
	for name, test := range map[string]struct {
		evidence Evidence
		want     string
	}{
		"the same patients":       {hospital(500, nil), ""},
		"somewhat sicker":         {hospital(500, map[string]float64{"a": 0.7, "b": 0.7, "c": -0.7}), ""},
		"too few to tell":         {hospital(fewestStays-1, map[string]float64{"a": 50}), ""},
		"one minor input":         {hospital(100, map[string]float64{"b": 50}), ""},
		"a leading input's unit":  {hospital(25, map[string]float64{"a": 50}), "(a higher)"},
		"a quarter of the inputs": {hospital(100, map[string]float64{"b": -3, "c": math.NaN()}), "(b lower, c missing)"},
	} {
		v := Judge(card(), test.evidence)
		if _, err := json.Marshal(v); err != nil || v.Shadow != (test.want != "") || !strings.Contains(strings.Join(v.Reasons, ""), test.want) {
			t.Errorf("%s: %v, %v; want %q", name, v.Reasons, err, test.want)
		}
	}
}

func TestShadowDoesNotFlap(t *testing.T) {
	e := hospital(2000, map[string]float64{"a": 1.2}) // just under half lie above the top decile
	if Judge(card(), e).Shadow {
		t.Error("should not enter shadow")
	}
	if e.Drifted = true; !Judge(card(), e).Shadow {
		t.Error("should not leave shadow")
	}
}

func TestFloodPutsAModelInShadow(t *testing.T) {
	judge := func(n int, change func(*alerts.Alert)) Verdict {
		a, e := alerts.Alert{Rule: alerts.Risk, Model: "m", Score: 0.2, Opened: now}, hospital(100, nil)
		change(&a)
		e.Alerts = slices.Repeat([]alerts.Alert{a}, n)
		return Judge(card(), e)
	}
	if v := judge(42, func(*alerts.Alert) {}); v.Shadow || v.Rate != 6 {
		t.Errorf("at twice the budget: rate %v, %v", v.Rate, v.Reasons)
	}
	if !judge(140, func(a *alerts.Alert) { a.Muted = alerts.MutedShadow }).Shadow {
		t.Error("20 per 100 patient-days is a flood, paged or not")
	}
	for name, change := range map[string]func(*alerts.Alert){
		"another model's": func(a *alerts.Alert) { a.Model = "old" },
		"history":         func(a *alerts.Alert) { a.Muted = alerts.MutedHistory },
		"long ago":        func(a *alerts.Alert) { a.Opened = now.Add(-2 * Window) },
		"a ward's choice": func(a *alerts.Alert) { a.Score = 0.06 },
	} {
		if judge(140, change).Shadow {
			t.Errorf("%s alerts were held against the model", name)
		}
	}
}

func TestScorecard(t *testing.T) {
	stay := func(outcome clinical.Outcome, risks ...float64) Ended { // three days long, with a forecast each day
		record := clinical.NewRecord("p")
		record.Apply(clinical.Event{Time: now, Stay: "s", Kind: clinical.Admit, Ward: "a"})
		record.Apply(clinical.Event{Time: now.Add(3 * clinical.Day), Stay: "s", Kind: clinical.Discharge, Value: clinical.Word(string(outcome))})
		e := Ended{Chart: record.Chart("s")}
		for day, p := range risks {
			e.Forecasts = append(e.Forecasts, forecast.Forecast{
				Model: "m", AsOf: now.Add(time.Duration(day) * clinical.Day), Risk: forecast.Risk{Death: p, Deteriorate24h: p},
				RemainingP10: 1, RemainingP50: 3, RemainingP90: 10 * p,
			})
		}
		return e
	}
	stays := []Ended{stay(clinical.Died, 0, 0.5, 0.9, 1), stay(clinical.Alive, 0.7, 0.1, 0.1), stay(clinical.Alive)}
	s := Score("m", stays)
	got := []float64{
		float64(s.Stays), s.Death.Expected, s.Death.AUROC.Value, s.Death.Brier.Value, s.StayMAE.Value, s.StayCover80.Value,
		float64(s.Deteriorate24h.Forecasts), float64(s.Deteriorate24h.Observed),
	}
	want := []float64{2, 0.6, 1, (0.25 + 0.01) / 2, 1, 0.5, 6, 1}
	if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-9 }) {
		t.Errorf("got %v, want %v", got, want)
	}
	empty := Score("another", stays)
	if _, err := json.Marshal(empty); err != nil || empty.Stays != 0 {
		t.Errorf("another model's scorecard: %+v, %v", empty, err)
	}
}
