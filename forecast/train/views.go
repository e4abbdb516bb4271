package train

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/wardcast/wardcast/forecast/internal/inputs"
	"github.com/wardcast/wardcast/forecast/internal/score"
	"github.com/wardcast/wardcast/internal/learn"
)

// view is what some learners may read of a row.
type view struct {
	scorer  score.Scorer // the terms of the linear models, without heads
	columns []int        // that trees may use
	// signs has, by column, 1 or -1 if a score may only rise or fall with it, and else 0.
	signs []float64
	// guarded says that no score can fall when a sign gets worse.
	guarded bool
}

// termSign is the sign of a term's column. Every curve on a column that has a sign rises.
func (v *view) termSign(term int) float64 {
	scaler := &v.scorer.Parents
	if term >= scaler.Len() {
		scaler, term = &v.scorer.Summaries, term-scaler.Len()
	}
	if term >= len(scaler.Curves) {
		return 0 // whether a column is missing does not depend on any value
	}
	return v.signs[scaler.Column(term)]
}

// freeView is the whole row, with the network's joint estimate of every variable.
func (j *job) freeView() view {
	l, v := j.layout, view{}
	parents := j.careCurves()
	if j.Stage != Static {
		parents = append(parents, j.systemCurves()...)
	}
	if j.Stage != Learner {
		parents = append(parents, j.stateCurves(0.9)...)
	}
	v.columns = append(j.generalColumns(), l.WholeColumn(inputs.Shock))
	for i := range l.Variables {
		v.columns = append(v.columns, j.variableColumns(i)...)
	}
	v.columns = slices.DeleteFunc(v.columns, func(column int) bool { return j.Stage == Learner && j.statistic(column) == inputs.State })
	v.scorer = score.Scorer{Parents: learn.Scaler{Curves: parents}, Summaries: j.summaries(v.columns, nil)}
	v.columns = j.informative(v.columns)
	return v
}

// falling is the one variable with no signs whose direction is known: a reading is a volume over no set time.
const falling = "urine_output"

// guardedView reads a variable that has signs only through their gradings, and
// through when it was measured. It leaves out the network's joint estimates, by
// which a worse reading of one variable could improve the estimate of another.
func (j *job) guardedView() view {
	l := j.layout
	v := view{columns: j.generalColumns(), signs: make([]float64, l.Width()), guarded: true}
	v.signs[inputs.Burden], v.signs[inputs.MeanBurden], v.signs[inputs.BurdenChange] = 1, 1, 1
	for i := range l.Systems {
		v.signs[l.SystemColumn(i)] = 1
	}
	parents, signed := append(j.careCurves(), j.systemCurves()...), map[int]bool{}
	var graded []learn.Curve
	for _, s := range l.Signs() {
		if s.Variable < 0 {
			continue
		}
		signed[s.Variable] = true
		for g := range inputs.Gradings {
			column := s.Column(g)
			if g == inputs.Freshness || g == inputs.Held && j.Stage == Learner {
				continue
			}
			v.signs[column] = 1
			if g != inputs.RecentGrade && j.differs(column, s.Column(inputs.RecentGrade)) < 0.3 && g != inputs.Held || j.nonzero(column) < 0.005 {
				continue
			}
			v.columns = append(v.columns, column)
			if g == inputs.Held {
				parents = append(parents, j.line(column, 1.5))
			} else if spread := gradingSpreads[g]; spread > 0 {
				graded = append(graded, j.line(column, spread))
			}
		}
	}
	for i := range l.Variables {
		own := l.HourlyColumn(i, inputs.Own)
		columns := append(j.variableColumns(i), own)
		timing := []int{l.Column(i, inputs.Age), l.Column(i, inputs.Count), l.HourlyColumn(i, inputs.Total)}
		columns = slices.DeleteFunc(columns, func(column int) bool {
			s := j.statistic(column)
			level := column == own || inputs.Last <= s && s <= inputs.Mean
			if level && l.Variables[i].Code == falling {
				v.signs[column] = -1
			}
			restricted := signed[i] || l.Variables[i].Code == falling && !level
			return s == inputs.State || column == own && j.Stage == Learner || restricted && !slices.Contains(timing, column)
		})
		if slices.Contains(columns, own) {
			parents = append(parents, j.line(own, 0.9+2.5*flag(l.Variables[i].Code == "age")))
		}
		v.columns = append(v.columns, columns...)
	}
	v.scorer = score.Scorer{Parents: learn.Scaler{Curves: parents}, Summaries: j.summaries(v.columns, v.signs)}
	v.scorer.Summaries.Curves = append(v.scorer.Summaries.Curves, graded...)
	v.columns = j.informative(v.columns)
	return v
}

// gradingSpreads are the spreads of the gradings that the second stage's linear models take.
var gradingSpreads = [inputs.Gradings]float64{
	inputs.Newest: 0.8, inputs.RecentGrade: 1.8, inputs.DayGrade: 1.2, inputs.DayWorst: 0.8, inputs.StayGrade: 1.2, inputs.Rise: 1.2,
}

