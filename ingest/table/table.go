package table

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"path/filepath"
	"slices"

	"github.com/wardcast/wardcast/ingest/feed"
	"github.com/wardcast/wardcast/internal/sheet"
)

// Read reads a table of text or a workbook. The files that its mapping joins to
// it are sought in out.Folder; with no folder, a mapping that joins is refused.
func Read(content *bufio.Reader, out *feed.Output) error {
	specs := specsFor(out)
	rows, err := open(content, specs[0], out.Sender)
	if err != nil {
		return err
	}
	defer rows.Close()
	layouts := make([]*layout, len(specs))
	for i, spec := range specs {
		if layouts[i], err = newLayout(rows, spec, out); err != nil {
			return err
		}
	}
	out.Plain = rows.Plain
	var cells []string
	var bad *sheet.RowError
	header := sheet.Join(rows.Header()) + "\n"
	out.Raw = func() string {
		if cells == nil {
			return header + bad.Raw
		}
		return header + sheet.Join(cells)
	}
	for {
		cells, out.Line, err = rows.Next()
		switch {
		case err == nil:
			for _, l := range layouts {
				l.read(cells)
			}
		case errors.As(err, &bad):
			out.Unreadable("", errors.New(bad.Reason))
		case errors.Is(err, io.EOF):
			return nil
		default:
			return err
		}
	}
}

// specsFor returns the mapping's tables that fit the source, or one that says nothing.
func specsFor(out *feed.Output) []feed.Table {
	specs := slices.DeleteFunc(slices.Clone(out.Sender.Tables), func(t feed.Table) bool {
		return !feed.Fits(cmp.Or(t.File, "*"), filepath.Base(out.Source))
	})
	if len(specs) == 0 {
		return []feed.Table{{}}
	}
	return specs
}

func open(content *bufio.Reader, spec feed.Table, sender *feed.Sender) (*sheet.Reader, error) {
	options := sheet.Options{Sheet: spec.Sheet, IsHeader: func(cells []string) bool {
		keys, found := keysOf(cells), 0
		for r := range roles {
			if named := spec.Columns[r.String()]; columnFor(r, keys) >= 0 || named != "" && slices.Contains(keys, sheet.Key(named)) {
				found++
			} else if r == patient {
				return false
			}
		}
		return found >= 2
	}}
	if sender.Decimal != "" {
		options.Decimal = sender.Decimal[0]
	}
	return options.Read(content)
}
