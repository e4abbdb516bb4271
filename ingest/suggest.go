package ingest

import (
	"cmp"
	"context"
	"fmt"

	"github.com/wardcast/wardcast/ingest/draft"
	"github.com/wardcast/wardcast/ingest/table"
)

// Suggest drafts a mapping for files: see package draft. Unless allCodes is set, it only counts the rarer of the codes that it cannot place.
func (r *Reader) Suggest(ctx context.Context, paths []string, allCodes bool) (string, error) {
	paths, err := Files(paths)
	if err = cmp.Or(err, r.Check()); err != nil {
		return "", err
	}
	out, _ := r.output("", nil) // Check has passed
	d := draft.New(out, allCodes)
	for _, path := range paths {
		if err := r.survey(ctx, path, d); err != nil && len(paths) > 1 && ctx.Err() == nil {
			d.AddUnreadable(path, err)
		} else if err != nil {
			return "", fmt.Errorf("%s: %w", path, err)
		}
	}
	return d.String(), nil
}

func (r *Reader) survey(ctx context.Context, path string, d *draft.Draft) error {
	file, err := Open(ctx, path)
	if err != nil {
		return err
	}
	defer file.Close()
	if file.Format != Table || file.Splitter() != nil { // messages, or events
		return r.ReadFile(file, d)
	}
	out, _ := r.output(path, d) // Check has passed
	preview, err := table.Look(file.Reader, out)
	if err != nil {
		return err
	}
	defer preview.Close()
	return d.AddTable(path, preview)
}
