package learning

import (
	"context"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/monitor"
	"github.com/wardcast/wardcast/study/compare"
)

const (
	// evidenceLife is how far back the evidence reaches.
	evidenceLife = 365 * clinical.Day
	// longestQuiet is how long a stay may go without a move, before the evidence begins, and still be found.
	longestQuiet = 60 * clinical.Day
	// The evidence is a sample of about so many stays that deteriorated, and so many that did not.
	sampledWith, sampledWithout = 1000, 2500
	// weighedAtOnce is how many stays' charts and forecasts are held at a time.
	weighedAtOnce = 100
)

// weigh compares some of the settings' models, on what has happened since the last of them became a candidate.
func (l *Loop) weigh(ctx context.Context, settings monitor.Settings, now time.Time, entrants ...monitor.Model) (*compare.SideBySide, error) {
	since := now.Add(-evidenceLife)
	var models []*forecast.Model
	for _, entrant := range entrants {
		models, since = append(models, entrant.Loaded), latest(since, entrant.Since)
		// A replay may run through the very dates that a model was trained on.
		if data := entrant.Loaded.Card.Data; settings.Replay && entrant.From == "" && !entrant.Loaded.Card.Starter && data.From.Before(now) {
			since = latest(since, data.To)
		}
	}
	comparison := compare.New(models, settings.Rules, since, now)
	outlines, err := l.Store.Stays(ctx, since.Add(-longestQuiet))
	if err != nil {
		return nil, err
	}
	chosen, weights := sample(outlines, since, comparison.Deteriorations)
	for some := range slices.Chunk(chosen, weighedAtOnce) {
		if err := l.addStays(ctx, comparison, models, some, weights); err != nil {
			return nil, err
		}
	}
	return comparison.Result(), nil
}

// sample chooses among the stays that lasted beyond a moment, and gives each a weight. It makes the same choice each time.
func sample(outlines []*clinical.Chart, since time.Time, deteriorations func(*clinical.Chart) []time.Time) (chosen []*clinical.Chart, weights map[string]float64) {
	var with, without []*clinical.Chart
	for _, chart := range outlines {
		end, _, ended := chart.Discharged()
		switch {
		case ended && !end.After(since):
		case slices.ContainsFunc(deteriorations(chart), since.Before):
			with = append(with, chart)
		default:
			without = append(without, chart)
		}
	}
	weights = map[string]float64{}
	draw := func(stays []*clinical.Chart, wanted int) {
		for _, chart := range stays {
			if xxhash.Sum64String(chart.Stay)%uint64(len(stays)) < uint64(wanted) {
				chosen, weights[chart.Stay] = append(chosen, chart), max(float64(len(stays))/float64(wanted), 1)
			}
		}
	}
	draw(with, sampledWith)
	draw(without, sampledWithout)
	return chosen, weights
}

func (l *Loop) addStays(ctx context.Context, to *compare.Comparison, models []*forecast.Model, outlines []*clinical.Chart, weights map[string]float64) error {
	var stays []string
	for _, chart := range outlines {
		stays = append(stays, chart.Stay)
	}
	stored := map[string][][]forecast.Forecast{} // by stay and then by model
	for _, model := range models {
		found, err := l.Store.Foreseen(ctx, model.ID(), time.Hour, stays)
		if err != nil {
			return err
		}
		for stay, forecasts := range found {
			stored[stay] = append(stored[stay], forecasts)
		}
	}
	outlines = slices.DeleteFunc(slices.Clone(outlines), func(c *clinical.Chart) bool { return len(stored[c.Stay]) < len(models) })
	return l.Store.Records(ctx, patientsOf(outlines), func(record *clinical.Record) error {
		for _, outline := range outlines {
			if chart := record.Chart(outline.Stay); chart != nil && outline.Patient == record.Patient {
				to.Add(chart, stored[outline.Stay], weights[outline.Stay])
			}
		}
		return ctx.Err()
	})
}

// patientsOf lists each patient once, those with the last of the stays first.
func patientsOf(stays []*clinical.Chart) (patients []string) {
	listed := map[string]bool{}
	for _, chart := range slices.Backward(stays) {
		if !listed[chart.Patient] {
			patients, listed[chart.Patient] = append(patients, chart.Patient), true
		}
	}
	return patients
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
