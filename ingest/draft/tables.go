package draft

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/ingest/feed"
	"github.com/wardcast/wardcast/internal/sheet"
)

// entry is one item under tables, as it is built.
type entry struct {
	*source
	x       *export
	columns map[string]string
	unless  map[string][]string
	joins   []string
	taken   []string // the keys of its own columns, and of those joined so far
	lines   []string // any further ones
}

// choose settles which tables are read, once their codes are judged.
func (x *export) choose() {
	for _, s := range x.sources {
		switch {
		case s.shape == stays:
			if people, _, _ := x.people(s); people != nil {
				people.reason = joined
			}
		case len(x.sources) == 1 && s.shape == lookup: // a person must name its columns
			s.shape = wide
		case len(x.sources) == 1 || s.has(sure) || s.has(guessed):
		case s.shape == wide, s.shape == orders, s.shape == long && !s.hasNumbers():
			s.shape, s.reason = unused, "nothing in it was recognised"
		}
	}
}

func (x *export) tableLines(offsets bool) (lines []string) {
	var ignored []string
	for _, s := range slices.SortedStableFunc(slices.Values(x.sources), func(a, b *source) int { return int(a.shape - b.shape) }) {
		if s.shape > lookup {
			lines = append(lines, x.entryFor(s, offsets).write()...)
		}
	}
	for _, s := range x.sources {
		if s.shape <= lookup && s.reason != joined {
			ignored = append(ignored, fmt.Sprintf("- {file: %q, ignore: true} %s", x.pattern(s), remark(cmp.Or(s.reason, "no column gives a time"))))
		}
	}
	return append(lines, ignored...)
}

// joined is the reason of a table that only adds columns to another.
const joined = "joined"

func (s *source) has(wanted state) bool {
	for _, it := range s.items {
		if it.state == wanted {
			return true
		}
	}
	return false
}

func (s *source) hasNumbers() bool {
	for _, it := range s.items {
		if it.numbers > 0 && len(it.words.counts) == 0 {
			return true
		}
	}
	return false
}

// pattern returns one that fits a file however it is packed, but no other file of the export.
func (x *export) pattern(s *source) string {
	pattern := s.stem() + ".*"
	if s.path == "-" {
		return "*"
	}
	if !feed.Fits(pattern, s.name()) || slices.ContainsFunc(x.sources, func(other *source) bool { return other != s && feed.Fits(pattern, other.name()) }) {
		return s.name()
	}
	return pattern
}

func (x *export) entryFor(s *source, offsets bool) *entry {
	e := &entry{source: s, x: x, columns: map[string]string{}, unless: map[string][]string{}}
	for _, c := range s.all {
		e.taken = append(e.taken, c.key)
	}
	for role := range s.usual {
		e.columns[role] = "" // or the reader would find it by itself
	}
	for role, all := range s.roles {
		e.columns[role] = e.spell(s, all)
	}
	if s.joined {
		delete(e.columns, "time")
	}
	if s.shape == stays {
		e.addPeople()
		e.addFirstWard()
	} else {
		e.addStay()
	}
	if e.columns["stay"] != "" && (e.columns["patient"] == "" || offsets) { // offsets would put all of a patient's stays at one time
		e.columns["patient"] = e.columns["stay"]
	}
	switch s.shape {
	case moves:
		e.unless = s.notMoves()
		for _, c := range s.all.fitting(known().step) {
			if admissions := c.values.where(isAdmission.MatchString); len(admissions) > 0 && x.givesFirstWard() {
				e.unless[c.header] = admissions
			}
		}
	case long, orders, wide:
		e.addFilters()
		e.addSpecimenRows()
	}
	return e
}

// spell names some columns of this table or of one that is about to be joined, so that the reader finds the same ones.
func (e *entry) spell(of *source, all columns) string {
	var names []string
	for i, c := range all {
		if i > 0 && (c.filled == 0 || all[0].filled == of.rows) {
			break
		}
		if of != e.source && slices.Contains(e.taken, c.key) {
			names = append(names, strings.TrimSuffix(e.x.pattern(of), ".*")+"."+c.header)
		} else {
			names = append(names, c.header)
		}
	}
	return strings.Join(names, " or ")
}

func (e *entry) join(other *source, from, to *column, more string) {
	on := from.header
	if from.key != to.key {
		on += " = " + to.header
	}
	e.joins = append(e.joins, fmt.Sprintf("{file: %q, on: %s%s}", e.x.pattern(other), scalar(on), more))
	for _, c := range other.all {
		e.taken = append(e.taken, c.key)
	}
}

func (e *entry) addPeople() {
	people, from, to := e.x.people(e.source)
	if people == nil {
		return
	}
	for _, role := range []string{"born", "age_year"} {
		if e.role(role) == nil && people.role(role) != nil {
			e.columns[role] = e.spell(people, people.roles[role])
		}
	}
	e.join(people, from, to, "")
}

// stayOf returns the column by which a table refers to the table of stays, or nil.
func (x *export) stayOf(s *source) *column {
	if x.stays == nil {
		return nil
	}
	return s.referenceTo(x.stays, x.stays.role("stay"), known().stay)
}

