package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/wardcast/wardcast/clinical"
)

// Events returns a patient's distinct events in order of arrival, with times in
// UTC. It includes corrected and withdrawn ones, and those under ids that were
// merged with this one. Unless knownAt is zero, it stops at that moment.
func (s *Store) Events(ctx context.Context, patient string, knownAt time.Time) ([]clinical.Event, error) {
	ids, err := s.aliases(ctx, []string{patient})
	if err != nil {
		return nil, err
	}
	events, err := s.read(ctx, s.events(), ids)
	if !knownAt.IsZero() {
		events = slices.DeleteFunc(events, func(e event) bool { return e.Received.After(knownAt) })
	}
	return events, err
}

// Patient returns the patient whose stay an id leads to, or ErrNotFound.
func (s *Store) Patient(ctx context.Context, stay string) (string, error) {
	record, err := s.Record(ctx, stay, time.Time{})
	if err != nil {
		return "", err
	}
	return record.Patient, nil
}

// Record returns the record that holds a stay, as it was known at a moment, or as it is now if
// knownAt is zero. Its Find(stay) is not nil. Of several, it is the last admitted that still has the admission.
func (s *Store) Record(ctx context.Context, stay string, knownAt time.Time) (*clinical.Record, error) {
	named := all(among("kind", []string{string(clinical.Admit), string(clinical.Renumber)}), among("target", []string{stay, clinical.StayNumber(stay)}))
	patients, err := s.texts(ctx, "SELECT patient FROM links", named, "ORDER BY version DESC")
	if err != nil {
		return nil, err
	}
	var unadmitted *clinical.Record
	for _, patient := range slices.Compact(patients) {
		ids, err := s.aliases(ctx, []string{patient})
		if err != nil {
			return nil, err
		}
		cohort, err := s.gatherStored(ctx, ids, func(e *event) bool { return knownAt.IsZero() || !e.Received.After(knownAt) })
		if err != nil {
			return nil, err
		}
		record := cohort.Record(patient)
		switch {
		case record == nil || record.Find(stay) == nil:
		case record.Find(stay).Admitted().IsZero():
			unadmitted = record
		default:
			return record, nil
		}
	}
	if unadmitted == nil {
		return nil, fmt.Errorf("the stay is %w", ErrNotFound)
	}
	return unadmitted, nil
}

// MaxMoves is about the most admissions, transfers and discharges that Stays looks back over.
const MaxMoves = 200_000

// Stays returns, in order of admission, the stays that had an admission, a
// transfer or a discharge since a moment, or since a later one if there were more
// than MaxMoves. The charts are outlines: they hold the moves, the drugs and the
// patient's age, and no other observation.
func (s *Store) Stays(ctx context.Context, since time.Time) (charts []*clinical.Chart, err error) {
	err = s.query(ctx, "SELECT time_us FROM links {final}", between(since, time.Time{}), fmt.Sprintf("ORDER BY time_us DESC LIMIT %d, 1", MaxMoves),
		func(row scanner) error {
			var micros int64
			err := row.Scan(&micros)
			since = fromMicros(micros)
			return err
		})
	if err != nil {
		return nil, err
	}
	patients, err := s.texts(ctx, "SELECT DISTINCT patient FROM links", between(since, time.Time{}), "ORDER BY patient")
	if err != nil {
		return nil, err
	}
	seen := make(map[[2]string]bool, len(patients)) // a merged patient may be in two lists
	err = inLists(patients, func(ids []string) error {
		cohort, err := s.outlined(ctx, ids)
		if err != nil {
			return err
		}
		asked := map[string]bool{} // the cohort also has a part of each record to which a stay was reassigned
		for _, id := range ids {
			if record := cohort.Record(id); record != nil {
				asked[record.Patient] = true
			}
		}
		for _, c := range cohort.Charts() {
			discharged, _, _ := c.Discharged()
			recent := !discharged.Before(since) || !c.Moves()[len(c.Moves())-1].Time.Before(since)
			if key := [2]string{c.Patient, c.Stay}; recent && asked[c.Patient] && !seen[key] {
				charts, seen[key] = append(charts, c), true
			}
		}
		return nil
	})
	slices.SortFunc(charts, func(a, b *clinical.Chart) int {
		return cmp.Or(a.Admitted().Compare(b.Admitted()), cmp.Compare(a.Stay, b.Stay))
	})
	return charts, err
}

// outlined gathers the outlines of some patients, under all their ids.
func (s *Store) outlined(ctx context.Context, patients []string) (*clinical.Cohort, error) {
	ids, err := s.aliases(ctx, patients)
	if err != nil {
		return nil, err
	}
	events, err := s.read(ctx, &outlines.schema, ids)
	return gather(events), err
}

func gather(events []event) *clinical.Cohort {
	var cohort clinical.Cohort
	for _, e := range events {
		cohort.Add(e)
	}
	return &cohort
}

// aliases returns the ids, followed by every id that merges join them to.
func (s *Store) aliases(ctx context.Context, patients []string) ([]string, error) {
	var ids []string
	seen := map[string]bool{}
	add := func(more ...string) {
		for _, id := range more {
			if !seen[id] {
				ids, seen[id] = append(ids, id), true
			}
		}
	}
	add(patients...)
	for done := 0; done < len(ids); {
		list := ids[done:min(done+maxList/2, len(ids))]
		done += len(list)
		merges := all(equal("kind", string(clinical.Merge)), either(among("patient", list), among("target", list)))
		err := s.query(ctx, "SELECT patient, target FROM links", merges, "",
			func(row scanner) error {
				var merged, survivor string
				err := row.Scan(&merged, &survivor)
				add(merged, survivor)
				return err
			})
		if err != nil {
			return nil, err
		}
	}
	return ids, nil
}
