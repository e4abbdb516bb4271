package store

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/wardcast/wardcast/clinical"
)

const (
	// listedAtOnce is how many patient ids EachRecord holds, and readAtOnce how many records.
	listedAtOnce = 10_000
	readAtOnce   = 25
)

// EachRecord calls take once with the whole record of every patient. Its memory does not grow with the store.
func (s *Store) EachRecord(ctx context.Context, take func(*clinical.Record) error) error {
	for after := ""; ; {
		ids, err := s.texts(ctx, "SELECT DISTINCT patient FROM "+s.events().name, where("patient > ?", after), fmt.Sprintf("ORDER BY patient LIMIT %d", listedAtOnce))
		if err != nil || len(ids) == 0 {
			return err
		}
		err = s.readRecords(ctx, ids, func(record *clinical.Record, first string, asked []string) error {
			if !slices.Contains(asked, first) { // a merged patient is listed under each id
				return nil
			}
			return take(record)
		})
		if err != nil {
			return err
		}
		after = ids[len(ids)-1]
	}
}

// Records calls take with the whole record of each of some patients, reading a few at a time.
// The ids must be those that the records go by, as in the charts of [Store.Stays].
func (s *Store) Records(ctx context.Context, patients []string, take func(*clinical.Record) error) error {
	return s.readRecords(ctx, patients, func(record *clinical.Record, _ string, asked []string) error {
		if !slices.Contains(asked, record.Patient) {
			return nil
		}
		return take(record)
	})
}

// readRecords also gives take the least id that has events of the record, and the ids that were read with it.
func (s *Store) readRecords(ctx context.Context, patients []string, take func(record *clinical.Record, first string, asked []string) error) error {
	for asked := range slices.Chunk(patients, readAtOnce) {
		ids, err := s.aliases(ctx, asked)
		if err != nil {
			return err
		}
		stored := map[string]bool{}
		cohort, err := s.gatherStored(ctx, ids, func(e *event) bool {
			stored[e.Patient] = true
			return true
		})
		if err != nil {
			return err
		}
		taken := map[*clinical.Record]bool{}
		for _, id := range slices.Sorted(maps.Keys(stored)) {
			record := cohort.Record(id)
			if taken[record] {
				continue
			}
			taken[record] = true
			if err := take(record, id, asked); err != nil {
				return err
			}
		}
	}
	return nil
}
