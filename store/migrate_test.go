package store_test

import (
	"bytes"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/wardcast/wardcast/store"
	"github.com/wardcast/wardcast/store/storetest"
)

// The files in testdata/v1 hold everything("p") as the first release stored it. Never change them.
func golden(t *testing.T, name string) []byte {
	t.Helper()
	return must(os.ReadFile(filepath.Join("testdata", "v1", name)))(t)
}

func loadsTheFirstDump(t *testing.T, s *store.Store) {
	check(t, s.Load(t.Context(), bytes.NewReader(golden(t, "dump.zst"))))
	worksOn(t, s)
}

// worksOn checks that a store holds everything("p"), and that its keys are today's.
func worksOn(t *testing.T, s *store.Store) {
	t.Helper()
	equal(t, "contents", contents(t, s, "p"), everything("p"))
	equal(t, "stays", each(must(s.Stays(t.Context(), always))(t), stayOf), []string{"stay-p"})
	put(t, s, everything("p"))
	equal(t, "contents after a replay", contents(t, s, "p"), everything("p"))
	eachModelKeepsItsForecasts(t, s)
	check(t, s.Erase(t.Context(), "p"))
	equal(t, "forecasts after an erasure", must(s.Forecasts(t.Context(), 0, "stay-p"))(t), nil)
}

// A database holds format 1, and takes a test's own SQL.
type database struct {
	where string
	exec  func(statement string)
}

func firstSQLite(t *testing.T) database {
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "store.db"), unzip(t, golden(t, "store.db.zst")), 0o600))
	db := must(sql.Open("sqlite", filepath.Join(dir, "store.db")))(t)
	t.Cleanup(func() { db.Close() })
	return database{dir, func(statement string) { must(db.Exec(statement))(t) }}
}

func firstClickHouse(t *testing.T, dsn string) database {
	conn := storetest.Connect(t, dsn)
	db := database{dsn, func(statement string) { check(t, conn.Exec(t.Context(), statement)) }}
	// 18.16 lacks the fsync settings, and the driver sends VALUES only in batches.
	portable := strings.NewReplacer("default.", "", ", fsync_after_insert = 1, fsync_part_directory = 1", "")
	for statement := range strings.Lines(portable.Replace(string(golden(t, "clickhouse.sql")))) {
		insert, rows, isInsert := strings.Cut(strings.TrimSuffix(statement, ")\n"), " VALUES (")
		if !isInsert {
			db.exec(statement)
			continue
		}
		for row := range strings.SplitSeq(rows, "), (") {
			var values []string
			for i, value := range literal.FindAllString(row, -1) {
				values = append(values, fmt.Sprintf("%s AS c%d", value, i))
			}
			db.exec(insert + " SELECT " + strings.Join(values, ", "))
		}
	}
	return db
}

// literal matches one value in a row of SQL.
var literal = regexp.MustCompile(`'(?:\\.|[^'])*'|[^,]+`)

func TestMigratesFormat1(t *testing.T) {
	onServer := func(start func(testing.TB) *storetest.Server) func(*testing.T) func(*testing.T) database {
		return func(t *testing.T) func(*testing.T) database {
			server := start(t)
			admin, n := storetest.Connect(t, server.DSN("default")), 0
			return func(t *testing.T) database {
				n++
				check(t, admin.Exec(t.Context(), fmt.Sprint("CREATE DATABASE db", n)))
				return firstClickHouse(t, server.DSN(fmt.Sprint("db", n)))
			}
		}
	}
	for engine, start := range map[string]func(*testing.T) func(*testing.T) database{
		"SQLite":     func(*testing.T) func(*testing.T) database { return firstSQLite },
		"ClickHouse": onServer(storetest.ClickHouse),
		"Current":    onServer(storetest.Current),
	} {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			first := start(t)
			t.Run("in several processes at once", func(t *testing.T) {
				db := first(t)
				var processes errgroup.Group
				for range 6 {
					processes.Go(func() error {
						s, err := store.Open(t.Context(), db.where)
						if err != nil {
							return err
						}
						defer s.Close()
						return s.Ping(t.Context())
					})
				}
				check(t, processes.Wait())
				if engine != "SQLite" {
					db.exec("OPTIMIZE TABLE forecasts FINAL")
				}
				worksOn(t, open(t, db.where))
			})
			t.Run("after a kill between the change and the new version", func(t *testing.T) {
				db := first(t)
				check(t, open(t, db.where).Ping(t.Context()))
				if engine == "SQLite" {
					db.exec("UPDATE schema_version SET version = 1")
				} else {
					db.exec("TRUNCATE TABLE schema_version")
					db.exec("INSERT INTO schema_version (program, version) SELECT 'wardcast', 1")
				}
				worksOn(t, open(t, db.where))
			})
			t.Run("with a table and a column that the earlier version lacks", func(t *testing.T) {
				db := first(t)
				db.exec("DROP TABLE positions")
				db.exec("ALTER TABLE rejections DROP COLUMN replayed")
				s := open(t, db.where)
				equal(t, "rejections, of which none was replayed", rows(s.Rejections(t.Context(), store.RejectionFilter{}))(t), everything("p").Rejections)
				put(t, s, store.Batch{Position: everything("p").Position})
				worksOn(t, s)
			})
		})
	}
}

func TestMigratedTablesOutlastAKillOfClickHouse(t *testing.T) {
	server := storetest.ClickHouse(t)
	db := firstClickHouse(t, server.DSN("default"))
	check(t, open(t, db.where).Ping(t.Context()))
	server.Stop()
	server.Start()
	worksOn(t, open(t, db.where))
}

// A migration that stops half way must leave the tables as they were.
func TestAFailedSQLiteMigrationChangesNothing(t *testing.T) {
	db := firstSQLite(t)
	db.exec("ALTER TABLE occupancy RENAME TO aside; CREATE VIEW occupancy AS SELECT ward, level, time_us, as_of_us FROM aside") // it comes after forecasts
	if _, err := store.Open(t.Context(), db.where); err == nil {
		t.Fatal("a column was added to a view")
	}
	db.exec("INSERT INTO forecasts SELECT * FROM forecasts WHERE 0 ON CONFLICT (stay, time_us) DO NOTHING") // needs the key of format 1
	db.exec("DROP VIEW occupancy; ALTER TABLE aside RENAME TO occupancy")
	worksOn(t, open(t, db.where))
}

func TestRefusesALaterVersion(t *testing.T) {
	db := firstSQLite(t)
	db.exec("UPDATE schema_version SET version = 99")
	if _, err := store.Open(t.Context(), db.where); err == nil || !strings.Contains(err.Error(), "version 99") {
		t.Errorf("got %v, want an error that names the version", err)
	}
}
