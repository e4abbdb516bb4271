package crabns

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/wardcast/wardcast/dbn"
	"github.com/wardcast/wardcast/internal/metrics"
	"github.com/wardcast/wardcast/internal/tabular"
)

// gradeWidth is the range of scores that each grade covers.
const gradeWidth = 25

// gradeWeights weigh each grade's figures: missing a severe case matters most.
var gradeWeights = [...]float64{0.15, 0.15, 0.3, 0.4}

// Median returns the median score, taking scores as even within each grade (the paper's equation 4).
func Median(chances []float64) float64 {
	below := 0.0
	for grade, chance := range chances {
		if below+chance >= 0.5 {
			return gradeWidth * (float64(grade) + (0.5-below)/chance)
		}
		below += chance
	}
	return gradeWidth * float64(len(chances))
}

// probabilityErrors returns one case's MPE and MSPE (equations 5 and 7).
func probabilityErrors(chances []float64, grade int) (errors [2]float64) {
	cumulative, p := 0.0, float64(len(chances))
	for i, chance := range chances {
		cumulative += chance
		difference := cumulative
		if i >= grade {
			difference--
		}
		errors[0] += difference / (p - 1)
		errors[1] += difference * difference / (p - 1)
	}
	return errors
}

// Case is a held-out prediction, with the real grade and score.
type Case struct {
	Chances []float64
	Grade   int
	Score   float64
	Rivals  [len(rivalNames)]int // the grades that the other classifiers gave
}

// Validation is the paper's checks of a model.
type Validation struct {
	// The Model Bias: the line of the real scores on the median ones should have slope 1 and intercept 0.
	Slope     metrics.Estimate `json:"bias_slope"`
	Intercept metrics.Estimate `json:"bias_intercept"`
	MPE       Error            `json:"mpe"`
	MSPE      Error            `json:"mspe"`
	Models    []Figures        `json:"models"`
}

// Error is a mean error, with its place in two resampled distributions.
type Error struct {
	Mean float64 `json:"mean"`
	// Cases is the paper's distribution: the error of one case, drawn at random.
	Cases Distribution `json:"among_cases"`
	// IfRight is a sterner one: the mean error, were the grades drawn from the model's own chances.
	IfRight Distribution `json:"if_right"`
}

// Distribution sums up a resampled error.
type Distribution struct {
	Quantiles  [5]float64 `json:"quantiles"`  // at 2.5, 25, 50, 75 and 97.5%
	Place      float64    `json:"place"`      // the share of it that is below the mean error
	Acceptable bool       `json:"acceptable"` // if that is from 0.025 to 0.975
}

// Figures are one classifier's, as weighted means over the grades of each against the rest.
type Figures struct {
	Name        string           `json:"name"`
	Accuracy    metrics.Estimate `json:"accuracy"`
	Sensitivity metrics.Estimate `json:"sensitivity"`
	Specificity metrics.Estimate `json:"specificity"`
	F           metrics.Estimate `json:"f_score"`
}

// Validate scores held-out cases, of which there must be some.
func Validate(cases []Case, seed uint64) *Validation {
	medians, scores := make([]float64, len(cases)), make([]float64, len(cases))
	for i, c := range cases {
		medians[i], scores[i] = Median(c.Chances), c.Score
	}
	intercept, slope := stat.LinearRegression(medians, scores, nil, false)
	v := &Validation{Slope: metrics.Exactly(slope), Intercept: metrics.Exactly(intercept)}
	v.MPE, v.MSPE = resample(cases, 0, seed), resample(cases, 1, seed)
	v.Models = []Figures{weighted("CRABNs", cases, func(c Case) int { return floats.MaxIdx(c.Chances) })}
	for i, name := range rivalNames {
		v.Models = append(v.Models, weighted(name, cases, func(c Case) int { return c.Rivals[i] }))
	}
	return v
}

func resample(cases []Case, which int, seed uint64) Error {
	const draws = 10_000
	random, n := rand.New(rand.NewPCG(seed, 0xc4ab)), float64(len(cases))
	errorOf := func(c Case, grade int) float64 { return probabilityErrors(c.Chances, grade)[which] }
	var mean float64
	for _, c := range cases {
		mean += errorOf(c, c.Grade) / n
	}
	single, ifRight := make([]float64, draws), make([]float64, max(200, min(draws, 2_000_000/len(cases))))
	for i := range single {
		c := cases[random.IntN(len(cases))]
		single[i] = errorOf(c, c.Grade)
	}
	for i := range ifRight {
		for _, c := range cases {
			ifRight[i] += errorOf(c, dbn.Pick(c.Chances, random)) / n
		}
	}
	return Error{mean, distribution(single, mean), distribution(ifRight, mean)}
}

func distribution(values []float64, observed float64) (d Distribution) {
	slices.Sort(values)
	for i, level := range []float64{0.025, 0.25, 0.5, 0.75, 0.975} {
		d.Quantiles[i] = stat.Quantile(level, stat.Empirical, values, nil)
	}
	d.Place = stat.CDF(observed, stat.Empirical, values, nil)
	d.Acceptable = d.Place >= 0.025 && d.Place <= 0.975
	return d
}

// weighted leaves out of each mean the grades for which the figure is not defined.
func weighted(name string, cases []Case, call func(Case) int) Figures {
	var sums, weights [4]float64
	for grade, weight := range gradeWeights {
		var counts metrics.Confusion
		for _, c := range cases {
			counts.Add(call(c) == grade, c.Grade == grade, 1)
		}
		for i, figure := range []float64{counts.Accuracy(), counts.Sensitivity(), counts.Specificity(), counts.F1()} {
			if !math.IsNaN(figure) {
				sums[i], weights[i] = sums[i]+weight*figure, weights[i]+weight
			}
		}
	}
	mean := func(i int) metrics.Estimate { return metrics.Exactly(sums[i] / weights[i]) }
	return Figures{name, mean(0), mean(1), mean(2), mean(3)}
}

// Tables lays the validation out.
func (v *Validation) Tables() []tabular.Table {
	bias := tabular.Table{Title: "Model Bias: real scores on median scores", Header: []string{"slope", "intercept"}}
	bias.Add(v.Slope, v.Intercept)
	errors := tabular.Table{
		Title:  "Model Accuracy",
		Note:   "A place is the share of the resampled distribution below the mean, and is acceptable from 0.025 to 0.975.",
		Header: []string{"", "mean", "place among single cases", "place if the model were right"},
	}
	place := func(d Distribution) tabular.Cell {
		cell := tabular.Figure(metrics.Exactly(d.Place), 3)
		if !d.Acceptable {
			cell.Aside = "(not acceptable)"
		}
		return cell
	}
	errors.Add("MPE", v.MPE.Mean, place(v.MPE.Cases), place(v.MPE.IfRight))
	errors.Add("MSPE", v.MSPE.Mean, place(v.MSPE.Cases), place(v.MSPE.IfRight))
	models := tabular.Table{
		Title: "Beside other classifiers", Note: "Each grade against the rest, weighted 0.15, 0.15, 0.3 and 0.4.",
		Header: []string{"", "accuracy", "sensitivity", "specificity", "F-score"},
	}
	for _, m := range v.Models {
		models.Add(m.Name, m.Accuracy, m.Sensitivity, m.Specificity, m.F)
	}
	return []tabular.Table{bias, errors, models}
}
