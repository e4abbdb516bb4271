package table

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/wardcast/wardcast/ingest/feed"
	"github.com/wardcast/wardcast/internal/sheet"
)

// join holds another file's rows, by their value in one column.
type join struct {
	column int // where a row of the table has that value
	rows   map[string][]string
	absent []string
}

// extend appends the matching row's cells, or empty ones.
func (j *join) extend(cells []string) []string {
	if row, ok := j.rows[cells[j.column]]; ok {
		return append(cells, row...)
	}
	return append(cells, j.absent...)
}

func (l *layout) join(spec feed.Join, folder string) error {
	column, err := l.column(spec.On)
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
	keys := keysOf(other.Header())
	key := slices.Index(keys, sheet.Key(spec.On))
	if key < 0 {
		return fmt.Errorf("%s has no column %q to join on", path, spec.On)
	}
	j := &join{column, map[string][]string{}, make([]string, len(keys))}
	for {
		cells, line, err := other.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		if first, ok := j.rows[cells[key]]; ok && !slices.Equal(first, cells) {
			return fmt.Errorf("%s: line %d: a second row has %s %q, so the join is ambiguous", path, line, spec.On, cells[key])
		} else if cells[key] != "" {
			j.rows[cells[key]] = slices.Clone(cells)
		}
	}
	l.joins, l.header, l.keys = append(l.joins, j), slices.Concat(l.header, other.Header()), slices.Concat(l.keys, keys)
	return nil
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

// IsOnlyJoined reports whether the mapping uses a file just to add columns to others.
func IsOnlyJoined(path string, sender *feed.Sender) (joined bool) {
	name := filepath.Base(path)
	for _, t := range sender.Tables {
		if t.File != "" && feed.Fits(t.File, name) {
			return false
		}
		joined = joined || slices.ContainsFunc(t.Join, func(j feed.Join) bool { return feed.Fits(j.File, name) })
	}
	return joined
}
