package gateway

import (
	"context"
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
	behind := m.progress.catchUp(ctx)
	card, stays, err := m.score(ctx, model)
	if err != nil {
		return oversight.Scorecard{}, err
	}
	card.Behind = behind
	cached.model, cached.card, cached.until = model, card, time.Time{}
	if stays >= costlyStays {
		cached.until = time.Now().Add(time.Minute)
	}
	return cached.card, nil
}

// score also returns how many stays had forecasts.
func (m *Models) score(ctx context.Context, model *forecast.Model) (card oversight.Scorecard, stays int, err error) {
	now := m.hospital.Now()
	charts, err := m.store.Stays(ctx, now.Add(-scoredPeriod))
	if err != nil {
		return card, 0, err
	}
	charts = charts[max(len(charts)-scoredStays, 0):]
	ids := make([]string, len(charts))
	for i, chart := range charts {
		ids[i] = chart.Stay
	}
	forecasts, err := m.store.Foreseen(ctx, model.ID(), time.Hour, ids)
	card, stays = oversight.Score(model.Card, followed(charts, forecasts), now), len(forecasts)
	if err == nil && len(model.Card.Outcomes) > 0 {
		forecasts, err = m.store.ForeseenWhole(ctx, model.ID(), oversight.ScoredEvery, ids)
		card.Outcomes = oversight.ScoreOutcomes(model.Card, followed(charts, forecasts), now)
	}
	return card, stays, err
}

// followed joins each chart that has forecasts to them.
func followed(charts []*clinical.Chart, forecasts map[string][]forecast.Forecast) (stays []oversight.Followed) {
	for _, chart := range charts {
		if own := forecasts[chart.Stay]; own != nil {
			stays = append(stays, oversight.Followed{Chart: chart, Forecasts: own})
		}
	}
	return stays
}
