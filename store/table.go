package store

import (
	"cmp"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// kind is a column's type.
type kind int

const (
	textKind kind = iota
	bytesKind
	integerKind
	timeKind // microseconds since 1970: ClickHouse's DateTime ends in 2106, and 18.16 has no other
	realKind
	nullableKind // a real number or NULL
	versionKind
)

type column struct {
	name string
	kind kind
}

// schema describes a table to an engine.
type schema struct {
	name    string
	columns []column // the last is "version"
	key     string   // column names, with ", " between
	indexes []string // for SQLite; ClickHouse scans
	large   bool     // partitioned by month in ClickHouse
}

func (s *schema) keyColumns() []string { return strings.Split(s.key, ", ") }

func (s *schema) names() []string {
	names := make([]string, len(s.columns))
	for i, c := range s.columns {
		names[i] = c.name
	}
	return names
}

// block holds rows for one insert into a table: one typed slice for each column.
type block struct {
	*schema
	rows   int
	values []any
}

// table turns values of type T into rows.
type table[T any] struct {
	schema
	fields []field[T]
	// version ranks rows with the same key, given a number that grows with each row appended.
	version func(row *T, arrival uint64) uint64
}

type field[T any] struct {
	column
	gather func(rows []T) any
}

func newTable[T any](s schema, version func(*T, uint64) uint64, fields ...field[T]) *table[T] {
	for _, f := range fields {
		s.columns = append(s.columns, f.column)
	}
	s.columns = append(s.columns, column{"version", versionKind})
	return &table[T]{s, fields, version}
}

func lastWins[T any](_ *T, arrival uint64) uint64  { return arrival }
func firstWins[T any](_ *T, arrival uint64) uint64 { return 1<<63 - 1 - arrival }

func (t *table[T]) block(rows []T) block {
	b := block{schema: &t.schema, rows: len(rows)}
	for _, f := range t.fields {
		b.values = append(b.values, f.gather(rows))
	}
	first := arrivals(len(rows))
	ranks := make([]uint64, len(rows))
	for i := range rows {
		ranks[i] = t.version(&rows[i], first+uint64(i))
	}
	b.values = append(b.values, ranks)
	return b
}

var lastArrival atomic.Uint64

// arrivals reserves n growing numbers and returns the first. They follow the
// clock's nanoseconds, so that they go on growing after a restart.
func arrivals(n int) uint64 {
	for {
		last := lastArrival.Load()
		first := max(last+1, uint64(time.Now().UnixNano()))
		if lastArrival.CompareAndSwap(last, first+uint64(n)) {
			return first
		}
	}
}

func newField[T, V any](name string, kind kind, get func(*T) V) field[T] {
	return field[T]{column{name, kind}, func(rows []T) any {
		values := make([]V, len(rows))
		for i := range rows {
			values[i] = get(&rows[i])
		}
		return values
	}}
}

func text[T any, S ~string](name string, get func(*T) S) field[T] {
	return newField(name, textKind, func(row *T) string { return string(get(row)) })
}

func integer[T any, I int | int64](name string, get func(*T) I) field[T] {
	return newField(name, integerKind, func(row *T) int64 { return int64(get(row)) })
}

func flag[T any](name string, get func(*T) bool) field[T] {
	return integer(name, func(row *T) int {
		if get(row) {
			return 1
		}
		return 0
	})
}

func instant[T any](name string, get func(*T) time.Time) field[T] {
	return newField(name, timeKind, func(row *T) int64 { return get(row).UnixMicro() })
}

func number[T any](name string, get func(*T) float64) field[T] {
	return newField(name, realKind, get)
}

func nullable[T any](name string, get func(*T) *float64) field[T] {
	return newField(name, nullableKind, get)
}

// record is a value with its JSON. The JSON, in the column "body", is what the
// store reads back; a table's other columns are for filters and people's own SQL.
type record[T any] struct {
	v    *T
	body string
}

func body[T any]() field[record[T]] {
	return text("body", func(r *record[T]) string { return r.body })
}

// anyText lets bytes that are not UTF-8, as in a rejected message, through as U+FFFD.
var anyText = jsontext.AllowInvalidUTF8(true)

// recordEncoder remembers the first error.
type recordEncoder struct{ err error }

func records[T any](e *recordEncoder, values []T) []record[T] {
	encoded := make([]record[T], len(values))
	for i := range values {
		data, err := json.Marshal(&values[i], anyText)
		encoded[i], e.err = record[T]{&values[i], string(data)}, cmp.Or(e.err, err)
	}
	return encoded
}

// decode reads a row whose first column is a body.
func decode[T any](row scanner, rest ...any) (v T, err error) {
	var body string
	if err := row.Scan(append([]any{&body}, rest...)...); err != nil {
		return v, err
	}
	err = json.Unmarshal([]byte(body), &v, anyText)
	return v, err
}

// rows is an answer from either driver.
type rows interface {
	scanner
	Next() bool
	Err() error
	Close() error
}

func eachRow(answer rows, row func(scanner) error) error {
	defer answer.Close()
	for answer.Next() {
		if err := row(answer); err != nil {
			return err
		}
	}
	return answer.Err()
}
