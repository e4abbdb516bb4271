package store

import (
	"context"
	"maps"
	"slices"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/clinical"
)

// Some rows depend on a patient's whole record: the ward of a resolved alert, and in ClickHouse the
// table "standing". Append works them out again for the patients whom a batch may affect.

// derivedMark is stored once those rows have been worked out for the patients that an earlier release stored.
var derivedMark = Position{Log: "derived", Seq: 1}

// derive brings those rows up to date with a batch that has been stored.
func (s *Store) derive(ctx context.Context, b *Batch) error {
	if err := s.deriveOnce(ctx); err != nil {
		return err
	}
	moved, revised := map[string]bool{}, map[string]bool{}
	for i := range b.Events {
		if e := &b.Events[i]; e.Kind == clinical.Merge || e.Retracted {
			moved[e.Patient], revised[e.Patient] = true, true
		} else if e.Kind.IsMove() {
			moved[e.Patient] = true
		}
	}
	alerted := maps.Clone(moved)
	for _, n := range b.Notices {
		if n.State == alerts.Resolved && n.Patient != "" {
			alerted[n.Patient] = true
		}
	}
	if err := s.moveResolved(ctx, slices.Sorted(maps.Keys(alerted))); err != nil || s.engine.chunked() {
		return err
	}
	if err := s.restateMoves(ctx, slices.Sorted(maps.Keys(moved)), revised); err != nil {
		return err
	}
	if err := s.noteRevisers(ctx, b.Events, revised); err != nil {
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

// moveResolved gives the patients' resolved alerts the place where their stays are now. It makes no
// revision, so the alerts' notices keep the place of the time.
func (s *Store) moveResolved(ctx context.Context, patients []string) error {
	return inLists(patients, func(list []string) error {
		ids, err := s.aliases(ctx, list)
		if err != nil {
			return err
		}
		resolved, err := bodies[alerts.Notice](ctx, s, &latestNotices.schema, all(among("patient", ids), equal("state", string(alerts.Resolved))), "")
		if err != nil || len(resolved) == 0 {
			return err
		}
		alerted := map[string]bool{}
		for _, n := range resolved {
			alerted[n.Patient] = true
		}
		cohort, err := s.outlined(ctx, slices.Collect(maps.Keys(alerted)))
		if err != nil {
			return err
		}
		var moved []alerts.Notice
		for _, n := range resolved {
			if now := n.Following(cohort.Record(n.Patient)); now.Ward != n.Ward || now.Bed != n.Bed {
				n.Alert = now
				moved = append(moved, n)
			}
		}
		var encoder recordEncoder
		rows := records(&encoder, moved)
		if encoder.err != nil || len(rows) == 0 {
			return encoder.err
		}
		return s.engine.insert(ctx, latestNotices.block(rows))
	})
}
