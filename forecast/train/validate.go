package train

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/forecast/internal/future"
	"github.com/wardcast/wardcast/forecast/internal/inputs"
	"github.com/wardcast/wardcast/forecast/internal/score"
	"github.com/wardcast/wardcast/internal/learn"
	"github.com/wardcast/wardcast/internal/metrics"
)

// What a model's out-of-fold forecasts of deterioration must show before it may page.
const (
	leastEvents = 10
	leastAUROC  = 0.7
	leastSlope  = 0.5
	mostSlope   = 2.0
)

// validate completes the card.
func (j *job) validate() error {
	j.markBaseRates()
	j.card.Predictors = map[string][]string{"death": j.predictors(score.Death), "stay": j.predictors(score.Stay)}
	v := &j.card.Validation
	v.Folds = j.folding.Count
	if rows := j.where(func(s sample) bool { return s.ended && !s.thinned }); len(rows) > 0 {
		j.measure(v, rows)
	}
	v.Reason = doubt(v.Deteriorate24h)
	v.Passed = v.Reason == ""
	return j.setThresholds()
}

func (j *job) markBaseRates() {
	mark := func(unlearnt bool, names ...string) {
		if unlearnt {
			j.card.BaseRates = append(j.card.BaseRates, names...)
		}
	}
	recipes := &j.search.recipes
	mark(recipes[score.Death].outcomes == 0, "p_death")
	mark(recipes[score.Crash].outcomes == 0, "p_deteriorate_24h", "p_deteriorate_7d")
	mark(recipes[score.Stay].outcomes == 0, "remaining_p10", "remaining_p50", "remaining_p90")
	mark(len(j.parts.Future.Escalate) > 0 && !j.learnable(escalated), "p_icu")
	slices.Sort(j.card.BaseRates)
}

func (j *job) measure(v *forecast.Validation, rows []int) {
	column := func() []float64 { return make([]float64, len(rows)) }
	death, dead, soon, crashed := column(), column(), column(), column()
	low, median, high, left := column(), column(), column(), column()
	j.plot(rows, func(n int, s sample, c *future.Distribution) {
		death[n], dead[n] = c.Death(), flag(s.died)
		soon[n], crashed[n] = c.Deterioration(1), flag(s.deteriorates(s.at, s.at+1))
		low[n], median[n], high[n], left[n] = c.Remaining(0.1), c.Remaining(0.5), c.Remaining(0.9), s.length-s.at
	})
	v.Death, v.Deteriorate24h = skill(death, dead, j.count(died)), skill(soon, crashed, j.count(deteriorated))
	v.StayMAE, v.StayCover80 = rounded(metrics.MAE(median, left, nil)), rounded(metrics.Coverage(low, high, left, nil))
}

func skill(chances, outcomes []float64, events int) forecast.Skill {
	scored, rate := metrics.NewBinary(chances, outcomes), stat.Mean(outcomes, nil)
	_, slope := scored.Calibration()
	return forecast.Skill{
		Events: events, Rate: rounded(rate), AUROC: rounded(scored.AUROC()),
		Brier: rounded(scored.Brier()), BaseBrier: rounded(rate * (1 - rate)), Slope: rounded(slope),
	}
}

// doubt says why forecasts with this skill may not page, if they may not.
func doubt(s forecast.Skill) string {
	switch {
	case s.Events < leastEvents:
		return fmt.Sprintf("%d training stays deteriorated, and it takes %d to validate", s.Events, leastEvents)
	case s.AUROC < leastAUROC:
		return fmt.Sprintf("its AUROC for deterioration within 24 hours is %.2f, under %.2f", s.AUROC, leastAUROC)
	case s.Slope < leastSlope || s.Slope > mostSlope:
		return fmt.Sprintf("its calibration slope for deterioration within 24 hours is %.2f, outside %g to %g", s.Slope, leastSlope, mostSlope)
	}
	return ""
}

// predictors ranks the variables by their importance to a target's trees or, without
// those, by their share of the variance of its node's score.
func (j *job) predictors(t score.Target) []string {
	const shown = 10
	l, scorer := j.layout, &j.parts.Scores
	strength := make([]float64, len(l.Variables))
	add := func(column int, x float64) {
		if first := l.Column(0, 0); column >= first && column < l.Width() {
			strength[(column-first)/int(inputs.Statistics)] += x
		}
	}
	if importance := j.search.recipes[t].importance; importance != nil {
		for column, x := range importance {
			add(column, x)
		}
	} else {
		node, terms := scorer.Heads[t].Network, j.termsOf(scorer.Parents.Append)
		for _, row := range terms {
			deviation := node.Score(row) - node.Bias // the terms are centred
			for term, weight := range node.Weights {
				add(scorer.Parents.Column(term), weight*row[term]*deviation)
			}
		}
	}
	codes := []string{}
	for _, v := range learn.Strongest(strength, shown) {
		codes = append(codes, l.Variables[v].Code)
	}
	return codes
}
