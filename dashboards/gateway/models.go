package gateway

import (
	"context"
	"io"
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
	learner   learner
	progress  progress
	scorecard cachedScorecard
	store     interface {
		Stays(ctx context.Context, since time.Time) ([]*clinical.Chart, error)
		Foreseen(ctx context.Context, model string, every time.Duration, stays []string) (map[string][]forecast.Forecast, error)
		ForeseenWhole(ctx context.Context, model string, every time.Duration, stays []string) (map[string][]forecast.Forecast, error)
	}
}

type modelCommands interface {
	LoadModel(context.Context, *forecast.Model) error
	RollBack(ctx context.Context, expected string) error
	Nominate(ctx context.Context, seen monitor.Settings, candidate monitor.Model) error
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

// RollBack returns to the model that was in force before the present one. If expected is set, it must be that one.
func (m *Models) RollBack(ctx context.Context, expected string) error {
	if err := m.audit.Need(ctx, access.Administer); err != nil {
		return err
	}
	entry := store.Access{Action: "roll back model", Detail: "from " + m.hospital.settings.Settings().InForce().ID}
	return m.audit.changed(ctx, entry, m.commands.RollBack(ctx, expected))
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
