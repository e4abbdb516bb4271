package train

import (
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast/internal/future"
	"github.com/wardcast/wardcast/forecast/internal/score"
	"github.com/wardcast/wardcast/internal/learn"
)

// fitOnset regresses two windows' labels on a target's out-of-fold scores. A target that has none gets base rates.
func (j *job) fitOnset(t score.Target, soon, later label) future.Onset {
	f := j.fitted[t]
	if f == nil {
		return future.Onset{Soon: j.baseHazard(soon), Later: j.baseHazard(later)}
	}
	terms := make([][]float64, len(f.samples))
	for i, s := range f.samples {
		own := future.OnsetTerms(f.scores[i], s.chart.PlaceAt(s.time(s.at)).Level == clinical.ICU)
		terms[i] = own[:]
	}
	data := learn.Terms(terms)
	data.Signs = []float64{1, 0}
	fit := func(of label) learn.Linear {
		task := taskOf(learn.Logistic, f.samples, of, f.offsets)
		if !hasBothClasses(task) {
			return j.baseHazard(of)
		}
		return learn.FitLinear(data, task, 0.05*j.repeats(f.samples))
	}
	return future.Onset{Soon: fit(soon), Later: fit(later)}
}

// baseHazard is the smoothed share of the kept samples that a label is true of.
func (j *job) baseHazard(of label) learn.Linear {
	yes, all := 0.5, 1.0
	for _, s := range j.samples {
		y, counts := of(s)
		yes, all = yes+y*counts, all+counts
	}
	return learn.Linear{Bias: rounded(learn.Logit(yes / all)), Weights: make([]float64, future.OnsetWidth)}
}

func hasBothClasses(task learn.Task) bool {
	for _, row := range task.Rows {
		if task.Y[row] != task.Y[task.Rows[0]] {
			return true
		}
	}
	return false
}
