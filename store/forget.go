package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
)

// Export returns all that is stored about a patient, under any of their ids, or ErrNotFound.
func (s *Store) Export(ctx context.Context, patient string) (b Batch, err error) {
	ids, err := s.aliases(ctx, []string{patient})
	if err != nil {
		return b, err
	}
	theirs := among("patient", ids)
	if b.Events, err = s.read(ctx, s.events(), ids); err != nil {
		return b, err
	}
	stored, err := bodies[forecast.Forecast](ctx, s, &forecasts.schema, theirs, latestFirst)
	if err != nil {
		return b, err
	}
	b.Forecasts, b.Unshown = splitShown(stored)
	if b.Notices, err = bodies[alerts.Notice](ctx, s, &notices.schema, theirs, "ORDER BY time_us, id, revision"); err != nil {
		return b, err
	}
	if b.Rejections, err = bodies[clinical.Rejection](ctx, s, &rejections.schema, theirs, "ORDER BY time_us, id"); err != nil {
		return b, err
	}
	if patient == "" || len(b.Events)+len(b.Rejections) == 0 {
		return Batch{}, fmt.Errorf("the patient is %w", ErrNotFound)
	}
	record := cmp.Or(gather(b.Events).Record(patient), clinical.NewRecord(patient))
	b.dropReassigned(record)
	var stays []string
	for _, chart := range record.Charts() {
		if !chart.Admitted().IsZero() {
			stays = append(stays, chart.Stay)
		}
	}
	b.Audit, err = bodies[Access](ctx, s, &audit.schema, either(theirs, among("stay", stays)), "ORDER BY time_us, id")
	return b, err
}

// dropReassigned leaves, of each stay that was reassigned to another patient, only the event that says so.
func (b *Batch) dropReassigned(record *clinical.Record) {
	theirs := func(f forecast.Forecast) bool { return record.Owner(f.Stay) != "" }
	b.Forecasts, b.Unshown = slices.DeleteFunc(b.Forecasts, theirs), slices.DeleteFunc(b.Unshown, theirs)
	b.Notices = slices.DeleteFunc(b.Notices, func(n alerts.Notice) bool { return record.Owner(n.Stay) != "" })
	b.Events = slices.DeleteFunc(b.Events, func(e event) bool { return e.Kind != clinical.Reassign && record.Owner(e.Stay) != "" })
}

// Erase deletes all that is stored under some patients' ids but the audit trail, and leaves none of it in SQLite's
// files. It can be repeated. What is appended about the patients afterwards is stored as usual.
func (s *Store) Erase(ctx context.Context, patients ...string) error {
	patients = slices.DeleteFunc(slices.Clone(patients), func(id string) bool { return id == "" }) // rows with no patient are about a ward or the hospital
	if len(patients) == 0 {
		return nil
	}
	ids, err := s.aliases(ctx, patients)
	if err != nil {
		return err
	}
	if err := s.erase(ctx, ids); err != nil {
		return err
	}
	return s.engine.scrub(ctx)
}

// Drop removes from a batch what Erase would delete for some patients.
func (b *Batch) Drop(erased func(patient string) bool) {
	theirs := func(f forecast.Forecast) bool { return erased(f.Patient) }
	b.Forecasts, b.Unshown = slices.DeleteFunc(b.Forecasts, theirs), slices.DeleteFunc(b.Unshown, theirs)
	b.Events = slices.DeleteFunc(b.Events, func(e clinical.Event) bool { return erased(e.Patient) })
	b.Notices = slices.DeleteFunc(b.Notices, func(n alerts.Notice) bool { return erased(n.Patient) })
	b.Rejections = slices.DeleteFunc(b.Rejections, func(r clinical.Rejection) bool { return erased(r.Patient) })
}

// erase deletes events and links last, so that an erasure that was cut short still finds all the ids when repeated.
func (s *Store) erase(ctx context.Context, ids []string) error {
	s.erasing.Lock()
	defer s.erasing.Unlock()
	s.leases.end(ids, s.shared.Load())
	return inLists(ids, func(ids []string) error {
		theirs := among("patient", ids)
		err := s.engine.remove(ctx, theirs, &digests.schema, &marks.schema, &forecasts.schema, &notices.schema, &latestNotices.schema, &rejections.schema)
		if err != nil {
			return err
		}
		if err := s.engine.remove(ctx, theirs, s.eventTables()...); err != nil || s.engine.chunked() {
			return err
		}
		return s.engine.remove(ctx, theirs, &digests.schema, &marks.schema) // another process may have written some since
	})
}

// Expire deletes the record of each patient who has no open stay and no event
// since the cutoff, and the older rows that belong to no record. A record goes
// whole or not at all, so that no chart is ever left without its beginning.
func (s *Store) Expire(ctx context.Context, cutoff time.Time) error {
	var idle []string
	active := map[string]bool{}
	err := s.query(ctx, "SELECT patient, max(time_us) FROM "+s.events().name, condition{}, "GROUP BY patient", func(row scanner) error {
		var patient string
		var latest int64
		err := row.Scan(&patient, &latest)
		if latest < cutoff.UnixMicro() {
			idle = append(idle, patient)
		} else {
			active[patient] = true
		}
		return err
	})
	if err != nil {
		return err
	}
	if err := inLists(idle, func(ids []string) error { return s.expireRecords(ctx, ids, active) }); err != nil {
		return err
	}
	old := where("time_us < ?", cutoff.UnixMicro())
	if err := s.engine.remove(ctx, old, &deliveries.schema, &rejections.schema, &audit.schema, &occupancy.schema); err != nil {
		return err
	}
	return s.expireWardAlerts(ctx, cutoff)
}

// expireRecords erases the idle patients, but for those in a bed or active under another id.
func (s *Store) expireRecords(ctx context.Context, idle []string, active map[string]bool) error {
	cohort, err := s.outlined(ctx, idle)
	if err != nil {
		return err
	}
	var expired []string
	for _, id := range idle {
		r := cmp.Or(cohort.Record(id), clinical.NewRecord(id))
		inBed := slices.ContainsFunc(r.Charts(), (*clinical.Chart).Open)
		if !inBed && !slices.ContainsFunc(r.Known(), func(id string) bool { return active[id] }) {
			expired = append(expired, r.Known()...)
		}
	}
	return s.erase(ctx, expired)
}

// expireWardAlerts deletes the alerts about no patient that were resolved before the cutoff.
func (s *Store) expireWardAlerts(ctx context.Context, cutoff time.Time) error {
	ids, err := s.texts(ctx, "SELECT id FROM alerts {final}",
		where("patient = '' AND state = ? AND updated_us < ?", string(alerts.Resolved), cutoff.UnixMicro()), "")
	if err != nil {
		return err
	}
	return inLists(ids, func(ids []string) error {
		return s.engine.remove(ctx, among("id", ids), &notices.schema, &latestNotices.schema)
	})
}
