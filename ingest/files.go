package ingest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/wardcast/wardcast/ingest/table"
	"github.com/wardcast/wardcast/internal/sheet"
)

// ReadFiles reads files of any format. A folder stands for the files in it, and
// "-" for standard input. A file that fails does not stop the others.
func (r *Reader) ReadFiles(ctx context.Context, paths []string, sink Sink) error {
	paths, err := Files(paths)
	if err != nil {
		return err
	}
	var errs []error
	for _, path := range paths {
		if err := r.readFile(ctx, path, sink); ctx.Err() != nil {
			return context.Cause(ctx)
		} else if err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", path, err))
		}
	}
	return errors.Join(errs...)
}

func (r *Reader) readFile(ctx context.Context, path string, sink Sink) error {
	out, err := r.output(path, sink)
	if err != nil || table.IsOnlyJoined(path, out.Sender) {
		return err
	}
	file, err := open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	content, err := sheet.Unpack(interruptible{ctx, file}, 0)
	if err != nil {
		return err
	}
	return r.read(content, Detect, filepath.Dir(path), out)
}

// Files replaces each folder by the data files in it, and checks that all exist.
func Files(paths []string) (files []string, err error) {
	for _, path := range paths {
		if info, err := os.Stat(path); path == "-" || err == nil && !info.IsDir() {
			files = append(files, path)
			continue
		}
		entries, err := os.ReadDir(path)
		if err != nil {
			return nil, err
		}
		before := len(files)
		for _, entry := range entries {
			if !entry.IsDir() && isData(entry.Name()) {
				files = append(files, filepath.Join(path, entry.Name()))
			}
		}
		if len(files) == before {
			return nil, fmt.Errorf("%s holds no files of data", path)
		}
	}
	return files, nil
}

// isData passes over what lies beside data: licences, notes, mappings, and hidden and lock files.
func isData(name string) bool {
	name = strings.ToLower(name)
	for _, start := range []string{".", "~$", "license", "licence", "readme", "sha256"} {
		if strings.HasPrefix(name, start) {
			return false
		}
	}
	switch filepath.Ext(name) {
	case ".yaml", ".yml", ".md", ".pdf", ".html":
		return false
	}
	return true
}

func open(path string) (io.ReadCloser, error) {
	if path == "-" {
		return io.NopCloser(os.Stdin), nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, errors.Unwrap(err) // the caller names the file
	}
	return file, nil
}

type interruptible struct {
	ctx context.Context
	src io.Reader
}

func (i interruptible) Read(p []byte) (int, error) {
	if err := i.ctx.Err(); err != nil {
		return 0, err
	}
	return i.src.Read(p)
}
