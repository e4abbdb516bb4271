package table

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wardcast/wardcast/ingest/feed"
	"github.com/wardcast/wardcast/internal/sheet"
)

// columns are a table's headers, as written and as sheet.Key has them.
type columns struct {
	header, keys []string
	qualified    map[string]int // those of joined files, by the Key of "file.column"
}

func columnsOf(rows *sheet.Reader) columns {
	return columns{rows.Header(), keysOf(rows.Header()), map[string]int{}}
}

// column returns the column that a mapping names.
func (c columns) column(name string) (int, error) {
	i := slices.Index(c.header, name)
	if i < 0 {
		i = slices.Index(c.keys, sheet.Key(name))
	}
	if joined, ok := c.qualified[sheet.Key(name)]; i < 0 && ok {
		i = joined
	}
	if i < 0 {
		return 0, fmt.Errorf("the mapping names a column %q, but the columns are %s", name, c.listColumns())
	}
	return i, nil
}

// several returns the one column that has a name, or else those of its parts.
func (c columns) several(name, between string) (all []int, err error) {
	if column, err := c.column(name); err == nil {
		return []int{column}, nil
	}
	for part := range strings.SplitSeq(name, between) {
		column, err := c.column(part)
		if err != nil {
			return nil, err
		}
		all = append(all, column)
	}
	return all, nil
}

func (c columns) listColumns() string {
	const most = 30
	list := fmt.Sprintf("%.40q", c.header[:min(len(c.header), most)])
	if len(c.header) > most {
		list += " and more"
	}
	return list
}

type filters []filter

type filter struct {
	column   int
	patterns []string
	wanted   bool
}

func (c columns) filtersFor(spec feed.Filter) (all filters, err error) {
	for wanted, conditions := range map[bool]map[string][]string{true: spec.Where, false: spec.Unless} {
		for name, patterns := range conditions {
			column, err := c.column(name)
			if err != nil {
				return nil, err
			}
			all = append(all, filter{column, patterns, wanted})
		}
	}
	return all, nil
}

func (all filters) keep(cells []string) bool {
	for _, f := range all {
		cell := Whole(cells[f.column])
		if slices.ContainsFunc(f.patterns, func(p string) bool { return p == "" && sheet.IsMissing(cell) || feed.Fits(Whole(p), cell) }) != f.wanted {
			return false
		}
	}
	return true
}
