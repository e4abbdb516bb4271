package train

import (
	"context"
	"errors"
	"slices"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/forecast/internal/indicator"
	"github.com/wardcast/wardcast/forecast/internal/inputs"
	"github.com/wardcast/wardcast/forecast/internal/score"
	"github.com/wardcast/wardcast/internal/learn"
)

// unrecorded is what a stay's cohort never shows, and so cannot be said not to have happened.
type unrecorded struct {
	moves bool // between ward and intensive care
	drugs map[string]bool
}

// Pool learns one model from several hospitals' cohorts, for use at yet another.
// A cohort teaches only what it records: ends of stays, moves to intensive care, each drug, and outcomes.
// Those that record outcomes must record the same ones.
func Pool(ctx context.Context, cohorts [][]*clinical.Chart, o Options) (*forecast.Model, error) {
	var ending, naming [][]*clinical.Chart
	var outcomes []string
	for _, cohort := range cohorts {
		if slices.ContainsFunc(cohort, func(c *clinical.Chart) bool { _, ended := c.Ended(); return ended }) {
			ending = append(ending, cohort)
		}
		own, _ := outcomesOf(cohort, nil) // fails only for an outcome that must be there
		if len(own) > 0 && len(outcomes) > 0 && !slices.Equal(own, outcomes) {
			return nil, errors.New("the cohorts record different outcomes")
		} else if len(own) > 0 {
			naming, outcomes = append(naming, cohort), own
		}
	}
	course, err := poolCourse(ctx, ending, o)
	if err != nil || len(naming) == 0 {
		return course, err
	}
	o.From = course
	j, err := newAdapting(ctx, slices.Concat(naming...), o, course.Parts())
	if err != nil {
		return nil, err
	}
	m, err := j.run([]step{
		{"choosing variables for outcomes", 0, j.widenPooled},
		{"sampling moments", 0.05, j.sampleMoments},
		{"searching learners for outcomes", searchFrom, j.fitEarlyOutcomes},
		{"validating outcomes", 0.93, j.validate},
	})
	if err != nil {
		return nil, err
	}
	card := course.Card
	card.Outcomes, card.Data = m.Card.Outcomes, describe(staysOf(slices.Concat(cohorts...), nil, nil))
	for _, name := range outcomes {
		card.Predictors["outcome "+name] = m.Card.Predictors["outcome "+name]
	}
	card.Inputs = append(card.Inputs, slices.DeleteFunc(m.Card.Inputs, func(in forecast.Input) bool { return course.Parts().Inputs.Find(in.Code) >= 0 })...)
	return forecast.New(card, m.Parts())
}

// pooledBurdenShare is large, since a pooled model is for a hospital that may measure quite other things.
const pooledBurdenShare = 0.3

// poolCourse learns all but the outcomes.
func poolCourse(ctx context.Context, cohorts [][]*clinical.Chart, o Options) (*forecast.Model, error) {
	j, err := newJob(ctx, slices.Concat(cohorts...), o, nil)
	if err != nil {
		return nil, err
	}
	j.cohorts, j.burdenShare = len(cohorts), pooledBurdenShare
	m, err := j.run(j.steps(func() error {
		if err := j.chooseInputs(); err != nil {
			return err
		}
		j.markCohorts(cohorts)
		j.layout.Wards = slices.DeleteFunc(j.layout.Wards, func(ward string) bool { return !j.isICU(ward) })
		return nil
	}))
	if err != nil {
		return nil, err
	}
	parts := m.Parts()
	parts.Future.Rhythm = nil // the hours of discharge are each hospital's own
	return forecast.New(m.Card, parts)
}

// isICU reports whether a ward is a kind of intensive care. Only those have names that mean the same at another hospital.
func (j *job) isICU(ward string) bool {
	return slices.ContainsFunc(j.stays, func(s *stay) bool {
		return slices.ContainsFunc(s.chart.Moves(), func(m clinical.Move) bool { return m.Ward == ward && inICU(m) })
	})
}

