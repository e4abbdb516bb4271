package store

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
)

// sqliteTypes gives each kind of column the value that it has in rows older than the column.
var sqliteTypes = [...]string{
	textKind: "TEXT DEFAULT ''", bytesKind: "BLOB DEFAULT x''", integerKind: "INTEGER DEFAULT 0", timeKind: "INTEGER DEFAULT 0",
	realKind: "REAL DEFAULT 0", nullableKind: "REAL", versionKind: "INTEGER",
}

// migrate looks at the tables and changes them in one transaction, for which another process waits.
func (e *sqlite) migrate(ctx context.Context, tables ...*schema) error {
	return e.transact(ctx, func(tx *sql.Tx) error {
		for _, t := range tables {
			present, err := firstColumn(ctx, &sqlite{tx: tx}, "SELECT name FROM pragma_table_info(?)", t.name)
			if err != nil {
				return err
			}
			if _, err := tx.ExecContext(ctx, sqliteMigration(t, present)); err != nil {
				return fmt.Errorf("preparing table %s: %w", t.name, err)
			}
		}
		return nil
	})
}

// sqliteMigration returns the statements that complete a table, given the columns that it has.
func sqliteMigration(t *schema, present []string) string {
	var ddl strings.Builder
	missing := t.missing(present)
	switch {
	case len(present) == 0:
		ddl.WriteString(sqliteTable(t))
	case t.keyedBy(missing): // SQLite cannot alter a key, so the rows move to a new table
		fmt.Fprintf(&ddl, "ALTER TABLE %[1]s RENAME TO outgoing; %[2]s INSERT INTO %[1]s (%[3]s) SELECT %[3]s FROM outgoing; DROP TABLE outgoing;",
			t.name, sqliteTable(t), strings.Join(present, ", "))
	default:
		for _, c := range missing {
			fmt.Fprintf(&ddl, "ALTER TABLE %s ADD COLUMN %s %s;", t.name, c.name, sqliteTypes[c.kind])
		}
	}
	for i, columns := range t.indexes {
		fmt.Fprintf(&ddl, "CREATE INDEX IF NOT EXISTS %s_%d ON %[1]s (%[3]s);", t.name, i+1, columns)
	}
	return ddl.String()
}

func sqliteTable(t *schema) string {
	var columns []string
	for _, c := range t.columns {
		columns = append(columns, c.name+" "+sqliteTypes[c.kind])
	}
	return fmt.Sprintf("CREATE TABLE %s (%s, UNIQUE (%s));", t.name, strings.Join(columns, ", "), t.key)
}
