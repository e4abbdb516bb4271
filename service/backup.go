package service

import (
	"archive/zip"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/klauspost/compress/flate"
	"github.com/nats-io/nats.go"

	"github.com/wardcast/wardcast/service/config"
	"github.com/wardcast/wardcast/store"
	"github.com/wardcast/wardcast/stream"
)

// A backup is a zip archive of two dumps, each of which states its own version.
const (
	storeEntry  = "store"
	streamEntry = "stream"
)

// Backup writes everything that a service keeps to a new file. The service may be running.
func Backup(ctx context.Context, options Options, path string) (err error) {
	if _, err := os.Stat(options.Data); options.NATS == "" && err != nil {
		return err
	}
	s, conn, err := maintain(ctx, options, true)
	if err != nil {
		return err
	}
	defer s.Close()
	backup, err := stream.BeginBackup(ctx, conn, s.Store)
	if err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".wardcast-backup-") // readable by its owner alone
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	defer file.Close()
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
	if err := errors.Join(add(streamEntry, backup.Dump), archive.Close(), file.Sync()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// Restore loads a backup while the service is stopped, and says what it did. Where
// the log has survived, it loads only the store, which then catches up from the log.
func Restore(ctx context.Context, options Options, path string) (string, error) {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return "", fmt.Errorf("%s is not a whole backup: %w", path, err)
	}
	defer archive.Close()
	history, err1 := archive.Open(storeEntry)
	log, err2 := archive.Open(streamEntry)
	if err := cmp.Or(err1, err2); err != nil {
		return "", fmt.Errorf("%s is not a backup: %w", path, err)
	}
	s, conn, err := maintain(ctx, options, false)
	if err != nil {
		return "", err
	}
	defer s.Close()
	whole, err := stream.Restore(ctx, conn, log)
	if err != nil {
		return "", err
	}
	if !whole {
		return "The log is already here, so only the store was restored. It catches up when the service starts.", s.Store.Load(ctx, history)
	}
	return "The log and the store were restored.", s.Store.Load(ctx, history)
}

// maintain opens a service's store and NATS, and no pipeline. If the service is
// running and that is allowed, its embedded server is reached by the address that it left.
func maintain(ctx context.Context, options Options, alongside bool) (s *Service, conn *nats.Conn, err error) {
	options.Config, options.NATSListen = cmp.Or(options.Config, config.Default()), "127.0.0.1:0"
	s = &Service{options: options}
	if err = s.claimData(ctx); errors.Is(err, errInUse) && alongside {
		err = nil
		if options.NATS == "" {
			var url []byte
			url, err = os.ReadFile(filepath.Join(options.Data, addressFile))
			s.options.NATS = string(url)
		}
	}
	if err == nil {
		s.Store, err = store.Open(ctx, cmp.Or(options.ClickHouse, options.Data))
	}
	if err == nil {
		s.onClose(s.Store.Close)
		conn, _, err = s.connect(ctx)
	}
	if err != nil {
		s.Close()
	}
	return s, conn, err
}
