package store

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// maxList is the most ids that one statement names. ClickHouse takes 256 KiB of SQL.
const maxList = 500

// condition is a WHERE clause with its arguments. The zero value matches every row.
type condition struct {
	sql  string
	args []any
}

func (c condition) String() string { return cmp.Or(c.sql, "1") }

func where(sql string, args ...any) condition { return condition{sql, args} }

func equal(column string, value any) condition { return where(column+" = ?", value) }

// optional is equal, but an empty value matches every row.
func optional[S ~string](column string, value S) condition {
	if value == "" {
		return condition{}
	}
	return equal(column, string(value))
}

// among matches the rows that have one of the values.
func among(column string, values []string) condition {
	if len(values) == 0 {
		return where("0")
	}
	c := where(column + " IN (?" + strings.Repeat(", ?", len(values)-1) + ")")
	for _, v := range values {
		c.args = append(c.args, v)
	}
	return c
}

// between matches the times from since up to, but not including, until. Either may be zero.
func between(since, until time.Time) (c condition) {
	if !since.IsZero() {
		c = where("time_us >= ?", since.UnixMicro())
	}
	if !until.IsZero() {
		c = all(c, where("time_us < ?", until.UnixMicro()))
	}
	return c
}

func all(conditions ...condition) condition {
	var parts []string
	var args []any
	for _, c := range conditions {
		if c.sql != "" {
			parts, args = append(parts, "("+c.sql+")"), append(args, c.args...)
		}
	}
	return condition{strings.Join(parts, " AND "), args}
}

func either(a, b condition) condition {
	return where("("+a.String()+") OR ("+b.String()+")", slices.Concat(a.args, b.args)...)
}

// inLists calls do with the ids, at most maxList at a time.
func inLists(ids []string, do func(ids []string) error) error {
	for list := range slices.Chunk(ids, maxList) {
		if err := do(list); err != nil {
			return err
		}
	}
	return nil
}
