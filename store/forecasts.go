package store

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
)

// latestFirst orders forecasts by stay and moment, and those of one moment from the last written to the first.
const latestFirst = "ORDER BY stay, time_us, version DESC"

func sameMoment(a, b forecast.Forecast) bool { return a.Stay == b.Stay && a.AsOf.Equal(b.AsOf) }

// Forecasts returns the forecasts of some stays that were shown, those of each stay
// together and oldest first. A moment has one: the last written that is not silent.
// If every is positive, it keeps only a stay's first in each such period.
func (s *Store) Forecasts(ctx context.Context, every time.Duration, stays ...string) (found []forecast.Forecast, err error) {
	for list := range slices.Chunk(stays, maxList/2) {
		wanted := thinned(all(among("stay", list), where("silent = 0")), every)
		more, err := bodies[forecast.Forecast](ctx, s, &forecasts.schema, wanted, latestFirst)
		if err != nil {
			return nil, err
		}
		found = append(found, slices.CompactFunc(more, sameMoment)...)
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
	var moment []forecast.Forecast // those kept so far of the moment in hand
	for _, f := range stored {
		if len(moment) > 0 && !sameMoment(moment[0], f) {
			moment = nil
		}
		switch {
		case slices.ContainsFunc(moment, func(kept forecast.Forecast) bool { return kept.Model == f.Model && kept.Silent == f.Silent }):
			continue
		case f.Silent || slices.ContainsFunc(moment, func(kept forecast.Forecast) bool { return !kept.Silent }):
			unshown = append(unshown, f)
		default:
			shown = append(shown, f)
		}
		moment = append(moment, f)
	}
	return shown, unshown
}

// Ended is a stay that has ended, with what a model forecast for it.
type Ended struct {
	Chart     *clinical.Chart // an outline, as from Stays
	Forecasts []forecast.Forecast
}

// Ended returns up to limit of the stays that ended last, since a moment, with the
// forecasts of one model, shown or not. Those are thinned as by Forecasts, and hold
// only the figures that can be compared with how the stay ended.
func (s *Store) Ended(ctx context.Context, model string, since time.Time, every time.Duration, limit int) ([]Ended, error) {
	charts, err := s.Stays(ctx, since)
	if err != nil {
		return nil, err
	}
	end := func(c *clinical.Chart) time.Time { t, _, _ := c.Discharged(); return t }
	charts = slices.DeleteFunc(charts, (*clinical.Chart).Open)
	slices.SortStableFunc(charts, func(a, b *clinical.Chart) int { return end(b).Compare(end(a)) })
	ended := make([]Ended, min(len(charts), limit))
	stays := make([]string, len(ended))
	index := map[string]*Ended{}
	for i := range ended {
		ended[i].Chart, stays[i], index[charts[i].Stay] = charts[i], charts[i].Stay, &ended[i]
	}
	const figures = "SELECT stay, time_us, p_death, p_deteriorate_24h, remaining_p10, remaining_p50, remaining_p90 FROM forecasts {final}"
	for list := range slices.Chunk(stays, maxList/2) {
		wanted := thinned(all(among("stay", list), equal("model", model)), every)
		err := s.query(ctx, figures, wanted, latestFirst, func(row scanner) error {
			f := forecast.Forecast{Model: model}
			var micros int64
			if err := row.Scan(&f.Stay, &micros, &f.Death, &f.Deteriorate24h, &f.RemainingP10, &f.RemainingP50, &f.RemainingP90); err != nil {
				return err
			}
			f.AsOf = fromMicros(micros)
			index[f.Stay].Forecasts = append(index[f.Stay].Forecasts, f)
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	for i := range ended {
		ended[i].Forecasts = slices.CompactFunc(ended[i].Forecasts, sameMoment)
	}
	return ended, nil
}
