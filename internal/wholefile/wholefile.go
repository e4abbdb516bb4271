// Package wholefile writes a file that appears whole or not at all.
package wholefile

import (
	"errors"
	"io"
	"io/fs"
	"os"
)

// Write makes or replaces a file that only its owner can read. Where the system has files
// with no name, a process that is killed meanwhile leaves nothing behind. Elsewhere it
// leaves the path with ".partial" added, which the next Write replaces.
func Write(path string, write func(io.Writer) error) error {
	partial := path + ".partial"
	if err := os.Remove(partial); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	file, name, err := createUnnamed(partial)
	if err != nil {
		name = func() error { return nil }
		if file, err = os.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); err != nil {
			return err
		}
	}
	defer os.Remove(partial)
	defer file.Close()
	if err := write(file); err != nil {
		return err
	}
	if err := errors.Join(file.Sync(), name(), file.Close()); err != nil {
		return err
	}
	return os.Rename(partial, path)
}
