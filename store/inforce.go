package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/wardcast/wardcast/clinical"
)

// The rules for what is in force are those of clinical.Record, and are not repeated in SQL. The table
// "standing" holds what a Record concludes, and the view applies that to the readings in "events".

// eventsInForce is the query behind the view events_in_force, without its column "time".
// It groups, as DISTINCT leaves repeats on 18.16.
const eventsInForce = `
SELECT if(survivor = '', sent_as, survivor) AS patient, stay, time_us, kind, code, number, comparator, word, unit, '' AS ward, '' AS level, '' AS bed
FROM (
	SELECT patient AS sent_as, stay, time_us, kind, code, number, comparator, word, unit FROM events
	WHERE kind IN ('observation', 'drug', 'outcome') AND retracted = 0
	AND (patient, stay, fingerprint) NOT IN (SELECT patient, stay, fingerprint FROM standing FINAL WHERE kind = 'withdrawn' AND holds = 1)
	AND (patient, stay) NOT IN (SELECT patient, stay FROM standing FINAL WHERE kind = 'reassign' AND holds = 1)
) AS readings
ANY LEFT JOIN (SELECT patient AS sent_as, word AS survivor FROM standing FINAL WHERE kind = 'merge' AND holds = 1) AS merges USING sent_as
GROUP BY patient, stay, time_us, kind, code, number, comparator, word, unit
UNION ALL
SELECT patient, stay, time_us, kind, '' AS code, CAST(NULL AS Nullable(Float64)) AS number, '' AS comparator, word, '' AS unit, ward, level, bed
FROM standing FINAL WHERE kind IN ('admit', 'transfer', 'discharge') AND holds = 1`

// A finding is a row of "standing". Its kind is one of these, or that of a move in force, or
// Merge for an id whose word is its survivor, or Reassign for a stay that is another patient's.
type finding struct {
	patient, stay string
	micros        int64
	kind          clinical.Kind
	word          string
	place         clinical.Place
	// fingerprint is that of a withdrawn reading. In a move, it tells apart those of one moment.
	fingerprint int64
	holds       bool
}

const (
	withdrawn clinical.Kind = "withdrawn" // a reading that is not in force
	struck    clinical.Kind = "struck"    // a moment at which a reading was struck out, which may be still to come
)

// noteRevisers adds the patients with a reading that may correct another, or that may have been struck out.
func (s *Store) noteRevisers(ctx context.Context, events []event, patients map[string]bool) error {
	first, last := int64(math.MaxInt64), int64(math.MinInt64)
	hasID := map[string]bool{}
	for i := range events {
		if e := &events[i]; !patients[e.Patient] {
			first, last = min(first, e.Time.UnixMicro()), max(last, e.Time.UnixMicro())
			hasID[e.Patient] = hasID[e.Patient] || e.ID != ""
		}
	}
	if len(hasID) == 0 {
		return nil
	}
	note := func(ids []string, err error) error {
		for _, id := range ids {
			if _, inBatch := hasID[id]; inBatch {
				patients[id] = true
			}
		}
		return err
	}
	err := note(s.texts(ctx, "SELECT DISTINCT patient FROM standing", where("kind = ? AND time_us BETWEEN ? AND ?", string(struck), first, last), ""))
	if err != nil {
		return err
	}
	withIDs := slices.DeleteFunc(slices.Sorted(maps.Keys(hasID)), func(id string) bool { return !hasID[id] })
	repeating := func(ids []string, during condition) error {
		if len(ids) == 0 {
			return nil
		}
		return note(s.texts(ctx, "SELECT DISTINCT patient FROM events", all(among("patient", ids), where("id != ''"), during),
			"GROUP BY patient, id HAVING count() > 1 OR position(id, '#') > 0 OR patient IN ("+mergedIDs+")"))
	}
	recent, searchAll := where("time_us >= ?", last-monitorSpan.Microseconds()), beyondMonitoring(events, last)
	return inLists(withIDs, func(ids []string) error {
		monitored, err := s.texts(ctx, "SELECT patient FROM events", all(among("patient", ids), recent), fmt.Sprintf("GROUP BY patient HAVING count() >= %d", monitorReadings))
		if err != nil {
			return err
		}
		monitored = slices.DeleteFunc(monitored, func(id string) bool { return searchAll[id] })
		others := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return slices.Contains(monitored, id) })
		return errors.Join(repeating(monitored, recent), repeating(others, condition{}))
	})
}

// A patient with monitorReadings in the last monitorSpan is on a monitor. An earlier version of a new
// vital sign is then looked for only in that span, so that an insert costs no more as the stay grows.
const monitorSpan, monitorReadings = 2 * time.Hour, 200

// beyondMonitoring returns the patients who have an event with an ID that is not a vital sign of the last hour before a time.
func beyondMonitoring(events []event, micros int64) map[string]bool {
	patients := map[string]bool{}
	for i := range events {
		e := &events[i]
		if e.ID == "" || patients[e.Patient] {
			continue
		}
		v := clinical.Standard().Find(e.Code)
		patients[e.Patient] = v == nil || v.Group != clinical.VitalGroup || micros-e.Time.UnixMicro() > time.Hour.Microseconds()
	}
	return patients
}

const mergedIDs = "SELECT arrayJoin([patient, target]) FROM links WHERE kind = 'merge'"

