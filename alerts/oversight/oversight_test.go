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
		"too few to tell":         {hospital(FewestStays-1, map[string]float64{"a": 50}), ""},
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
	if v := judge(42, func(*alerts.Alert) {}); v.Shadow || *v.Rate != 6 {
		t.Errorf("at twice the budget: rate %v, %v", *v.Rate, v.Reasons)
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

func TestTooFewPatientsAreNotJudged(t *testing.T) {
	for patients, want := range map[int]Status{FewestStays - 1: TooFew, FewestStays: Over} {
		e := hospital(patients, nil)
		for _, stay := range e.Stays {
			stay.Latest[card().Inputs[0].Code] = 1e6
			e.Alerts = append(e.Alerts, slices.Repeat([]alerts.Alert{{Rule: alerts.Risk, Model: "m", Score: 0.2, Opened: now}}, 2)...)
		}
		v := Judge(card(), e)
		if v.Inputs[0].Status != want || v.RateStatus != want || (v.Rate == nil) != (want == TooFew) || v.Alerts != 2*patients {
			t.Errorf("%d patients: drift is %q, and %d alerts are %q", patients, v.Inputs[0].Status, v.Alerts, v.RateStatus)
		}
	}
}

func TestAProofExcusesOnlyWhatWasKnown(t *testing.T) {
	unvalidated, e := card(), hospital(100, nil)
	unvalidated.Validation.Passed = false
	shift := func(to float64) {
		for _, stay := range e.Stays {
			for code := range stay.Latest {
				stay.Latest[code] = to
			}
		}
	}
	shift(1e6)
	e.Proof = NewProof(unvalidated, e.Stays, now)
	if v := Judge(unvalidated, e); v.Shadow {
		t.Errorf("among the patients that it was proved on: %v", v.Reasons)
	}
	shift(-1e6)
	if !Judge(unvalidated, e).Shadow {
		t.Error("a new drift was excused")
	}
}

// followed returns a stay of three days, or an open one, with a forecast made at the start of each day.
func followed(id string, outcome clinical.Outcome, risks ...float64) Followed {
	record := clinical.NewRecord("p")
	record.Apply(clinical.Event{Time: now, Stay: id, Kind: clinical.Admit, Ward: "a"})
	if outcome != "" {
		record.Apply(clinical.Event{Time: now.Add(3 * clinical.Day), Stay: id, Kind: clinical.Discharge, Value: clinical.Word(string(outcome))})
	}
	s := Followed{Chart: record.Chart(id)}
	for day, p := range risks {
		at := now.Add(time.Duration(day) * clinical.Day)
		s.Forecasts = append(s.Forecasts, forecast.Forecast{
			Stay: id, AsOf: at, Made: at, Risk: forecast.Risk{Death: p, Deteriorate24h: p}, RemainingP10: 1, RemainingP50: 3, RemainingP90: 10 * p,
		})
	}
	return s
}

func TestScorecard(t *testing.T) {
	stays := []Followed{
		followed("a", clinical.Died, 0, 0.5, 0.9, 1), followed("b", clinical.Alive, 0.7, 0.1, 0.1), followed("c", clinical.Alive),
		followed("open", "", 0.2, 0.2, 0.2, 0.2), // the 24 hours of its last forecast have not passed
	}
	s := Score(card(), stays, now.Add(3*clinical.Day))
	got := []float64{
		float64(s.Stays), s.Death.Expected, s.Death.AUROC.Value, s.Death.Brier.Value, s.StayMAE.Value, s.StayCover80.Value,
		float64(s.Deteriorate24h.Forecasts), float64(s.Deteriorate24h.Observed), float64(s.Deteriorate24h.Events),
	}
	want := []float64{2, 0.6, 1, (0.25 + 0.01) / 2, 1, 0.5, 9, 1, 1}
	if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-9 }) || !s.Death.TooFew {
		t.Errorf("got %v, want %v", got, want)
	}
	if s := Score(forecast.Card{BaseRates: []string{"p_death"}}, stays, now); s.Death.AUROC.Defined() || !s.Deteriorate24h.AUROC.Defined() {
		t.Errorf("only a base rate has no AUROC: %+v", s)
	}
	empty := Score(card(), nil, now)
	if _, err := json.Marshal(empty); err != nil || empty.Stays != 0 {
		t.Errorf("an empty scorecard: %+v, %v", empty, err)
	}
}

func TestOutcomesAreScoredUntilTheOnsetAndFromADayAfterIt(t *testing.T) {
	record := clinical.NewRecord("p")
	record.Apply(clinical.Event{Time: now, Patient: "p", Stay: "s", Kind: clinical.Admit, Ward: "w"})
	record.Apply(clinical.Event{Time: now.Add(36 * time.Hour), Patient: "p", Stay: "s", Kind: clinical.OutcomeEvent, Code: "sepsis"})
	stay := Followed{Chart: record.Chart("s")}
	for day, chance := range []float64{0.1, 0.6, 0.9, 0.2} {
		at := now.Add(time.Duration(day) * clinical.Day)
		risk := forecast.Risk{Outcomes: []forecast.OutcomeChance{{Name: "sepsis", Within24h: chance}}}
		stay.Forecasts = append(stay.Forecasts, forecast.Forecast{Stay: "s", AsOf: at, Made: at, Risk: risk})
	}
	s := ScoreOutcomes(forecast.Card{Outcomes: []forecast.OutcomeCard{{Name: "sepsis"}}}, []Followed{stay}, now.Add(clinical.Week))["sepsis"]
	if s.Forecasts != 3 || s.Observed != 1 || math.Abs(s.Expected-0.9) > 1e-9 || s.AUROC.Value != 1 {
		t.Errorf("got %+v", s)
	}
}

func TestOnlyForecastsMadeAtTheTimeAreLive(t *testing.T) {
	const hour = time.Hour
	toICU := []time.Time{now.Add(30 * hour)}
	for name, test := range map[string]struct {
		asOf, made time.Duration
		live       bool
	}{
		"at once":                       {hour, hour, true},
		"when a result came":            {hour, 4 * hour, true},
		"from history":                  {hour, 8 * hour, false},
		"after the move that it scores": {29 * hour, 31 * hour, false},
		"after the discharge":           {71 * hour, 72 * hour, false},
	} {
		s := followed("s", clinical.Died)
		s.Forecasts = []forecast.Forecast{{AsOf: now.Add(test.asOf), Made: now.Add(test.made)}}
		if live := len(s.Live(toICU)) == 1; live != test.live {
			t.Errorf("a forecast made %s: live is %v", name, live)
		}
	}
}
