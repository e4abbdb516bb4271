package feed

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"time"

	"github.com/wardcast/wardcast/clinical"
)

// Shelf keeps the little that readers learn from their input across restarts,
// and shares it between processes.
type Shelf interface {
	// Get returns nil for a key that has no value.
	Get(ctx context.Context, key string) ([]byte, error)
	Put(ctx context.Context, key string, value []byte) error
	Delete(ctx context.Context, key string) error
}

// ShelfPatience bounds each use of a Shelf.
const ShelfPatience = 10 * time.Second

// ShelfKey hides a name, as a key may be part of a subject.
func ShelfKey(name string) string {
	sum := sha256.Sum256([]byte(name))
	return hex.EncodeToString(sum[:16])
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

// firstUnit returns the unit on the shelf, after putting this one there if it had none.
func (s *Site) firstUnit(code, unit string) (string, error) {
	if s.Shelf == nil {
		return unit, nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), ShelfPatience)
	defer cancel()
	key := ShelfKey("Unit/" + code)
	first, err := s.Shelf.Get(ctx, key)
	if err != nil || first != nil {
		return string(first), err
	}
	return unit, s.Shelf.Put(ctx, key, []byte(unit))
}
