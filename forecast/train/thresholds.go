package train

import (
	"slices"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/forecast/internal/score"
	"github.com/wardcast/wardcast/internal/parallel"
)

// setThresholds passes the out-of-fold risks of stays drawn at random to Options.Thresholds.
func (j *job) setThresholds(models []*forecast.Model) error {
	learnt := func(outcome int) bool { return j.fitted[score.FirstOutcome+score.Target(outcome)] != nil }
	if j.Thresholds == nil || j.Stage == Static || !j.foreseesDeterioration() && len(j.outcomes) == 0 {
		return nil
	}
	var traces []forecast.RiskTrace
	days, forecasts := 0.0, 0
	for batch := range slices.Chunk(j.rng.Perm(len(j.stays)), 64) {
		if days >= j.rehearsal || float64(forecasts) >= forecastsADay*j.rehearsal || j.ctx.Err() != nil {
			break
		}
		more := parallel.Map(len(batch), func(i int) forecast.RiskTrace {
			s := j.stays[batch[i]]
			return follow(models[s.fold], s.chart)
		})
		for i, trace := range more {
			traces, days, forecasts = append(traces, trace), days+j.stays[batch[i]].seen, forecasts+len(trace.Times)
		}
	}
	if j.foreseesDeterioration() {
		j.card.Thresholds = j.Thresholds(traces, j.Budget)
	}
	for i := range j.card.Outcomes {
		if learnt(i) {
			j.card.Outcomes[i].Thresholds = j.Thresholds(asDeterioration(traces, i), j.Budget)
		}
	}
	return j.ctx.Err()
}

// forecastsADay bounds the work where readings are frequent: the rehearsal then covers fewer days.
const forecastsADay = 10

// asDeterioration puts an outcome's chance where the alert rule reads that of deterioration.
func asDeterioration(traces []forecast.RiskTrace, outcome int) []forecast.RiskTrace {
	traces = slices.Clone(traces)
	for i := range traces {
		risks := make([]forecast.Risk, len(traces[i].Risks))
		for k, risk := range traces[i].Risks {
			risks[k].Deteriorate24h = risk.Outcomes[outcome].Within24h
		}
		traces[i].Risks = risks
	}
	return traces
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
		times = append(times, series.Times()...)
	}
	slices.SortFunc(times, time.Time.Compare)

	c, tracker := forecast.RiskTrace{Chart: chart}, model.Track(chart)
	for _, at := range times {
		if n := len(c.Times); chart.OpenAt(at) && (n == 0 || at.Sub(c.Times[n-1]) >= apart) {
			c.Times, c.Risks = append(c.Times, at), append(c.Risks, tracker.Chances(at))
		}
	}
	return c
}
