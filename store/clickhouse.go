package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
	"golang.org/x/sync/errgroup"

	"github.com/wardcast/wardcast/internal/retry"
)

const unknownDatabase = 81

// refusals are ClickHouse's error codes for a login or a right that the operator must mend. Any other error may pass.
var refusals = []int32{
	164, // READONLY
	192, // UNKNOWN_USER
	193, // WRONG_PASSWORD
	194, // REQUIRED_PASSWORD
	195, // IP_ADDRESS_NOT_ALLOWED
	291, // DATABASE_ACCESS_DENIED
	497, // ACCESS_DENIED
	516, // AUTHENTICATION_FAILED
}

// modernClickHouse is the major version from which we use settings that 18.16 lacks.
const modernClickHouse = 22

type clickHouse struct {
	options *clickhouse.Options
	conn    clickhouse.Conn
	modern  atomic.Bool // known after connect
}

func openClickHouse(dsn string) (*clickHouse, error) {
	options, err := clickhouse.ParseDSN(dsn)
	if malformed, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("cannot %s the ClickHouse DSN; escape any punctuation in its password", malformed.Op) // the error would quote it
	} else if err != nil {
		return nil, fmt.Errorf("the ClickHouse DSN: %w", err)
	}
	options.DialTimeout = cmp.Or(options.DialTimeout, 10*time.Second)
	options.MaxIdleConns = cmp.Or(options.MaxIdleConns, 16)
	conn, err := clickhouse.Open(options)
	return &clickHouse{options: options, conn: conn}, err
}

func (e *clickHouse) chunked() bool { return false }

func (e *clickHouse) close() error { return e.conn.Close() }

// markUnavailable wraps an error in ErrUnavailable if a later attempt may succeed.
func markUnavailable(err error) error {
	_, network := errors.AsType[net.Error](err)
	if network || mayPass(err) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	return err
}

// hasCode reports whether ClickHouse refused with one of the codes.
func hasCode(err error, codes ...int32) bool {
	refusal, ok := errors.AsType[*clickhouse.Exception](err)
	return ok && slices.Contains(codes, refusal.Code)
}

func mayPass(err error) bool {
	if refusal, ok := errors.AsType[*clickhouse.Exception](err); ok {
		return !slices.Contains(refusals, refusal.Code)
	}
	proxy, ok := errors.AsType[*clickhouse.HTTPError](err)
	return ok && proxy.StatusCode >= http.StatusInternalServerError || errors.Is(err, clickhouse.ErrAcquireConnTimeout)
}

func (e *clickHouse) insert(ctx context.Context, blocks ...block) error {
	if e.modern.Load() { // our batches are large already, and must be stored when Append returns
		ctx = clickhouse.Context(ctx, clickhouse.WithSettings(clickhouse.Settings{"async_insert": 0}))
	}
	var group errgroup.Group
	for _, b := range blocks {
		if b.rows > 0 {
			group.Go(func() error {
				if err := e.send(ctx, b); err != nil {
					return markUnavailable(fmt.Errorf("storing %s: %w", b.name, err))
				}
				return nil
			})
		}
	}
	return group.Wait()
}

func (e *clickHouse) send(ctx context.Context, b block) error {
	batch, err := e.conn.PrepareBatch(ctx, "INSERT INTO "+b.name+" ("+strings.Join(b.names(), ", ")+")")
	if err != nil {
		return err
	}
	defer batch.Close()
	for i, values := range b.values {
		if err := batch.Column(i).Append(values); err != nil {
			return err
		}
	}
	return batch.Send()
}

func (e *clickHouse) query(ctx context.Context, query string, args []any, row func(scanner) error) error {
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	watcher := time.AfterFunc(slowQuery, func() { giveUp(e.awaitSilence(ctx)) })
	defer watcher.Stop()

	rows, err := e.conn.Query(ctx, strings.ReplaceAll(query, "{final}", "FINAL"), args...)
	if err == nil {
		err = eachRow(rows, row)
	}
	if err != nil && errors.Is(context.Cause(ctx), errSilent) {
		return errSilent
	}
	return markUnavailable(err)
}

// ping waits no longer than a new connection may take. Left to itself, the driver would wait five minutes on an open one.
func (e *clickHouse) ping(ctx context.Context, conn clickhouse.Conn) error {
	ctx, cancel := context.WithTimeout(ctx, e.options.DialTimeout)
	defer cancel()
	return conn.Ping(ctx)
}

// A query may take long, but after each slowQuery the server must show that it still answers.
const slowQuery = 2 * time.Second

var errSilent = fmt.Errorf("%w: ClickHouse has stopped answering", ErrUnavailable)

// awaitSilence returns errSilent once a new connection times out, or else nil when ctx ends.
// It does not use the pool, which slow queries may have filled.
func (e *clickHouse) awaitSilence(ctx context.Context) error {
	for {
		conn, err := clickhouse.Open(e.options)
		if err == nil {
			err = errors.Join(e.ping(ctx, conn), conn.Close())
		}
		if failure, ok := errors.AsType[net.Error](err); ok && failure.Timeout() && ctx.Err() == nil {
			return errSilent
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(slowQuery):
		}
	}
}

func (e *clickHouse) remove(ctx context.Context, where condition, tables ...*schema) error {
	for _, t := range tables {
		// A deletion rewrites whole parts, so look first.
		matches, err := e.count(ctx, t.name, where)
		if err != nil {
			return err
		}
		if matches == 0 {
			continue
		}
		if err := e.conn.Exec(ctx, "ALTER TABLE "+t.name+" DELETE WHERE "+where.String(), where.args...); err != nil {
			return markUnavailable(err)
		}
	}
	return e.awaitMutations(ctx)
}

// awaitMutations polls, since 18.16 has no setting that makes a deletion wait.
func (e *clickHouse) awaitMutations(ctx context.Context) error {
	unfinished := errors.New("a deletion has not finished")
	err := retry.Policy{First: 5 * time.Millisecond, Longest: time.Second, If: retry.On(unfinished)}.Do(ctx, func() error {
		pending, err := e.count(ctx, "system.mutations", where("database = currentDatabase() AND NOT is_done"))
		if err == nil && pending > 0 {
			return unfinished
		}
		return err
	})
	if errors.Is(err, unfinished) {
		return ctx.Err()
	}
	return err
}

func (e *clickHouse) count(ctx context.Context, table string, where condition) (n uint64, err error) {
	err = e.query(ctx, "SELECT count() FROM "+table+" WHERE "+where.String(), where.args, func(row scanner) error { return row.Scan(&n) })
	return n, err
}

func (e *clickHouse) snapshot(_ context.Context, read func(engine) error) error { return read(e) }

// scrub leaves it to the server, which deletes the parts that a removal replaced within minutes.
func (e *clickHouse) scrub(context.Context) error { return nil }

// verify leaves it to the server, which checks each part as it loads or reads it.
func (e *clickHouse) verify(context.Context) error { return nil }
