package forecast_test

import (
	"context"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/forecast/internal/knowledge"
	"github.com/wardcast/wardcast/forecast/starter"
	"github.com/wardcast/wardcast/forecast/train"
)

// madeUp is a cohort in which a hidden illness brings death and intensive care.
// readings gives what is measured at an hour.
func madeUp(stays int, readings func(h, illness float64) []clinical.Event) []*clinical.Chart {
	var cohort clinical.Cohort
	rng := rand.New(rand.NewPCG(1, 2))
	for i := range stays {
		illness, hours, end := rng.Float64(), 24+100*rng.Float64(), clinical.Alive
		events := admission()
		for h := 1.0; h < hours; h += 6 {
			events = append(events, readings(h, min(max(illness+0.1*rng.NormFloat64(), 0), 1))...)
		}
		if rng.Float64() < illness*illness {
			events = append(events, clinical.Event{Time: hour(hours / 2), Kind: clinical.Transfer, Ward: "icu", Level: clinical.ICU})
		}
		if rng.Float64() < illness*illness {
			end = clinical.Died
		}
		for _, e := range append(events, clinical.Event{Time: hour(hours), Kind: clinical.Discharge, Value: clinical.Word(string(end))}) {
			e.Patient, e.Stay = fmt.Sprint(i), fmt.Sprint(i)
			cohort.Add(e)
		}
	}
	return cohort.Charts()
}

// perverse readings are best in those who die.
func perverse(h, illness float64) []clinical.Event {
	return append(vitals(h, 2*(1-illness)), observe(h, "lactate", 14-13*illness), observe(h, "marker", illness))
}

func bloodOnly(h, illness float64) []clinical.Event {
	return []clinical.Event{observe(h, "crp", 200*illness), observe(h, "marker", illness)}
}

// anyModels are models that the guarantees must hold for, whatever their data said.
var anyModels = sync.OnceValue(func() map[string]*forecast.Model {
	fit := func(charts []*clinical.Chart, o train.Options) *forecast.Model {
		o.Quick = true
		m, err := train.Fit(context.Background(), charts, o)
		if err != nil {
			panic(err)
		}
		return m
	}
	shipped, err := starter.Model()
	if err != nil {
		panic(err)
	}
	once := fit(madeUp(300, bloodOnly), train.Options{From: shipped})
	return map[string]*forecast.Model{
		"starter":              shipped,
		"adapted":              once,
		"adapted by few":       fit(madeUp(12, perverse), train.Options{From: shipped}),
		"adapted twice":        fit(madeUp(200, perverse), train.Options{From: once}),
		"adapted to new signs": fit(madeUp(150, perverse), train.Options{From: fit(madeUp(100, bloodOnly), train.Options{})}),
		"perverse":             fit(madeUp(300, perverse), train.Options{}),
		"perverse network":     fit(madeUp(150, perverse), train.Options{Stage: train.Network}),
		"perverse learner":     fit(madeUp(150, perverse), train.Options{Stage: train.Learner}),
		"panel":                fit(madeUp(150, perverse), train.Options{Variables: []string{"marker"}}),
		"no vital signs":       fit(madeUp(300, bloodOnly), train.Options{}),
		"base rates":           fit(madeUp(6, vitals), train.Options{}),
	}
})

func eachModel(t *testing.T, test func(*testing.T, *forecast.Model)) {
	models := maps.Clone(anyModels())
	models["simulated"] = model(t)
	for name, m := range models {
		t.Run(name, func(t *testing.T) { test(t, m) })
	}
}

func signs() (all []knowledge.Sign) {
	for _, system := range knowledge.Systems() {
		all = append(all, system.Signs...)
	}
	return all
}

// reading is a sign's variable at a distance from normal, where 1 is the grade Deep.
func reading(s knowledge.Sign, h, distance float64) clinical.Event {
	x := s.Limits[knowledge.Normal] + distance*(s.Limits[knowledge.Deep]-s.Limits[knowledge.Normal])
	e := observe(h, s.Code, x)
	if len(s.Words) > 0 {
		e.Value = clinical.Word(s.Words[min(int(math.Ceil(x)), len(s.Words)-1)])
	}
	return e
}

func chances(r forecast.Risk) [3]float64 {
	return [3]float64{r.Death, r.Deteriorate24h, r.Deteriorate7d}
}

func TestRiskNeverFallsAsAReadingWorsens(t *testing.T) {
	measured := slices.DeleteFunc(signs(), func(s knowledge.Sign) bool { return !s.Grave })
	eachModel(t, func(t *testing.T, m *forecast.Model) {
		rapid.Check(t, func(t *rapid.T) {
			s := rapid.OneOf(rapid.SampledFrom(measured), rapid.SampledFrom(signs())).Draw(t, "sign")
			now := rapid.Float64Range(20, 200).Draw(t, "hour")
			history := slices.Concat(steady(now-5, rapid.Float64Range(0, 1).Draw(t, "illness")), rapid.SliceOfN(rapid.Custom(drawEvent), 0, 20).Draw(t, "events"))
			history = slices.DeleteFunc(history, func(e clinical.Event) bool { return e.Code == s.Code && e.Time.After(hour(now-5)) })
			repeats, later := rapid.IntRange(1, 4).Draw(t, "repeats"), rapid.Float64Range(0, 60).Draw(t, "later")
			var before forecast.Risk
			for distance := 0.0; distance < 1.6; distance += 0.1 {
				var newest []clinical.Event
				for i := range repeats {
					newest = append(newest, reading(s, now-float64(i), distance))
				}
				past := slices.DeleteFunc(slices.Clone(history), func(e clinical.Event) bool { return e.Code == s.Code && e.Time.After(hour(now)) })
				risk := m.Track(chartOf(past, newest)).Risk(hour(now + later))
				for i, chance := range chances(risk) {
					if chance < chances(before)[i]*(1-1e-12) {
						t.Fatalf("at %v the risk fell from %+v to %+v", newest[0].Value, before, risk)
					}
				}
				before = risk
			}
		})
	})
}

