package store

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/clinical"
)

// A Digest is a short account of one patient's whole record, from which reports are counted.
// It is made again whenever the record changes, so it follows corrections and merges.
type Digest struct {
	Patient     string
	From, Until time.Time // the times that it speaks of
	Packed      []byte
}

// A History is all that a digest is made from.
type History struct {
	Record *clinical.Record
	// Events are the record's moves, and the first to come of each hour's events, each with the time of its receipt.
	Events []clinical.Event
	// Notices are those of the patient's alerts, in order of alert and revision.
	Notices []alerts.Notice
	// Read counts all the events that were read to make it.
	Read int
}

// A Digester makes digests.
type Digester struct {
	// Version rises when every digest must be made again.
	Version uint64
	Make    func(History) Digest
	// Rest, if set, is called after every few patients.
	Rest func()
	// Only, if set, picks the patients to digest.
	Only func(patient string) bool
}

type digestRow struct {
	Digest
	made time.Time
}

// digestedLog names the position that holds the version of the digests.
const digestedLog = "digested"

// Digests calls take with each digest that speaks of some time from since until. Packed holds only during the call.
func (s *Store) Digests(ctx context.Context, since, until time.Time, take func(packed []byte) error) error {
	var packed []byte
	overlaps := where("until_us >= ? AND time_us < ?", since.UnixMicro(), until.UnixMicro())
	return s.query(ctx, "SELECT packed FROM digests {final}", overlaps, "", func(row scanner) error {
		if err := row.Scan(&packed); err != nil || len(packed) == 0 {
			return err
		}
		return take(packed)
	})
}

// SaveDigests stores digests of the records as they stood at a moment. One of a later moment is kept instead.
func (s *Store) SaveDigests(ctx context.Context, made time.Time, list []Digest) error {
	rows := make([]digestRow, len(list))
	for i, d := range list {
		rows[i] = digestRow{d, made}
		rows[i].Packed = append([]byte{}, d.Packed...) // nil would be NULL
	}
	if err := s.prepare(ctx); err != nil {
		return err
	}
	return s.engine.insert(ctx, digests.block(rows))
}

// Redigest brings up to date the digest of each patient whose record has changed before the call.
func (s *Store) Redigest(ctx context.Context, d Digester) error {
	if err := s.markAllOnce(ctx, d.Version); err != nil {
		return err
	}
	stale, err := s.Undigested(ctx)
	if err != nil {
		return err
	}
	if d.Only != nil {
		stale = slices.DeleteFunc(stale, func(patient string) bool { return !d.Only(patient) })
	}
	return inLists(stale, func(patients []string) error {
		began, settled := time.Now(), s.leases.end(patients, s.shared.Load())
		made := map[string]Digest{}
		for few := range slices.Chunk(patients, readAtOnce) {
			if err := s.digest(ctx, few, d.Make, made); err != nil {
				return err
			}
			if d.Rest != nil {
				d.Rest()
			}
		}
		return s.settle(ctx, began, made, settled)
	})
}

// digest adds the digests of some patients. An id that was merged into another gets an empty one.
func (s *Store) digest(ctx context.Context, patients []string, makeDigest func(History) Digest, made map[string]Digest) error {
	ids, err := s.aliases(ctx, patients)
	if err != nil {
		return err
	}
	type hour struct {
		patient string
		start   int64
	}
	var events []event
	heard, read := map[hour]bool{}, map[string]int{}
	cohort, err := s.gatherStored(ctx, ids, func(e *event) bool {
		read[e.Patient]++
		if at := (hour{e.Patient, e.Time.Truncate(time.Hour).Unix()}); !heard[at] || e.Kind.IsMove() {
			events, heard[at] = append(events, *e), true
		}
		return true
	})
	if err != nil {
		return err
	}
	notices, err := s.noticesOf(ctx, ids)
	if err != nil {
		return err
	}
	histories, byID := map[*clinical.Record]*History{}, map[string]*History{}
	for _, id := range ids {
		record := cohort.Record(id)
		if histories[record] == nil {
			histories[record] = &History{Record: record}
		}
		byID[id] = histories[record]
		byID[id].Read += read[id]
	}
	for _, e := range events {
		byID[e.Patient].Events = append(byID[e.Patient].Events, e)
	}
	for _, n := range notices {
		byID[n.Patient].Notices = append(byID[n.Patient].Notices, n)
	}
	delete(histories, nil)
	for record, history := range histories {
		for _, id := range record.Known() {
			made[id] = Digest{Patient: id}
		}
		digest := makeDigest(*history)
		digest.Patient = record.Patient
		made[record.Patient] = digest
	}
	return nil
}

// noticesOf drops repeats itself, since with FINAL ClickHouse would read every patient's bodies.
func (s *Store) noticesOf(ctx context.Context, ids []string) (found []alerts.Notice, err error) {
	err = s.query(ctx, "SELECT body FROM notices", among("patient", ids), "ORDER BY id, revision", func(row scanner) error {
		n, err := decode[alerts.Notice](row)
		found = append(found, n)
		return err
	})
	return slices.CompactFunc(found, func(a, b alerts.Notice) bool { return a.ID == b.ID && a.Revision == b.Revision }), err
}

// settle stores digests and marks them as current, but for those of patients who were erased meanwhile.
func (s *Store) settle(ctx context.Context, began time.Time, made map[string]Digest, settled []mark) error {
	s.erasing.Lock()
	defer s.erasing.Unlock()
	ids := slices.Collect(maps.Keys(made))
	for _, m := range settled {
		if _, listed := made[m.patient]; !listed {
			ids = append(ids, m.patient)
		}
	}
	erased, err := s.unknown(ctx, ids)
	if err != nil {
		return err
	}
	maps.DeleteFunc(made, func(id string, _ Digest) bool { return slices.Contains(erased, id) })
	settled = slices.DeleteFunc(settled, func(m mark) bool { return slices.Contains(erased, m.patient) })
	if err := s.SaveDigests(ctx, began, slices.Collect(maps.Values(made))); err != nil {
		return err
	}
	if err := s.engine.insert(ctx, marks.block(settled)); err != nil {
		return err
	}
	if erased, err = s.unknown(ctx, ids); err != nil { // another process may have erased some since
		return err
	}
	return inLists(erased, func(ids []string) error {
		return s.engine.remove(ctx, among("patient", ids), &digests.schema, &marks.schema)
	})
}

// unknown returns those of the ids that have no event, and that no merge leads to.
func (s *Store) unknown(ctx context.Context, ids []string) ([]string, error) {
	known := map[string]bool{}
	err := inLists(ids, func(ids []string) error {
		sent, sentErr := s.texts(ctx, "SELECT DISTINCT patient FROM "+s.events().name, among("patient", ids), "")
		survivors, err := s.texts(ctx, "SELECT DISTINCT target FROM links", all(equal("kind", string(clinical.Merge)), among("target", ids)), "")
		for _, id := range append(sent, survivors...) {
			known[id] = true
		}
		return cmp.Or(sentErr, err)
	})
	return slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return known[id] }), err
}
