package storetest

import (
	_ "embed"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/wardcast/wardcast/internal/testenv"
)

//go:embed chdb.py
var launcher []byte

// listenForEver opens the native protocol's port, which stays open for as long as the query runs.
const listenForEver = "SYSTEM START LISTEN TCP; SELECT sleep(1) FROM system.numbers SETTINGS max_block_size = 1 FORMAT Null"

// Current starts today's ClickHouse engine, as the npm package chdb carries it, on the native protocol.
func Current(tb testing.TB) *Server {
	tb.Helper()
	s := newServer(tb)
	s.command = []string{
		testenv.Program(tb, "python3"), "launch.py", testenv.ChDB(tb), "--path=" + filepath.Join(s.dir, "data"),
		"--listen_host=127.0.0.1", fmt.Sprint("--tcp_port=", s.port), "--query=" + listenForEver,
	}
	s.needsDatabases = true
	s.write("launch.py", launcher)
	s.Start()
	return s
}

// Connect opens a connection for a test's own SQL. It is closed when the test ends.
func Connect(tb testing.TB, dsn string) clickhouse.Conn {
	tb.Helper()
	options, err := clickhouse.ParseDSN(dsn)
	if err != nil {
		tb.Fatal(err)
	}
	conn, err := clickhouse.Open(options)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { conn.Close() })
	return conn
}
