package feed

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/wardcast/wardcast/clinical"
)

// KeyValue is a durable store, shared between processes, for what readers learn from their input.
type KeyValue interface {
	// Get returns nil for a key that has no value.
	Get(ctx context.Context, key string) ([]byte, error)
	Put(ctx context.Context, key string, value []byte) error
	Delete(ctx context.Context, key string) error
}

// StoreTimeout bounds each use of a KeyValue.
const StoreTimeout = 10 * time.Second

// StoreKey hashes a name, since a key may become part of a NATS subject and the name may identify a patient.
func StoreKey(name string) string {
	sum := sha256.Sum256([]byte(name))
	return hex.EncodeToString(sum[:16])
}

// Load reads into v the JSON that is stored under a name, and reports whether there is any.
func (s *Site) Load(ctx context.Context, name string, v any) (found bool, err error) {
	if s.Store == nil {
		return false, nil
	}
	ctx, cancel := context.WithTimeout(ctx, StoreTimeout)
	defer cancel()
	data, err := s.Store.Get(ctx, StoreKey(name))
	if err != nil || data == nil {
		return false, err
	}
	return true, json.Unmarshal(data, v)
}

// Save stores v as JSON under a name, if the Site has a store.
func (s *Site) Save(ctx context.Context, name string, v any) error {
	if s.Store == nil {
		return nil
	}
	data, err := json.Marshal(v)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, StoreTimeout)
	defer cancel()
	return s.Store.Put(ctx, StoreKey(name), data)
}

// MaxNotes is how many notes a Site is sure to hold in memory.
const MaxNotes = 500_000

// Recent is a map that keeps the entries used last. The zero value is ready, and safe for concurrent use.
type Recent[K comparable, V any] struct {
	Size int // how many entries it is sure to hold; the default is 100,000

	mu           sync.Mutex
	newer, older map[K]V
}

// Get returns the value under key, and counts as a use of it.
func (r *Recent[K, V]) Get(key K) (V, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if v, ok := r.newer[key]; ok {
		return v, true
	}
	v, ok := r.older[key]
	if ok {
		r.put(key, v)
	}
	return v, ok
}

// Put sets the value under key.
func (r *Recent[K, V]) Put(key K, v V) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.put(key, v)
}

func (r *Recent[K, V]) put(key K, v V) {
	if r.newer == nil || len(r.newer) >= cmp.Or(r.Size, 100_000) {
		r.newer, r.older = map[K]V{}, r.newer
	}
	r.newer[key] = v
}

// DeleteFunc deletes the entries for which del returns true.
func (r *Recent[K, V]) DeleteFunc(del func(key K, v V) bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.newer, del)
	maps.DeleteFunc(r.older, del)
}

// MaxOwnVariables is the most variables outside the catalogue that a Site takes with units.
const MaxOwnVariables = 100_000

// keepUnit holds a variable outside the catalogue to the unit in which it first
// came, as nothing says how to convert it.
func (s *Site) keepUnit(code, unit string) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	first, seen := s.ownUnits[code]
	if !seen {
		if len(s.ownUnits) == MaxOwnVariables {
			return fmt.Errorf("there are more than %d variables outside the catalogue", MaxOwnVariables)
		}
		if first, err = s.firstUnit(code, unit); err != nil {
			return fmt.Errorf("the service could not look up the unit of %s (%w): send or replay this again", code, err)
		}
		s.ownUnits[code] = first
	}
	if unit != first && !clinical.SameUnit(unit, first) {
		return fmt.Errorf("%s came in %q before and now in %q: add it under variables, with its unit and other_units", code, first, unit)
	}
	return nil
}

// firstUnit returns the stored unit of a variable. If there is none, it stores this one.
func (s *Site) firstUnit(code, unit string) (string, error) {
	if s.Store == nil {
		return unit, nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), StoreTimeout)
	defer cancel()
	key := StoreKey("Unit/" + code)
	first, err := s.Store.Get(ctx, key)
	if err != nil || first != nil {
		return string(first), err
	}
	return unit, s.Store.Put(ctx, key, []byte(unit))
}
