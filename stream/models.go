package stream

import (
	"bytes"
	"context"
	"errors"
	"sync"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/monitor"
)

const (
	modelPrefix = "model/"
	// cachedModels is how many models a process holds in memory.
	cachedModels = 4
)

// modelStore keeps models in the object store, and lets the workers of a process share each.
type modelStore struct {
	broker *broker
	mu     sync.Mutex
	cache  map[string]*forecast.Model // by id
}

// loadAll fills in each model that the settings name.
func (m *modelStore) loadAll(ctx context.Context, settings *monitor.Settings) (err error) {
	for i, model := range settings.Models {
		if settings.Models[i].Loaded, err = m.load(ctx, model.ID); err != nil {
			return err
		}
	}
	return nil
}

func (m *modelStore) load(ctx context.Context, id string) (*forecast.Model, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.cache[id] != nil {
		return m.cache[id], nil
	}
	data, err := m.broker.object(ctx, modelPrefix+id)
	if err != nil {
		return nil, busy(err)
	}
	model, err := forecast.Load(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	if m.cache == nil || len(m.cache) >= cachedModels {
		m.cache = map[string]*forecast.Model{}
	}
	m.cache[id] = model
	return model, nil
}

// save stores a model, unless it is nil or stored already.
func (m *modelStore) save(ctx context.Context, model *forecast.Model) error {
	if model == nil {
		return nil
	}
	if _, err := m.broker.objects.GetInfo(ctx, modelPrefix+model.ID()); !errors.Is(err, jetstream.ErrObjectNotFound) {
		return busy(err)
	}
	var file bytes.Buffer
	if err := model.Save(&file); err != nil {
		return err
	}
	_, err := m.broker.objects.Put(ctx, jetstream.ObjectMeta{Name: modelPrefix + model.ID()}, &file)
	return busy(err)
}
