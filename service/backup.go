package service

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/klauspost/compress/flate"

	"github.com/wardcast/wardcast/internal/wholefile"
	"github.com/wardcast/wardcast/stream"
)

// A backup is a zip archive of two dumps, each of which states its own version.
const (
	storeEntry  = "store"
	streamEntry = "stream"
)

// Backup writes everything that a service keeps to a new file, unless it is damaged. The service may be running.
func Backup(ctx context.Context, options Options, path string) error {
	if _, err := os.Stat(options.Data); options.NATS == "" && err != nil {
		return err
	}
	s, upkeep, err := maintain(ctx, options, alongside)
	if err != nil {
		return err
	}
	defer s.Close()
	backup, err := upkeep.BeginBackup(ctx)
	if err != nil {
		return err
	}
	leftovers, _ := filepath.Glob(filepath.Join(filepath.Dir(path), ".wardcast-backup-*")) // of the first release's killed backups
	for _, name := range leftovers {
		_ = os.Remove(name) // it may be another user's
	}
	return wholefile.Write(path, func(file io.Writer) error {
		archive := zip.NewWriter(file)
		archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, flate.BestSpeed) })
		add := func(name string, dump func(context.Context, io.Writer) error) error {
			entry, err := archive.Create(name)
			if err != nil {
				return err
			}
			return dump(ctx, entry)
		}
		if err := add(storeEntry, s.Store.Dump); err != nil {
			return err
		}
		return errors.Join(add(streamEntry, backup.Dump), archive.Close())
	})
}

// openBackup reads a backup from end to end, so that nothing is changed for one that is damaged.
func openBackup(path string) (*stream.Archive, io.Closer, error) {
	file, err := zip.OpenReader(path)
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil, err
	}
	var backup *stream.Archive
	if err == nil {
		entry := func(name string) func() (io.ReadCloser, error) {
			return func() (io.ReadCloser, error) { return file.Open(name) }
		}
		if backup, err = stream.OpenArchive(entry(streamEntry), entry(storeEntry)); err != nil {
			file.Close()
		}
	}
	if err != nil {
		return nil, nil, fmt.Errorf("%s is not a whole backup (%w). Use an earlier one, and take a new one", path, err)
	}
	return backup, file, nil
}

// CheckBackup verifies a backup, and describes it.
func CheckBackup(path string) (string, error) {
	backup, file, err := openBackup(path)
	if err != nil {
		return "", err
	}
	if backup.Taken().IsZero() {
		return "The backup is whole.", file.Close()
	}
	return fmt.Sprintf("The backup is whole. It was taken at %s.", backup.Taken().Format(time.RFC3339)), file.Close()
}

// restoringFile is in a new data folder from the start of a restore to its end. Until the
// restore has made the log, nothing else tells that folder from one of a first start.
const restoringFile = "restoring"

// Restore takes from a backup what is missing or damaged, while the service is stopped, and says what it did.
func Restore(ctx context.Context, options Options, path string) (string, error) {
	mark := filepath.Join(options.Data, restoringFile)
	entries, _ := os.ReadDir(options.Data) // a folder that is absent is new too
	fresh := !slices.ContainsFunc(entries, func(e os.DirEntry) bool {
		return slices.Contains([]string{stream.LedgerFile, stream.ServerFolder, restoringFile}, e.Name())
	})
	if fresh {
		if err := errors.Join(os.MkdirAll(options.Data, 0o700), os.WriteFile(mark, nil, 0o600)); err != nil {
			return "", err
		}
	}
	said, err := restore(ctx, options, path)
	refused := err != nil && ctx.Err() == nil
	if err == nil || fresh && refused {
		err = errors.Join(err, os.RemoveAll(mark))
	}
	return said, err
}

// refuseCutRestore keeps a service from starting empty where a restore was begun.
func (s *Service) refuseCutRestore(context.Context) error {
	mark := filepath.Join(s.options.Data, restoringFile)
	if _, err := os.Stat(mark); err == nil {
		return fmt.Errorf("a restore was cut short; run `wardcast restore` again or, to do without the backup, delete %s", mark)
	}
	return nil
}

func restore(ctx context.Context, options Options, path string) (string, error) {
	backup, file, err := openBackup(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	s, upkeep, err := maintain(ctx, options, alone)
	if err != nil {
		return "", err
	}
	defer s.Close()
	if options.ClickHouse == "" { // rows cannot be added to a malformed file
		if err := s.Store.Verify(ctx); err != nil {
			return "", err
		}
	}
	var said reportLines
	s.redoFromAudit(upkeep, &said)
	done, err := upkeep.Restore(ctx, backup)
	if err != nil {
		return "", err
	}
	opening := "The log is already here, so only the store was restored. It catches up when the service starts."
	if done.Whole {
		opening = "The log and the store were restored."
	} else if len(done.Mended) > 0 {
		opening = "The store was restored, and this damage was mended:"
	}
	if !done.Newer {
		since := "the backup"
		if !backup.Taken().IsZero() {
			since = backup.Taken().Format(time.RFC3339)
		}
		said.add("Nothing newer than the backup has survived. Tokens that were revoked since %s work again, and patients who were erased are back: revoke and erase them again.", since)
	}
	return describe(opening, done, said), nil
}
