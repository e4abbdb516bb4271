package train

import (
	"slices"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/forecast/internal/score"
	"github.com/wardcast/wardcast/internal/parallel"
)

// setThresholds passes out-of-fold risks to Options.Thresholds. It forecasts one
// fold after another, under learners refitted without it, until it has enough days.
func (j *job) setThresholds() error {
	if j.Thresholds == nil || j.search.recipes[score.Crash].outcomes == 0 || j.Stage == Static {
		return nil
	}
	folds := map[*stay]int{}
	for _, s := range j.samples {
		folds[s.stay] = s.fold
	}
	var traces []forecast.RiskTrace
	order, days := j.rng.Perm(len(j.stays)), 0.0
	for fold := 0; fold < j.folding.Count && days < j.rehearsal/2; fold++ {
		var charts []*clinical.Chart
		for _, i := range order {
			// A stay too short to be sampled was never learnt from, and may join any fold.
			s := j.stays[i]
			if own, sampled := folds[s]; days < j.rehearsal && (sampled && own == fold || !sampled && i%j.folding.Count == fold) {
				charts, days = append(charts, s.chart), days+s.seen
			}
		}
		parts := j.parts
		parts.Scores = j.fitHeads(func(s sample) bool { return s.fold != fold })
		model, err := forecast.New(j.card, parts)
		if err != nil {
			return err
		}
		traces = append(traces, parallel.Map(len(charts), func(i int) forecast.RiskTrace { return follow(model, charts[i]) })...)
		if err := j.ctx.Err(); err != nil {
			return err
		}
	}
	j.card.Thresholds = j.Thresholds(traces, j.Budget)
	return nil
}

// follow forecasts a stay whenever something is recorded. Of a monitor's
// stream of readings it takes one every few minutes.
func follow(model *forecast.Model, chart *clinical.Chart) forecast.RiskTrace {
	const apart = 10 * time.Minute
	var times []time.Time
	for _, move := range chart.Moves() {
		times = append(times, move.Time)
	}
	for _, series := range chart.Observations() {
		for i := range series.Len() {
			times = append(times, series.At(i).Time)
		}
	}
	slices.SortFunc(times, time.Time.Compare)

	c, tracker := forecast.RiskTrace{Chart: chart}, model.Track(chart)
	for _, at := range times {
		if n := len(c.Times); chart.OpenAt(at) && (n == 0 || at.Sub(c.Times[n-1]) >= apart) {
			c.Times, c.Risks = append(c.Times, at), append(c.Risks, tracker.Risk(at))
		}
	}
	return c
}
