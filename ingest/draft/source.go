package draft

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/wardcast/wardcast/ingest/feed"
	"github.com/wardcast/wardcast/ingest/table"
	"github.com/wardcast/wardcast/internal/sheet"
)

// Bounds on what is remembered of one table.
const (
	mostItems   = 50_000    // codes or wards
	mostValues  = 40        // distinct cells of a column, or of a code
	mostSamples = 200       // values of a code
	mostRows    = 2_000_000 // of a table that others may refer to
)

var known = sync.OnceValue(newVocabulary)

// shape is what a table's rows are.
type shape int

const (
	unused   shape = iota
	lookup         // no row has a time: a dictionary, or a list of people
	stays          // an admission each, perhaps with readings beside it
	moves          // an arrival on a ward each
	long           // a code and its value each
	orders         // a drug each
	wide           // a time each, and a column for each variable
	messages       // not a table
)

// source is a file, and what it shows about the mapping that it needs.
type source struct {
	path   string
	shape  shape
	reason string       // why it is not read, if that is so
	out    *feed.Output // reads numbers as this file spells them

	all    columns
	roles  map[string]columns // by the role's name in a mapping; later columns fill the gaps of the first
	usual  map[string]int     // the roles that the reader finds by itself
	end    *column            // when a move or an order ends
	dates  sheet.Dates
	joined bool // the date and the time of day are two columns, which the reader joins

	rows     int
	fillDown bool
	kept     [][]string // every row, of a lookup or of stays
	items    map[string]*item
	wards    tally

	dictionary *dictionary // explains the codes
	wardNames  *dictionary
	prefix     string // goes before each code
}

// item is a code, or a column of a wide table, with all that the export says about it.
type item struct {
	code, label, loinc, specimen, category string
	statedUnit                             string // in a dictionary or header
	usual                                  string // the variable that the reader takes it for by itself

	rows, numbers, elsewhere int // elsewhere counts rows whose own specimen is not blood
	units, values, words     tally
	samples                  []sample
	verdict
}

type sample struct{ value, unit string }

func (s *source) name() string { return filepath.Base(s.path) }

func (s *source) stem() string {
	stem, _, _ := strings.Cut(s.name(), ".")
	return stem
}

func (s *source) role(name string) *column { return s.roles[name].best() }

func (s *source) assign(role string, candidates columns, most int) {
	if len(candidates) > 0 {
		s.roles[role] = first(candidates, most)
	}
}

// free returns the columns that have no role.
func (s *source) free() columns {
	return s.all.without(slices.Concat(slices.Collect(maps.Values(s.roles))...)...)
}

// usually returns the column that the reader finds for a role, and then the free ones whose headers fit.
func (s *source) usually(role string, h headers) (found columns) {
	if at, ok := s.usual[role]; ok && slices.Contains(s.free(), s.all[at]) {
		found = columns{s.all[at]}
	}
	return append(found, s.free().fitting(h).without(found...)...)
}

func newSource(path string, rows *table.Preview, out *feed.Output) *source {
	own := *out
	own.Plain = rows.Plain
	s := &source{path: path, out: &own, roles: map[string]columns{}, usual: rows.Roles, items: map[string]*item{}, dates: rows.Dates(out.Sender.Dates)}
	head := rows.Head()
	if rows.UnitsRow {
		head = head[1:]
	}
	for at, header := range rows.Header() {
		c := &column{at: at, header: header, key: sheet.Key(header)}
		for _, cells := range head {
			if at < len(cells) && !sheet.IsMissing(cells[at]) {
				c.head = append(c.head, cells[at])
			}
		}
		s.all = append(s.all, c)
	}
	s.findPeople()
	s.findTimes(rows.Clock)
	s.findShape()
	return s
}

func (s *source) isTime(c *column) bool { return c.isTime(s.dates) }

func (s *source) findPeople() {
	s.assign("patient", s.usually("patient", known().patient), 1)
	s.assign("stay", s.usually("stay", known().stay), 1)
	for _, role := range []string{"born", "age_year", "level", "bed"} {
		s.assign(role, s.usually(role, nil), 1)
	}
}

