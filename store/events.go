package store

import (
	"context"
	"encoding/binary"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/wardcast/wardcast/clinical"
)

// chunk is one patient's events from one batch.
type chunk struct {
	patient string
	latest  time.Time
	packed  []byte
}

// chunks packs the chosen events by patient, in the order of the tables' keys.
func chunks(events []event, chosen func(*event) bool) []chunk {
	byPatient := map[string][]*event{}
	for i := range events {
		if e := &events[i]; chosen(e) {
			byPatient[e.Patient] = append(byPatient[e.Patient], e)
		}
	}
	var packer clinical.Packer
	all := make([]chunk, 0, len(byPatient))
	for _, patient := range slices.Sorted(maps.Keys(byPatient)) {
		var latest time.Time
		for _, e := range byPatient[patient] {
			packer.Add(e)
			if e.Time.After(latest) {
				latest = e.Time
			}
		}
		all = append(all, chunk{patient, latest, packer.Flush()})
	}
	return all
}

func (s *Store) eventBlocks(events []event) []block {
	var linked []event
	for i := range events {
		if e := &events[i]; e.Kind.IsMove() || e.Kind == clinical.Merge {
			linked = append(linked, *e)
		} else if e.Kind == clinical.Planned && !e.Retracted {
			linked = append(linked, event{Time: e.Due(), Patient: e.Patient, Stay: e.Stay, Kind: e.Kind})
		}
	}
	blocks := []block{outlines.block(chunks(events, inOutline)), links.block(linked)}
	if s.engine.chunked() {
		return append(blocks, eventChunks.block(chunks(events, func(*event) bool { return true })))
	}
	return append(blocks, eventRows.block(events))
}

// inOutline picks moves, merges, bookings, drugs, outcomes and age, and whatever might withdraw one of those.
func inOutline(e *event) bool {
	return e.Kind != clinical.Identity && e.Kind != clinical.Unusable && (e.Kind != clinical.Observation || e.Code == "age" || e.Retracted)
}

// linkTarget returns the survivor of a merge, a stay's new id, or the stay of another move.
func linkTarget(e *event) string {
	if e.Kind == clinical.Merge || e.Kind == clinical.Renumber {
		return e.Value.Word()
	}
	if e.Stay == "" { // the record names a stay that was admitted without an id
		if changes, _ := clinical.NewRecord(e.Patient).Apply(*e); len(changes) > 0 {
			return changes[0].Chart.Stay
		}
	}
	return e.Stay
}

func numberOf(e *event) *float64 {
	if x, ok := e.Value.Float(); ok {
		return &x
	}
	return nil
}

// fingerprint hashes all that an event says but its patient and stay.
func fingerprint(e *event) int64 {
	data := make([]byte, 0, 256)
	for _, s := range [...]string{string(e.Kind), e.Code, e.Value.Comparator(), e.Value.Word(), e.Unit, e.Ward, string(e.Level), e.Bed, e.Name, e.ID} {
		data = append(binary.AppendUvarint(data, uint64(len(s))), s...)
	}
	for _, t := range [...]time.Time{e.Time, e.Issued} {
		data = binary.LittleEndian.AppendUint64(data, uint64(t.UnixMicro()))
	}
	if x, ok := e.Value.Float(); ok {
		data = binary.LittleEndian.AppendUint64(data, math.Float64bits(x))
	}
	if e.Retracted {
		data = append(data, 1)
	}
	return int64(xxhash.Sum64(data))
}

// partEvents is about how many events are read at a time where there may be millions.
const partEvents = 50_000

// read returns the distinct events that a table holds for some patient ids, in order of arrival.
func (s *Store) read(ctx context.Context, from *schema, patients []string) (events []event, err error) {
	err = inLists(patients, func(ids []string) error {
		some, err := s.readWhere(ctx, from, among("patient", ids))
		events = append(events, some...)
		return err
	})
	return inOrderOfArrival(events), err
}

