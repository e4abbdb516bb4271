package planning

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/internal/parallel"
)

// Hospital is all that a forecast starts from.
type Hospital struct {
	Now  time.Time
	Beds []forecast.Bed
	// History must have been learned from stays that lay in every ward of Beds.
	History  *History
	Capacity Capacity
}

// At is [Diary.At] with no holidays or bookings.
func At(charts []*clinical.Chart, now time.Time, zone *time.Location, model *forecast.Model) *Hospital {
	return Diary{}.At(charts, now, zone, model)
}

// At returns a hospital as it was at a moment, from the charts of its stays. The model may be nil.
func (d Diary) At(charts []*clinical.Chart, now time.Time, zone *time.Location, model *forecast.Model) *Hospital {
	h := &Hospital{Now: now, History: d.Learn(charts, now, zone, model)}
	open := slices.DeleteFunc(slices.Clone(charts), func(c *clinical.Chart) bool { return !c.OpenAt(now) })
	h.Beds = parallel.Map(len(open), func(i int) forecast.Bed {
		if model == nil {
			return forecast.BedOf(open[i], now)
		}
		return model.Track(open[i]).Bed(now)
	})
	return h
}

// Moment returns, in a zone, the time to forecast from: the wanted one, which
// must not lie before the data or, if that is zero, the latest that the data tell of.
func Moment(wanted time.Time, charts []*clinical.Chart, q Query, zone *time.Location) (time.Time, error) {
	var first, last time.Time
	for _, chart := range charts {
		if first.IsZero() || chart.Admitted().Before(first) {
			first = chart.Admitted()
		}
		if moved := chart.Moves()[len(chart.Moves())-1].Time; moved.After(last) {
			last = moved
		}
	}
	switch {
	case !wanted.IsZero() && wanted.Before(first):
		return wanted, fmt.Errorf("%w: %s is before the data, whose first admission is at %s", ErrQuery, wanted.Format(time.RFC3339), first.In(zone).Format(time.RFC3339))
	case !wanted.IsZero():
		return wanted.In(zone), nil
	case len(charts) > 0:
		return last.In(zone), nil
	case len(q.Daily) > 0:
		latest := slices.MaxFunc(slices.Concat(q.Daily, q.DailyBeds), func(a, b DailyCount) int { return cmp.Compare(a.Date, b.Date) })
		start, err := latest.Start(zone)
		return start.In(zone).AddDate(0, 0, 1), err
	}
	return time.Now().Truncate(time.Minute).In(zone), nil
}
