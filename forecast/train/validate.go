package train

import (
	"slices"

	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/forecast/gate"
	"github.com/wardcast/wardcast/forecast/internal/inputs"
	"github.com/wardcast/wardcast/forecast/internal/score"
	"github.com/wardcast/wardcast/internal/learn"
	"github.com/wardcast/wardcast/internal/metrics"
	"github.com/wardcast/wardcast/internal/parallel"
)

// answer is the forecast of a sample by the model that was learnt without its fold.
type answer struct {
	sample
	moment   gate.Moment
	forecast forecast.Forecast
}

// validate completes the card.
func (j *job) validate() error {
	j.markBaseRates()
	j.card.Predictors = map[string][]string{"death": j.predictors(score.Death), "stay": j.predictors(score.Stay)}
	if j.Unvalidated {
		return nil
	}
	models, err := j.foldModels()
	if err != nil {
		return err
	}
	answers := j.answer(models)

	v := &j.card.Validation
	v.Folds = j.folds
	v.Death = skill(casesOf(answers, func(s sample) (float64, float64) { return flag(s.died), flag(s.ended) }, func(f *forecast.Forecast) float64 { return f.Death }))
	v.Death.Events = j.count(died)
	v.StayMAE, v.StayCover80 = stayErrors(answers)
	deteriorates := func(s sample) (float64, float64) { return s.follows(s.deteriorations(), 0, 1) }
	v.Deteriorate24h, v.Reason = j.judge(models[0], "a deterioration", casesOf(answers, deteriorates, func(f *forecast.Forecast) float64 { return f.Deteriorate24h }))
	v.Passed = v.Reason == ""

	for i, name := range j.outcomes {
		card := forecast.OutcomeCard{Name: name, Stays: j.count(had(i))}
		card.Within24h, card.Reason = j.judge(models[0], name, casesOf(answers, outcomeLabel(i, 0, 1), func(f *forecast.Forecast) float64 { return f.Outcomes[i].Within24h }))
		card.Passed = card.Reason == ""
		j.card.Outcomes = append(j.card.Outcomes, card)
		j.card.Predictors["outcome "+name] = j.predictors(score.FirstOutcome + score.Target(i))
	}
	return j.setThresholds(models)
}

// foldModels returns, for each fold, the model with the scores that were learnt without it.
func (j *job) foldModels() ([]*forecast.Model, error) {
	models := make([]*forecast.Model, j.folds)
	for fold := range models {
		parts := j.parts
		parts.Scorers = j.scorers[fold]
		model, err := forecast.New(j.card, parts)
		if err != nil {
			return nil, err
		}
		models[fold] = model
	}
	return models, nil
}

// answer forecasts a new draw of the hours, through the code that runs live.
func (j *job) answer(models []*forecast.Model) []answer {
	byStay := j.drawSamples(draw{size: j.moments, events: func(s *stay) []float64 { return append(s.onsets(), s.deteriorations()...) }})
	return slices.Concat(parallel.Map(len(byStay), func(i int) (answers []answer) {
		tracker := models[j.stays[i].fold].Track(j.stays[i].chart)
		for _, s := range byStay[i] {
			f := tracker.Forecast(s.time(s.at))
			f.Drugs = nil
			answers = append(answers, answer{s, gate.MomentOf(s.chart, s.time(s.at)), f})
		}
		return answers
	})...)
}

func casesOf(answers []answer, of label, chance func(*forecast.Forecast) float64) (cases []gate.Case) {
	for i := range answers {
		a := &answers[i]
		if y, counts := of(a.sample); counts > 0 {
			cases = append(cases, gate.Case{Moment: a.moment, Chance: chance(&a.forecast), Happened: y == 1, Weight: counts * a.weight})
		}
	}
	return cases
}

// judge scores forecasts of an event within 24 hours, and says why they may not page, if they may not.
func (j *job) judge(model *forecast.Model, event string, cases []gate.Case) (s forecast.Skill, reason string) {
	verdict := gate.Judge(event+" within 24 hours", cases, j.Seed)
	s = skill(cases)
	s.Events, s.Baseline, s.NEWS2 = verdict.Events, verdict.Baseline, verdict.NEWS2
	verdict.Require(model.ReadsMeasurements())
	return s, verdict.Reason
}

func skill(cases []gate.Case) forecast.Skill {
	scored := gate.Rank(cases)
	negatives, positives := scored.Counts()
	rate := positives / (negatives + positives)
	_, slope := scored.Calibration()
	return forecast.Skill{
		Rate: rounded(rate), AUROC: rounded(scored.AUROC()), Brier: rounded(scored.Brier()), BaseBrier: rounded(rate * (1 - rate)), Slope: rounded(slope),
	}
}

// stayErrors scores the forecasts of the stays that ended.
func stayErrors(answers []answer) (meanError, cover float64) {
	var low, median, high, left, weights []float64
	for _, a := range answers {
		if f := a.forecast; a.ended {
			low, median, high = append(low, f.RemainingP10), append(median, f.RemainingP50), append(high, f.RemainingP90)
			left, weights = append(left, a.length-a.at), append(weights, a.weight)
		}
	}
	return rounded(metrics.MAE(median, left, weights)), rounded(metrics.Coverage(low, high, left, weights))
}

func (j *job) markBaseRates() {
	mark := func(unlearnt bool, names ...string) {
		if unlearnt {
			j.card.BaseRates = append(j.card.BaseRates, names...)
		}
	}
	mark(j.fitted[score.Death] == nil, "p_death")
	mark(!j.foreseesDeterioration(), "p_deteriorate_24h", "p_deteriorate_7d")
	mark(j.fitted[score.Stay] == nil, "remaining_p10", "remaining_p50", "remaining_p90")
	mark(len(j.parts.Future.Escalate) > 0 && !j.learnable(escalated), "p_icu")
	for i, name := range j.outcomes {
		mark(j.fitted[score.FirstOutcome+score.Target(i)] == nil, forecast.OutcomeColumn(name, 12), forecast.OutcomeColumn(name, 24))
	}
	slices.Sort(j.card.BaseRates)
}

func (j *job) foreseesDeterioration() bool {
	return j.fitted[score.Crash] != nil || j.fitted[score.Setback] != nil
}

// predictors ranks the variables by their importance to a target.
func (j *job) predictors(t score.Target) []string {
	const shown = 10
	l, codes, f := j.layout, []string{}, j.fitted[t]
	if f == nil {
		return codes
	}
	strength := make([]float64, len(l.Variables))
	add := func(variable, first, columns int) {
		for _, x := range f.importance[first:][:columns] {
			strength[variable] += x
		}
	}
	for i := range l.Variables {
		add(i, l.Column(i, 0), int(inputs.Statistics))
		add(i, l.HourlyColumn(i, 0), int(inputs.HourlyStatistics))
	}
	for _, s := range l.Signs() {
		if s.Variable >= 0 {
			add(s.Variable, s.Column(0), int(inputs.Gradings))
		}
	}
	for _, v := range learn.Strongest(strength, shown) {
		codes = append(codes, l.Variables[v].Code)
	}
	return codes
}
