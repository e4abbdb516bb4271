package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	driver "modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

// sqliteFile is the database's name in its folder.
const sqliteFile = "store.db"

// sqlite is the embedded engine: one writer, and readers that never wait for it.
type sqlite struct {
	path            string
	writer, readers *sql.DB
	tx              *sql.Tx // if set, queries run in it
}

func openSQLite(dir string) (*sqlite, error) {
	path, err := filepath.Abs(filepath.Join(dir, sqliteFile))
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	// SQLite would make the file readable by all. Its journal takes the file's mode.
	if file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		file.Close()
	}
	dsn := func(pragmas ...string) string {
		options := url.Values{"_pragma": append(pragmas, "busy_timeout(60000)")}
		return (&url.URL{Scheme: "file", OmitHost: true, Path: filepath.ToSlash(path), RawQuery: options.Encode()}).String()
	}
	e := &sqlite{path: path}
	e.writer, err = sql.Open("sqlite", dsn("journal_mode(wal)", "synchronous(full)", "secure_delete(on)",
		"cache_size(-65536)", "wal_autocheckpoint(16384)", "journal_size_limit(134217728)")+"&_txlock=immediate")
	if err != nil {
		return nil, err
	}
	e.writer.SetMaxOpenConns(1)
	if e.readers, err = sql.Open("sqlite", dsn("query_only(on)")); err != nil {
		return nil, err
	}
	e.readers.SetMaxOpenConns(8)
	e.readers.SetMaxIdleConns(8)
	return e, nil
}

func (e *sqlite) chunked() bool { return true }

func (e *sqlite) close() error { return errors.Join(e.readers.Close(), e.writer.Close()) }

func (e *sqlite) transact(ctx context.Context, change func(*sql.Tx) error) error {
	tx, err := e.writer.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it does nothing after Commit
	if err := change(tx); err != nil {
		return err
	}
	return tx.Commit()
}

func (e *sqlite) insert(ctx context.Context, blocks ...block) error {
	return e.transact(ctx, func(tx *sql.Tx) error {
		for _, b := range blocks {
			if err := upsert(tx, b); err != nil {
				return fmt.Errorf("storing %s: %w", b.name, err)
			}
		}
		return nil
	})
}

// upsert takes no context, since the driver watches one with a goroutine for each row.
func upsert(tx *sql.Tx, b block) error {
	if b.rows == 0 {
		return nil
	}
	names := b.names()
	statement, err := tx.Prepare(fmt.Sprintf(
		"INSERT INTO %s (%s) VALUES (?%s) ON CONFLICT (%s) DO UPDATE SET (%[2]s) = (excluded.%[5]s) WHERE excluded.version >= version",
		b.name, strings.Join(names, ", "), strings.Repeat(", ?", len(names)-1), b.key, strings.Join(names, ", excluded.")))
	if err != nil {
		return err
	}
	defer statement.Close()
	row := make([]any, len(names))
	for i := range b.rows {
		for j, values := range b.values {
			row[j] = reflect.ValueOf(values).Index(i).Interface()
		}
		if _, err := statement.Exec(row...); err != nil {
			return err
		}
	}
	return nil
}

func (e *sqlite) query(ctx context.Context, query string, args []any, row func(scanner) error) error {
	run := e.readers.QueryContext
	if e.tx != nil {
		run = e.tx.QueryContext
	}
	rows, err := run(ctx, strings.ReplaceAll(query, "{final}", ""), args...)
	if err == nil {
		err = eachRow(rows, row)
	}
	return e.explain(err)
}

func (e *sqlite) remove(ctx context.Context, where condition, tables ...*schema) error {
	err := e.transact(ctx, func(tx *sql.Tx) error {
		for _, t := range tables {
			if _, err := tx.ExecContext(ctx, "DELETE FROM "+t.name+" WHERE "+where.String(), where.args...); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	// The journal still holds the rows until it is emptied.
	_, err = e.writer.ExecContext(ctx, "PRAGMA wal_checkpoint(TRUNCATE)")
	return err
}

func (e *sqlite) snapshot(ctx context.Context, read func(engine) error) error {
	tx, err := e.readers.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	return errors.Join(read(&sqlite{tx: tx}), tx.Rollback())
}

// scrub writes the database anew. Even with secure_delete, a page keeps copies of rows that once moved out of it.
func (e *sqlite) scrub(ctx context.Context) error {
	if _, err := e.writer.ExecContext(ctx, "VACUUM"); err != nil {
		return err
	}
	var blocked, frames, moved int
	if err := e.writer.QueryRowContext(ctx, "PRAGMA wal_checkpoint(TRUNCATE)").Scan(&blocked, &frames, &moved); err != nil || blocked == 0 {
		return err
	}
	return errors.New("a long read, such as a backup, keeps the journal from being emptied")
}

func (e *sqlite) verify(ctx context.Context) error {
	faults, err := firstColumn(ctx, e, "PRAGMA integrity_check(1)")
	if err == nil && faults[0] != "ok" {
		return e.malformed(faults[0])
	}
	return err
}

// explain says what to do, if an error is about a damaged file.
func (e *sqlite) explain(err error) error {
	failure, ok := errors.AsType[*driver.Error](err)
	if ok && (failure.Code()&0xff == codes.SQLITE_CORRUPT || failure.Code() == codes.SQLITE_NOTADB) {
		return e.malformed(failure.Error())
	}
	return err
}

func (e *sqlite) malformed(cause string) error {
	return fmt.Errorf("the store is damaged (%s). Move it out of the data folder, as %s with its -wal and -shm files, and run `wardcast check`", cause, sqliteFile)
}
