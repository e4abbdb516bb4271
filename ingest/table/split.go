package table

import (
	"bytes"
	"slices"

	"github.com/wardcast/wardcast/ingest/feed"
	"github.com/wardcast/wardcast/internal/sheet"
)

// Splitter cuts event CSV between rows. It is nil for any other table, in which
// the meaning of a row may depend on other rows.
func Splitter(start []byte) *feed.Splitter {
	first, _, ok := bytes.Cut(start, []byte("\n"))
	if !ok || !bytes.Contains(first, []byte("kind")) || !bytes.Contains(first, []byte(",")) {
		return nil
	}
	rows, err := sheet.NewReader(bytes.NewReader(start), "")
	if err != nil {
		return nil
	}
	defer rows.Close()
	if !slices.Contains(rows.Header(), "kind") || rows.Dates(sheet.Dates{}).Order != "" {
		return nil
	}
	return &feed.Splitter{Header: slices.Clone(start[:len(first)+1]), End: endOfRow, Lines: feed.CountLines}
}

// endOfRow returns the last line end that is outside quotes. If a stray quote
// leaves none in the last 64 KiB, it returns the last line end.
func endOfRow(data []byte) int {
	last := feed.EndOfLine(data)
	quotes := bytes.Count(data[:last], []byte(`"`))
	for end := last; end > 0 && last-end < 64<<10; {
		if quotes%2 == 0 {
			return end
		}
		before := feed.EndOfLine(data[:end-1])
		end, quotes = before, quotes-bytes.Count(data[before:end], []byte(`"`))
	}
	return last
}
