package table

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/wardcast/wardcast/ingest/feed"
	"github.com/wardcast/wardcast/internal/sheet"
)

// join holds another file's rows, by their values in some columns.
type join struct {
	on     []int // where a row of the table has those values
	rows   map[string][]string
	absent []string
}

// extend appends the matching row's cells, or empty ones.
func (j *join) extend(cells []string) []string {
	if row, ok := j.rows[joinKey(cells, j.on)]; ok {
		return append(cells, row...)
	}
	return append(cells, j.absent...)
}

func (l *layout) join(spec feed.Join, folder string) error {
	own, theirs, differ := strings.Cut(spec.On, " = ")
	if differ {
		spec.On = theirs
	}
	on, err := l.several(own, " and ")
	if err != nil {
		return err
	}
	path, err := findFile(folder, spec.File)
	if err != nil {
		return err
	}
	other, err := sheet.Open(path)
	if err != nil {
		return err
	}
	defer other.Close()
	j := &join{on: on, absent: make([]string, len(other.Header()))}
	if j.rows, err = index(other, spec, l.dates.Order); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	for i, name := range other.Header() {
		l.qualified[sheet.Key(spec.File+name)] = len(l.header) + i
	}
	l.joins, l.header = append(l.joins, j), slices.Concat(l.header, other.Header())
	l.keys = keysOf(l.header)
	return nil
}

// index reads a whole table, and keeps one row for each value of the column that it is joined on.
func index(table *sheet.Reader, spec feed.Join, order sheet.Order) (map[string][]string, error) {
	c, dates := columnsOf(table), table.Dates(sheet.Dates{Zone: time.UTC, Order: order})
	on, onErr := c.several(spec.On, " and ")
	when, whenErr := c.column(cmp.Or(spec.Earliest, c.header[0]))
	filters, err := c.filtersFor(spec.Filter)
	if err := cmp.Or(onErr, whenErr, err); err != nil {
		return nil, err
	}
	rows := map[string][]string{}
	for {
		cells, line, err := table.Next()
		if errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return nil, err
		}
		key := joinKey(cells, on)
		held := rows[key]
		switch {
		case key == "" || !filters.keep(cells) || slices.Equal(held, cells):
			continue
		case held != nil && spec.Earliest == "":
			return nil, fmt.Errorf("line %d: a second row has %s %q: choose one with where or earliest", line, spec.On, key)
		case held != nil:
			old, oldErr := dates.Parse(held[when])
			if t, err := dates.Parse(cells[when]); err != nil || oldErr != nil {
				return nil, fmt.Errorf("line %d: %w", line, cmp.Or(err, oldErr))
			} else if !t.Before(old) {
				continue
			}
		}
		rows[key] = slices.Clone(cells)
	}
}

func findFile(folder, pattern string) (string, error) {
	if folder == "" {
		return "", fmt.Errorf("the mapping joins %s to this table, so it must be read from a folder: use wardcast send --mapping", pattern)
	}
	entries, err := os.ReadDir(folder)
	if err != nil {
		return "", err
	}
	entries = slices.DeleteFunc(entries, func(e os.DirEntry) bool { return !feed.Fits(pattern, e.Name()) })
	if len(entries) != 1 {
		return "", fmt.Errorf("the mapping joins %s to this table, and %d files in %s fit that, not one", pattern, len(entries), folder)
	}
	return filepath.Join(folder, entries[0].Name()), nil
}

// IsPassedOver reports whether the mapping ignores a file, or uses it just to add columns to others.
func IsPassedOver(path string, sender *feed.Sender) (joined bool) {
	name := filepath.Base(path)
	for _, t := range sender.Tables {
		if t.File != "" && feed.Fits(t.File, name) {
			return t.Ignore
		}
		joined = joined || slices.ContainsFunc(t.Join, func(j feed.Join) bool { return feed.Fits(j.File, name) })
	}
	return joined
}

// joinKey lets an id match however a spreadsheet has written it. It is empty if one of the cells is.
func joinKey(cells []string, on []int) (key string) {
	for _, column := range on {
		if sheet.IsMissing(cells[column]) {
			return ""
		}
		id, _ := sheet.ID(cells[column]) // one that is rounded is refused when it becomes an event's
		key += "|" + id
	}
	return strings.TrimPrefix(key, "|")
}
