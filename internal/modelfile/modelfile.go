// Package modelfile reads JSON files that begin with their format and version.
package modelfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/go-json-experiment/json"
)

// Header begins every file. A file's struct embeds it as its first field.
type Header struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
}

// Kind describes the files that hold a T.
type Kind[T any] struct {
	Name     string // for messages, such as "triage model"
	Format   string
	MaxBytes int
	// WrongFormat, if set, replaces the usual error for a file of another format.
	WrongFormat error
	// Versions decode and check the whole text of a file: the first reads version 1, the second version 2, and so on.
	Versions []func(text []byte) (T, error)
}

// Open is Load for the file at a path. Its errors name the file.
func (k Kind[T]) Open(path string) (model T, err error) {
	f, err := os.Open(path)
	if err != nil {
		return model, err
	}
	defer f.Close()
	if model, err = k.Load(f); err != nil {
		return model, fmt.Errorf("%s: %w", path, err)
	}
	return model, nil
}

// Load reads a file of any known version.
func (k Kind[T]) Load(r io.Reader) (model T, err error) {
	text, err := io.ReadAll(io.LimitReader(r, int64(k.MaxBytes)+1))
	if err != nil {
		return model, err
	}
	if len(text) > k.MaxBytes {
		return model, fmt.Errorf("a %s file holds at most %d MiB", k.Name, k.MaxBytes>>20)
	}
	var h Header
	err = json.Unmarshal(text, &h) // sets the fields that come before any fault
	switch {
	case h.Format != k.Format:
		return model, cmp.Or(k.WrongFormat, fmt.Errorf("not a wardcast %s file", k.Name))
	case errors.Is(err, io.ErrUnexpectedEOF):
		err = errors.New("it is cut short")
	case err != nil:
	case h.Version > len(k.Versions):
		return model, fmt.Errorf("the %s file has version %d, which needs a newer wardcast", k.Name, h.Version)
	case h.Version < 1:
		err = errors.New("it has no version")
	default:
		model, err = k.Versions[h.Version-1](text)
	}
	if err != nil {
		return model, fmt.Errorf("damaged %s file: %w", k.Name, err)
	}
	return model, nil
}
