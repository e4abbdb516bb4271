package store

import (
	"context"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/clinical"
)

// Some rows depend on a patient's whole record: the ward of a resolved alert, and in ClickHouse the
// table "standing". Append works them out again for the patients whom a batch may affect.

// derivedMark is stored once those rows have been worked out for the patients that an earlier release stored.
var derivedMark = Position{Log: "derived", Seq: 1}

// derive brings those rows up to date with a batch that has been stored.
func (s *Store) derive(ctx context.Context, events []event, latest []noticeRow) error {
	if err := s.deriveOnce(ctx); err != nil {
		return err
	}
	moved, revised := map[string]bool{}, map[string]bool{}
	for i := range events {
		if e := &events[i]; e.Kind == clinical.Merge || e.Retracted {
			moved[e.Patient], revised[e.Patient] = true, true
		} else if e.Kind.IsMove() {
			moved[e.Patient] = true
		}
	}
	alerted := maps.Clone(moved)
	for _, n := range latest {
		if n.v.State == alerts.Resolved && n.v.Patient != "" {
			alerted[n.v.Patient] = true
		}
	}
	if err := s.moveResolved(ctx, slices.Sorted(maps.Keys(alerted))); err != nil || s.engine.chunked() {
		return err
	}
	if err := s.restateMoves(ctx, slices.Sorted(maps.Keys(moved)), revised); err != nil {
		return err
	}
	if err := s.noteRevisers(ctx, events, revised); err != nil {
		return err
	}
	return s.restate(ctx, slices.Sorted(maps.Keys(revised)))
}

func (s *Store) deriveOnce(ctx context.Context) error {
	if s.derived.Load() {
		return nil
	}
	seq, err := s.Position(ctx, derivedMark.Log)
	if err == nil && seq < derivedMark.Seq {
		err = s.deriveAll(ctx)
	}
	s.derived.Store(err == nil)
	return err
}

func (s *Store) deriveAll(ctx context.Context) error {
	patients, err := s.texts(ctx, "SELECT DISTINCT patient FROM "+s.events().name, condition{}, "ORDER BY patient")
	if err != nil {
		return err
	}
	if err := s.moveResolved(ctx, patients); err != nil {
		return err
	}
	if !s.engine.chunked() {
		if err := s.restate(ctx, patients); err != nil {
			return err
		}
	}
	return s.engine.insert(ctx, positions.block([]Position{derivedMark}))
}

// steadily calls, for each list of so many patients, a step that reads their rows under all their ids and writes what follows. In a shared
// store another process may add rows meanwhile, under an id that was merged. So a step that wrote is repeated, and mends what it got wrong.
func (s *Store) steadily(ctx context.Context, patients []string, size int, step func(ids []string) (wrote bool, err error)) error {
	const mostRounds = 4 // a writer whose clock is behind cannot replace the other's rows
	for list := range slices.Chunk(patients, size) {
		for range mostRounds {
			ids, err := s.aliases(ctx, list)
			if err != nil {
				return err
			}
			wrote, err := step(ids)
			if err != nil {
				return err
			}
			if !wrote || !s.shared.Load() {
				break
			}
		}
	}
	return nil
}

// moveResolved gives the patients' resolved alerts the place where their stays are now. It makes no
// revision, so the alerts' notices keep the place of the time.
func (s *Store) moveResolved(ctx context.Context, patients []string) error {
	return s.steadily(ctx, patients, maxList, func(ids []string) (bool, error) {
		resolved, alerted, err := s.resolvedAlerts(ctx, ids)
		if err != nil || len(resolved) == 0 {
			return false, err
		}
		cohort, err := s.outlined(ctx, alerted)
		if err != nil {
			return false, err
		}
		var moved []alerts.Notice
		for _, row := range resolved {
			now := row.v.Following(cohort.Record(row.v.Patient))
			if now.Ward == row.v.Ward && now.Bed == row.v.Bed {
				continue
			}
			var n alerts.Notice
			if err := json.Unmarshal([]byte(row.body), &n, anyText); err != nil {
				return false, err
			}
			n.Ward, n.Bed = now.Ward, now.Bed
			moved = append(moved, n)
		}
		var encoder recordEncoder
		rows := records(&encoder, moved)
		if encoder.err != nil || len(rows) == 0 {
			return false, encoder.err
		}
		return true, s.engine.insert(ctx, latestNotices.block(rows))
	})
}

// resolvedAlerts returns those of some patient ids, decoded as by noticeColumns, and the ids that have any.
func (s *Store) resolvedAlerts(ctx context.Context, ids []string) (resolved []noticeRow, alerted []string, err error) {
	wanted := all(among("patient", ids), equal("state", string(alerts.Resolved)))
	err = s.query(ctx, "SELECT body FROM alerts {final}", wanted, "", func(row scanner) error {
		var body string
		if err := row.Scan(&body); err != nil {
			return err
		}
		n, err := noticeColumns([]byte(body))
		resolved, alerted = append(resolved, noticeRow{n, body}), append(alerted, n.Patient)
		return err
	})
	return resolved, alerted, err
}