// markCohorts tells each stay its cohort, and what that does not record.
func (j *job) markCohorts(cohorts [][]*clinical.Chart) {
	cohortOf, lacking := map[*clinical.Chart]int{}, []unrecorded{}
	for i, cohort := range cohorts {
		lacks := unrecorded{moves: !slices.ContainsFunc(cohort, func(c *clinical.Chart) bool { return len(c.Escalations()) > 0 }), drugs: map[string]bool{}}
		for _, drug := range j.layout.Drugs {
			if !slices.ContainsFunc(cohort, func(c *clinical.Chart) bool { return c.Given(drug).Len() > 0 }) {
				lacks.drugs[drug] = true
			}
		}
		for _, chart := range cohort {
			cohortOf[chart] = i
		}
		lacking = append(lacking, lacks)
	}
	for _, s := range j.stays {
		s.cohort = cohortOf[s.chart]
		s.unrecorded = lacking[s.cohort]
	}
}

// widenPooled adds the variables of the cohorts that record outcomes, and keeps all else that the first model learnt.
func (j *job) widenPooled() error {
	if err := j.widenInputs(); err != nil {
		return err
	}
	if len(j.layout.Drugs) > len(j.first.drugs) {
		return errors.New("a cohort whose stays have no ends records a drug that no other does")
	}
	j.parts = j.first.Parts
	j.parts.Indicators = slices.Concat(j.parts.Indicators, make(indicator.Model, len(j.layout.Variables)-len(j.parts.Indicators)))
	return nil
}

// earlyHours is how far into a stay pooled outcomes are learnt. The makers of a cohort may follow
// stays with an outcome for longer than others: those of the public sepsis stays cut the rest
// before hour 60, which is where the last 24-hour window then ends.
const earlyHours = 36

// fitEarlyOutcomes learns the outcomes so that the length of a stay can tell nothing.
func (j *job) fitEarlyOutcomes() error {
	for _, s := range j.stays {
		s.relevance = atMost(s.relevance, earlyHours+1)
	}
	j.beginScores()
	if err := j.teach(j.timelessView(), j.outcomeDraw(), j.outcomeTargets()); err != nil {
		return err
	}
	j.endScores()
	return nil
}

// timelessView is the free view without the columns that time alone can change. It keeps those that say
// how lately things were measured, for the trees, which may only lower a score as the readings age.
func (j *job) timelessView() view {
	l, free := j.layout, j.freeView()
	signs, steady := make([]float64, l.Width()), []int{inputs.Coverage, inputs.Burden, inputs.MeanBurden, inputs.BurdenChange, l.WholeColumn(inputs.Shock)}
	signs[inputs.Quiet], signs[l.WholeColumn(inputs.ShiftTested)], signs[l.WholeColumn(inputs.DayTested)] = -1, 1, 1
	for i := range l.Systems {
		steady = append(steady, l.SystemColumn(i))
	}
	for i := range l.Variables {
		signs[l.Column(i, inputs.Age)] = -1
		for s := inputs.Last; s < inputs.Age; s++ {
			if s != inputs.DayTotal && s != inputs.SliceMean && s != inputs.Deviation {
				steady = append(steady, l.Column(i, s))
			}
		}
		for h := inputs.HourTrend; h <= inputs.DayDeviation; h++ {
			steady = append(steady, l.HourlyColumn(i, h))
		}
	}
	timeless := func(s learn.Scaler) learn.Scaler {
		s.Curves = slices.DeleteFunc(s.Curves, func(c learn.Curve) bool { return !slices.Contains(steady, c.Column) })
		return s
	}
	return view{
		scorer:  score.Scorer{Parents: timeless(free.scorer.Parents), Summaries: timeless(free.scorer.Summaries)},
		columns: slices.DeleteFunc(free.columns, func(column int) bool { return signs[column] == 0 && !slices.Contains(steady, column) }),
		signs:   signs,
	}
}
