package send

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/wardcast/wardcast/ingest"
	"github.com/wardcast/wardcast/ingest/feed"
	"github.com/wardcast/wardcast/internal/sheet"
)

// maxWhole is the most bytes that are sent in one request, below the service's limit.
const maxWhole = 48 << 20

// verbatim sends a file as it is, in parts if its format allows. If it is too
// large to go whole and cannot be cut, nothing is sent and the file is still unread.
func (s *Sender) verbatim(ctx context.Context, file *ingest.File) (sent bool, err error) {
	header, cut := cutter(file)
	if cut != nil {
		return true, s.inParts(ctx, file, header, cut)
	}
	whole, err := io.ReadAll(io.LimitReader(file, maxWhole+1))
	if err == nil && len(whole) <= maxWhole {
		return true, s.post(ctx, file.Path, file.Format, whole, func(n int) int { return n })
	}
	file.Reader = bufio.NewReader(io.MultiReader(bytes.NewReader(whole), file.Reader))
	return false, nil // reading it again meets the same error, after the rows before it
}

// cutter returns the line that must start each part, and a function that finds
// the end of the last whole record in some bytes; or nil if the file cannot be cut.
func cutter(file *ingest.File) (header []byte, cut func([]byte) int) {
	start := file.Start()
	switch {
	case file.Format == ingest.HL7:
		return nil, afterMessage
	case file.Format != ingest.Table && feed.IsJSONLines(start):
		return nil, afterLine
	case file.Format == ingest.Table && isPlainCSV(start):
		return slices.Clone(start[:bytes.IndexByte(start, '\n')+1]), afterRow
	}
	return nil, nil
}

// isPlainCSV reports whether this starts event CSV in which no row depends on the spelling of another.
func isPlainCSV(start []byte) bool {
	first, _, ok := bytes.Cut(start, []byte("\n"))
	if !ok || !bytes.Contains(first, []byte("kind")) || !bytes.Contains(first, []byte(",")) {
		return false
	}
	rows, err := sheet.NewReader(bytes.NewReader(start), "")
	if err != nil {
		return false
	}
	defer rows.Close()
	return slices.Contains(rows.Header(), "kind") && rows.Dates(sheet.Dates{}).Order == ""
}

func afterLine(data []byte) int { return bytes.LastIndexByte(data, '\n') + 1 }

func afterMessage(data []byte) int {
	for {
		at := bytes.LastIndex(data, []byte("MSH"))
		if at <= 0 || bytes.ContainsAny(data[at-1:at], "\r\n\x0b") {
			return max(at, 0)
		}
		data = data[:at]
	}
}

// afterRow does not cut inside quotes, unless a stray one leaves no such place near the end.
func afterRow(data []byte) int {
	last := afterLine(data)
	quotes := bytes.Count(data[:last], []byte(`"`))
	for end := last; end > 0 && last-end < 64<<10; {
		if quotes%2 == 0 {
			return end
		}
		before := afterLine(data[:end-1])
		end, quotes = before, quotes-bytes.Count(data[before:end], []byte(`"`))
	}
	return last
}

func (s *Sender) inParts(ctx context.Context, file *ingest.File, header []byte, cut func([]byte) int) error {
	var pending bytes.Buffer
	var prefix []byte
	for before := 0; ; {
		_, readErr := io.CopyN(&pending, file, int64(s.partSize()))
		end := cut(pending.Bytes())
		if errors.Is(readErr, io.EOF) || end == 0 && pending.Len() > maxWhole {
			end = pending.Len()
		}
		if part := pending.Next(end); len(part) > 0 {
			shift := before - countLines(prefix, file.Format)
			if err := s.post(ctx, file.Path, file.Format, slices.Concat(prefix, part), func(n int) int { return n + shift }); err != nil {
				return err
			}
			before, prefix = before+countLines(part, file.Format), header
		}
		if errors.Is(readErr, io.EOF) {
			return nil
		} else if readErr != nil {
			return readErr
		}
	}
}

func countLines(text []byte, format ingest.Format) int {
	n := bytes.Count(text, []byte("\n"))
	if format == ingest.HL7 {
		n += bytes.Count(text, []byte("\r")) - bytes.Count(text, []byte("\r\n"))
	}
	return n
}
