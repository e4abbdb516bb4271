package planning

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/internal/parallel"
)

// Score sums up the forecasts that were made for one horizon.
type Score struct {
	Days      int     `json:"days"` // 0 in the mean over horizons
	Forecasts int     `json:"forecasts"`
	MAE       float64 `json:"mae"`       // of the median
	NaiveMAE  float64 `json:"naive_mae"` // of assuming no change
	Bias      float64 `json:"bias"`      // the mean less what happened
	Cover80   float64 `json:"cover_80"`  // share of outcomes from p10 to p90
}

func (s *Score) add(forecast Band, naive, actual float64) {
	var covered float64
	if float64(forecast.P10) <= actual && actual <= float64(forecast.P90) {
		covered = 1
	}
	s.Forecasts++
	s.blend(Score{MAE: math.Abs(float64(forecast.P50) - actual), NaiveMAE: math.Abs(naive - actual), Bias: forecast.Mean - actual, Cover80: covered}, s.Forecasts)
}

// blend makes each figure the mean of n, of which other holds the last.
func (s *Score) blend(other Score, n int) {
	s.MAE += (other.MAE - s.MAE) / float64(n)
	s.NaiveMAE += (other.NaiveMAE - s.NaiveMAE) / float64(n)
	s.Bias += (other.Bias - s.Bias) / float64(n)
	s.Cover80 += (other.Cover80 - s.Cover80) / float64(n)
}

// maxOrigins is the most forecasts that a back-test of beds makes; beyond it, days are skipped evenly.
const maxOrigins = 1100

// Backtest forecasts the census on every day of a past period, from what was known on that day.
type Backtest struct {
	Model *forecast.Model // may be nil
	Zone  *time.Location
	Diary Diary
	// From is the first forecast. The default is the midnight that follows four
	// weeks of admissions, or a third of them if that is less.
	From time.Time
	// Query gives the place, and the longest horizon of 1, 3, 7, 14 and 28 days.
	Query Query
}

// Run returns a score for each horizon, and then their mean. It scores no
// moment after the last admission, where the data may simply have ended. Without charts, it scores the query's daily beds.
func (b Backtest) Run(ctx context.Context, charts []*clinical.Chart) (Scores, error) {
	if err := b.Query.Check(); err != nil {
		return nil, err
	}
	if len(charts) == 0 && (len(b.Query.DailyBeds) == 0 || b.Query.Census != nil) {
		return nil, fmt.Errorf("%w: a back-test needs stays, or the beds in use on each date (--beds-column) and no single census", ErrQuery)
	}
	origins, end := b.origins(charts)
	if len(origins) == 0 || b.Query.days() == 0 {
		return nil, fmt.Errorf("%w: a back-test needs a horizon of a day or more, and admissions for a day after its first forecast", ErrQuery)
	}
	results, errs := make([]*Result, len(origins)), make([]error, len(origins))
	parallel.For(len(origins), func(i int) {
		errs[i] = ctx.Err()
		if errs[i] == nil {
			results[i], errs[i] = b.forecast(charts, origins[i])
		}
	})
	var scores Scores
	for _, days := range []int{1, 3, 7, 14, 28} {
		score := Score{Days: days}
		for _, r := range results {
			if r != nil && days < len(r.Points) && !r.Points[days].Time.After(end) {
				if naive, actual := b.census(charts, r.Points[0].Time), b.census(charts, r.Points[days].Time); !math.IsNaN(naive + actual) {
					score.add(r.Points[days].Band, naive, actual)
				}
			}
		}
		if score.Forecasts > 0 {
			scores = append(scores, score)
		}
	}
	if err := ctx.Err(); err != nil || len(scores) == 0 { // a ward may be unknown at first, but not always
		return nil, cmp.Or(err, cmp.Or(errs...))
	}
	var mean Score
	for i, s := range scores {
		mean.blend(s, i+1)
		mean.Forecasts += s.Forecasts
	}
	return append(scores, mean), nil
}

