package stream

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/internal/retry"
	"github.com/wardcast/wardcast/monitor"
)

const (
	modelPrefix = "model/"
	// cachedModels is how many models a process holds in memory.
	cachedModels = 4
	// modelPatience is how long a stored model may be absent or unreadable, as on a replica that lags, before it counts as damaged.
	modelPatience = 2 * time.Second
)

// modelStore keeps models in the object store, and lets the workers of a process share each.
type modelStore struct {
	broker *broker
	mu     sync.Mutex
	cache  map[string]*forecast.Model // by id
	failed map[string]uint64          // by id: the latest revision of the settings for which it could not be loaded
}

// loadAll fills in each model that the settings name. One that cannot be loaded is left nil; the error is only of NATS being down.
func (m *modelStore) loadAll(ctx context.Context, settings *monitor.Settings) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	for i, model := range settings.Models {
		if revision, failed := m.failed[model.ID]; failed && settings.Revision <= revision {
			continue
		}
		loaded, err := m.loadLocked(ctx, model.ID)
		if errors.Is(err, monitor.ErrBusy) {
			return err
		} else if err != nil {
			slog.Error("a model makes no forecasts; the other rules carry on", "error", err)
			m.failed[model.ID] = settings.Revision
		}
		settings.Models[i].Loaded = loaded
	}
	return nil
}

func (m *modelStore) load(ctx context.Context, id string) (*forecast.Model, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.loadLocked(ctx, id)
}

func (m *modelStore) loadLocked(ctx context.Context, id string) (*forecast.Model, error) {
	if m.cache[id] != nil {
		return m.cache[id], nil
	}
	model, err := m.fetch(ctx, id)
	if err != nil {
		return nil, fmt.Errorf("model %s cannot be loaded: %w", id, err)
	}
	if m.cache == nil || len(m.cache) >= cachedModels {
		m.cache = map[string]*forecast.Model{}
	}
	m.cache[id] = model
	delete(m.failed, id)
	return model, nil
}

// fetch reads the stored copy. It fails with monitor.ErrBusy if the fault may lie with NATS.
func (m *modelStore) fetch(ctx context.Context, id string) (*forecast.Model, error) {
	var data []byte
	err := retry.Policy{First: retryPause, Limit: modelPatience}.Do(ctx, func() (err error) {
		data, err = m.broker.object(ctx, modelPrefix+id)
		return err
	})
	if err == nil {
		return forecast.Load(bytes.NewReader(data))
	}
	if objectIsLost(err) {
		return nil, err
	}
	return nil, busy(err)
}

// save stores a model, unless it is nil or a sound copy is stored already.
func (m *modelStore) save(ctx context.Context, model *forecast.Model) error {
	if model == nil {
		return nil
	}
	_, err := m.broker.objects.GetInfo(ctx, modelPrefix+model.ID())
	if err == nil {
		_, err = m.fetch(ctx, model.ID())
	}
	if err == nil || errors.Is(err, monitor.ErrBusy) {
		return err
	}
	var file bytes.Buffer
	if err := model.Save(&file); err != nil {
		return err
	}
	_, err = m.broker.objects.Put(ctx, jetstream.ObjectMeta{Name: modelPrefix + model.ID()}, &file)
	return busy(err)
}

// Unloaded returns the ids of the models that the settings name, and that some worker could not load.
func (c *Config) Unloaded(ctx context.Context) ([]string, error) {
	lists, err := askUnloaded.all(ctx, c.asker, struct{}{})
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...)))), err
}

var askUnloaded = newQuestion("unloaded", func(_ context.Context, w *worker, _ struct{}) (ids []string, _ error) {
	for _, model := range locked(w, (*monitor.Monitor).Settings).Models {
		if model.Loaded == nil {
			ids = append(ids, model.ID)
		}
	}
	return ids, nil
})

// Reload has every worker try a model again if its stored copy is sound, and otherwise says why it is not.
func (c *Config) Reload(ctx context.Context, id string) error {
	if _, err := c.models.fetch(ctx, id); err != nil {
		return err
	}
	return c.change(ctx, func(s *sharedSettings) error {
		s.Loads++
		return nil
	})
}
