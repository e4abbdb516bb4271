package gateway

import (
	"context"
	"io"

	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/monitor"
	"github.com/wardcast/wardcast/store"
	"github.com/wardcast/wardcast/study/compare"
)

type learner interface {
	Standing(context.Context) (compare.Standing, error)
	Promote(ctx context.Context, model string, early bool) error
	Ask(context.Context) error
}

// Standing sets the candidate beside the model in force, and says whether either should be promoted.
func (m *Models) Standing(ctx context.Context) (compare.Standing, error) {
	if err := m.audit.Need(ctx, access.ViewTotals); err != nil {
		return compare.Standing{}, err
	}
	return m.learner.Standing(ctx)
}

// Nominate reads a model file, and runs it silently beside the model in force.
func (m *Models) Nominate(ctx context.Context, file io.Reader) error {
	if err := m.audit.Need(ctx, access.Administer); err != nil {
		return err
	}
	model, err := forecast.Load(file)
	if err != nil {
		return invalid("%w", err)
	}
	settings := m.hospital.settings.Settings()
	if model.ID() == settings.InForce().ID {
		return invalid("that model is in force already")
	}
	err = m.commands.Nominate(ctx, settings, monitor.Model{ID: model.ID(), Since: m.hospital.Now(), Loaded: model})
	return m.audit.changed(ctx, store.Access{Action: "load candidate", Detail: model.ID()}, err)
}

// Dismiss stops the candidate.
func (m *Models) Dismiss(ctx context.Context) error {
	if err := m.audit.Need(ctx, access.Administer); err != nil {
		return err
	}
	settings := m.hospital.settings.Settings()
	entry := store.Access{Action: "dismiss candidate", Detail: settings.Candidate().ID}
	return m.audit.changed(ctx, entry, m.commands.Nominate(ctx, settings, monitor.Model{}))
}

// Adapt asks for a new candidate from the store, and does not wait for it.
func (m *Models) Adapt(ctx context.Context) error {
	if err := m.audit.Need(ctx, access.Administer); err != nil {
		return err
	}
	if m.hospital.Model() == nil {
		return ErrNoModel
	}
	return m.audit.changed(ctx, store.Access{Action: "adapt model"}, m.learner.Ask(ctx))
}

// Promote lets the named model page: the candidate, or the model in force if it has yet to earn that.
// With early, a candidate that passed its own validation need not wait for the evidence.
func (m *Models) Promote(ctx context.Context, model string, early bool) error {
	if err := m.audit.Need(ctx, access.Administer); err != nil {
		return err
	}
	entry := store.Access{Action: "promote model", Detail: model}
	if early {
		entry.Detail += ", early"
	}
	return m.audit.changed(ctx, entry, m.learner.Promote(ctx, model, early))
}
