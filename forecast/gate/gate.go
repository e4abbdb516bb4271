// Package gate decides whether forecasts are good enough to page anyone.
//
// They must be calibrated, beat a baseline that knows nothing of the readings,
// and be no worse than NEWS2. Training and evaluation both ask it.
package gate

import (
	"fmt"
	"math"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/internal/learn"
	"github.com/wardcast/wardcast/internal/metrics"
)

// What forecasts must show.
const (
	LeastEvents = 10 // stays in which the event followed a forecast
	LeastAUROC  = 0.7
	LeastSlope  = 0.5
	MostSlope   = 2.0
	// LeastNEWS2Parts is how many of its seven parameters NEWS2 needs to be compared.
	LeastNEWS2Parts = 4
)

const draws = 200 // of the bootstrap

// Moment is what the rivals know of a stay when a forecast is made. What is not known is NaN.
type Moment struct {
	Patient, Stay string
	Level         clinical.Level
	Days          float64 // since admission
	Age           float64
	Sex           string
	NEWS2         float64
}

// MomentOf describes a stay at a moment.
func MomentOf(chart *clinical.Chart, at time.Time) Moment {
	age, _ := chart.Observed("age").Latest(at)
	sex, _ := chart.Observed("sex").Latest(at)
	m := Moment{
		Patient: chart.Patient, Stay: chart.Stay, Level: chart.PlaceAt(at).Level, Days: at.Sub(chart.Admitted()).Hours() / 24,
		Age: math.NaN(), Sex: sex.Value.Word(), NEWS2: math.NaN(),
	}
	if years, ok := age.Value.Float(); ok {
		m.Age = years
	}
	if score := clinical.NEWS2(chart, at, clinical.NEWS2Window); len(score.Parts) >= LeastNEWS2Parts {
		m.NEWS2 = float64(score.Total)
	}
	return m
}

// Case is one forecast, by a model that had not seen the patient, beside what happened.
type Case struct {
	Moment
	Chance   float64
	Happened bool
	Weight   float64 // 1, unless the cases are an uneven sample
}

// Verdict says whether forecasts may page, and why not.
type Verdict struct {
	Passed bool   `json:"passed"`
	Reason string `json:"reason,omitempty"`
	Events int    `json:"events"` // stays in which the event followed a forecast
	// Baseline knows only the level of care, the time since admission, age and sex.
	// It is fitted to the cases themselves, which favours it. A rival is nil if it had too few events to be scored.
	Baseline *Rival `json:"baseline,omitempty"`
	NEWS2    *Rival `json:"news2,omitempty"`
}

// Rival sets another score beside the forecasts, on the cases that both could score.
type Rival struct {
	Events int              `json:"events"`
	AUROC  metrics.Estimate `json:"auroc"`
	Lead   metrics.Estimate `json:"model_auroc_lead"`
}

// Judge gives the verdict on forecasts of one event, which its reason calls by the given name.
func Judge(event string, cases []Case, seed uint64) Verdict {
	v := Verdict{Events: countEvents(cases)}
	if v.Events < LeastEvents {
		v.Reason = fmt.Sprintf("%d stays had %s of a forecast, and it takes %d to validate", v.Events, event, LeastEvents)
		return v
	}
	var scored []Case
	for _, c := range cases {
		if !math.IsNaN(c.NEWS2) {
			scored = append(scored, c)
		}
	}
	v.Baseline = compare(cases, baseline(cases), seed)
	v.NEWS2 = compare(scored, column(scored, func(c *Case) float64 { return c.NEWS2 }), seed)

	forecasts := Rank(cases)
	auroc := forecasts.AUROC()
	_, slope := forecasts.Calibration()
	switch {
	case !(auroc >= LeastAUROC):
		v.Reason = fmt.Sprintf("its AUROC for %s is %.2f, under %.2f", event, auroc, LeastAUROC)
	case !(v.Baseline.Lead.Low > 0):
		v.Reason = fmt.Sprintf("for %s it does not beat, beyond chance, a baseline that knows only the level of care, the time since admission, age and sex: its lead in AUROC is %v",
			event, v.Baseline.Lead)
	case v.NEWS2 != nil && v.NEWS2.Lead.Value < 0:
		v.Reason = fmt.Sprintf("for %s it is worse than NEWS2: its lead in AUROC is %v", event, v.NEWS2.Lead)
	case !(LeastSlope <= slope && slope <= MostSlope):
		v.Reason = fmt.Sprintf("its calibration slope for %s is %.2f, outside %g to %g", event, slope, LeastSlope, MostSlope)
	}
	v.Passed = v.Reason == ""
	return v
}

// Require fails a verdict that has passed, unless the model was trained on vital signs or tests.
// Moves alone can beat the baseline, but they say nothing of how a patient is now.
func (v *Verdict) Require(readsMeasurements bool) {
	if v.Passed && !readsMeasurements {
		v.Passed, v.Reason = false, "it was trained on no vital sign or test, so it cannot tell how a patient is now"
	}
}

// Rank returns the cases' forecasts, with their weights, ready to be scored.
func Rank(cases []Case) metrics.Binary {
	return metrics.NewBinary(column(cases, chance), column(cases, happened)).Weighted(column(cases, weight))
}

func countEvents(cases []Case) int {
	stays := map[[2]string]bool{}
	for _, c := range cases {
		if c.Happened {
			stays[[2]string{c.Patient, c.Stay}] = true
		}
	}
	return len(stays)
}

func compare(cases []Case, scores []float64, seed uint64) *Rival {
	events := countEvents(cases)
	if events < LeastEvents {
		return nil
	}
	outcomes, own := column(cases, happened), column(cases, weight)
	ours, theirs := metrics.NewBinary(column(cases, chance), outcomes).Pooled(), metrics.NewBinary(scores, outcomes).Pooled()
	patients := column(cases, func(c *Case) string { return c.Patient })
	figures := metrics.Bootstrap(patients, draws, seed, func(weights []float64) []float64 {
		if weights == nil {
			weights = own
		} else {
			floats.Mul(weights, own)
		}
		var room metrics.Binary
		rival := theirs.WeightedIn(&room, weights).AUROC()
		return []float64{rival, ours.WeightedIn(&room, weights).AUROC() - rival}
	})
	return &Rival{events, figures[0], figures[1]}
}

// baseline scores the cases by a logistic regression whose terms differ between ward and intensive care.
func baseline(cases []Case) []float64 {
	terms := column(cases, func(c *Case) []float64 {
		age, icu, days := (c.Age-65)/20, flag(c.Level == clinical.ICU), math.Log1p(c.Days)
		if math.IsNaN(age) {
			age = 0
		}
		shared := []float64{1, age, max(age, 0), flag(c.Sex == "male"), math.Exp(-c.Days), days, max(days-1.2, 0), max(days-2.2, 0)}
		for _, term := range shared {
			shared = append(shared, icu*term)
		}
		return shared
	})
	task := learn.Task{Loss: learn.Logistic, Y: column(cases, happened), Weight: column(cases, weight)}
	fitted := learn.FitLinear(learn.Terms(terms), task, 1)
	scores := make([]float64, len(cases))
	for i := range scores {
		scores[i] = fitted.Score(terms[i])
	}
	return scores
}

func column[T any](cases []Case, of func(*Case) T) []T {
	values := make([]T, len(cases))
	for i := range cases {
		values[i] = of(&cases[i])
	}
	return values
}

func chance(c *Case) float64   { return c.Chance }
func weight(c *Case) float64   { return c.Weight }
func happened(c *Case) float64 { return flag(c.Happened) }

func flag(set bool) float64 {
	if set {
		return 1
	}
	return 0
}
