package draft

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/wardcast/wardcast/ingest/feed"
	"github.com/wardcast/wardcast/ingest/table"
	"github.com/wardcast/wardcast/internal/sheet"
)

// measures returns the columns that may each hold a variable.
func (s *source) measures() columns {
	if s.shape != wide && s.shape != stays && s.shape != lookup {
		return nil
	}
	return s.free().where(func(c *column) bool {
		isID := strings.HasSuffix(c.key, "id") && !strings.HasSuffix(c.key, "acid")
		return c.header != "" && !isID && !s.isTime(c)
	})
}

func (s *source) item(code string) *item {
	it := s.items[code]
	if it == nil && len(s.items) < mostItems {
		it = &item{code: strings.Clone(code)}
		s.items[it.code] = it
	}
	return it
}

// scan reads every row.
func (s *source) scan(rows *table.Preview, needs *timeNeeds) error {
	measures := s.measures()
	for _, c := range measures {
		it := s.item(c.header)
		it.usual, it.statedUnit = rows.Variable(c.at)
		if head := rows.Head(); rows.UnitsRow && c.at < len(head[0]) && !sheet.IsMissing(head[0][c.at]) {
			it.statedUnit = strings.Trim(head[0][c.at], "()")
		}
	}
	for skip := rows.UnitsRow; ; skip = false {
		cells, _, err := rows.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil && !errors.As(err, new(*sheet.RowError)):
			return err
		case err != nil || skip:
			continue
		}
		s.noteRow(cells, needs)
		if s.shape == long || s.shape == orders {
			s.noteCode(cells)
		}
		for _, c := range measures {
			s.noteValue(s.items[c.header], cells[c.at], "")
		}
	}
}

func (s *source) noteRow(cells []string, needs *timeNeeds) {
	s.rows++
	for _, c := range s.all {
		if !sheet.IsMissing(cells[c.at]) {
			c.filled++
			c.values.add(cells[c.at], mostValues)
		}
	}
	if (s.shape == lookup || s.shape == stays && s.role("time") == nil) && len(s.kept) < mostRows {
		s.kept = append(s.kept, slices.Clone(cells))
	}
	if ward := s.roles["ward"].cell(cells); ward != "" {
		s.wards.add(table.Whole(ward), mostItems)
	}
	when := cmp.Or(s.role("time"), s.role("admitted"))
	if when == nil || sheet.IsMissing(cells[when.at]) {
		return
	}
	if patient := s.role("patient"); patient != nil && cells[patient.at] == "" {
		s.fillDown = true
	}
	if when.isOffset() {
		needs.offsets = true
	} else if s.rows <= 10_000 {
		_, err := s.dates.Parse(cells[when.at])
		ambiguous := errors.Is(err, sheet.ErrAmbiguous)
		needs.order, needs.zone = needs.order || ambiguous, needs.zone || errors.Is(err, sheet.ErrNoZone) || ambiguous && s.dates.Zone == nil
	}
}

func (s *source) noteCode(cells []string) {
	code := table.Whole(cells[s.role("code").at])
	it := s.item(code)
	if it == nil || code == "" {
		delete(s.items, "")
		return
	}
	if it.rows+it.elsewhere == 0 {
		it.label, it.loinc = strings.Clone(s.roles["label"].cell(cells)), strings.Clone(s.roles["loinc"].cell(cells))
	}
	if s.shape == orders {
		it.rows++
		return
	}
	if specimen := s.roles["specimen"].cell(cells); specimen != "" && !feed.IsBlood(specimen) {
		it.elsewhere++
		if it.rows == 0 && it.specimen == "" {
			it.specimen = strings.Clone(specimen)
		}
		return
	} else if specimen != "" && it.rows == 0 {
		it.specimen = "blood"
	} else if it.rows == 0 {
		it.specimen = ""
	}
	s.noteValue(it, s.roles["value"].cell(cells), s.roles["unit"].cell(cells))
}

func (s *source) noteValue(it *item, value, unit string) {
	if sheet.IsMissing(value) {
		return
	}
	it.rows++
	it.values.add(table.Whole(value), mostValues)
	if _, err := s.out.Plain(value); err != nil && !errors.Is(err, sheet.ErrAmbiguous) {
		it.words.add(value, mostValues)
		if !strings.ContainsAny(value, "0123456789") {
			return
		}
	}
	it.numbers++
	it.units.add(unit, mostValues)
	if len(it.samples) < mostSamples {
		it.samples = append(it.samples, sample{strings.Clone(value), strings.Clone(unit)})
	}
}
