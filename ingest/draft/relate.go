package draft

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wardcast/wardcast/internal/sheet"
)

// export is how some tables bear on each other.
type export struct {
	sources []*source
	stays   *source // the one table with a row for each stay, or nil
	moves   *source // the fullest table of moves, or nil
}

func relate(sources []*source) *export {
	x := &export{sources: sources}
	for _, s := range sources {
		if s.shape == moves && (x.moves == nil || s.rows > x.moves.rows) {
			x.moves = s
		}
		if s.shape == stays && s.kept != nil && (x.stays == nil || s.role("discharged") != nil && x.stays.role("discharged") == nil) {
			x.stays = s
		}
	}
	x.chooseStayKey()
	for _, s := range sources {
		if s.shape == moves && !slices.EqualFunc(s.all, x.moves.all, func(a, b *column) bool { return a.key == b.key }) {
			s.shape, s.reason = unused, "moves are taken from "+x.moves.name()
		}
		if s.shape == long || s.shape == orders {
			s.dictionary = x.dictionaryFor(s, s.role("code"), s.codes())
			s.dictionary.explain(s.items)
		}
		if ward := s.role("ward"); ward != nil {
			s.wardNames = x.dictionaryFor(s, ward, s.wards.commonest())
		}
	}
	return x
}

// chooseStayKey gives the table of stays the id by which most other tables refer to it.
func (x *export) chooseStayKey() {
	if x.stays == nil {
		return
	}
	s, most := x.stays, 0
	for _, key := range slices.Concat(s.all.fitting(known().stay), s.all.fitting(known().generic)) {
		n := 0
		for _, other := range x.sources {
			if other != s && other.referenceTo(s, key, known().stay) != nil {
				n++
			}
		}
		if n > most {
			s.roles["stay"], most = columns{key}, n
		}
	}
	if key := s.role("stay"); key == nil || s.index(key) == nil || slices.ContainsFunc(x.sources, func(other *source) bool {
		return other != s && other.shape == stays && slices.EqualFunc(s.all, other.all, func(a, b *column) bool { return a.key == b.key })
	}) {
		x.stays = nil // there is nothing to join on, or the stays are spread over several files
	}
}

// index returns a table's rows by their cell in a column. It is nil if two rows that differ share one.
func (s *source) index(key *column) map[string][]string {
	if key.index == nil && !key.shared {
		key.index = map[string][]string{}
		for _, cells := range s.kept {
			id := idOf(cells[key.at])
			if held := key.index[id]; held != nil && id != "" && !slices.Equal(held, cells) {
				key.index, key.shared = nil, true
				break
			}
			key.index[id] = cells
		}
	}
	return key.index
}

func idOf(cell string) string {
	id, _ := sheet.ID(cell) // one that is rounded is refused when it is read
	return id
}

// coverage returns the share of some cells that are in an index.
func coverage(cells []string, index map[string][]string) float64 {
	found := 0
	for _, cell := range cells {
		if index[idOf(cell)] != nil {
			found++
		}
	}
	return float64(found) / float64(max(len(cells), 1))
}

// referenceTo returns the column whose cells are ids in another table's key, among those with its name or with one of some headers.
func (s *source) referenceTo(other *source, key *column, h headers) *column {
	named := s.all.where(func(c *column) bool { return c.key == key.key && !key.fits(known().generic) })
	return append(named, s.all.fitting(h)...).where(func(c *column) bool { return coverage(c.head, other.index(key)) > 0.5 }).best()
}

// beside reports whether the mapping can join another table to this one.
func (s *source) beside(other *source) bool { return filepath.Dir(s.path) == filepath.Dir(other.path) }

