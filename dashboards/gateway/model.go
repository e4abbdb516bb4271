package gateway

import (
	"context"
	"io"
	"sync"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/alerts/oversight"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/monitor"
	"github.com/wardcast/wardcast/store"
)

// LoadModel reads a model file and puts it in force. Stays and alerts carry on.
func (d *Desk) LoadModel(ctx context.Context, file io.Reader) error {
	if err := d.Need(ctx, access.Administer); err != nil {
		return err
	}
	model, err := forecast.Load(file)
	if err != nil {
		return invalid("%w", err)
	}
	return d.changed(ctx, store.Access{Action: "load model", Detail: model.ID()}, d.Backend.LoadModel(ctx, model))
}

// UnloadModel leaves no model in force. The other rules carry on.
func (d *Desk) UnloadModel(ctx context.Context) error {
	if err := d.Need(ctx, access.Administer); err != nil {
		return err
	}
	entry := store.Access{Action: "unload model", Detail: d.Backend.Settings().InForce().ID}
	return d.changed(ctx, entry, d.Backend.LoadModel(ctx, nil))
}

// RollBack returns to the model that was in force before the present one.
func (d *Desk) RollBack(ctx context.Context) error {
	if err := d.Need(ctx, access.Administer); err != nil {
		return err
	}
	entry := store.Access{Action: "roll back model", Detail: "from " + d.Backend.Settings().InForce().ID}
	return d.changed(ctx, entry, d.Backend.RollBack(ctx))
}

// Drift weighs the present patients and the week's alerts against the card of the model in force.
func (d *Desk) Drift(ctx context.Context) (oversight.Verdict, error) {
	if err := d.Need(ctx, access.ViewTotals); err != nil {
		return oversight.Verdict{}, err
	}
	return d.Judge(ctx)
}

// Judge is Drift for the service itself, which acts on the verdict. It checks no right.
func (d *Desk) Judge(ctx context.Context) (oversight.Verdict, error) {
	model := d.Backend.Settings().InForce()
	if model.Loaded == nil {
		return oversight.Verdict{}, ErrNoModel
	}
	stays, err := d.Backend.Readings(ctx)
	if err != nil {
		return oversight.Verdict{}, err
	}
	evidence := oversight.Evidence{Now: d.Now(), Model: model.ID, Drifted: model.Role == monitor.Shadow, Stays: stays}
	f := store.AlertFilter{Rule: alerts.Risk, Page: store.Page{Since: evidence.Now.Add(-oversight.Window), Limit: store.MaxLimit}}
	for more := true; more; more = f.Cursor != "" {
		var page []alerts.Alert
		if page, f.Cursor, err = d.Store.Alerts(ctx, f); err != nil {
			return oversight.Verdict{}, err
		}
		evidence.Alerts = append(evidence.Alerts, page...)
	}
	return oversight.Judge(model.Loaded.Card, evidence), nil
}

// The scorecard takes the stays that ended last, and a forecast of each for every few hours.
const (
	scoredPeriod = 90 * clinical.Day
	scoredStays  = 2000
	scoredEvery  = 6 * time.Hour
)

// Scorecard compares the forecasts of the model in force with how stays ended.
func (d *Desk) Scorecard(ctx context.Context) (oversight.Scorecard, error) {
	if err := d.Need(ctx, access.ViewTotals); err != nil {
		return oversight.Scorecard{}, err
	}
	model := d.Model()
	if model == nil {
		return oversight.Scorecard{}, ErrNoModel
	}
	kept := &d.scored
	kept.mu.Lock()
	defer kept.mu.Unlock()
	if kept.model == model && time.Now().Before(kept.until) {
		return kept.card, nil
	}
	d.catchUp(ctx)
	stored, err := d.Store.Ended(ctx, d.Now().Add(-scoredPeriod), scoredEvery, scoredStays)
	if err != nil {
		return oversight.Scorecard{}, err
	}
	ended := make([]oversight.Ended, len(stored))
	for i, stay := range stored {
		ended[i] = oversight.Ended(stay)
	}
	kept.model, kept.card, kept.until = model, oversight.Score(model.ID(), ended), time.Time{}
	if len(ended) >= costlyStays {
		kept.until = time.Now().Add(time.Minute)
	}
	return kept.card, nil
}

// costlyStays is the size from which a scorecard is slow to draw up and slow to change, and so serves for a minute.
const costlyStays = 500

type keptScorecard struct {
	mu    sync.Mutex
	model *forecast.Model
	card  oversight.Scorecard
	until time.Time
}
