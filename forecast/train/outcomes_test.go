package train_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/forecast/train"
)

// onsetRate is the events a day with a low marker and a high one.
var onsetRate = [2]float64{0.02, 0.4}

// unended is stays that break off at random, or soon after an event that comes at onsetRate.
func unended(stays int, event clinical.Event) []*clinical.Chart {
	var cohort clinical.Cohort
	rng := rand.New(rand.NewPCG(7, 8))
	for i := range stays {
		id, high := fmt.Sprint(i), int(rng.Float64()+0.3)
		days, onset := 2*rng.ExpFloat64()+0.2, rng.ExpFloat64()/onsetRate[high]
		patient(&cohort, id, high, min(days, onset+0.1), "", rng)
		if onset < days {
			event.Time, event.Patient, event.Stay = day(onset), id, id
			cohort.Add(event)
		}
	}
	return cohort.Charts()
}

var arrest = clinical.Event{Kind: clinical.OutcomeEvent, Code: "arrest"}

// meanRisk averages over patients with the same kind of marker.
func meanRisk(m *forecast.Model, high int, of func(forecast.Risk) float64) (mean float64) {
	for seed := range uint64(30) {
		mean += of(trackSeeded(m, high, 1.5, seed).Risk(day(1.4))) / 30
	}
	return mean
}

func TestOutcomeGetsItsHazard(t *testing.T) {
	m := fit(t, unended(2500, arrest), train.Options{Quick: true})
	for high, rate := range onsetRate {
		soon, later := 1-math.Exp(-rate/2), 1-math.Exp(-rate)
		near(t, "12 hours", meanRisk(m, high, func(r forecast.Risk) float64 { return r.Outcomes[0].Within12h }), soon, 0.01+0.2*soon)
		near(t, "24 hours", meanRisk(m, high, func(r forecast.Risk) float64 { return r.Outcomes[0].Within24h }), later, 0.015+0.2*later)
	}
	if card, _ := m.Card.Outcome("arrest"); !card.Passed || card.Thresholds.Warning == 0 || m.Card.Validation.Passed {
		t.Errorf("only the outcome should pass: %+v", m.Card)
	}
	e := track(m, 1, 1.5).Explain(day(1.4))
	if factors := e.FactorsOf("arrest"); len(factors) == 0 || factors[0].Code != "marker" || factors[0].Effect.Outcomes["arrest"] <= 0 {
		t.Errorf("the marker should explain the outcome: %+v", factors)
	}
}

func TestDeteriorationIsLearntFromStaysThatHaveNotEnded(t *testing.T) {
	for name, c := range map[string]struct {
		event   clinical.Event
		counted []string
	}{
		"moves":             {event: clinical.Event{Kind: clinical.Transfer, Ward: "icu", Level: clinical.ICU}},
		"a counted outcome": {arrest, []string{"arrest"}},
	} {
		t.Run(name, func(t *testing.T) {
			m := fit(t, unended(2500, c.event), train.Options{Quick: true, Deterioration: c.counted})
			near(t, "24 hours", meanRisk(m, 1, func(r forecast.Risk) float64 { return r.Deteriorate24h }), 1-math.Exp(-onsetRate[1]), 0.07)
			if v := m.Card.Validation; !v.Passed || v.Deteriorate24h.Events < 200 || v.Deteriorate24h.AUROC < 0.75 {
				t.Errorf("%+v", v)
			}
		})
	}
}

func TestRareOutcomeGetsABaseRate(t *testing.T) {
	m := fit(t, unended(12, arrest), train.Options{Quick: true})
	low, high := track(m, 0, 1).Risk(day(1)).Outcomes[0], track(m, 1, 1).Risk(day(1)).Outcomes[0]
	if low != high || low.Within12h <= 0 || !slices.Contains(m.Card.BaseRates, "p_outcome_arrest_12h") || m.Card.Outcomes[0].Passed {
		t.Errorf("%+v and %+v, with %+v", low, high, m.Card)
	}
}

// Those who move to one ward soon go on to intensive care, and nothing is ever measured.
func TestMovesAloneDoNotPass(t *testing.T) {
	var cohort clinical.Cohort
	rng := rand.New(rand.NewPCG(9, 10))
	for i := range 600 {
		add := func(d float64, e clinical.Event) {
			e.Time, e.Patient, e.Stay = day(d), fmt.Sprint(i), fmt.Sprint(i)
			cohort.Add(e)
		}
		add(0, clinical.Event{Kind: clinical.Admit, Ward: "w", Level: clinical.WardLevel})
		add(0, clinical.Event{Kind: clinical.Observation, Code: "sex", Value: clinical.Word([]string{"male", "female"}[i%2])})
		if moved := 3 * rng.Float64(); i%3 == 0 {
			add(moved, clinical.Event{Kind: clinical.Transfer, Ward: "step-up", Level: clinical.WardLevel})
			add(moved+2*rng.Float64(), clinical.Event{Kind: clinical.Transfer, Ward: "icu", Level: clinical.ICU})
		}
		add(5+rng.Float64(), clinical.Event{Kind: clinical.Discharge, Value: clinical.Word(string(clinical.Alive))})
	}
	if v := fit(t, cohort.Charts(), train.Options{Quick: true}).Card.Validation; v.Passed || !strings.Contains(v.Reason, "no vital sign or test") {
		t.Errorf("%+v", v)
	}
}

func TestWithNoEndedStayAPriorHoldsTheBaseRates(t *testing.T) {
	for _, stays := range []int{10, 1000} {
		open := site{seed: 1, stays: stays, telling: "marker", open: true}
		f := open.forecast(fit(t, open.charts(), train.Options{Quick: true}), false)
		near(t, "the median stay", f.RemainingP50, 5, 0.6)
		near(t, "the chance of death", f.Death, 0.03, 0.005)
	}
}
