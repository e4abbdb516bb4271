package store_test

import (
	"bytes"
	"database/sql"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ClickHouse/clickhouse-go/v2"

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

// worksOn checks that a store holds everything("p"), and that its keys are still today's.
func worksOn(t *testing.T, s *store.Store) {
	t.Helper()
	equal(t, "contents", contents(t, s, "p"), everything("p"))
	equal(t, "stays", each(must(s.Stays(t.Context(), always))(t), stayOf), []string{"stay-p"})
	put(t, s, everything("p"))
	equal(t, "contents after a replay", contents(t, s, "p"), everything("p"))
}

func TestOpensTheFirstSQLiteFile(t *testing.T) {
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "store.db"), unzip(t, golden(t, "store.db.zst")), 0o600))
	worksOn(t, open(t, dir))
}

func TestOpensTheFirstClickHouseTables(t *testing.T) {
	dsn := storetest.Current(t).DSN("default")
	conn := clickhouse.OpenDB(must(clickhouse.ParseDSN(dsn))(t))
	defer conn.Close()
	for statement := range strings.Lines(string(golden(t, "clickhouse.sql"))) {
		must(conn.Exec(statement))(t)
	}
	worksOn(t, open(t, dsn))
}

func TestRefusesALaterVersion(t *testing.T) {
	dir := t.TempDir()
	open(t, dir)
	db := must(sql.Open("sqlite", filepath.Join(dir, "store.db")))(t)
	defer db.Close()
	must(db.Exec("UPDATE schema_version SET version = 99"))(t)
	if _, err := store.Open(t.Context(), dir); err == nil || !strings.Contains(err.Error(), "version 99") {
		t.Errorf("got %v, want an error that names the version", err)
	}
}

func TestClickHouseComesAndGoes(t *testing.T) {
	server := storetest.ClickHouse(t)
	server.Stop()
	s := open(t, server.DSN("needs-quoting"))
	for _, patient := range []string{"p", "q"} {
		if err := s.Append(t.Context(), everything(patient)); !errors.Is(err, store.ErrUnavailable) {
			t.Fatalf("got %v, want ErrUnavailable", err)
		}
		server.Start()
		put(t, s, everything(patient))
		equal(t, "the first patient", contents(t, s, "p"), everything("p"))
		server.Stop()
	}
}

func TestErrorsKeepThePasswordSecret(t *testing.T) {
	dsn := strings.Replace(storetest.ClickHouse(t).DSN("db"), storetest.Password, "hunter2", 1)
	wrong := open(t, dsn).Ping(t.Context())
	_, malformed := store.Open(t.Context(), strings.Replace(dsn, "hunter2", "hunter2/%", 1))
	for _, err := range []error{wrong, malformed} {
		if err == nil || errors.Is(err, store.ErrUnavailable) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want a lasting error without the password", err)
		}
	}
}

func TestAnOverloadedClickHouseIsOnlyUnavailable(t *testing.T) {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }))
	defer proxy.Close()
	dsn := storetest.ClickHouse(t).DSN("db")
	check(t, open(t, dsn).Ping(t.Context()))
	for _, dsn := range []string{proxy.URL, dsn + "?max_memory_usage=1"} {
		if err := open(t, dsn).Ping(t.Context()); !errors.Is(err, store.ErrUnavailable) {
			t.Errorf("got %v, want ErrUnavailable", err)
		}
	}
}

func TestADatabaseThatIsLostIsMadeAgain(t *testing.T) {
	server := storetest.ClickHouse(t)
	s := open(t, server.DSN("db"))
	put(t, s, everything("p"))
	conn := must(clickhouse.Open(must(clickhouse.ParseDSN(server.DSN("default")))(t)))(t)
	defer conn.Close()
	check(t, conn.Exec(t.Context(), "DROP DATABASE db"))
	server.Stop()
	server.Start()
	for range 20 { // each idle connection may fail once
		if s.Ping(t.Context()) == nil {
			break
		}
	}
	put(t, s, everything("p"))
}
