package store

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
)

// Position says how much of a log the store holds.
type Position struct {
	Log string `json:"log"` // the log's identity, or that of one part of it
	Seq uint64 `json:"seq"`
}

// partName names the position of one part of a log. A position under the log's own name holds for every part.
func partName(log string, part int) string { return log + "/" + strconv.Itoa(part) }

// Advance records that the store holds some parts of a log up to a place, or all parts if none is given.
func (s *Store) Advance(ctx context.Context, log string, seq uint64, parts ...int) error {
	var rows []Position
	for _, part := range parts {
		rows = append(rows, Position{partName(log, part), seq})
	}
	if rows == nil {
		rows = []Position{{log, seq}}
	}
	if err := s.prepare(ctx); err != nil {
		return err
	}
	return s.engine.insert(ctx, positions.block(rows))
}

// Reached returns the greatest position recorded for each of so many parts of a log, or 0. It answers even while reads are refused.
func (s *Store) Reached(ctx context.Context, log string, parts int) ([]uint64, error) {
	found := map[string]uint64{}
	err := s.prepare(ctx)
	if err == nil {
		const query = "SELECT log, version FROM positions {final} WHERE log BETWEEN ? AND ?"
		err = s.engine.query(ctx, query, []any{log, log + "/~"}, func(row scanner) error {
			var p Position
			err := row.Scan(&p.Log, &p.Seq)
			found[p.Log] = p.Seq
			return err
		})
	}
	if err != nil {
		s.ready.Store(false) // the server may come back empty
	}
	reached := make([]uint64, max(parts, 1))
	for part := range reached {
		reached[part] = max(found[log], found[partName(log, part)])
	}
	return reached, err
}

// Position is Reached for a log that is not divided. It fails while reads are refused.
func (s *Store) Position(ctx context.Context, log string) (uint64, error) {
	reached, err := s.Reached(ctx, log, 1)
	return reached[0], cmp.Or(s.Refusal(), err)
}

// Refuse has every read fail with ErrUnavailable and a reason, so that a part of history is not taken for all of it. Nil ends that.
func (s *Store) Refuse(why error) { s.refusal.Store(&why) }

// Refusal returns the error with which reads fail, if they do.
func (s *Store) Refusal() error {
	if why := s.refusal.Load(); why != nil && *why != nil {
		return fmt.Errorf("%w: %w", ErrUnavailable, *why)
	}
	return nil
}

// Share says whether other processes may append from now on. Call it also whenever one may have appended or erased in this one's place.
func (s *Store) Share(shared bool) {
	s.shared.Store(shared)
	s.leases.forget()
}
