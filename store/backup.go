package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/sync/errgroup"

	"github.com/wardcast/wardcast/clinical"
)

// A dump is JSON Lines in one Zstandard frame: a header, then batches.
type dumpHeader struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
}

// dumped is a batch in a dump. Events are packed, since as JSON they take most of the time of a backup and a restore.
type dumped struct {
	Batch
	Packed []byte `json:"packed_events,omitempty"`
}

const (
	dumpFormat  = "wardcast-store"
	dumpVersion = 2 // version 1 has no silent forecasts or packed events, and is read in the same way
	// The size of a batch in a dump.
	dumpRows     = 10_000
	dumpPatients = 100
)

// Dump writes the whole store, while it goes on working, in a form that Load
// reads into either engine. From SQLite it is of one moment. From ClickHouse it
// holds all up to its positions and perhaps more, which the log then repeats.
func (s *Store) Dump(ctx context.Context, w io.Writer) error {
	if err := s.prepare(ctx); err != nil {
		return err
	}
	compressor, err := zstd.NewWriter(w, zstd.WithEncoderLevel(zstd.SpeedFastest))
	if err != nil {
		return err
	}
	encoder := jsontext.NewEncoder(compressor, anyText)
	if err := json.MarshalEncode(encoder, dumpHeader{dumpFormat, dumpVersion}); err != nil {
		return err
	}
	err = s.engine.snapshot(ctx, func(snapshot engine) error {
		view := &Store{engine: snapshot}
		view.ready.Store(true)
		return overlap(func(write func(any) error) error { return view.dump(ctx, write) },
			func(batch any) error { return json.MarshalEncode(encoder, batch) })
	})
	if err != nil {
		return err // and the frame stays open, so that Load refuses what was written
	}
	return compressor.Close()
}

// dump reads the positions first and writes them last, so that no position is ahead of the rows before it.
func (s *Store) dump(ctx context.Context, write func(batch any) error) error {
	var reached []Position
	err := s.query(ctx, "SELECT log, version FROM positions {final}", where("log NOT IN (?, ?)", derivedMark.Log, digestedLog), "", func(row scanner) error {
		var p Position
		err := row.Scan(&p.Log, &p.Seq)
		reached = append(reached, p)
		return err
	})
	if err != nil {
		return err
	}
	if err := s.dumpEvents(ctx, write); err != nil {
		return err
	}
	if err := s.dumpForecasts(ctx, write); err != nil {
		return err
	}
	for _, table := range []*schema{&notices.schema, &deliveries.schema, &rejections.schema, &audit.schema, &occupancy.schema} {
		if err := s.dumpBodies(ctx, table, condition{}, "", write); err != nil {
			return err
		}
	}
	for _, p := range reached {
		if err := write(Batch{Position: p}); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) dumpEvents(ctx context.Context, write func(batch any) error) error {
	patients, err := s.texts(ctx, "SELECT DISTINCT patient FROM "+s.events().name, condition{}, "ORDER BY patient")
	if err != nil {
		return err
	}
	for ids := range slices.Chunk(patients, dumpPatients) {
		err := s.readInParts(ctx, ids, func(events []event) error { return write(dumped{Packed: clinical.Pack(slices.Values(events))}) })
		if err != nil {
			return err
		}
	}
	return nil
}

// dumpForecasts keeps the order in which the forecasts of one moment were written, since
// that decides which is shown. It takes some stays at a time, as ClickHouse sorts in memory.
func (s *Store) dumpForecasts(ctx context.Context, write func(batch any) error) error {
	stays, err := s.texts(ctx, "SELECT DISTINCT stay FROM forecasts", condition{}, "ORDER BY stay")
	if err != nil {
		return err
	}
	return inLists(stays, func(list []string) error {
		return s.dumpBodies(ctx, &forecasts.schema, among("stay", list), "ORDER BY stay, time_us, version", write)
	})
}

// dumpBodies copies the rows of a table, whose name is that of its member in a Batch's JSON.
func (s *Store) dumpBodies(ctx context.Context, table *schema, wanted condition, order string, write func(batch any) error) error {
	var rows []jsontext.Value
	flush := func() error {
		batch := map[string][]jsontext.Value{table.name: rows}
		rows = nil
		return write(batch)
	}
	err := s.query(ctx, "SELECT body FROM "+table.name+" {final}", wanted, order, func(row scanner) error {
		var body string
		err := row.Scan(&body)
		rows = append(rows, jsontext.Value(body))
		if err == nil && len(rows) == dumpRows {
			return flush()
		}
		return err
	})
	if err != nil || len(rows) == 0 {
		return err
	}
	return flush()
}

// Load appends a dump to the store, without some patients. If it is cut short, it can be repeated.
func (s *Store) Load(ctx context.Context, r io.Reader, without ...string) error {
	erased := map[string]bool{}
	for _, id := range without {
		erased[id] = true
	}
	return readDump(r, func(b Batch) error {
		b.Drop(func(patient string) bool { return erased[patient] })
		return s.Append(ctx, b)
	})
}

// VerifyDump reads a dump to its end, and fails if Load would. It returns, for each id in a merge, those that it was joined to.
func VerifyDump(r io.Reader) (joined map[string][]string, err error) {
	joined = map[string][]string{}
	return joined, readDump(r, func(b Batch) error {
		for _, e := range b.Events {
			if survivor := e.Value.Word(); e.Kind == clinical.Merge {
				joined[e.Patient], joined[survivor] = append(joined[e.Patient], survivor), append(joined[survivor], e.Patient)
			}
		}
		return nil
	})
}

// Verify reads the whole store, and fails if any of it is unreadable.
func (s *Store) Verify(ctx context.Context) error {
	if err := s.engine.verify(ctx); err != nil {
		return err
	}
	return s.Dump(ctx, io.Discard)
}

func readDump(r io.Reader, take func(Batch) error) error {
	decompressor, err := zstd.NewReader(r)
	if err != nil {
		return err
	}
	defer decompressor.Close()
	decoder := jsontext.NewDecoder(decompressor)
	var header dumpHeader
	if err := json.UnmarshalDecode(decoder, &header); err != nil || header.Format != dumpFormat {
		return errors.Join(errors.New("this is not a dump of a wardcast store"), err)
	}
	if header.Version > dumpVersion {
		return fmt.Errorf("the dump is of version %d, and this release reads up to %d: upgrade wardcast", header.Version, dumpVersion)
	}
	batches := func(load func(Batch) error) error {
		for {
			var b dumped
			err := json.UnmarshalDecode(decoder, &b)
			if err == io.EOF { //nolint:errorlint // only a clean end is the bare io.EOF
				return nil
			}
			if err == nil {
				b.Events, err = clinical.Unpack(b.Events, b.Packed)
			}
			if err != nil {
				return fmt.Errorf("the dump is damaged: %w", err)
			}
			if err := load(b.Batch); err != nil {
				return err
			}
		}
	}
	return overlap(batches, take)
}

// overlap consumes values in order, each while the next is produced, until either fails.
func overlap[T any](produce func(yield func(T) error) error, consume func(T) error) error {
	var consumer errgroup.Group
	err := produce(func(value T) error {
		err := consumer.Wait()
		if err == nil {
			consumer.Go(func() error { return consume(value) })
		}
		return err
	})
	return cmp.Or(consumer.Wait(), err)
}
