package stream

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/internal/retry"
	"github.com/wardcast/wardcast/monitor"
)

const settingsKey = "settings"

// Config holds the rules and models. A change is written to the shared bucket, which
// orders rival changes. From there copyToLog takes it to the log, which puts it in force.
type Config struct {
	broker   *broker
	appender *appender
	asker    *asker
	models   *modelStore
	replay   bool
	settle   func(context.Context) error

	logged atomic.Pointer[monitor.Settings] // the latest that this process has copied to the log
}

// sharedSettings are the value in the bucket.
type sharedSettings struct {
	Settings monitor.Settings `json:"settings"`
	// Previous is the model that RollBack returns to.
	Previous string `json:"previous,omitempty"`
	// Before is that model as it stood, unless format 1 named it.
	Before *monitor.Model `json:"before,omitempty"`
	// Retired are the latest candidates that stopped without being promoted.
	Retired []string `json:"retired,omitempty"`
	// Given is the model of the last start that had one.
	Given string `json:"given,omitempty"`
	// Loads counts the requests to load a model, so that each makes a revision, for which workers try again.
	Loads int `json:"loads,omitempty"`
	// Brought lists the ids of the rules that processes were started with, oldest first.
	Brought []string `json:"brought,omitempty"`
}

func decodeSettings(data []byte) (s sharedSettings, err error) {
	err = json.Unmarshal(data, &s)
	if err == nil && s.Settings.Revision == 0 { // format 1 has the fields of Settings at the top level
		err = json.Unmarshal(data, &s.Settings)
	}
	return s, err
}

// readSettings returns those in the bucket, or zero ones if it has none.
func (b *broker) readSettings(ctx context.Context) (monitor.Settings, error) {
	value, err := Bucket{b.shared, ""}.Get(ctx, settingsKey)
	if value == nil {
		return monitor.Settings{}, err
	}
	held, err := decodeSettings(value)
	return held.Settings, err
}

// Settings returns the rules and the models in force.
func (c *Config) Settings() monitor.Settings { return *c.logged.Load() }

// SetRole moves a model between Paging and Shadow, and says which of its outcomes may page, if it still has one of those roles.
func (c *Config) SetRole(ctx context.Context, model string, role monitor.Role, pagingOutcomes []string) error {
	return c.change(ctx, func(s *sharedSettings) error {
		if i := slices.IndexFunc(s.Settings.Models, func(m monitor.Model) bool { return m.ID == model }); i >= 0 && s.Settings.Models[i].Role.Alerts() {
			s.Settings.Models[i].Role, s.Settings.Models[i].PagingOutcomes = role, pagingOutcomes
		}
		return nil
	})
}

// LoadModel puts a model in force, in shadow if it did not validate. Charts and alerts carry on.
// With nil, none is in force.
func (c *Config) LoadModel(ctx context.Context, model *forecast.Model) error {
	if err := c.models.save(ctx, model); err != nil {
		return err
	}
	return c.change(ctx, func(s *sharedSettings) error {
		s.putInForce(model)
		s.Loads++
		return nil
	})
}

// RollBack returns to the model before this one, or fails with monitor.ErrNoEarlierModel.
// It leaves nothing to return to, so that a second call cannot let the model that it took away page again.
// If expected is set and that model is another, it fails with monitor.ErrModelsChanged.
func (c *Config) RollBack(ctx context.Context, expected string) error {
	return c.change(ctx, func(s *sharedSettings) error {
		if !s.canRollBack() {
			return monitor.ErrNoEarlierModel
		}
		if expected != "" && expected != s.Previous {
			return monitor.ErrModelsChanged
		}
		model, err := c.models.load(ctx, s.Previous)
		if s.Before != nil {
			s.install(*s.Before)
		} else {
			s.putInForce(model)
		}
		s.Previous, s.Before = "", nil
		return err
	})
}

// start offers the rules and the stored model that this process was started with. See [Options.Model].
func (c *Config) start(ctx context.Context, o Options) error {
	model := o.Model
	return c.update(ctx, func(s *sharedSettings) error {
		s.offerRules(o.Rules, nil)
		s.Settings.Replay, s.Settings.Trial = c.replay, o.Trial
		if model != nil && (model.ID() != s.Given || s.Settings.InForce().ID == "") {
			s.Given = model.ID()
			s.putInForce(model)
		}
		return c.useStarter(ctx, s, o.Starter)
	})
}

// change returns once every worker has applied an edit.
func (c *Config) change(ctx context.Context, edit func(*sharedSettings) error) error {
	if err := c.update(ctx, edit); err != nil {
		return err
	}
	return c.settle(ctx)
}

// update edits the value in the bucket, and returns once that is in the log. If someone
// else changes the value meanwhile, the edit is made again on theirs.
func (c *Config) update(ctx context.Context, edit func(*sharedSettings) error) error {
	again := retry.Policy{First: time.Millisecond, Limit: patience, If: retry.On(jetstream.ErrKeyExists)}
	return again.Do(ctx, func() error { return c.updateOnce(ctx, edit) })
}

func (c *Config) updateOnce(ctx context.Context, edit func(*sharedSettings) error) error {
	var s sharedSettings
	var held []byte
	var version uint64
	if entry, err := c.broker.shared.Get(ctx, settingsKey); err == nil {
		held, version = entry.Value(), entry.Revision()
		if s, err = decodeSettings(held); err != nil {
			return err
		}
	} else if !errors.Is(err, jetstream.ErrKeyNotFound) {
		return busy(err)
	}
	if err := edit(&s); err != nil {
		return err
	}
	if data, _ := json.Marshal(s); !bytes.Equal(data, held) {
		s.Settings.Revision = max(s.Settings.Revision+1, uint64(time.Now().UnixMilli())) // so that it still rises after a restore
		data, _ = json.Marshal(s)
		if _, err := c.broker.shared.Update(ctx, settingsKey, data, version); err != nil {
			return busy(err)
		}
	}
	return busy(retry.Policy{First: time.Millisecond, Longest: 20 * time.Millisecond, Limit: patience}.Do(ctx, func() error {
		if logged := c.logged.Load(); logged == nil || logged.Revision < s.Settings.Revision {
			return fmt.Errorf("the settings in the log are %w", errBehind)
		}
		return nil
	}))
}

// copyToLog is the only writer of settings to the log. Every process runs it, so a change
// arrives even if the process that made it stops. Workers ignore the repeats.
func (c *Config) copyToLog(ctx context.Context) error {
	values, err := c.broker.followKeys(ctx, settingsKey)
	if err != nil {
		return err
	}
	for batch := range values.batches {
		s, err := decodeSettings(batch[len(batch)-1].data)
		if err != nil {
			return err
		}
		if err := c.models.loadAll(ctx, &s.Settings); err != nil {
			return err
		}
		if _, err := c.appender.input(ctx, logAll, monitor.Input{Settings: &s.Settings}); err != nil {
			return err
		}
		if logged := c.logged.Load(); logged == nil || logged.Revision < s.Settings.Revision {
			c.logged.Store(&s.Settings)
		}
	}
	return values.err
}
