// Package storetest starts ClickHouse servers for tests.
package storetest

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/wardcast/wardcast/internal/testenv"
)

// Password is that of the user "default" on a server from ClickHouse. The Current engine has none.
const Password = "test-password"

const serverConfig = `<yandex>
  <logger><level>warning</level><console>1</console></logger>
  <listen_host>127.0.0.1</listen_host>
  <tcp_port>%d</tcp_port>
  <path>./data/</path>
  <mark_cache_size>67108864</mark_cache_size>
  <background_pool_size>4</background_pool_size>
  <users_config>config.xml</users_config>
  <users><default>
    <password>` + Password + `</password>
    <networks><ip>127.0.0.1</ip></networks>
    <profile>default</profile>
    <quota>default</quota>
  </default></users>
  <profiles><default/></profiles>
  <quotas><default/></quotas>
</yandex>`

// Server is a ClickHouse process on loopback. It ends with the test.
type Server struct {
	tb       testing.TB
	dir      string
	port     int
	password string
	command  []string
	process  *exec.Cmd
	exited   chan struct{}
	// needsDatabases marks an engine that crashes when a client names an unknown database.
	needsDatabases bool
}

// ClickHouse starts the installed clickhouse-server on an empty folder.
func ClickHouse(tb testing.TB) *Server {
	tb.Helper()
	s := newServer(tb)
	s.password = Password
	s.command = []string{testenv.Program(tb, "clickhouse-server"), "--config-file=config.xml"}
	s.write("config.xml", fmt.Appendf(nil, serverConfig, s.port))
	s.Start()
	return s
}

func newServer(tb testing.TB) *Server {
	tb.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		tb.Fatal(err)
	}
	defer listener.Close()
	s := &Server{tb: tb, dir: tb.TempDir(), port: listener.Addr().(*net.TCPAddr).Port}
	tb.Cleanup(s.Stop)
	return s
}

func (s *Server) write(name string, data []byte) {
	path := filepath.Join(s.dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, data, 0o600)); err != nil {
		s.tb.Fatal(err)
	}
}

func (s *Server) address() string { return fmt.Sprintf("127.0.0.1:%d", s.port) }

// DSN names a database on the server. A store creates it when it first connects,
// except on the Current engine, where DSN does.
func (s *Server) DSN(database string) string {
	server := fmt.Sprintf("clickhouse://default:%s@%s/", s.password, s.address())
	if s.needsDatabases {
		if err := Connect(s.tb, server).Exec(s.tb.Context(), "CREATE DATABASE IF NOT EXISTS `"+database+"`"); err != nil {
			s.tb.Fatal(err)
		}
	}
	return server + database
}

// Start starts a stopped server on the same port and data, and returns once it listens.
func (s *Server) Start() {
	s.tb.Helper()
	if s.process != nil {
		return
	}
	log, err := os.Create(filepath.Join(s.dir, "log"))
	if err != nil {
		s.tb.Fatal(err)
	}
	defer log.Close()
	process := exec.Command(s.command[0], s.command[1:]...)
	process.Dir, process.Stdout, process.Stderr = s.dir, log, log
	process.Env = append(os.Environ(), "CLICKHOUSE_WATCHDOG_ENABLE=0") // or a current server forks
	if err := process.Start(); err != nil {
		s.tb.Fatal(err)
	}
	exited := make(chan struct{})
	s.process, s.exited = process, exited
	go func() {
		_ = process.Wait() // it is killed, or the log says why it ended
		close(exited)
	}()
	if !s.listens() {
		output, _ := os.ReadFile(log.Name())
		s.tb.Fatalf("ClickHouse did not start:\n%s", output)
	}
}

func (s *Server) listens() bool {
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); {
		if conn, err := net.Dial("tcp", s.address()); err == nil {
			return conn.Close() == nil
		}
		select {
		case <-s.exited:
			return false
		case <-time.After(20 * time.Millisecond):
		}
	}
	return false
}

// Stop kills the server, as a crash would.
func (s *Server) Stop() {
	if s.process != nil {
		_ = s.process.Process.Kill() // it fails only if the server has already ended
		<-s.exited
		s.process = nil
	}
}

// Wipe kills the server, and deletes all its data.
func (s *Server) Wipe() {
	s.Stop()
	if err := os.RemoveAll(filepath.Join(s.dir, "data")); err != nil {
		s.tb.Fatal(err)
	}
}
