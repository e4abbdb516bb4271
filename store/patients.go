package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
)

// Events returns a patient's distinct events in order of arrival, with times in
// UTC. It includes corrected and withdrawn ones, and those under ids that were
// merged with this one. Unless knownAt is zero, it stops at that moment.
func (s *Store) Events(ctx context.Context, patient string, knownAt time.Time) ([]clinical.Event, error) {
	ids, err := s.aliases(ctx, []string{patient})
	if err != nil {
		return nil, err
	}
	events, err := s.read(ctx, s.events(), ids)
	if !knownAt.IsZero() {
		events = slices.DeleteFunc(events, func(e event) bool { return e.Received.After(knownAt) })
	}
	return events, err
}

// Patient returns the id under which a stay was last admitted, or ErrNotFound.
func (s *Store) Patient(ctx context.Context, stay string) (string, error) {
	ids, err := s.texts(ctx, "SELECT patient FROM links",
		all(equal("kind", string(clinical.Admit)), equal("target", stay)), "ORDER BY version DESC LIMIT 1")
	if err != nil {
		return "", err
	}
	if len(ids) == 0 {
		return "", fmt.Errorf("the stay is %w", ErrNotFound)
	}
	return ids[0], nil
}

// Record returns the record that holds a stay, as it was known at a moment, or
// as it is now if knownAt is zero. Its Chart(stay) is not nil.
func (s *Store) Record(ctx context.Context, stay string, knownAt time.Time) (*clinical.Record, error) {
	patient, err := s.Patient(ctx, stay)
	if err != nil {
		return nil, err
	}
	events, err := s.Events(ctx, patient, knownAt)
	if err != nil {
		return nil, err
	}
	record := gather(events).Record(patient)
	if record == nil || record.Chart(stay) == nil {
		return nil, fmt.Errorf("the stay is %w", ErrNotFound)
	}
	return record, nil
}

// MaxMoves is about the most admissions, transfers and discharges that Stays looks back over.
const MaxMoves = 200_000

// Stays returns, in order of admission, the stays that had an admission, a
// transfer or a discharge since a moment, or since a later one if there were more
// than MaxMoves. The charts are outlines: they hold the moves, the drugs and the
// patient's age, and no other observation.
func (s *Store) Stays(ctx context.Context, since time.Time) (charts []*clinical.Chart, err error) {
	err = s.query(ctx, "SELECT time_us FROM links {final}", between(since, time.Time{}), fmt.Sprintf("ORDER BY time_us DESC LIMIT %d, 1", MaxMoves),
		func(row scanner) error {
			var micros int64
			err := row.Scan(&micros)
			since = fromMicros(micros)
			return err
		})
	if err != nil {
		return nil, err
	}
	patients, err := s.texts(ctx, "SELECT DISTINCT patient FROM links", between(since, time.Time{}), "ORDER BY patient")
	if err != nil {
		return nil, err
	}
	seen := make(map[[2]string]bool, len(patients)) // a merged patient may be in two lists
	err = inLists(patients, func(ids []string) error {
		cohort, err := s.outlined(ctx, ids)
		if err != nil {
			return err
		}
		for _, c := range cohort.Charts() {
			discharged, _, _ := c.Discharged()
			recent := !discharged.Before(since) || !c.Moves()[len(c.Moves())-1].Time.Before(since)
			if key := [2]string{c.Patient, c.Stay}; recent && !seen[key] {
				charts, seen[key] = append(charts, c), true
			}
		}
		return nil
	})
	slices.SortFunc(charts, func(a, b *clinical.Chart) int {
		return cmp.Or(a.Admitted().Compare(b.Admitted()), cmp.Compare(a.Stay, b.Stay))
	})
	return charts, err
}

// outlined gathers the outlines of some patients, under all their ids.
func (s *Store) outlined(ctx context.Context, patients []string) (*clinical.Cohort, error) {
	ids, err := s.aliases(ctx, patients)
	if err != nil {
		return nil, err
	}
	events, err := s.read(ctx, &outlines.schema, ids)
	return gather(events), err
}

func gather(events []event) *clinical.Cohort {
	var cohort clinical.Cohort
	for _, e := range events {
		cohort.Add(e)
	}
	return &cohort
}

// aliases returns the ids, followed by every id that merges join them to.
func (s *Store) aliases(ctx context.Context, patients []string) ([]string, error) {
	var ids []string
	seen := map[string]bool{}
	add := func(more ...string) {
		for _, id := range more {
			if !seen[id] {
				ids, seen[id] = append(ids, id), true
			}
		}
	}
	add(patients...)
	for done := 0; done < len(ids); {
		list := ids[done:min(done+maxList/2, len(ids))]
		done += len(list)
		merges := all(equal("kind", string(clinical.Merge)), either(among("patient", list), among("target", list)))
		err := s.query(ctx, "SELECT patient, target FROM links", merges, "",
			func(row scanner) error {
				var merged, survivor string
				err := row.Scan(&merged, &survivor)
				add(merged, survivor)
				return err
			})
		if err != nil {
			return nil, err
		}
	}
	return ids, nil
}

// Forecasts returns the forecasts of some stays, those of each stay together and
// oldest first. If every is positive, it keeps only a stay's first in each such period.
func (s *Store) Forecasts(ctx context.Context, every time.Duration, stays ...string) (found []forecast.Forecast, err error) {
	for list := range slices.Chunk(stays, maxList/2) {
		more, err := bodies[forecast.Forecast](ctx, s, &forecasts.schema, thinned(list, every), "ORDER BY stay, time_us")
		if err != nil {
			return nil, err
		}
		found = append(found, more...)
	}
	return found, nil
}

// thinned picks the first forecast of each stay in each period, or all if there is no period.
func thinned(stays []string, every time.Duration) condition {
	wanted := among("stay", stays)
	if period := every.Microseconds(); period > 0 {
		firsts := fmt.Sprintf("(stay, time_us) IN (SELECT stay, min(time_us) FROM forecasts WHERE %s GROUP BY stay, time_us - time_us %% %d)", wanted, period)
		return all(wanted, where(firsts, wanted.args...))
	}
	return wanted
}

// Ended is a stay that has ended, with what was forecast for it.
type Ended struct {
	Chart     *clinical.Chart // an outline, as from Stays
	Forecasts []forecast.Forecast
}

// Ended returns up to limit of the stays that ended last, since a moment. Their
// forecasts are thinned as by Forecasts, and hold only the figures that an ending can judge.
func (s *Store) Ended(ctx context.Context, since time.Time, every time.Duration, limit int) ([]Ended, error) {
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
	const figures = "SELECT stay, time_us, model, p_death, p_deteriorate_24h, remaining_p10, remaining_p50, remaining_p90 FROM forecasts {final}"
	for list := range slices.Chunk(stays, maxList/2) {
		err := s.query(ctx, figures, thinned(list, every), "ORDER BY stay, time_us", func(row scanner) error {
			var f forecast.Forecast
			var micros int64
			if err := row.Scan(&f.Stay, &micros, &f.Model, &f.Death, &f.Deteriorate24h, &f.RemainingP10, &f.RemainingP50, &f.RemainingP90); err != nil {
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
	return ended, nil
}
