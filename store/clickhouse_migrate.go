package store

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2"
)

var clickHouseTypes = [...]string{
	textKind: "String", bytesKind: "String", integerKind: "Int64", timeKind: "Int64",
	realKind: "Float64", nullableKind: "Nullable(Float64)", versionKind: "UInt64",
}

// migrate changes only the tables' descriptions, so its time does not depend on their size.
func (e *clickHouse) migrate(ctx context.Context, tables ...*schema) error {
	if err := e.connect(ctx); err != nil {
		return markUnavailable(err)
	}
	for _, t := range tables {
		err := e.migrateTable(ctx, t)
		if err == nil {
			err = e.renewAliases(ctx, t)
		}
		if err != nil {
			return markUnavailable(fmt.Errorf("preparing table %s: %w", t.name, err))
		}
	}
	if !slices.Contains(tables, &standing.schema) {
		return nil
	}
	return markUnavailable(e.conn.Exec(ctx, "CREATE VIEW IF NOT EXISTS events_in_force AS SELECT patient, stay, time_us, "+
		e.asTime("time_us")+" AS time, kind, code, number, comparator, word, unit, ward, level, bed FROM ("+eventsInForce+")"))
}

// connect creates the database if there is none, and learns the server's version.
func (e *clickHouse) connect(ctx context.Context) error {
	err := e.ping(ctx, e.conn)
	if hasCode(err, unknownDatabase) {
		err = e.createDatabase(ctx)
	}
	if err != nil {
		return err
	}
	server, err := e.conn.ServerVersion()
	if err != nil {
		return err
	}
	e.modern.Store(server.Version.Major >= modernClickHouse)
	return nil
}

func (e *clickHouse) createDatabase(ctx context.Context) error {
	options := *e.options
	options.Auth.Database = ""
	conn, err := clickhouse.Open(&options)
	if err != nil {
		return err
	}
	defer conn.Close()
	return conn.Exec(ctx, "CREATE DATABASE IF NOT EXISTS `"+strings.NewReplacer(`\`, `\\`, "`", "\\`").Replace(e.options.Auth.Database)+"`")
}

func (e *clickHouse) migrateTable(ctx context.Context, t *schema) error {
	missing, err := e.missingColumns(ctx, t)
	if err != nil || len(missing) == 0 {
		return err
	}
	if len(missing) == len(t.columns) {
		return e.conn.Exec(ctx, e.createTable(t))
	}
	refusal := e.conn.Exec(ctx, e.alterTable(t, missing))
	if refusal == nil {
		return nil
	}
	// 18.16 has no IF NOT EXISTS for columns, so it refuses the change if another process has just made it.
	missing, err = e.missingColumns(ctx, t)
	if err != nil || len(missing) > 0 {
		return refusal
	}
	return nil
}

func (e *clickHouse) missingColumns(ctx context.Context, t *schema) ([]column, error) {
	present, err := firstColumn(ctx, e, "SELECT name FROM system.columns WHERE database = currentDatabase() AND table = ?", t.name)
	return t.missing(present), err
}

// renewAliases replaces the aliases of format 1, which were wrong for times that a DateTime cannot hold.
func (e *clickHouse) renewAliases(ctx context.Context, t *schema) error {
	old, err := firstColumn(ctx, e, "SELECT name FROM system.columns WHERE database = currentDatabase() AND table = ? AND default_kind = 'ALIAS' AND type = 'DateTime'", t.name)
	for _, name := range old {
		if err == nil && slices.Contains(t.columns, column{name + "_us", timeKind}) {
			err = e.conn.Exec(ctx, "ALTER TABLE "+t.name+" MODIFY COLUMN "+e.alias(name+"_us"))
		}
	}
	return err
}

// asTime converts a column of microseconds. It gives NULL for a time that the server's type cannot hold:
// a DateTime64 runs from 1900 to 2299, and a DateTime from 1970 to 2105.
func (e *clickHouse) asTime(micros string) string {
	if e.modern.Load() {
		return fmt.Sprintf("if(%s BETWEEN -2208988800000000 AND 10413791999999999, toDateTime64(intDiv(%[1]s, 1000000), 0), NULL)", micros)
	}
	return fmt.Sprintf("if(%s BETWEEN 0 AND 4291747199999999, toDateTime(intDiv(%[1]s, 1000000)), NULL)", micros)
}

// alias declares NAME for the column NAME_us.
func (e *clickHouse) alias(micros string) string {
	held := "DateTime"
	if e.modern.Load() {
		held = "DateTime64(0)"
	}
	return fmt.Sprintf("%s Nullable(%s) ALIAS %s", strings.TrimSuffix(micros, "_us"), held, e.asTime(micros))
}

// definitions declares the columns, and an alias for each time.
func (e *clickHouse) definitions(columns []column) (declared []string) {
	for _, c := range columns {
		declared = append(declared, c.name+" "+clickHouseTypes[c.kind])
		if c.kind == timeKind {
			declared = append(declared, e.alias(c.name))
		}
	}
	return declared
}

func (e *clickHouse) createTable(t *schema) string {
	ddl := fmt.Sprintf("CREATE TABLE IF NOT EXISTS %s (%s, stored DateTime DEFAULT now()) ENGINE = ReplacingMergeTree(version)",
		t.name, strings.Join(e.definitions(t.columns), ", "))
	if t.large {
		// By the month of storing, since a back-fill can span more months than one insert may touch.
		ddl += " PARTITION BY toYYYYMM(stored)"
	}
	ddl += " ORDER BY (" + t.key + ") SETTINGS index_granularity = 1024"
	if e.modern.Load() {
		ddl += ", fsync_after_insert = 1, fsync_part_directory = 1"
	}
	return ddl
}

// alterTable adds columns. ClickHouse lengthens a key only by columns that the same statement adds.
func (e *clickHouse) alterTable(t *schema, added []column) string {
	ddl := "ALTER TABLE " + t.name + " ADD COLUMN " + strings.Join(e.definitions(added), ", ADD COLUMN ")
	if t.keyedBy(added) {
		ddl += ", MODIFY ORDER BY (" + t.key + ")"
	}
	return ddl
}