// people returns the table that gives the age or sex which a table of stays lacks, and the columns that join them.
func (x *export) people(s *source) (found *source, from, to *column) {
	patient, most := s.role("patient"), 0
	for _, other := range x.sources {
		if other.shape != lookup || patient == nil || !s.beside(other) {
			continue
		}
		gained := len(slices.DeleteFunc(other.personal(), func(name string) bool { return slices.Contains(s.personal(), name) }))
		key := cmp.Or(other.role("patient"), other.all.fitting(known().generic).best())
		if gained > most && key != nil && coverage(patient.head, other.index(key)) > 0.5 {
			found, from, to, most = other, patient, key, gained
		}
	}
	return found, from, to
}

// personal returns which of age and sex a table gives.
func (s *source) personal() (names []string) {
	for _, it := range s.items {
		if it.isPersonal() {
			names = append(names, it.variable)
		}
	}
	if s.role("born") != nil {
		names = append(names, "age")
	}
	return names
}

func (it *item) isPersonal() bool {
	return it.state != unknown && (it.variable == "age" || it.variable == "sex")
}

func (s *source) codes() (codes []string) {
	for code := range s.items {
		codes = append(codes, code)
	}
	return codes
}

// dictionary is a table that gives a label to each of its keys.
type dictionary struct {
	*source
	entries map[string][]string
	label   *column
}

// dictionaryFor returns the table that labels most of a column's codes, or nil. Of two that
// do equally well it takes the one whose name is more like the table's or column's, or neither.
func (x *export) dictionaryFor(s *source, from *column, codes []string) (best *dictionary) {
	bestScore, tied := 0.5, false
	for _, other := range x.sources {
		if other.shape != lookup || other.role("patient") != nil || other.role("stay") != nil {
			continue
		}
		likeness := commonRun(sheet.Key(other.stem()), sheet.Key(s.stem())) + commonRun(sheet.Key(other.stem()), from.key)
		for _, key := range other.all {
			generic := key.fits(known().generic)
			named := !generic && key.key != "" && strings.HasSuffix(from.key, key.key) || key.key == from.key
			label := other.all.without(key).without(other.all.fitting(known().unit)...).fitting(known().name).best()
			alike := key.fits(known().code) && from.fits(known().code) && !generic
			if label == nil || !named && !alike && (!generic || likeness == 0) {
				continue
			}
			switch score := coverage(codes, other.index(key)) + 0.01*float64(min(likeness, 9)); {
			case score > bestScore:
				best, bestScore, tied = &dictionary{other, other.index(key), label}, score, false
			case score == bestScore && best != nil && best.source != other:
				tied = true
			}
		}
	}
	if tied {
		return nil
	}
	if best != nil {
		best.reason = "a dictionary, whose labels are below"
	}
	return best
}

// commonRun returns the length of the longest text of three letters or more that two names share, or 0.
func commonRun(a, b string) (longest int) {
	for i := range len(a) {
		for j := i + max(3, longest+1); j <= len(a) && strings.Contains(b, a[i:j]); j++ {
			longest = j - i
		}
	}
	return longest
}

// labelOf returns a code's label, or "". The dictionary may be nil.
func (d *dictionary) labelOf(code string) string {
	if d == nil || d.entries[idOf(code)] == nil {
		return ""
	}
	return d.entries[idOf(code)][d.label.at]
}

// explain adds to each item what the dictionary says of it. The dictionary may be nil.
func (d *dictionary) explain(items map[string]*item) {
	if d == nil {
		return
	}
	v := known()
	loinc, specimen, category, unit := d.all.fitting(v.loinc), d.all.fitting(v.specimen), d.all.fitting(v.category), d.all.fitting(v.unit)
	loinc = append(loinc, d.all.where((*column).isLOINC)...)
	for code, it := range items {
		if cells := d.entries[idOf(code)]; cells != nil {
			it.label, it.loinc = cmp.Or(cells[d.label.at], it.label), cmp.Or(it.loinc, loinc.cell(cells))
			it.specimen, it.category, it.statedUnit = cmp.Or(specimen.cell(cells), it.specimen), category.cell(cells), unit.cell(cells)
		}
	}
}
