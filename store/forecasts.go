package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/wardcast/wardcast/forecast"
)

// latestFirst orders forecasts by stay and moment, and those of one moment from the last written to the first.
const latestFirst = "ORDER BY stay, time_us, version DESC"

func sameMoment(a, b forecast.Forecast) bool { return a.Stay == b.Stay && a.AsOf.Equal(b.AsOf) }

// Forecasts returns the forecasts of some stays that were shown, those of each stay
// together and oldest first. A moment has one, as shownAmong chooses it.
// If every is positive, it keeps only a stay's first in each such period.
func (s *Store) Forecasts(ctx context.Context, every time.Duration, stays ...string) (found []forecast.Forecast, err error) {
	for list := range slices.Chunk(stays, maxList/2) {
		wanted := thinned(all(among("stay", list), where("silent = 0")), every)
		more, err := bodies[forecast.Forecast](ctx, s, &forecasts.schema, wanted, latestFirst)
		if err != nil {
			return nil, err
		}
		shown, _ := splitShown(more)
		found = append(found, shown...)
	}
	return found, nil
}

// thinned narrows the wanted forecasts to each stay's first moment in each period, if there is a period.
func thinned(wanted condition, every time.Duration) condition {
	period := every.Microseconds()
	if period <= 0 {
		return wanted
	}
	firsts := fmt.Sprintf("(stay, time_us) IN (SELECT stay, min(time_us) FROM forecasts WHERE %s GROUP BY stay, time_us - time_us %% %d)", wanted, period)
	return all(wanted, where(firsts, wanted.args...))
}

// splitShown parts forecasts, in the order latestFirst, into those that Forecasts
// would return and the others. It drops a row of format 1 that has been written again.
func splitShown(stored []forecast.Forecast) (shown, unshown []forecast.Forecast) {
	for len(stored) > 0 {
		var moment []forecast.Forecast
		for first := stored[0]; len(stored) > 0 && sameMoment(first, stored[0]); stored = stored[1:] {
			f := stored[0]
			if !slices.ContainsFunc(moment, func(kept forecast.Forecast) bool {
				return kept.Model == f.Model && kept.Silent == f.Silent && kept.Made.Equal(f.Made)
			}) {
				moment = append(moment, f)
			}
		}
		if i := shownAmong(moment); i >= 0 {
			shown = append(shown, moment[i])
			moment = slices.Delete(moment, i, i+1)
		}
		unshown = append(unshown, moment...)
	}
	return shown, unshown
}

// shownAmong returns the place of the forecast that stands for a moment, or -1. It is the last written
// that is not silent, but one that was made with hindsight gives way to one made within the hour for the same patient.
func shownAmong(moment []forecast.Forecast) int {
	last := slices.IndexFunc(moment, func(f forecast.Forecast) bool { return !f.Silent })
	prompt := slices.IndexFunc(moment, func(f forecast.Forecast) bool {
		return !f.Silent && f.Patient == moment[last].Patient && f.Made.Sub(f.AsOf) <= time.Hour
	})
	return max(last, prompt)
}

// Foreseen returns by stay the forecasts of one model, shown or not, in order of time and then of making. They are
// thinned as by Forecasts, and hold only the figures that can be compared with what happened. Made is to the second.
func (s *Store) Foreseen(ctx context.Context, model string, every time.Duration, stays []string) (map[string][]forecast.Forecast, error) {
	const figures = "SELECT stay, time_us, made_us, version, p_death, p_deteriorate_24h, remaining_p10, remaining_p50, remaining_p90 FROM forecasts {final}"
	found := map[string][]forecast.Forecast{}
	for list := range slices.Chunk(stays, maxList/2) {
		err := s.query(ctx, figures, madeBy(model, every, list), firstMadeFirst, func(row scanner) error {
			f := forecast.Forecast{Model: model}
			var at, made int64
			var written uint64
			err := row.Scan(&f.Stay, &at, &made, &written, &f.Death, &f.Deteriorate24h, &f.RemainingP10, &f.RemainingP50, &f.RemainingP90)
			// Format 1 does not say when a forecast was made, but its version is when it was written, in nanoseconds.
			f.AsOf, f.Made = fromMicros(at), fromMicros(cmp.Or(made, int64(written/1000)))
			found[f.Stay] = append(found[f.Stay], f)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

// ForeseenWhole is Foreseen with all that each forecast holds, such as the chances of named outcomes. It is slower.
func (s *Store) ForeseenWhole(ctx context.Context, model string, every time.Duration, stays []string) (map[string][]forecast.Forecast, error) {
	found := map[string][]forecast.Forecast{}
	for list := range slices.Chunk(stays, maxList/2) {
		more, err := bodies[forecast.Forecast](ctx, s, &forecasts.schema, madeBy(model, every, list), firstMadeFirst)
		if err != nil {
			return nil, err
		}
		for _, f := range more {
			found[f.Stay] = append(found[f.Stay], f)
		}
	}
	return found, nil
}

const firstMadeFirst = "ORDER BY stay, time_us, made_us, version DESC"

func madeBy(model string, every time.Duration, stays []string) condition {
	return thinned(all(among("stay", stays), equal("model", model)), every)
}

func madeMicros(f *forecast.Forecast) int64 {
	if f.Made.IsZero() {
		return 0
	}
	return f.Made.Truncate(time.Second).UnixMicro()
}
