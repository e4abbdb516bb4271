package stream

import (
	"context"
	"slices"

	"github.com/wardcast/wardcast/alerts/oversight"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/monitor"
)

// putInForce replaces the model in force, with none for nil. The starter is unchecked,
// and any other that did not validate is in shadow.
func (s *sharedSettings) putInForce(model *forecast.Model) {
	switch {
	case model == nil:
		s.install(monitor.Model{})
	case model.ID() == s.Settings.InForce().ID:
	case model.Card.Starter:
		s.install(monitor.Use(model, monitor.Unchecked)[0])
	case oversight.Gate(model.Card) != "":
		s.install(monitor.Use(model, monitor.Shadow)[0])
	default:
		s.install(monitor.Use(model, monitor.Paging)[0])
	}
}

// install makes a model the one in force. The candidate stays, unless it was adapted from another line of models.
func (s *sharedSettings) install(next monitor.Model) {
	held, candidate := s.Settings.InForce(), s.Settings.Candidate()
	if held.ID != "" {
		held.Proposed = false
		s.Previous, s.Before = held.ID, &held
	}
	s.retire(candidate.ID) // unless it is needed still
	s.Settings.Models, s.Retired = nil, slices.DeleteFunc(s.Retired, func(id string) bool { return id == next.ID })
	if next.ID == "" {
		return
	}
	s.Settings.Models = []monitor.Model{next}
	if candidate.ID != "" && candidate.ID != next.ID && (candidate.From == "" || candidate.From == next.Origin()) {
		candidate.Proposed = false // it was compared with another
		s.Settings.Models = append(s.Settings.Models, candidate)
	}
}

// useStarter puts the starter in force if no model ever has been. One that was unloaded is still the Previous.
func (c *Config) useStarter(ctx context.Context, s *sharedSettings, starter func() (*forecast.Model, error)) error {
	if starter == nil || s.Settings.InForce().ID != "" || s.Previous != "" {
		return nil
	}
	model, err := starter()
	if err != nil {
		return err
	}
	s.putInForce(model)
	return c.models.save(ctx, model)
}

// Model returns a model that is stored.
func (c *Config) Model(ctx context.Context, id string) (*forecast.Model, error) {
	return c.models.load(ctx, id)
}

// Previous returns the id of the model that RollBack would return to, or "", and whether it might then page.
func (c *Config) Previous(ctx context.Context) (id string, pages bool, err error) {
	entry, err := c.broker.shared.Get(ctx, settingsKey)
	if err != nil {
		return "", false, busy(err)
	}
	s, err := decodeSettings(entry.Value())
	if !s.canRollBack() {
		return "", false, err
	}
	return s.Previous, s.Before == nil || s.Before.Role.Alerts(), err
}

// canRollBack reports whether there is an earlier model, or the same one from before it was promoted.
func (s *sharedSettings) canRollBack() bool {
	held := s.Settings.InForce()
	return s.Previous != "" && (s.Previous != held.ID || s.Before != nil && s.Before.Proof == nil && held.Proof != nil)
}

// Nominate runs a model silently beside the one in force, in place of any other candidate. The zero Model leaves none.
func (c *Config) Nominate(ctx context.Context, seen monitor.Settings, candidate monitor.Model) error {
	if err := c.models.save(ctx, candidate.Loaded); err != nil {
		return err
	}
	return c.changeSeen(ctx, seen, func(s *sharedSettings) {
		held := s.Settings.InForce()
		if candidate.ID == s.Settings.Candidate().ID || candidate.ID != "" && candidate.ID == held.ID {
			return
		}
		s.retire(s.Settings.Candidate().ID)
		s.Settings.Models, candidate.Role = nil, monitor.Silent
		for _, model := range []monitor.Model{held, candidate} {
			if model.ID != "" {
				s.Settings.Models = append(s.Settings.Models, model)
			}
		}
	})
}

// Propose marks the one model whose evidence is enough to promote it, or none.
func (c *Config) Propose(ctx context.Context, seen monitor.Settings, id string) error {
	return c.changeSeen(ctx, seen, func(s *sharedSettings) {
		for i, model := range s.Settings.Models {
			s.Settings.Models[i].Proposed = model.ID == id
		}
	})
}

// Promote lets the candidate, or the model in force, page.
func (c *Config) Promote(ctx context.Context, seen monitor.Settings, model monitor.Model) error {
	model.Role, model.Proposed, model.PagingOutcomes = monitor.Paging, false, oversight.ValidatedOutcomes(model.Loaded.Card)
	return c.changeSeen(ctx, seen, func(s *sharedSettings) { s.install(model) })
}

// changeSeen fails with monitor.ErrModelsChanged unless the models are still those that the caller saw.
func (c *Config) changeSeen(ctx context.Context, seen monitor.Settings, edit func(*sharedSettings)) error {
	return c.change(ctx, func(s *sharedSettings) error {
		if s.Settings.InForce().ID != seen.InForce().ID || s.Settings.Candidate().ID != seen.Candidate().ID {
			return monitor.ErrModelsChanged
		}
		edit(s)
		return nil
	})
}
