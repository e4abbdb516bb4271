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
)

// maxWhole is the most bytes that are sent in one request, below the service's limit.
const maxWhole = 48 << 20

// verbatim sends a file as it is, in parts if its format allows. If it is too
// large to go whole and cannot be cut, nothing is sent and the file is still unread.
func (s *Sender) verbatim(ctx context.Context, file *ingest.File) (sent bool, err error) {
	if splitter := file.Splitter(); splitter != nil {
		return true, s.inParts(ctx, file, splitter)
	}
	whole, err := io.ReadAll(io.LimitReader(file, maxWhole+1))
	if err == nil && len(whole) <= maxWhole {
		return true, s.post(ctx, file.Path, file.Format, whole, func(n int) int { return n })
	}
	file.Reader = bufio.NewReader(io.MultiReader(bytes.NewReader(whole), file.Reader))
	return false, nil // reading it again meets the same error, after the rows before it
}

func (s *Sender) inParts(ctx context.Context, file *ingest.File, splitter *feed.Splitter) error {
	var pending bytes.Buffer
	var prefix []byte
	for before := 0; ; {
		_, readErr := io.CopyN(&pending, file, int64(s.partSize()))
		end := splitter.End(pending.Bytes())
		if errors.Is(readErr, io.EOF) || end == 0 && pending.Len() > maxWhole {
			end = pending.Len()
		}
		part := pending.Next(end)
		if len(part) > 0 {
			shift := before - splitter.Lines(prefix)
			if err := s.post(ctx, file.Path, file.Format, slices.Concat(prefix, part), func(n int) int { return n + shift }); err != nil {
				return err
			}
			before, prefix = before+splitter.Lines(part), splitter.Header
		}
		if errors.Is(readErr, io.EOF) {
			return nil
		} else if readErr != nil {
			return readErr
		}
	}
}