// readInParts is read for the table of events, but hands them over in parts, each of which holds only during the call.
func (s *Store) readInParts(ctx context.Context, patients []string, take func([]event) error) error {
	var part []event
	flush := func() error {
		full := part
		part = part[:0]
		return take(inOrderOfArrival(full))
	}
	err := inLists(patients, func(ids []string) error {
		return s.scanEvents(ctx, s.events(), among("patient", ids), &part, func() error {
			if len(part) < partEvents {
				return nil
			}
			return flush()
		})
	})
	if err != nil {
		return err
	}
	return flush()
}

// gatherStored builds the records of some patient ids from the stored events that keep accepts.
func (s *Store) gatherStored(ctx context.Context, patients []string, keep func(*event) bool) (*clinical.Cohort, error) {
	var cohort clinical.Cohort
	err := s.readInParts(ctx, patients, func(events []event) error {
		for i := range events {
			if keep(&events[i]) {
				cohort.Add(events[i])
			}
		}
		return nil
	})
	return &cohort, err
}

// readWhere returns the matching events of a table, in the order in which they were stored, perhaps with repeats.
func (s *Store) readWhere(ctx context.Context, from *schema, wanted condition) (events []event, err error) {
	err = s.scanEvents(ctx, from, wanted, &events, func() error { return nil })
	return events, err
}

// scanEvents appends them to a list, and calls scanned after each row.
func (s *Store) scanEvents(ctx context.Context, from *schema, wanted condition, list *[]event, scanned func() error) error {
	columns, scan := "packed", scanChunk
	if from == &eventRows.schema {
		columns, scan = eventColumns, scanEvent
	}
	return s.query(ctx, "SELECT "+columns+" FROM "+from.name, wanted, "ORDER BY version DESC", func(row scanner) (err error) {
		if *list, err = scan(*list, row); err != nil {
			return err
		}
		return scanned()
	})
}

// inOrderOfArrival sorts events, and drops their repeats.
func inOrderOfArrival(events []event) []event {
	events = distinct(events)
	clinical.SortBy(events, func(e *event) time.Time { return e.Received })
	return events
}

func scanChunk(events []event, row scanner) ([]event, error) {
	var packed []byte
	if err := row.Scan(&packed); err != nil {
		return events, err
	}
	return clinical.Unpack(events, packed)
}

const eventColumns = "patient, stay, time_us, kind, code, number, comparator, word, unit, ward, level, bed, name, id, issued_us, retracted, received_us, relayed, who, panel"

func scanEvent(events []event, row scanner) ([]event, error) {
	var (
		relayed                         int64
		e                               event
		x                               *float64
		comparator, word                string
		at, issued, retracted, received int64
	)
	err := row.Scan(&e.Patient, &e.Stay, &at, (*string)(&e.Kind), &e.Code, &x, &comparator, &word, &e.Unit,
		&e.Ward, (*string)(&e.Level), &e.Bed, &e.Name, &e.ID, &issued, &retracted, &received, &relayed, &e.By, &e.Panel)
	e.Time, e.Issued, e.Received, e.Retracted = fromMicros(at), fromMicros(issued), fromMicros(received), retracted != 0
	e.Value, e.Relayed = clinical.Word(word), relayed != 0
	if x != nil {
		e.Value = clinical.Bound(comparator, *x)
	}
	return append(events, e), err
}

func fromMicros(micros int64) time.Time { return time.UnixMicro(micros).UTC() }

// distinct keeps the first of equal events. One that came with no stay, and
// again once its stay was known, is one event with that stay.
func distinct(events []event) []event {
	type identity struct {
		patient, stay string
		fingerprint   int64
	}
	seen := make(map[identity]int, len(events))
	kept := events[:0]
	for _, e := range events {
		id := identity{e.Patient, e.Stay, fingerprint(&e)}
		if _, again := seen[id]; again {
			continue
		}
		i, seenWithoutStay := seen[identity{e.Patient, "", id.fingerprint}]
		if seenWithoutStay && kept[i].Stay == "" {
			kept[i].Stay = e.Stay
		} else {
			i, kept = len(kept), append(kept, e)
		}
		seen[id] = i
	}
	return kept
}
