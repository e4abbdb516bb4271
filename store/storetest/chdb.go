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
func Current(tb testing.TB) *Server { return CurrentWithUsers(tb, nil) }

const usersConfig = `<clickhouse>
  <users><default><password/><networks><ip>127.0.0.1</ip></networks><profile>default</profile><quota>default</quota></default></users>
  <profiles><default/></profiles>
  <quotas><default/></quotas>
</clickhouse>`

// CurrentWithUsers is Current with these files, by name, in its users.d.
func CurrentWithUsers(tb testing.TB, files map[string][]byte) *Server {
	tb.Helper()
	s := newServer(tb)
	s.command = []string{
		testenv.Program(tb, "python3"), "launch.py", testenv.ChDB(tb), "--path=" + filepath.Join(s.dir, "data"),
		"--listen_host=127.0.0.1", fmt.Sprint("--tcp_port=", s.port), "--query=" + listenForEver,
	}
	if files != nil {
		s.command = append(s.command, "--config-file="+filepath.Join(s.dir, "server.xml"))
		s.write("server.xml", []byte("<clickhouse><users_config>users.xml</users_config></clickhouse>"))
		s.write("users.xml", []byte(usersConfig))
	}
	for name, data := range files {
		s.write(filepath.Join("users.d", name), data)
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
