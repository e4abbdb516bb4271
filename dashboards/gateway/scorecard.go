package gateway

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/wardcast/wardcast/alerts/oversight"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/forecast"
)

const (
	// The scorecard takes the stays that were admitted last, of those with a move in this period.
	scoredPeriod = 90 * clinical.Day
	scoredStays  = 2000
	// costlyStays is the size from which a scorecard is slow to compute and slow to change, and so is reused for a minute.
	costlyStays = 500
)

type cachedScorecard struct {
	mu    sync.Mutex
	model *forecast.Model
	card  oversight.Scorecard
	until time.Time
}

// Scorecard compares with what happened the forecasts that the model in force made at the time.
func (m *Models) Scorecard(ctx context.Context) (oversight.Scorecard, error) {
	if err := m.audit.Need(ctx, access.ViewTotals); err != nil {
		return oversight.Scorecard{}, err
	}
	model := m.hospital.Model()
	if model == nil {
		return oversight.Scorecard{}, ErrNoModel
	}
	cached := &m.scorecard
	cached.mu.Lock()
	defer cached.mu.Unlock()
	if cached.model == model && time.Now().Before(cached.until) {
		return cached.card, nil
	}
	now := m.hospital.Now()
	m.progress.catchUp(ctx)
	stays, err := m.followed(ctx, model.ID(), now)
	if err != nil {
		return oversight.Scorecard{}, err
	}
	cached.model, cached.card, cached.until = model, oversight.Score(model.Card, stays, now), time.Time{}
	if len(stays) >= costlyStays {
		cached.until = time.Now().Add(time.Minute)
	}
	return cached.card, nil
}

func (m *Models) followed(ctx context.Context, model string, now time.Time) ([]oversight.Followed, error) {
	charts, err := m.store.Stays(ctx, now.Add(-scoredPeriod))
	if err != nil {
		return nil, err
	}
	charts = charts[max(len(charts)-scoredStays, 0):]
	ids := make([]string, len(charts))
	for i, chart := range charts {
		ids[i] = chart.Stay
	}
	forecasts, err := m.store.Foreseen(ctx, model, time.Hour, ids)
	stays := make([]oversight.Followed, len(charts))
	for i, chart := range charts {
		stays[i] = oversight.Followed{Chart: chart, Forecasts: forecasts[chart.Stay]}
	}
	return slices.DeleteFunc(stays, func(s oversight.Followed) bool { return s.Forecasts == nil }), err
}