func (b Backtest) origins(charts []*clinical.Chart) (origins []time.Time, end time.Time) {
	var first time.Time
	zone := cmp.Or(b.Zone, time.UTC)
	switch beds := b.Query.DailyBeds; {
	case len(charts) > 0:
		byAdmission := func(a, b *clinical.Chart) int { return a.Admitted().Compare(b.Admitted()) }
		first, end = slices.MinFunc(charts, byAdmission).Admitted(), slices.MaxFunc(charts, byAdmission).Admitted()
	case len(beds) > 0: // a bad date is reported by the forecasts
		first, _ = beds[0].Start(zone)
		end, _ = beds[len(beds)-1].Start(zone)
		end = end.Add(clinical.Day + time.Hour) // the clocks may have changed since a forecast
	default:
		return nil, end
	}
	from := b.From
	if from.IsZero() {
		year, month, date := first.Add(min(4*clinical.Week, end.Sub(first)/3)).In(zone).Date()
		from = time.Date(year, month, date+1, 0, 0, 0, 0, zone)
	}
	stride := 1 + int(inDays(end.Sub(from)))/maxOrigins
	for t := from; !t.Add(clinical.Day).After(end); t = t.AddDate(0, 0, stride) {
		origins = append(origins, t)
	}
	return origins, end
}

func (b Backtest) forecast(charts []*clinical.Chart, now time.Time) (*Result, error) {
	q := b.Query
	q.Step, q.Drugs, q.Alone, q.pointsOnly = 0, false, true, true
	r, err := b.Diary.At(charts, now, b.Zone, b.Model).Forecast(q)
	if err != nil {
		return nil, err
	}
	return &Result{Series: r.Series}, nil
}

// census returns NaN if it comes from daily beds, and they lack the day that ends nearest to t.
func (b Backtest) census(charts []*clinical.Chart, t time.Time) (beds float64) {
	if len(charts) == 0 {
		date := t.Add(-clinical.Day / 2).In(cmp.Or(b.Zone, time.UTC)).Format(time.DateOnly)
		i, found := slices.BinarySearchFunc(b.Query.DailyBeds, date, func(c DailyCount, date string) int { return cmp.Compare(c.Date, date) })
		if !found {
			return math.NaN()
		}
		return b.Query.DailyBeds[i].Count
	}
	for _, chart := range charts {
		if !chart.OpenAt(t) {
			continue
		}
		at := chart.PlaceAt(t)
		if (cmp.Or(b.Query.Ward, All) == All || at.Ward == b.Query.Ward) && (b.Query.Level == "" || at.Level == b.Query.Level) {
			beds++
		}
	}
	return beds
}

// Backtest forecasts the total of the next so many days on every date
// from the given one on, counted from 0. The naive forecast is the total of as
// many days before. Periods with a missing date are left out.
func (c Counting) Backtest(counts []DailyCount, from, days int) (Scores, error) {
	from = max(from, days)
	made := make([]*Admissions, max(len(counts)-days-from+1, 0))
	err := parallel.Try(len(made), func(i int) (err error) {
		made[i], err = c.Forecast(counts[:from+i], days)
		return err
	})
	if err != nil {
		return nil, err
	}
	score := Score{Days: days}
	for i, a := range made {
		period := counts[from+i-days : from+i+days]
		if start, _ := period[0].Start(time.UTC); period[2*days-1].Date != start.AddDate(0, 0, 2*days-1).Format(time.DateOnly) {
			continue
		}
		var totals [2]float64
		for d, date := range period {
			totals[d/days] += date.Count
		}
		score.add(a.Dates[days-1].Total, totals[0], totals[1])
	}
	if score.Forecasts == 0 {
		return nil, fmt.Errorf("%w: a back-test needs %d dates in a row, and there are %d", ErrQuery, from+days, len(counts))
	}
	return Scores{score}, nil
}
