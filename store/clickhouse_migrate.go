package store

import (
	"context"
	"fmt"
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
		if err := e.migrateTable(ctx, t); err != nil {
			return markUnavailable(fmt.Errorf("preparing table %s: %w", t.name, err))
		}
	}
	return nil
}

// connect creates the database if there is none, and learns the server's version.
func (e *clickHouse) connect(ctx context.Context) error {
	err := e.conn.Ping(ctx)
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
		return e.conn.Exec(ctx, createTable(t, e.modern.Load()))
	}
	refusal := e.conn.Exec(ctx, alterTable(t, missing))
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

// definitions declares the columns, and for each time an alias that is a DateTime.
func definitions(columns []column) (declared []string) {
	for _, c := range columns {
		declared = append(declared, c.name+" "+clickHouseTypes[c.kind])
		if c.kind == timeKind {
			declared = append(declared, fmt.Sprintf("%s DateTime ALIAS toDateTime(intDiv(greatest(%s, 0), 1000000))", strings.TrimSuffix(c.name, "_us"), c.name))
		}
	}
	return declared
}

func createTable(t *schema, modern bool) string {
	ddl := fmt.Sprintf("CREATE TABLE IF NOT EXISTS %s (%s, stored DateTime DEFAULT now()) ENGINE = ReplacingMergeTree(version)",
		t.name, strings.Join(definitions(t.columns), ", "))
	if t.large {
		// By the month of storing, since a back-fill can span more months than one insert may touch.
		ddl += " PARTITION BY toYYYYMM(stored)"
	}
	ddl += " ORDER BY (" + t.key + ") SETTINGS index_granularity = 1024"
	if modern {
		ddl += ", fsync_after_insert = 1, fsync_part_directory = 1"
	}
	return ddl
}

// alterTable adds columns. ClickHouse lengthens a key only by columns that the same statement adds.
func alterTable(t *schema, added []column) string {
	ddl := "ALTER TABLE " + t.name + " ADD COLUMN " + strings.Join(definitions(added), ", ADD COLUMN ")
	if t.keyedBy(added) {
		ddl += ", MODIFY ORDER BY (" + t.key + ")"
	}
	return ddl
}