func word(h float64, code, value string) clinical.Event {
	e := observe(h, code, 0)
	e.Value = clinical.Word(value)
	return e
}

// well is a ward patient whose whole chart is normal, up to hour 30.
func well() []clinical.Event {
	return slices.Concat(steady(28, 0), vitals(30, 0), []clinical.Event{
		word(30, "consciousness", "A"), word(30, "oxygen", "air"), observe(30, "gcs", 15), observe(30, "lactate", 1),
		observe(30, "crp", 3), observe(30, "marker", 0.1), observe(30, "paco2", 40), observe(30, "pao2", 95),
	})
}

func supposing(t *testing.T, m *forecast.Model, events ...clinical.Event) forecast.WhatIf {
	t.Helper()
	both, err := m.Track(chartOf(well())).WhatIf(hour(30), events)
	if err != nil {
		t.Fatal(err)
	}
	return both
}

func TestOneDeepExtremeTriplesTheOdds(t *testing.T) {
	extremes := []clinical.Event{
		observe(30, "spo2", 50), observe(30, "spo2", 80), observe(30, "heart_rate", 0), observe(30, "heart_rate", 30), observe(30, "heart_rate", 170),
		observe(30, "systolic_bp", 65), observe(30, "systolic_bp", 260), observe(30, "resp_rate", 5), observe(30, "resp_rate", 42),
		observe(30, "temperature", 32), observe(30, "temperature", 41.5), word(30, "consciousness", "U"), observe(30, "gcs", 3), observe(30, "lactate", 10.1),
	}
	odds := func(p float64) float64 { return p / (1 - p) }
	eachModel(t, func(t *testing.T, m *forecast.Model) {
		for _, e := range extremes {
			both := supposing(t, m, e)
			for i, chance := range chances(both.Supposed.Risk) {
				if odds(chance) < 3*odds(chances(both.Actual.Risk)[i]) || both.Supposed.Severity != 4 {
					t.Fatalf("%s %v took the risk from %+v to %+v", e.Code, e.Value, both.Actual.Risk, both.Supposed.Risk)
				}
			}
		}
	})
}

func TestSeverityAgreesWithTheBedside(t *testing.T) {
	eachModel(t, func(t *testing.T, m *forecast.Model) {
		if news5 := supposing(t, m, observe(30, "heart_rate", 115), observe(30, "resp_rate", 22), observe(30, "spo2", 95)); news5.Supposed.Severity < 3 {
			t.Errorf("NEWS2 5 has severity %d", news5.Supposed.Severity)
		}
		if acid := supposing(t, m, observe(30, "lactate", 5.5)); acid.Supposed.Severity < 3 {
			t.Errorf("a lactate of 5.5 has severity %d", acid.Supposed.Severity)
		}
		if risk := m.Track(chartOf(well())).Risk(hour(30)); risk.Severity > 2 {
			t.Errorf("a well patient has %+v", risk)
		}
	})
}

func TestAbnormalReadingIsExplainedAsRaisingTheRisk(t *testing.T) {
	chart := chartOf(well(), []clinical.Event{observe(31, "paco2", 100), observe(31, "pao2", 31), observe(31, "heart_rate", 140), observe(31, "lactate", 6)})
	for name, m := range anyModels() {
		effects := map[string]forecast.Effect{}
		for _, f := range m.Track(chart).Factors(hour(31)) {
			effects[f.Code] = f.Effect
		}
		for _, code := range []string{"paco2", "pao2", "heart_rate", "lactate"} {
			e, listed := effects[code]
			if min(e.Death, e.Deteriorate24h, e.Deteriorate7d) < 0 || !listed && name != "panel" {
				t.Errorf("%s: %s has the effect %+v", name, code, e)
			}
		}
	}
}

func TestStateFollowsTheHours(t *testing.T) {
	tracker := model(t).Track(chartOf(steady(40, 0), []clinical.Event{observe(42, "heart_rate", 118)}))
	pulse := func(h float64) float64 { return tracker.Trajectory(hour(h)).Now["heart_rate"].P50 }
	if now, soon, later := pulse(42), pulse(44), pulse(47); math.Abs(now-118) > 1 || soon >= now || later >= soon {
		t.Errorf("after a pulse of 118 the estimates are %.1f, %.1f and %.1f", now, soon, later)
	}
	if before, after := pulse(47.99), pulse(48.01); math.Abs(before-after) > 0.5 {
		t.Errorf("the estimate jumps from %.1f to %.1f as a day ends", before, after)
	}
}

// Risk leaves out whatever parts of a model cannot change it.
func TestRiskIsTheWholeForecasts(t *testing.T) {
	eachModel(t, func(t *testing.T, m *forecast.Model) {
		tracker := m.Track(chartOf(admission(), steady(60, 1), perverse(30, 2), bloodOnly(50, 1)))
		for h := 0.0; h < 100; h += 7 {
			if risk, whole := tracker.Risk(hour(h)), tracker.Forecast(hour(h)).Risk; !reflect.DeepEqual(risk, whole) {
				t.Errorf("at hour %v: %+v, but the forecast has %+v", h, risk, whole)
			}
		}
	})
}
