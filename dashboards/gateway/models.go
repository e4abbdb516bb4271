package gateway

import (
	"context"
	"io"
	"sync"
	"time"

	"github.com/wardcast/wardcast/alerts/oversight"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/monitor"
	"github.com/wardcast/wardcast/store"
)

// Models changes the model in force, and shows how well it is doing.
type Models struct {
	audit     *Audit
	hospital  *Hospital
	commands  modelCommands
	judge     judge
	progress  progress
	scorecard cachedScorecard
	store     interface {
		Ended(ctx context.Context, model string, since time.Time, every time.Duration, limit int) ([]store.Ended, error)
	}
}

type modelCommands interface {
	LoadModel(context.Context, *forecast.Model) error
	RollBack(context.Context) error
}

type judge interface {
	Judge(context.Context) (oversight.Verdict, error)
}

// InForce returns the model in force with its role. Loaded is nil if there is none.
func (m *Models) InForce(ctx context.Context) (monitor.Model, error) {
	if err := m.audit.Need(ctx, access.ViewTotals); err != nil {
		return monitor.Model{}, err
	}
	return m.hospital.settings.Settings().InForce(), nil
}

// Load reads a model file and puts it in force. Stays and alerts carry on.
func (m *Models) Load(ctx context.Context, file io.Reader) error {
	if err := m.audit.Need(ctx, access.Administer); err != nil {
		return err
	}
	model, err := forecast.Load(file)
	if err != nil {
		return invalid("%w", err)
	}
	return m.audit.changed(ctx, store.Access{Action: "load model", Detail: model.ID()}, m.commands.LoadModel(ctx, model))
}

// Unload leaves no model in force. The other rules carry on.
func (m *Models) Unload(ctx context.Context) error {
	if err := m.audit.Need(ctx, access.Administer); err != nil {
		return err
	}
	entry := store.Access{Action: "unload model", Detail: m.hospital.settings.Settings().InForce().ID}
	return m.audit.changed(ctx, entry, m.commands.LoadModel(ctx, nil))
}

// RollBack returns to the model that was in force before the present one.
func (m *Models) RollBack(ctx context.Context) error {
	if err := m.audit.Need(ctx, access.Administer); err != nil {
		return err
	}
	entry := store.Access{Action: "roll back model", Detail: "from " + m.hospital.settings.Settings().InForce().ID}
	return m.audit.changed(ctx, entry, m.commands.RollBack(ctx))
}

// Drift compares the present patients and the week's alerts with the card of the model in force.
func (m *Models) Drift(ctx context.Context) (oversight.Verdict, error) {
	if err := m.audit.Need(ctx, access.ViewTotals); err != nil {
		return oversight.Verdict{}, err
	}
	if m.hospital.Model() == nil {
		return oversight.Verdict{}, ErrNoModel
	}
	return m.judge.Judge(ctx)
}

// The scorecard takes the stays that ended last, and a forecast of each for every few hours.
const (
	scoredPeriod = 90 * clinical.Day
	scoredStays  = 2000
	scoredEvery  = 6 * time.Hour
)

// Scorecard compares the forecasts of the model in force with how stays ended.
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
	m.progress.catchUp(ctx)
	stored, err := m.store.Ended(ctx, model.ID(), m.hospital.Now().Add(-scoredPeriod), scoredEvery, scoredStays)
	if err != nil {
		return oversight.Scorecard{}, err
	}
	ended := make([]oversight.Ended, len(stored))
	for i, stay := range stored {
		ended[i] = oversight.Ended(stay)
	}
	cached.model, cached.card, cached.until = model, oversight.Score(model.ID(), ended), time.Time{}
	if len(ended) >= costlyStays {
		cached.until = time.Now().Add(time.Minute)
	}
	return cached.card, nil
}

// costlyStays is the size from which a scorecard is slow to compute and slow to change, and so is reused for a minute.
const costlyStays = 500

type cachedScorecard struct {
	mu    sync.Mutex
	model *forecast.Model
	card  oversight.Scorecard
	until time.Time
}
