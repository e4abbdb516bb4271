package filing

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/clinical/result"
)

// ByRecord stands in for the person behind a correction that was made in the hospital's record.
const ByRecord = "the hospital's record"

// SetOf returns the prefix that the IDs of an event's set share, if a person charted it here, and otherwise "".
func SetOf(e *clinical.Event) string {
	if e.By == "" || e.By == ByRecord || e.Kind != clinical.Observation {
		return ""
	}
	return setPrefix(e.ID)
}

func setPrefix(id string) string {
	rest, inSet := strings.CutPrefix(id, clinical.SetMark)
	if !inSet {
		return ""
	}
	set, _, _ := strings.Cut(rest, "/")
	return clinical.SetFactID(set, "")
}

// ids returns the result's id for a value that a person gave, and the reading's, from its first version.
func ids(first *clinical.Event) (set, reading string) {
	return result.NewID(result.Observations, first.Patient, first.Stay, setPrefix(first.ID)), result.NewID(result.Observations, first.Patient, first.Stay, first.ID)
}

// Set returns the set whose IDs have a prefix, with the stay's id as its Visit. That is one result for each stay and
// patient number that the set was charted under. If a stay has turned out to be another patient's, its result is withdrawn.
func Set(record *clinical.Record, prefix string) (results []result.Result) {
	for _, versions := range record.Entered(prefix) {
		first, last := versions[0], versions[len(versions)-1]
		if last.Kind != clinical.Observation {
			continue
		}
		set, id := ids(&first)
		i := slices.IndexFunc(results, func(r result.Result) bool { return r.ID == set })
		if i < 0 {
			i, results = len(results), append(results, result.Result{
				ID: set, Kind: result.Observations, Status: result.Final, Label: "Observations charted in wardcast", Visit: last.Stay, Time: first.Time, Issued: first.Issued,
			})
		}
		r := &results[i]
		reading := result.Reading{ID: id, Status: result.Final, Code: last.Code, Value: last.Value, Unit: last.Unit, Time: last.Time, By: last.By}
		r.Version += len(versions)
		switch {
		case record.Owner(last.Stay) != "":
			r.Version++
			reading.Status = result.Withdrawn
		case last.Retracted:
			reading.Status = result.Withdrawn
		case len(versions) > 1:
			reading.Status = result.Corrected
		}
		if reading.Status.Revises() || !first.Issued.Equal(r.Issued) {
			r.Status = result.Corrected
		}
		r.Readings = append(r.Readings, reading)
	}
	for i := range results {
		r := &results[i]
		slices.SortFunc(r.Readings, func(a, b result.Reading) int { return strings.Compare(a.Code+" "+a.ID, b.Code+" "+b.ID) })
		if !slices.ContainsFunc(r.Readings, func(v result.Reading) bool { return v.Status != result.Withdrawn }) {
			r.Status = result.Withdrawn
		}
	}
	return results
}

// Hear takes an event that brings back some of our readings, and returns the corrections that it makes to them.
// A mere echo makes none. Known is false if the event names no reading of this record, or cannot tell two apart.
func Hear(record *clinical.Record, echo *clinical.Event, now time.Time) (corrections []clinical.Event, known bool) {
	id, variable := result.ParseEcho(echo.ID)
	named := slices.DeleteFunc(record.Entered(clinical.SetMark), func(versions []clinical.Event) bool {
		if variable != "" && variable != versions[0].Code {
			return true
		}
		set, reading := ids(&versions[0])
		return id != set && id != reading
	})
	if variable != "" && len(named) > 1 { // a set may hold a variable twice
		return nil, slices.ContainsFunc(named, func(versions []clinical.Event) bool { return repeats(echo, versions) })
	}
	issued := record.LastEntered().Add(time.Microsecond)
	if now.After(issued) {
		issued = now.Truncate(time.Microsecond).UTC()
	}
	for _, versions := range named {
		e := versions[len(versions)-1]
		if repeats(echo, versions) || record.Owner(e.Stay) != "" {
			continue
		}
		if !echo.Retracted && echo.Code != e.Code {
			return nil, false
		}
		e.By, e.Issued, e.Received, e.Retracted = ByRecord, issued, echo.Received, echo.Retracted
		if !echo.Retracted {
			e.Value = echo.Value
			if isRetimed(echo, &e) {
				e.Time = echo.Time
			}
		}
		corrections = append(corrections, e)
	}
	return corrections, len(named) > 0
}

// repeats reports whether an echo says what some version of a reading said. One that claims to revise
// the reading cannot be repeating the first version, nor an older one if it was issued after the last.
func repeats(echo *clinical.Event, versions []clinical.Event) bool {
	last := len(versions) - 1
	if revises(echo) && echo.Issued.After(versions[last].Issued) {
		versions = versions[last:]
	} else if revises(echo) {
		versions = versions[min(1, last):]
	}
	return slices.ContainsFunc(versions, func(v clinical.Event) bool {
		if echo.Retracted || v.Retracted {
			return echo.Retracted == v.Retracted
		}
		return echo.Code == v.Code && isClose(v.Code, echo.Value, v.Value) && !isRetimed(echo, &v)
	})
}

func revises(echo *clinical.Event) bool { return !echo.Issued.IsZero() && !echo.Relayed }

// isRetimed allows for a record that keeps only minutes.
func isRetimed(echo, ours *clinical.Event) bool {
	return revises(echo) && echo.Time.Sub(ours.Time).Abs() >= time.Minute
}

// isClose allows for a record that rounds a value, or keeps it in another unit.
func isClose(code string, a, b clinical.Value) bool {
	x, isNumber := a.Float()
	y, _ := b.Float()
	return clinical.AsScored(code, a) == clinical.AsScored(code, b) || isNumber && a.Comparator() == b.Comparator() && math.Abs(x-y) <= math.Abs(y)/1000
}

// Align gives a feed's reading the time of the one charted here that it repeats, so that the chart holds them as one.
// A record may send our reading back under ids of its own, and with its time cut to the second or the minute.
func Align(record *clinical.Record, e *clinical.Event) {
	chart := record.Covering(e.Time)
	if chart == nil || e.Kind != clinical.Observation || e.By != "" || e.Time.Nanosecond() != 0 {
		return
	}
	precision := time.Second
	if e.Time.Second() == 0 {
		precision = time.Minute
	}
	ours, _ := chart.Observed(e.Code).Latest(e.Time.Add(precision - time.Microsecond))
	if ours.Value == e.Value && ours.Time.After(e.Time) && slices.ContainsFunc(record.Entered(clinical.SetMark), func(versions []clinical.Event) bool {
		return versions[0].Code == e.Code && versions[0].Time.Equal(ours.Time)
	}) {
		e.Time = ours.Time
	}
}