func (s *source) findTimes(clock int) {
	v := known()
	s.assign("admitted", s.usually("admitted", v.admitted).where(s.isTime), 1)
	s.assign("discharged", s.usually("discharged", v.discharged).where(s.isTime), 1)
	times := s.free().where(s.isTime)
	s.end = times.fitting(v.end).best()
	if outcome := s.free().without(times...).fitting(v.outcome).best(); s.role("admitted") == nil && s.end != nil && outcome != nil && len(s.all.fitting(v.value)) == 0 {
		s.assign("admitted", times.fitting(v.start), 1)
		s.assign("discharged", columns{s.end}, 1)
	}
	times = s.free().where(s.isTime).without(s.end).without(times.fitting(v.notTaken)...)
	candidates := slices.Concat(s.usually("time", nil), times.fitting(v.taken[:1]), times.fitting(v.start))
	if s.role("admitted") == nil || len(s.free().where(s.isMeasure)) > 0 { // beside an admission, other times are mostly bookkeeping
		candidates = append(candidates, times.fitting(v.taken)...)
	}
	s.assign("time", candidates, 1)
	s.joined = clock >= 0 && s.role("time") != nil
	if s.joined {
		s.roles["time"] = append(s.roles["time"][:1:1], s.all[clock])
	}
	s.assign("issued", s.usually("issued", nil), 1)
}

// isMeasure reports whether a header is the name of a vital or a test.
func (s *source) isMeasure(c *column) bool {
	v := s.out.Site.Catalogue.Find(c.header)
	return v != nil && v.Normal.High > 0
}

// notGiven matches the names of tables that list drugs which were not given in hospital.
var notGiven = regexp.MustCompile(`allerg|home|admissiondrug|micro|sensitiv|suscept`)

func (s *source) findShape() {
	v := known()
	codes := s.usually("code", v.code).where((*column).repeats)
	drugs, values := s.free().fitting(v.drug).where((*column).repeats), s.free().fitting(v.value)
	wards := s.free().fitting(v.ward)
	if len(drugs) == 0 && len(values) == 0 && len(s.all.fitting(v.dose)) > 0 {
		drugs = codes
	}
	hasReadings := len(values)+len(codes.without(s.all.fitting(v.step)...))+len(s.free().where(s.isMeasure)) > 0
	switch {
	case s.role("time") == nil && s.role("admitted") == nil:
		s.shape = lookup
	case len(drugs) > 0 && s.role("time") != nil && notGiven.MatchString(sheet.Key(s.stem())):
		s.reason = "its name suggests drugs that were not given in hospital"
	case len(drugs) > 0 && s.role("time") != nil:
		s.shape = orders
		s.assign("code", drugs, 1)
		s.assign("until", columns{s.end}.without(), 1)
	case len(codes.without(values...)) > 0 && len(values) > 0 && s.role("time") != nil:
		s.shape = long
		s.assign("value", values, 2)
		s.assign("code", codes.without(values...), 1)
		s.assign("unit", s.usually("unit", v.unit), 1)
		s.assign("label", s.usually("label", v.label), 1)
		s.assign("loinc", s.free().fitting(v.loinc), 1)
	case s.role("admitted") != nil:
		s.shape = stays
	case len(wards) > 0 && !hasReadings && (s.role("time").fits(v.start) || len(s.all) <= 6):
		s.shape = moves
	default:
		s.shape = wide
	}
	if s.shape == moves || s.role("admitted") != nil {
		s.assign("ward", s.free().fitting(v.ward), 2)
	}
	if s.role("discharged") != nil {
		s.assign("outcome", s.usually("outcome", v.outcome).where(func(c *column) bool { return !s.isTime(c) }), 1)
	}
	if s.shape == long || s.shape == wide {
		s.assign("specimen", s.usually("specimen", v.specimen), 1)
	}
}
