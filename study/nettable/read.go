// Package nettable connects Bayesian networks to tables as people save them:
// it reads data and arcs, and writes answers and samples as CSV.
package nettable

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/wardcast/wardcast/dbn"
	"github.com/wardcast/wardcast/internal/coded"
	"github.com/wardcast/wardcast/internal/sheet"
)

// A Reader reads tables of mixed columns with gaps. The zero value is ready.
// Names of columns match whatever their case and punctuation.
//
// A column of numbers is continuous unless it has few distinct values, each
// repeated; any other column is discrete. An empty cell is a gap. So are NA,
// NaN, null and the like, except among words, where they may be real states.
type Reader struct {
	// Variables fixes the kind and states of the columns that they name.
	Variables []dbn.Variable
	// Discrete and Continuous fix the kind of others.
	Discrete, Continuous []string
	// Ignore names columns to leave out. Only, if set, leaves out all but
	// those it names, which need not exist.
	Ignore, Only []string
	// Missing are further spellings of a gap.
	Missing []string
	// Sequence names a column that is not read, but whose equal values mark the
	// rows of one sequence, in their order in the file.
	Sequence string

	// Skip is told of each row that cannot be used. If it is nil, such a row ends the reading.
	Skip func(error)
	// Note, if set, is told of guesses that the user may want to correct.
	Note func(string)

	noted []string
}

// Read reads the table in a file.
func (r Reader) Read(ctx context.Context, path string) (*dbn.Table, error) {
	in, err := r.open(path, false)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	table, err := r.read(ctx, in, path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return table, nil
}

func (r Reader) open(path string, keepEmpty bool) (*sheet.Reader, error) {
	known := map[string]bool{}
	for _, v := range r.Variables {
		known[sheet.Key(v.Name)] = true
	}
	isHeader := func(cells []string) bool { // most of its cells name variables, and a title's do not
		named := 0
		for _, cell := range cells {
			if cell != "" && known[sheet.Key(cell)] {
				named++
			}
		}
		return 2*named > len(cells)
	}
	if len(known) == 0 {
		isHeader = nil
	}
	return sheet.Options{IsHeader: isHeader, KeepEmpty: keepEmpty}.Open(path)
}

func (r Reader) read(ctx context.Context, in *sheet.Reader, path string) (*dbn.Table, error) {
	columns, err := r.columns(in)
	if err != nil {
		return nil, err
	}
	sequence, numbers, members := match(in.Header(), r.Sequence), map[string]int{}, [][]int(nil)
	for rows := 0; ctx.Err() == nil; {
		cells, line, err := in.Next()
		if errors.Is(err, io.EOF) {
			return r.finish(columns, members, rows)
		}
		if err == nil {
			err = addRow(columns, cells, line, rows)
		}
		if err != nil {
			if _, local := errors.AsType[*sheet.RowError](err); !local || r.Skip == nil {
				return nil, err
			}
			r.Skip(fmt.Errorf("%s: %w", path, err))
			continue
		}
		if sequence >= 0 {
			k, ok := numbers[cells[sequence]]
			if !ok && (cells[sequence] != "" || rows == 0) {
				k, numbers[strings.Clone(cells[sequence])], members = len(members), len(members), append(members, nil)
			} else if !ok {
				return nil, fmt.Errorf("line %d: %w: %s is empty", line, dbn.ErrData, r.Sequence)
			}
			members[k] = append(members[k], rows)
		}
		rows++
	}
	return nil, ctx.Err()
}

// addRow adds one more row to every column, or to none.
func addRow(columns []*column, cells []string, line, rows int) error {
	for k, c := range columns {
		var err error
		c.line = line
		if c.cells == nil {
			err = c.addNumber(cells[c.at])
		} else {
			err = c.cells.Add(cells[c.at])
		}
		if err != nil && errors.Is(err, coded.ErrFull) {
			err = c.overflow(cells[c.at])
		}
		if err != nil {
			for _, done := range columns[:k] {
				done.truncate(rows)
			}
			return err
		}
	}
	return nil
}

// wanted returns the places in the header of the columns to read.
func (r Reader) wanted(header []string) ([]int, error) {
	left := slices.Clone(r.Ignore)
	if r.Sequence != "" {
		left = append(left, r.Sequence)
	}
	for _, name := range slices.Concat(left, r.Discrete, r.Continuous) {
		if match(header, name) < 0 {
			return nil, fmt.Errorf("%w: there is no column %q", dbn.ErrUnknown, name)
		}
	}
	skipped, only := places(header, left), places(header, r.Only)
	var wanted []int
	seen := map[string]bool{}
	for at, name := range header {
		if name == "" || skipped[at] || r.Only != nil && !only[at] {
			continue
		}
		if seen[name] {
			return nil, fmt.Errorf("%w: two columns are named %q", dbn.ErrData, name)
		}
		seen[name], wanted = true, append(wanted, at)
	}
	return wanted, nil
}

func (r Reader) columns(in *sheet.Reader) ([]*column, error) {
	header := in.Header()
	wanted, err := r.wanted(header)
	if err != nil {
		return nil, err
	}
	discrete, continuous, names := places(header, r.Discrete), places(header, r.Continuous), namesOf(r.Variables)
	var columns []*column
	for _, at := range wanted {
		c := &column{Reader: &r, in: in, at: at}
		c.Name = header[at]
		switch v := match(names, c.Name); {
		case v >= 0:
			c.Variable, c.kind = r.Variables[v], declared
		case discrete[at]:
			c.kind = categories
		case continuous[at]:
			c.kind = declared
		}
		if c.kind != declared || c.Column.Discrete() {
			c.cells = coded.New[uint8](c.classify, c.States...)
		}
		columns = append(columns, c)
	}
	return columns, nil
}

func (r Reader) finish(columns []*column, sequences [][]int, rows int) (*dbn.Table, error) {
	if rows == 0 || len(columns) == 0 {
		return nil, fmt.Errorf("%w: the table has no rows, or no columns to use", dbn.ErrData)
	}
	table := &dbn.Table{}
	for _, c := range columns {
		if err := c.finish(); err != nil {
			return nil, err
		}
		table.Columns = append(table.Columns, c.Column)
	}
	if sequences != nil {
		table = table.Select(slices.Concat(sequences...))
		start := 0
		for _, members := range sequences {
			table.Starts, start = append(table.Starts, start), start+len(members)
		}
	}
	return table, nil
}

// match returns the place of name among names: spelled exactly, or else but
// for case and punctuation. It returns -1 if there is none.
func match(names []string, name string) int {
	if name == "" {
		return -1
	}
	if at := slices.Index(names, name); at >= 0 {
		return at
	}
	key := sheet.Key(name)
	return slices.IndexFunc(names, func(other string) bool { return key != "" && sheet.Key(other) == key })
}

func places(header, names []string) map[int]bool {
	set := map[int]bool{}
	for _, name := range names {
		set[match(header, name)] = true
	}
	return set
}

func namesOf(vars []dbn.Variable) []string {
	names := make([]string, len(vars))
	for i, v := range vars {
		names[i] = v.Name
	}
	return names
}
