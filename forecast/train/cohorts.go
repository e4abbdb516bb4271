package train

import (
	"slices"

	"github.com/wardcast/wardcast/internal/learn"
)

// cohortLevels are what each cohort of a pool adds to the log odds of like patients. They are nil for a single cohort.
//
// They are offsets while fitting, and no part of the model. Without them, whatever tells the cohorts
// apart, such as which tests are done, would be learnt as a cause of their different rates.
type cohortLevels []float64

// fitCohortLevels regresses a task of the kept samples on their terms and their cohorts. The median level is zero.
func (j *job) fitCohortLevels(terms [][]float64, task learn.Task) cohortLevels {
	const spread = 100 // so that a level is hardly penalised
	if j.cohorts < 2 {
		return nil
	}
	wide := make([][]float64, len(terms))
	for i, s := range j.samples {
		wide[i] = append(make([]float64, j.cohorts), terms[i]...)
		wide[i][s.cohort] = spread
	}
	levels := learn.FitLinear(learn.Terms(wide), task, 100*j.repeats(j.samples)).Weights[:j.cohorts]
	sorted := slices.Sorted(slices.Values(levels))
	median := (sorted[(j.cohorts-1)/2] + sorted[j.cohorts/2]) / 2
	for i := range levels {
		levels[i] = spread * (levels[i] - median)
	}
	return levels
}

// scoreLevels returns the cohorts' levels of a target, given the terms of a view's outcome nodes.
func (j *job) scoreLevels(v view, t target) cohortLevels {
	if j.cohorts < 2 {
		return nil
	}
	offsets := make([]float64, len(j.rows))
	for i, row := range j.rows {
		offsets[i] = j.layout.Offsets(row).Odds
	}
	return j.fitCohortLevels(j.termsOf(v.scorer.Parents.Append), taskOf(learn.Logistic, j.samples, t.label, offsets))
}

// added returns the samples' offsets with the level of each one's cohort.
func (levels cohortLevels) added(samples []sample, offsets []float64) []float64 {
	if levels == nil {
		return offsets
	}
	offsets = slices.Clone(offsets)
	for i, s := range samples {
		offsets[i] += levels[s.cohort]
	}
	return offsets
}