// restateMoves brings the patients' moves up to date from their outlines, which is far quicker than restate.
// It adds to revised those for whom that may not be enough, as a move bears on their readings or the reverse.
func (s *Store) restateMoves(ctx context.Context, patients []string, revised map[string]bool) error {
	kinds := []string{string(clinical.Admit), string(clinical.Transfer), string(clinical.Discharge)}
	return s.steadily(ctx, patients, maxList, func(ids []string) (bool, error) {
		events, err := s.read(ctx, &outlines.schema, ids)
		if err != nil {
			return false, err
		}
		events = slices.DeleteFunc(events, func(e event) bool { return !e.Kind.IsMove() && e.Kind != clinical.Merge && !e.Retracted })
		for i := range events {
			if e := &events[i]; e.Kind.IsMove() && e.ID != "" || e.Kind == clinical.Reassign {
				revised[e.Patient] = true
			}
		}
		found := conclude(ids, events)
		maps.DeleteFunc(found, func(f finding, _ bool) bool { return !slices.Contains(kinds, string(f.kind)) })
		return s.replaceFindings(ctx, all(among("kind", kinds), among("patient", ids)), found)
	})
}

// restate brings all of the patients' findings up to date.
func (s *Store) restate(ctx context.Context, patients []string) error {
	return s.steadily(ctx, patients, maxList/4, func(ids []string) (bool, error) { // disputed names them four times
		events, err := s.readWhere(ctx, &eventRows.schema, disputed(ids))
		if err != nil {
			return false, err
		}
		return s.replaceFindings(ctx, among("patient", ids), conclude(ids, inOrderOfArrival(events)))
	})
}

// disputed matches all of the patients' events but the readings that no other event can affect.
// An id can affect a different one only through a merge, or if it has a mark such as clinical.Amends.
func disputed(ids []string) condition {
	theirs := among("patient", ids)
	of := " FROM events WHERE " + theirs.sql
	return where(theirs.sql+` AND (retracted = 1 OR kind IN ('admit', 'transfer', 'discharge', 'renumber', 'reassign', 'merge')
		OR time_us IN (SELECT time_us`+of+` AND retracted = 1 AND id = '')
		OR id != '' AND (
			(patient, id) IN (SELECT patient, id`+of+` AND id != '' GROUP BY patient, id HAVING count() > 1)
			OR patient IN (SELECT patient`+of+` AND position(id, '#') > 0)
			OR patient IN (`+mergedIDs+`)))`,
		slices.Repeat(theirs.args, 4)...)
}

// conclude returns the findings about some patient ids, given their disputed events.
func conclude(ids []string, events []event) map[finding]bool {
	cohort, found := gather(events), map[finding]bool{}
	note := func(f finding) {
		f.holds = true
		found[f] = true
	}
	for i := range events {
		e := &events[i]
		switch record := cohort.Record(e.Patient); {
		case e.Kind.IsMove() || e.Kind == clinical.Merge || e.Kind == clinical.Planned:
		case e.Retracted && e.ID == "":
			for _, id := range record.Known() {
				note(finding{patient: id, micros: e.Time.UnixMicro(), kind: struck})
			}
		case !e.Retracted && !record.Holds(e):
			note(finding{patient: e.Patient, stay: e.Stay, micros: e.Time.UnixMicro(), kind: withdrawn, fingerprint: fingerprint(e)})
		}
		if cohort.Record(e.Patient).Owner(e.Stay) != "" {
			for _, id := range cohort.Record(e.Patient).Known() {
				note(finding{patient: id, stay: e.Stay, kind: clinical.Reassign})
			}
		}
	}
	for _, id := range ids {
		switch record := cohort.Record(id); {
		case record == nil:
		case record.Patient != id:
			note(finding{patient: id, kind: clinical.Merge, word: record.Patient})
		default:
			for _, chart := range record.Charts() {
				noteMoves(chart, note)
			}
		}
	}
	return found
}

func noteMoves(c *clinical.Chart, note func(finding)) {
	kind := clinical.Admit
	for i, move := range c.Moves() {
		f := finding{patient: c.Patient, stay: c.Stay, micros: move.Time.UnixMicro(), kind: kind, place: move.Place}
		for j := i - 1; j >= 0 && c.Moves()[j].Time.Equal(move.Time); j-- {
			f.fingerprint++
		}
		note(f)
		kind = clinical.Transfer
	}
	if at, outcome, ended := c.Discharged(); ended && outcome != clinical.Readmitted {
		note(finding{patient: c.Patient, stay: c.Stay, micros: at.UnixMicro(), kind: clinical.Discharge, word: string(outcome), place: c.PlaceAt(at).Place})
	}
}

// replaceFindings stores the difference between some stored findings and those wanted, and reports whether there was any.
func (s *Store) replaceFindings(ctx context.Context, stored condition, wanted map[finding]bool) (bool, error) {
	var lapsed []finding
	err := s.query(ctx, "SELECT patient, stay, time_us, kind, word, ward, level, bed, fingerprint FROM standing {final}",
		all(stored, where("holds = 1")), "", func(row scanner) error {
			f := finding{holds: true}
			err := row.Scan(&f.patient, &f.stay, &f.micros, (*string)(&f.kind), &f.word, &f.place.Ward, (*string)(&f.place.Level), &f.place.Bed, &f.fingerprint)
			if wanted[f] {
				delete(wanted, f)
			} else {
				f.holds = false
				lapsed = append(lapsed, f)
			}
			return err
		})
	if err != nil {
		return false, err
	}
	changes := slices.AppendSeq(lapsed, maps.Keys(wanted))
	return len(changes) > 0, s.engine.insert(ctx, standing.block(changes)) // of two with one key, the later is kept
}