// generalColumns are those of the place of care, the burdens, the systems and the pattern of testing.
func (j *job) generalColumns() (columns []int) {
	l := j.layout
	for column := range l.Column(0, 0) {
		columns = append(columns, column)
	}
	for w := inputs.JustTested; w <= inputs.TestPace; w++ {
		columns = append(columns, l.WholeColumn(w))
	}
	for i := range l.Systems {
		columns = append(columns, l.SystemColumn(i))
	}
	return columns
}

// variableColumns are those of a variable's statistics, without any that nearly
// always repeats the recent value, as for a test that is done once a day.
func (j *job) variableColumns(variable int) (columns []int) {
	l := j.layout
	recent, steady := l.Column(variable, inputs.Recent), l.Variables[variable].Steady
	for s := range inputs.Statistics {
		if column := l.Column(variable, s); s == inputs.Recent || j.differs(column, recent) > 0.3 && (s != inputs.Count || !steady) {
			columns = append(columns, column)
		}
	}
	for h := inputs.Step; h < inputs.HourlyStatistics && !steady; h++ {
		if column := l.HourlyColumn(variable, h); min(j.nonzero(column), j.differs(column, recent)) > 0.3 || h == inputs.Total {
			columns = append(columns, column)
		}
	}
	return columns
}

// statistic returns which of a variable's statistics a column holds, or -1.
func (j *job) statistic(column int) inputs.Statistic {
	if first := j.layout.Column(0, 0); first <= column && column < j.layout.WholeColumn(0) {
		return inputs.Statistic(column-first) % inputs.Statistics
	}
	return -1
}

// share returns the share of some kept rows that pass a test, among those that it applies to.
func (j *job) share(test func(row []float64) (passes, applies bool)) float64 {
	var passing, all float64
	for i := 0; i < len(j.rows); i += 1 + len(j.rows)/3000 {
		if passes, applies := test(j.rows[i]); applies {
			passing, all = passing+flag(passes), all+1
		}
	}
	return passing / max(all, 1)
}

// differs is how often two columns differ, where the first is known and either is not zero.
func (j *job) differs(column, other int) float64 {
	return j.share(func(row []float64) (bool, bool) {
		x := row[column]
		return math.Abs(x-row[other]) > 1e-6*math.Abs(x), !math.IsNaN(x) && (x != 0 || row[other] != 0)
	})
}

// nonzero is how often a column is not zero, where it is known.
func (j *job) nonzero(column int) float64 {
	return j.share(func(row []float64) (bool, bool) { return math.Abs(row[column]) > 1e-4, !math.IsNaN(row[column]) })
}

// informative leaves out the columns that are the same in every kept row, but keeps one at least.
func (j *job) informative(columns []int) []int {
	return append(columns[:1], slices.DeleteFunc(columns[1:], func(column int) bool {
		first := math.Float64bits(j.rows[0][column])
		return !slices.ContainsFunc(j.rows, func(row []float64) bool { return math.Float64bits(row[column]) != first })
	})...)
}

// summaries are the further terms of the second stage's linear models: normal scores
// of the statistics and, unless its column has a sign, how far from the middle each recent value is.
func (j *job) summaries(columns []int, signs []float64) learn.Scaler {
	spreads := map[inputs.Statistic]float64{
		inputs.Recent: 1.2, inputs.DayMin: 0.7, inputs.DayMax: 0.7, inputs.DayTotal: 0.7,
		inputs.Mean: 0.7, inputs.Deviation: 0.7, inputs.Change: 0.7, inputs.Count: 0.7,
	}
	ranked := slices.DeleteFunc(slices.Clone(columns), func(column int) bool { return spreads[j.statistic(column)] == 0 })
	scaler := learn.NewScaler(j.rows, ranked, learn.Ranks)
	for _, c := range scaler.Curves {
		if j.statistic(c.Column) == inputs.Recent && len(c.From) > 4 && (signs == nil || signs[c.Column] == 0) {
			far := learn.Curve{Column: c.Column, From: c.From}
			for _, z := range c.To {
				far.To = append(far.To, rounded(1.7*(math.Abs(z)-0.8)))
			}
			scaler.Curves = append(scaler.Curves, far)
		}
		floats.Scale(spreads[j.statistic(c.Column)], c.To)
		roundAll(c.To)
	}
	recents := []int{}
	for i := range j.layout.Variables {
		recents = append(recents, j.layout.Column(i, inputs.Recent))
	}
	scaler.Gaps = learn.NewScaler(j.rows, recents, learn.Standard).Gaps
	for column := j.layout.WardColumn(0); column < j.layout.Column(0, 0); column++ {
		scaler.Curves = append(scaler.Curves, j.line(column, 4.5))
	}
	scaler.Curves = append(scaler.Curves, j.line(inputs.MeanBurden, 1), j.line(inputs.BurdenChange, 1))
	return *scaler
}
