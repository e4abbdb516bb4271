package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/alerts/deliver"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/planning"
)

// The errors that callers can act on.
var (
	ErrNotFound    = errors.New("not in the store")
	ErrCursor      = errors.New("the cursor is not one that the store gave out")
	ErrUnavailable = errors.New("the store cannot be reached")
)

// Batch is what one Append stores. Of two forecasts that agree in stay, moment, model, Silent and the second of Made,
// two deliveries of a notice to a recipient, or two rejections with one ID, the later is kept.
// Of two equal events, the earlier is kept, with its Received.
type Batch struct {
	Events     []clinical.Event     `json:"events,omitempty"`
	Forecasts  []forecast.Forecast  `json:"forecasts,omitempty"`
	Notices    []alerts.Notice      `json:"notices,omitempty"`
	Deliveries []deliver.Delivery   `json:"deliveries,omitempty"`
	Rejections []clinical.Rejection `json:"rejections,omitempty"`
	Audit      []Access             `json:"audit,omitempty"`
	Occupancy  []planning.Row       `json:"occupancy,omitempty"`
	// Unshown are the forecasts that Export finds beside those shown: silent ones, and those
	// that were made again later, or by another model. Append stores them before Forecasts.
	Unshown []forecast.Forecast `json:"unshown_forecasts,omitempty"`
	// Position, if set, is recorded once all the rest is stored.
	Position Position `json:"position,omitzero"`

	encodedForecasts []forecastRow
	encodedNotices   []noticeRow
}

// Access is one entry of the audit trail.
type Access struct {
	Time    time.Time `json:"time"`
	Who     string    `json:"who"`
	Role    string    `json:"role,omitempty"`
	Action  string    `json:"action"`
	Patient string    `json:"patient,omitempty"`
	Stay    string    `json:"stay,omitempty"`
	Ward    string    `json:"ward,omitempty"`
	Detail  string    `json:"detail,omitempty"`
	Status  int       `json:"status,omitempty"` // the HTTP status of the answer
}

// engine is what SQLite and ClickHouse do differently.
type engine interface {
	// migrate creates the tables and columns that do not yet exist, and lengthens keys to match.
	migrate(ctx context.Context, tables ...*schema) error
	// insert stores rows. Of two with the same key, the one with the greater version is kept, or else the later.
	insert(ctx context.Context, blocks ...block) error
	// query calls row for each row of the answer. In the SQL, "{final}" follows each table's name.
	query(ctx context.Context, sql string, args []any, row func(scanner) error) error
	// remove deletes the matching rows of each table, and returns once they are gone.
	remove(ctx context.Context, where condition, tables ...*schema) error
	// scrub overwrites what removed rows have left in files, where that is ours to do.
	scrub(ctx context.Context) error
	// verify reads the files, and fails if they are damaged.
	verify(ctx context.Context) error
	// snapshot calls read with an engine whose queries see one moment, if it can offer that.
	snapshot(ctx context.Context, read func(engine) error) error
	// chunked reports whether events are stored in chunks, rather than one to a row.
	chunked() bool
	close() error
}

type scanner interface{ Scan(into ...any) error }

// Store is safe for concurrent use. Several processes may share one in ClickHouse.
type Store struct {
	engine  engine
	ready   atomic.Bool
	derived atomic.Bool // derivedMark is known to be stored
	shared  atomic.Bool // other processes may be appending
	refusal atomic.Pointer[error]
	leases  leases
	erasing sync.Mutex // held by an erasure, and while digests are written
}

// Open opens the store at a ClickHouse DSN, such as clickhouse://host:9000/wardcast,
// or else in a folder, as SQLite. It does not wait for ClickHouse: the first
// call that reaches the server creates the database and its tables.
func Open(ctx context.Context, where string) (*Store, error) {
	if strings.Contains(where, "://") {
		e, err := openClickHouse(where)
		if err != nil {
			return nil, err
		}
		return &Store{engine: e}, nil
	}
	e, err := openSQLite(where)
	if err != nil {
		return nil, err
	}
	s := &Store{engine: e}
	if err := s.prepare(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", e.path, e.explain(err)), s.Close())
	}
	return s, nil
}

// Close releases the store.
func (s *Store) Close() error { return s.engine.close() }

// Ping reports whether the store can be used. An error that is not
// ErrUnavailable, such as a wrong password, will not go away by itself.
func (s *Store) Ping(ctx context.Context) error {
	_, err := s.Position(ctx, "")
	return err
}

// Append stores a batch durably. After an error, part of it may be stored.
func (s *Store) Append(ctx context.Context, b Batch) error {
	if err := s.prepare(ctx); err != nil {
		return err
	}
	var encoder recordEncoder
	blocks := append(s.eventBlocks(b.Events),
		forecasts.block(slices.Concat(records(&encoder, b.Unshown), records(&encoder, b.Forecasts), b.encodedForecasts)),
		deliveries.block(records(&encoder, b.Deliveries)),
		rejections.block(records(&encoder, b.Rejections)),
		audit.block(records(&encoder, b.Audit)),
		occupancy.block(records(&encoder, b.Occupancy)),
	)
	revisions := append(records(&encoder, b.Notices), b.encodedNotices...)
	latest := latestRevisions(revisions)
	blocks = append(blocks, notices.block(revisions), latestNotices.block(latest))
	if encoder.err != nil {
		return encoder.err
	}
	if err := s.engine.insert(ctx, blocks...); err != nil {
		return err
	}
	if err := s.mark(ctx, s.leases.needed(b.Events, revisions)); err != nil { // after the rows, so that a digest begun after the mark sees them
		return err
	}
	if err := s.derive(ctx, b.Events, latest); err != nil || b.Position == (Position{}) {
		return err
	}
	return s.Advance(ctx, b.Position.Log, b.Position.Seq)
}

// query runs "head WHERE condition tail".
func (s *Store) query(ctx context.Context, head string, where condition, tail string, row func(scanner) error) error {
	if err := cmp.Or(s.Refusal(), s.prepare(ctx)); err != nil {
		return err
	}
	return s.engine.query(ctx, head+" WHERE "+where.String()+" "+tail, where.args, row)
}

// texts runs a query whose answer is one column of text.
func (s *Store) texts(ctx context.Context, head string, where condition, tail string) ([]string, error) {
	if err := cmp.Or(s.Refusal(), s.prepare(ctx)); err != nil {
		return nil, err
	}
	return firstColumn(ctx, s.engine, head+" WHERE "+where.String()+" "+tail, where.args...)
}

// firstColumn is texts for a store that may not be prepared yet.
func firstColumn(ctx context.Context, e engine, query string, args ...any) (texts []string, err error) {
	err = e.query(ctx, query, args, func(row scanner) error {
		texts = append(texts, "")
		return row.Scan(&texts[len(texts)-1])
	})
	return texts, err
}
