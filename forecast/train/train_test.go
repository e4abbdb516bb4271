package train_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/dbn"
	"github.com/wardcast/wardcast/dbn/structure"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/forecast/train"
	"github.com/wardcast/wardcast/study"
)

var start = time.Date(2026, 1, 5, 0, 0, 0, 0, time.UTC)

func day(d float64) time.Time { return start.Add(time.Duration(d * float64(clinical.Day))) }

// A world is a hospital whose true forecasts are known. A patient's marker is
// high or low. Both kinds die or leave at constant rates, and those with a high
// marker have insulin every day.
type world struct {
	stays    int
	censored float64 // the rate at which records break off
}

// Events a day, with a low marker and a high one.
var deathRate, dischargeRate = [2]float64{0.01, 0.06}, [2]float64{0.29, 0.09}

func patient(cohort *clinical.Cohort, id string, high int, days float64, outcome clinical.Outcome, rng *rand.Rand) {
	add := func(d float64, kind clinical.Kind, code string, value clinical.Value) {
		cohort.Add(clinical.Event{Time: day(d), Patient: id, Stay: id, Kind: kind, Code: code, Value: value, Ward: "w"})
	}
	add(0, clinical.Admit, "", clinical.Value{})
	observe := func(d float64) {
		add(d, clinical.Observation, "marker", clinical.Number(10+8*float64(high)+rng.NormFloat64()))
		add(d, clinical.Observation, "noise", clinical.Number(rng.NormFloat64()))
	}
	for d := 0.1; d < days; d++ {
		observe(d)
		if high == 1 {
			add(d, clinical.Drug, "insulin", clinical.Value{})
		}
	}
	if outcome == "" {
		observe(days)
	} else {
		add(days, clinical.Discharge, "", clinical.Word(string(outcome)))
	}
}

func (w world) charts() []*clinical.Chart {
	var cohort clinical.Cohort
	rng := rand.New(rand.NewPCG(1, 2))
	for i := range w.stays {
		high, outcome := i%2, clinical.Alive
		rate := deathRate[high] + dischargeRate[high]
		days := rng.ExpFloat64() / rate
		if rng.Float64() < deathRate[high]/rate {
			outcome = clinical.Died
		}
		if lost := rng.ExpFloat64() / w.censored; lost < days {
			days, outcome = lost, ""
		}
		patient(&cohort, fmt.Sprint(i), high, days, outcome, rng)
	}
	return cohort.Charts()
}