// givesFirstWard reports whether each admission takes its ward from the stay's first move.
func (x *export) givesFirstWard() bool {
	return x.moves != nil && x.stayOf(x.moves) != nil && x.stays.role("ward") == nil && x.stays.beside(x.moves) && !x.moves.isAllICU() && !x.moves.joined
}

// isAllICU reports whether a table of moves is, by its name, only of those to intensive care.
func (s *source) isAllICU() bool { return strings.HasPrefix(sheet.Key(s.stem()), "icu") }

func (e *entry) addFirstWard() {
	if moves := e.x.moves; e.source == e.x.stays && e.x.givesFirstWard() {
		e.columns["ward"] = e.spell(moves, moves.roles["ward"])
		more := ", earliest: " + scalar(moves.role("time").header)
		if unless := moves.notMoves(); len(unless) > 0 {
			more += ", unless: " + objectOf(unless, list)
		}
		e.join(moves, e.role("stay"), e.x.stayOf(moves), more)
	}
}

// addStay joins the table of stays, for the patient and for the times between which rows count.
func (e *entry) addStay() {
	stays, from := e.x.stays, e.x.stayOf(e.source)
	if stays == nil {
		return
	} else if from == nil {
		if e.role("stay") != nil && e.role("patient") != nil {
			e.columns["stay"] = "" // its ids are of something else, so each row joins the stay that covers its time
		}
		return
	}
	e.columns["stay"] = from.header
	needsPatient := e.role("patient") == nil && stays.role("patient") != nil
	bounded := stays.role("discharged") != nil && 2*from.filled > e.rows
	if !e.beside(stays) || !needsPatient && !bounded {
		return
	}
	if needsPatient {
		e.columns["patient"] = e.spell(stays, stays.roles["patient"])
	}
	if bounded {
		line := "during: " + list([]string{e.spell(stays, stays.roles["admitted"]), e.spell(stays, stays.roles["discharged"])})
		if stayless := e.rows - from.filled; stayless > 0 {
			line += " " + remark(fmt.Sprintf("leaves out rows outside their stay, and the %d that name none", stayless))
		}
		e.lines = append(e.lines, line)
	}
	e.join(stays, from, stays.role("stay"), "")
}

func (e *entry) write() []string {
	lines := []string{fmt.Sprintf("- file: %q %s", e.x.pattern(e.source), remark(rows(e.rows)))}
	if kind := map[shape]clinical.Kind{moves: clinical.Transfer, orders: clinical.Drug}[e.shape]; kind != "" {
		lines = append(lines, "  kind: "+string(kind))
	}
	var lacking []string
	for _, role := range []string{"patient", "time", "outcome"} {
		needed := map[string]bool{"patient": true, "time": !e.joined && e.role("admitted") == nil, "outcome": e.role("discharged") != nil}
		if needed[role] && e.columns[role] == "" {
			e.columns[role], lacking = "", append(lacking, role)
		}
	}
	line := "  columns: " + object(e.columns)
	if lacking != nil {
		line += " # TODO: name the column of the " + strings.Join(lacking, " and the ")
	}
	lines = append(lines, line)
	if e.fillDown {
		lines = append(lines, fmt.Sprintf("  fill_down: [%q] # TODO: check that an empty cell means the patient above", e.role("patient").header))
	}
	if e.prefix != "" {
		lines = append(lines, fmt.Sprintf("  code_prefix: %q # another table uses some of its codes for other things", e.prefix))
	}
	if len(e.unless) > 0 {
		lines = append(lines, "  unless: "+objectOf(e.unless, list))
	}
	if len(e.joins) > 0 {
		lines = append(lines, "  join:", "    - "+strings.Join(e.joins, "\n      - "))
	}
	for _, line := range e.lines {
		lines = append(lines, "  "+line)
	}
	if e.shape == wide && !e.has(sure) && len(e.x.sources) > 1 {
		lines = append(lines, "  ignore: true # TODO: remove this once one of its columns is named under codes")
	}
	if e.shape == moves && e.isAllICU() && e.columns["level"] == "" {
		return e.withLeaving(lines)
	}
	return lines
}

// withLeaving adds, for a table of stays in intensive care, a second entry that reads each one's end.
func (e *entry) withLeaving(arrival []string) []string {
	lines := append(slices.Clone(arrival), "  set: {level: icu} # TODO: check that every row is of intensive care")
	if e.end == nil {
		return lines
	}
	leaving := maps.Clone(e.columns)
	leaving["time"] = e.end.header
	arrival[slices.IndexFunc(arrival, func(line string) bool { return strings.HasPrefix(line, "  columns:") })] = "  columns: " + object(leaving)
	if e.end.filled < e.rows {
		unless := maps.Clone(e.unless)
		unless[e.end.header] = []string{""}
		arrival = append(slices.DeleteFunc(arrival, func(line string) bool { return strings.HasPrefix(line, "  unless:") }), "  unless: "+objectOf(unless, list))
	}
	return slices.Concat(lines, arrival, []string{"  set: {value: left}"})
}
