// Package send sends files to a running service, in order and in large parts,
// and reports what it rejects under the files' own line numbers.
package send

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/ingest"
	"github.com/wardcast/wardcast/internal/client"
)

// Sender sends files.
type Sender struct {
	Client client.Client
	Reader *ingest.Reader
	Report *ingest.Report
	// Local reads every file with Reader and sends its events. Otherwise files go
	// as they are, so that the service applies its own mappings and keeps what it
	// rejects; Reader then serves only for a table that can be neither cut nor sent whole.
	Local bool
	// Source is the name that the service sees, and by which it chooses a mapping. The default is the file's.
	Source string
	// PartSize is about how many bytes go in a request. The default is 2 MiB.
	PartSize int

	// Accepted counts the events that the service has made durable.
	Accepted int
}

// Files returns once the service has processed and stored all that it accepted.
// A file that cannot be read does not stop the others, but a service that fails does.
func (s *Sender) Files(ctx context.Context, paths []string) error {
	paths, err := ingest.Files(paths)
	if err != nil {
		return err
	}
	var errs []error
	for _, path := range paths {
		if err := s.file(ctx, path); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", path, err))
			if errors.As(err, new(failure)) || ctx.Err() != nil {
				return errors.Join(errs...)
			}
		}
	}
	wait := client.Path(map[string]string{"wait": "stored"}, "events")
	return errors.Join(append(errs, s.Client.Do(ctx, http.MethodPost, wait, ingest.JSONLines.ContentType(), nil, nil))...)
}

// failure is the service's fault or the network's, and not one file's.
type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

func (s *Sender) file(ctx context.Context, path string) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	file, err := ingest.Open(ctx, path)
	if err != nil {
		return err
	}
	defer file.Close()
	if !s.Local && len(bytes.TrimSpace(file.Start())) > 0 { // to the service, an empty body is no fault
		if sent, err := s.verbatim(ctx, file); sent || err != nil {
			return err
		}
	}
	events := &converted{Sender: s, ctx: ctx, stop: stop, path: path}
	err = s.Reader.ReadFile(file, events)
	events.flush()
	return cmp.Or(context.Cause(ctx), err)
}

func (s *Sender) partSize() int { return cmp.Or(s.PartSize, 2<<20) }

// post sends one part of a file. The function line leads from the part's lines to the file's.
func (s *Sender) post(ctx context.Context, path string, format ingest.Format, part []byte, line func(int) int) error {
	var answer struct {
		Accepted int                  `json:"accepted"`
		Rejected []clinical.Rejection `json:"rejected"`
	}
	route := client.Path(map[string]string{"source": cmp.Or(s.Source, filepath.Base(path))}, "events")
	if err := s.Client.Do(ctx, http.MethodPost, route, format.ContentType(), part, &answer); err != nil {
		var refusal *client.Error
		if errors.As(err, &refusal) && (refusal.Status == http.StatusBadRequest || refusal.Status == http.StatusUnprocessableEntity) {
			return err
		}
		return failure{err}
	}
	s.Accepted += answer.Accepted
	for _, r := range answer.Rejected {
		r.Source, r.Line = path, line(r.Line)
		s.Report.Reject(r)
	}
	return nil
}

// converted sends the events that are read from one file.
type converted struct {
	*Sender
	ctx  context.Context
	stop context.CancelCauseFunc
	path string

	line  *int
	part  []byte
	lines []int // the file's line for each of the part's
}

func (c *converted) Follow(line *int) { c.line = line }

func (c *converted) Reject(r clinical.Rejection) { c.Report.Reject(r) }

func (c *converted) Event(e clinical.Event) {
	c.part, c.lines = ingest.AppendJSON(c.part, &e), append(c.lines, *c.line)
	if len(c.part) >= c.partSize() {
		c.flush()
	}
}

func (c *converted) flush() {
	if len(c.part) > 0 && c.ctx.Err() == nil {
		line := func(n int) int { return c.lines[min(max(n, 1), len(c.lines))-1] }
		if err := c.post(c.ctx, c.path, ingest.JSONLines, c.part, line); err != nil {
			c.stop(err)
		}
	}
	c.part, c.lines = nil, c.lines[:0]
}
