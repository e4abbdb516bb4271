package stream

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/wardcast/wardcast/alerts/oversight"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/monitor"
)

const (
	settingsKey = "settings"
	modelPrefix = "model/"
)

// sharedSettings are what all processes agree on. Each change also goes through
// the log, which is what puts it in force.
type sharedSettings struct {
	monitor.Settings
	// Previous is the model that RollBack returns to.
	Previous string `json:"previous,omitempty"`
	// Given is the model of the last start that had one.
	Given string `json:"given,omitempty"`
}

// UnmarshalJSON reads both halves, as the embedded method alone would leave out the second.
func (c *sharedSettings) UnmarshalJSON(data []byte) error {
	var own struct{ Previous, Given string }
	err := errors.Join(json.Unmarshal(data, &own), json.Unmarshal(data, &c.Settings))
	c.Previous, c.Given = own.Previous, own.Given
	return err
}

func (c *sharedSettings) use(id string, model *forecast.Model) {
	if held := c.InForce().ID; id != held {
		role := monitor.Paging
		if model != nil && oversight.Gate(model.Card) != "" {
			role = monitor.Shadow
		}
		c.Previous, c.Models = cmp.Or(held, c.Previous), monitor.Use(model, role)
	}
}

func (s *Stream) loadModels(ctx context.Context, settings *monitor.Settings) (err error) {
	for i, model := range settings.Models {
		if settings.Models[i].Loaded, err = s.model(ctx, model.ID); err != nil {
			return err
		}
	}
	return nil
}

// Settings returns the rules and the model in force.
func (s *Stream) Settings() monitor.Settings { return s.settings.Load().Settings }

// SetShadow takes away a model's right to page, or gives it back, if it is still the one in force.
func (s *Stream) SetShadow(ctx context.Context, model string, shadow bool) error {
	return s.reconfigure(ctx, func(c *sharedSettings) error {
		for i := range c.Models {
			if c.Models[i].ID == model {
				c.Models[i].Role = map[bool]monitor.Role{false: monitor.Paging, true: monitor.Shadow}[shadow]
			}
		}
		return nil
	})
}

// LoadModel puts a model in force, in shadow if it did not validate. Charts and alerts carry on.
// With nil, none is in force.
func (s *Stream) LoadModel(ctx context.Context, model *forecast.Model) error {
	id, err := s.storeModel(ctx, model)
	if err != nil {
		return err
	}
	return s.reconfigure(ctx, func(c *sharedSettings) error {
		c.use(id, model)
		return nil
	})
}

// RollBack returns to the model before this one, or fails with monitor.ErrNoEarlierModel.
func (s *Stream) RollBack(ctx context.Context) error {
	return s.reconfigure(ctx, func(c *sharedSettings) error {
		if c.Previous == "" || c.Previous == c.InForce().ID {
			return monitor.ErrNoEarlierModel
		}
		model, err := s.model(ctx, c.Previous)
		c.use(c.Previous, model)
		return err
	})
}

// configure puts this process's Options in force.
func (s *Stream) configure(ctx context.Context) error {
	id, err := s.storeModel(ctx, s.options.Model)
	if err != nil {
		return err
	}
	return s.amendSettings(ctx, func(c *sharedSettings) error {
		c.Rules, c.Replay = s.options.Rules, s.options.EventClock
		if id != "" && (id != c.Given || c.InForce().ID == "") {
			c.Given = id
			c.use(id, s.options.Model)
		}
		return nil
	})
}

func (s *Stream) reconfigure(ctx context.Context, change func(*sharedSettings) error) error {
	if err := s.amendSettings(ctx, change); err != nil {
		return err
	}
	return s.Settle(ctx)
}

func (s *Stream) amendSettings(ctx context.Context, change func(*sharedSettings) error) error {
	var c sharedSettings
	held, revision, err := s.getShared(ctx, settingsKey, &c)
	if err != nil {
		return busy(err)
	}
	if err := change(&c); err != nil {
		return err
	}
	if data, _ := json.Marshal(c); !bytes.Equal(data, held) {
		c.Revision = max(c.Revision+1, uint64(time.Now().UnixMilli())) // so that it still rises after a restore
		data, _ = json.Marshal(c)
		if _, err := s.shared.Update(ctx, settingsKey, data, revision); err != nil {
			return busy(err)
		}
	}
	if err := s.adopt(ctx, c); err != nil {
		return err
	}
	_, err = s.appendInput(ctx, logAll, monitor.Input{Settings: &c.Settings})
	return err
}

// watchSettings keeps up with the changes that other processes make.
func (s *Stream) watchSettings(ctx context.Context) error {
	watcher, err := s.shared.Watch(ctx, settingsKey)
	if err != nil {
		return err
	}
	for entry := range watcher.Updates() {
		if entry == nil {
			continue
		}
		var c sharedSettings
		if err := json.Unmarshal(entry.Value(), &c); err != nil {
			return err
		}
		if err := s.adopt(ctx, c); err != nil {
			return err
		}
		// Whoever made the change may have failed before it reached the log. Workers ignore a repeat.
		if _, err := s.appendInput(ctx, logAll, monitor.Input{Settings: &c.Settings}); err != nil {
			return err
		}
	}
	return errors.New("the watch ended")
}

func (s *Stream) adopt(ctx context.Context, c sharedSettings) (err error) {
	if err := s.loadModels(ctx, &c.Settings); err != nil {
		return err
	}
	for {
		if held := s.settings.Load(); held != nil && held.Revision >= c.Revision || s.settings.CompareAndSwap(held, &c) {
			return nil
		}
	}
}

// modelCache lets the workers of a process share each model.
type modelCache struct {
	mu   sync.Mutex
	byID map[string]*forecast.Model
}

// model returns a stored model; nil for the empty id.
func (s *Stream) model(ctx context.Context, id string) (*forecast.Model, error) {
	s.models.mu.Lock()
	defer s.models.mu.Unlock()
	if id == "" || s.models.byID[id] != nil {
		return s.models.byID[id], nil
	}
	data, err := s.object(ctx, modelPrefix+id)
	if err != nil {
		return nil, busy(err)
	}
	model, err := forecast.Load(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	const kept = 4
	if s.models.byID == nil || len(s.models.byID) >= kept {
		s.models.byID = map[string]*forecast.Model{}
	}
	s.models.byID[id] = model
	return model, nil
}

func (s *Stream) storeModel(ctx context.Context, model *forecast.Model) (id string, err error) {
	if model == nil {
		return "", nil
	}
	if _, err := s.objects.GetInfo(ctx, modelPrefix+model.ID()); !errors.Is(err, jetstream.ErrObjectNotFound) {
		return model.ID(), busy(err)
	}
	var file bytes.Buffer
	if err := model.Save(&file); err != nil {
		return "", err
	}
	_, err = s.objects.Put(ctx, jetstream.ObjectMeta{Name: modelPrefix + model.ID()}, &file)
	return model.ID(), busy(err)
}
