package future

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/wardcast/wardcast/forecast/internal/inputs"
	"github.com/wardcast/wardcast/internal/learn"
)

func drawModel(t *rapid.T) *Model {
	m := &Model{Starts: []float64{0, 0.5, 2, 5}, Fate: learn.Linear{Bias: rapid.Float64Range(-3, 3).Draw(t, "fate")}}
	for i, h := range []*Hazard{&m.Discharge, &m.Death, &m.Escalate, &m.StepDown} {
		if i >= 2 && rapid.Bool().Draw(t, "never seen") {
			continue
		}
		for range m.Starts {
			bias, shift := rapid.Float64Range(-4, 0.5).Draw(t, "rate"), rapid.Float64Range(-1, 1).Draw(t, "shift")
			*h = append(*h, Rate{learn.Linear{Bias: bias}, shift})
		}
	}
	return m
}

// integrate follows the same chain in tiny steps, with a copy of each bed for those who have moved up.
func integrate(m *Model, inICU bool, days float64) (ward, icu, dead, moved, deteriorated float64) {
	const steps = 20000
	dt, death := days/steps, learn.Sigmoid(m.Fate.Bias)
	for fate, weight := range []float64{1 - death, death} {
		var w, c [2]float64
		w[0] = weight
		if inICU {
			w[0], c[0] = 0, weight
		}
		for step := range steps {
			span := 0
			for span+1 < len(m.Starts) && (float64(step)+0.5)*dt > m.Starts[span+1] {
				span++
			}
			var up, down [2]float64
			leaveWard, leaveICU := []Hazard{m.Discharge, m.Death}[fate].at(span, nil, 1)
			up[0], up[1] = m.Escalate.at(span, nil, 1)
			down[0], down[1] = m.StepDown.at(span, nil, 1)
			firstMoves, laterMoves := w[0]*up[fate]*dt, w[1]*up[fate]*dt
			for k := range w {
				left, back := (w[k]*leaveWard+c[k]*leaveICU)*dt, c[k]*down[fate]*dt
				dead += float64(fate) * left
				deteriorated += float64(fate*(1-k)) * left
				w[k], c[k] = w[k]+back-w[k]*(leaveWard+up[fate])*dt, c[k]-back-c[k]*leaveICU*dt
			}
			c[1], moved, deteriorated = c[1]+firstMoves+laterMoves, moved+firstMoves, deteriorated+firstMoves
		}
		ward, icu = ward+w[0]+w[1], icu+c[0]+c[1]
	}
	return ward, icu, dead, moved, deteriorated
}

func TestClosedFormAgreesWithIntegration(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m, inICU, days := drawModel(t), rapid.Bool().Draw(t, "icu"), rapid.Float64Range(0.01, 9).Draw(t, "days")
		var c Distribution
		m.Plot(&c, nil, inICU, inputs.Offsets{}, days)
		ward, icu, discharged, dead := c.Places(days)
		got := []float64{ward, icu, dead, c.Escalation(days), c.Deterioration(days), ward + icu + discharged + dead}
		ward, icu, dead, moved, deteriorated := integrate(m, inICU, days)
		for i, want := range []float64{ward, icu, dead, moved, deteriorated, 1} {
			if !(math.Abs(got[i]-want) < 2e-3) {
				t.Fatalf("figure %d is %v, want %v", i, got[i], want)
			}
		}
	})
}

func TestRemainingInvertsInBed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var c Distribution
		drawModel(t).Plot(&c, nil, rapid.Bool().Draw(t, "icu"), inputs.Offsets{}, Forever)
		for _, quantile := range []float64{0.1, 0.5, 0.9} {
			if gone := 1 - c.InBed(c.Remaining(quantile)); !(math.Abs(gone-quantile) < 1e-3) {
				t.Fatalf("%v have left at quantile %v", gone, quantile)
			}
		}
		if _, _, _, dead := c.Places(Forever); math.Abs(dead-c.Death()) > 1e-6 {
			t.Fatalf("%v die in the end, and the chance of death is %v", dead, c.Death())
		}
	})
}
