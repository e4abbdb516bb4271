package ingest

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wardcast/wardcast/ingest/feed"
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
		if err := r.readFile(ctx, path, sink); err != nil && ctx.Err() == nil {
			errs = append(errs, fmt.Errorf("%s: %w", path, err))
		}
	}
	return cmp.Or(context.Cause(ctx), errors.Join(errs...))
}

func (r *Reader) readFile(ctx context.Context, path string, sink Sink) error {
	file, err := Open(ctx, path)
	if err != nil {
		return err
	}
	defer file.Close()
	return r.ReadFile(file, sink)
}

// ReadFile reads the rest of an open file.
func (r *Reader) ReadFile(file *File, sink Sink) error {
	out, err := r.output(file.Path, sink)
	if err != nil || table.IsPassedOver(file.Path, out.Sender) {
		return err
	}
	if follower, ok := sink.(Follower); ok {
		follower.Follow(&out.Line)
	}
	out.Folder = filepath.Dir(file.Path)
	return read(file.Reader, file.Format, out)
}

// Follower is a Sink that wants to know where in a file each event stood.
type Follower interface {
	// Follow is given the number of the line at hand, which changes as the file is read.
	Follow(line *int)
}

// Files replaces each folder by the data files in it, and checks that all exist.
// They keep their order, except that FHIR files which others refer to go first.
func Files(paths []string) ([]string, error) {
	files, err := expand(paths)
	if len(files) > 1 {
		ranks := map[string]int{}
		for _, path := range files {
			ranks[path] = rank(path)
		}
		slices.SortStableFunc(files, func(a, b string) int { return ranks[a] - ranks[b] })
	}
	return files, err
}

func rank(path string) int {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() { // a pipe can be read only once
		return 0
	}
	file, err := Open(context.Background(), path)
	if err != nil {
		return 0 // reading it will say why
	}
	defer file.Close()
	if order := file.Format.row().order; order != nil {
		return order(file.Start())
	}
	return 0
}

func expand(paths []string) (files []string, err error) {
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
			return nil, fmt.Errorf("%s holds no files of data; folders within it are not read", path)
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

// File is the unpacked content of a file whose format is known.
type File struct {
	*bufio.Reader
	Path   string
	Format Format

	src          io.Closer
	stopDecoding func()
}

// Open opens a file, or standard input for "-". Reading it fails once ctx has ended.
func Open(ctx context.Context, path string) (*File, error) {
	src := io.NopCloser(os.Stdin)
	if path != "-" {
		var err error
		if src, err = os.Open(path); err != nil {
			return nil, errors.Unwrap(err) // the caller names the file
		}
	}
	content, err := sheet.Unpack(interruptible{ctx, src}, 0)
	if err != nil {
		src.Close()
		return nil, err
	}
	in := decode(content, Detect, 0)
	return &File{Reader: in.Reader, Path: path, Format: in.format, src: src, stopDecoding: in.close}, nil
}

// Close releases the file.
func (f *File) Close() error {
	f.stopDecoding()
	return f.src.Close()
}

// Start returns the first bytes that are still unread.
func (f *File) Start() []byte { return sheet.Start(f.Reader) }

// Splitter says how to send the file in parts. It is nil if the file must go whole.
func (f *File) Splitter() *feed.Splitter { return f.Format.row().splitter(f.Start()) }

// interruptible is a reader that fails once ctx has ended.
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