func fit(t *testing.T, charts []*clinical.Chart, o train.Options) *forecast.Model {
	t.Helper()
	m, err := study.Train(t.Context(), charts, o)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func track(m *forecast.Model, high int, days float64) *forecast.Tracker {
	return trackSeeded(m, high, days, 0)
}

func trackSeeded(m *forecast.Model, high int, days float64, seed uint64) *forecast.Tracker {
	var cohort clinical.Cohort
	patient(&cohort, "new", high, days, "", rand.New(rand.NewPCG(3, seed)))
	return m.Track(cohort.Charts()[0])
}

func near(t *testing.T, name string, got, want, slack float64) {
	t.Helper()
	if !(math.Abs(got-want) <= slack) {
		t.Errorf("%s is %.3f, want %.3f within %.3f", name, got, want, slack)
	}
}

func TestRecoversKnownRates(t *testing.T) {
	for name, c := range map[string]struct {
		world
		train.Options
	}{
		"hybrid":   {world{stays: 2000}, train.Options{Quick: true}},
		"network":  {world{stays: 2000}, train.Options{Quick: true, Stage: train.Network}},
		"learner":  {world{stays: 2000}, train.Options{Quick: true, Stage: train.Learner}},
		"censored": {world{stays: 3000, censored: 0.1}, train.Options{Quick: true}},
	} {
		t.Run(name, func(t *testing.T) {
			m, at := fit(t, c.charts(), c.Options), day(2.5)
			for high := range 2 {
				mean := func(of func(*forecast.Tracker) float64) (sum float64) {
					for seed := range uint64(20) { // the chart goes on past the moment, so its readings up to then are daily, as in training
						sum += of(trackSeeded(m, high, 2.9, seed)) / 20
					}
					return sum
				}
				rate := deathRate[high] + dischargeRate[high]
				death, median := deathRate[high]/rate, math.Ln2/rate
				near(t, "p_death", mean(func(p *forecast.Tracker) float64 { return p.Risk(at).Death }), death, 0.03+0.1*death)
				near(t, "p_deteriorate_7d", mean(func(p *forecast.Tracker) float64 { return p.Risk(at).Deteriorate7d }), death*(1-math.Exp(-7*rate)), 0.03+0.05*death)
				near(t, "the median stay", mean(func(p *forecast.Tracker) float64 { return p.Forecast(at).RemainingP50 }), median, 0.15*median)
				near(t, "in bed on day 3", mean(func(p *forecast.Tracker) float64 { return p.Outlook(at).Days[3].InBed() }), math.Exp(-3*rate), 0.05)
				near(t, "insulin", mean(func(p *forecast.Tracker) float64 { return p.Forecast(at).Drugs["insulin"] }), float64(high)*math.Exp(-0.6*rate), 0.06)
				near(t, "next week's marker", mean(func(p *forecast.Tracker) float64 { return p.Trajectory(at).Slices[0].Indicators["marker"].P50 }), 10+8*float64(high), 3)
			}
			admitted := track(m, 0, 1).Forecast(start)
			if near(t, "p_death at admission", admitted.Death, 0.217, 0.08); admitted.ICU != nil {
				t.Error("a hospital without intensive care cannot know p_icu")
			}
			if first := m.Card.Predictors["death"][0]; first != "marker" || len(m.Card.BaseRates) > 0 {
				t.Errorf("the first predictor is %s, and the base rates are %v", first, m.Card.BaseRates)
			}
		})
	}
}

func TestSameSeedSameModel(t *testing.T) {
	charts := world{stays: 150, censored: 0.02}.charts()
	first := fit(t, charts, train.Options{Seed: 7}).ID()
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	slices.Reverse(charts)
	if again, other := fit(t, charts, train.Options{Seed: 7}).ID(), fit(t, charts, train.Options{Seed: 8}).ID(); again != first || other == first {
		t.Errorf("seed 7 gave %s and %s, and seed 8 gave %s", first, again, other)
	}
}

func TestTooFewStaysGiveBaseRates(t *testing.T) {
	for _, w := range []world{{stays: 1}, {stays: 2}, {stays: 12}, {stays: 12, censored: 50}} {
		m := fit(t, w.charts(), train.Options{})
		low, high := track(m, 0, 2).Forecast(day(2)), track(m, 1, 2).Forecast(day(2))
		if !reflect.DeepEqual(low.Risk, high.Risk) || low.RemainingP50 != high.RemainingP50 || !(low.Death > 0 && low.RemainingP50 > 0) {
			t.Errorf("%+v: base rates differ: %+v and %+v", w, low, high)
		}
		if !slices.Contains(m.Card.BaseRates, "p_death") || !slices.Contains(m.Card.BaseRates, "remaining_p50") || m.Card.Validation.Passed {
			t.Errorf("%+v: the card does not own up: %+v", w, m.Card)
		}
		if err := m.Save(new(strings.Builder)); err != nil {
			t.Errorf("%+v: %v", w, err)
		}
	}
}

func TestPanel(t *testing.T) {
	m := fit(t, world{stays: 200}.charts(), train.Options{Variables: []string{"noise"}, Quick: true})
	if inputs := m.Card.Inputs; len(inputs) != 1 || inputs[0].Code != "noise" {
		t.Errorf("the model reads %+v", inputs)
	}
}

func TestExpertArcsBindEveryMethod(t *testing.T) {
	charts := world{stays: 100}.charts()
	required, forbidden := dbn.Arc{From: "noise", To: "marker", Lagged: true}, dbn.Arc{From: "noise", To: "noise", Lagged: true}
	for _, method := range []structure.Method{structure.HillClimbing, structure.K2, structure.ChowLiu, structure.PC} {
		o := train.Options{Stage: train.Network, Quick: true, Method: method, Required: []dbn.Arc{required}, Forbidden: []dbn.Arc{forbidden}}
		if arcs := fit(t, charts, o).Network().Arcs(); !slices.Contains(arcs, required) || slices.Contains(arcs, forbidden) {
			t.Errorf("%v gave %v", method, arcs)
		}
	}
}

func TestSlices(t *testing.T) {
	charts := world{stays: 200}.charts()
	for _, o := range []train.Options{
		{Slice: clinical.Slicing(time.Hour)},
		{Slice: clinical.Slicing(36 * time.Hour)},
		{Slice: clinical.Slicing(100*time.Hour + time.Second)},
		{Slice: clinical.Weekly, Stage: train.Static, Week: 1},
	} {
		o.Quick = true
		m := fit(t, charts, o)
		ahead := track(m, 1, 9).Trajectory(day(9)).Slices
		if last := ahead[len(ahead)-1]; last.To.Sub(day(9)) != 4*time.Duration(o.Slice) {
			t.Errorf("slices of %v end at %v", clinical.Span(o.Slice), last.To)
		}
		if low, high := track(m, 0, 9).Risk(day(9)), track(m, 1, 9).Risk(day(9)); low.Death >= high.Death {
			t.Errorf("slices of %v: the marker does not raise the risk: %v, %v", clinical.Span(o.Slice), low, high)
		}
	}
}

func TestRefusals(t *testing.T) {
	charts := world{stays: 30}.charts()
	for want, o := range map[string]train.Options{
		"a slice is 1h to 7d":   {Slice: clinical.Slicing(time.Minute)},
		`no stay has a reading`: {Variables: []string{"ldh"}},
		"nowhere":               {Required: []dbn.Arc{{From: "nowhere", To: "marker"}}},
		"three rising chances":  {Grades: [3]float64{0.3, 0.2, 0.1}},
		`the outcome "sepsis"`:  {Deterioration: []string{"sepsis"}},
		"none lasted":           {Stage: train.Static, Week: 99},
	} {
		if _, err := study.Train(t.Context(), charts, o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	if _, err := study.Train(t.Context(), nil, train.Options{}); !errors.Is(err, train.ErrNoStays) {
		t.Errorf("no charts gave %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	if _, err := study.Train(ctx, charts, train.Options{Progress: func(string, float64) { cancel() }}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled job gave %v", err)
	}
}
