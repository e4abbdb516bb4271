package store

import (
	"context"
	"fmt"
	"slices"
)

// schemaVersion rises whenever a release stores what an earlier one would misread.
const schemaVersion = 2

// prepare makes sure that the tables exist and are of our version.
//
// A new store and one of an earlier version take the same path: the engine adds
// whatever schema.go declares and the database lacks. Each table changes in one
// atomic step, and the version is written last, so the next start finishes a
// migration that was cut short. Several processes may migrate at once.
func (s *Store) prepare(ctx context.Context) error {
	if s.ready.Load() {
		return nil
	}
	s.leases.forget() // their marks may have gone with the tables
	found, err := s.storedVersion(ctx)
	if err != nil {
		return err
	}
	if found > schemaVersion {
		return fmt.Errorf("the store is of version %d, and this release reads up to %d: upgrade wardcast", found, schemaVersion)
	}
	if found < schemaVersion {
		if err := s.engine.migrate(ctx, s.schemas()...); err != nil {
			return err
		}
		if err := s.engine.insert(ctx, versions.block([]uint64{schemaVersion})); err != nil {
			return err
		}
	}
	s.ready.Store(true)
	return nil
}

// storedVersion returns 0 for a new store.
func (s *Store) storedVersion(ctx context.Context) (found uint64, err error) {
	if err := s.engine.migrate(ctx, &versions.schema); err != nil {
		return 0, err
	}
	err = s.engine.query(ctx, "SELECT version FROM schema_version ORDER BY version DESC LIMIT 1", nil,
		func(row scanner) error { return row.Scan(&found) })
	return found, err
}

// missing returns the declared columns that are not among those present.
func (s *schema) missing(present []string) []column {
	return slices.DeleteFunc(slices.Clone(s.columns), func(c column) bool { return slices.Contains(present, c.name) })
}

// keyedBy reports whether any of the columns is part of the key.
func (s *schema) keyedBy(columns []column) bool {
	return slices.ContainsFunc(columns, func(c column) bool { return slices.Contains(s.keyColumns(), c.name) })
}
