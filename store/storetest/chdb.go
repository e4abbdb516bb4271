package storetest

import (
	_ "embed"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/wardcast/wardcast/internal/testenv"
)

//go:embed chdb.cjs
var front []byte

// Current starts today's ClickHouse engine, as the npm package chdb carries it,
// behind a small HTTP front. The environment variable WARDCAST_CHDB names the
// absolute path of the folder in which that package was installed.
func Current(tb testing.TB) *Server {
	tb.Helper()
	folder := os.Getenv("WARDCAST_CHDB")
	if folder == "" && os.Getenv("CI") == "" {
		tb.Skip("run `npm install --prefix DIR chdb@3.4.0`, and set WARDCAST_CHDB to DIR")
	}
	installed := filepath.Join(folder, "node_modules", "chdb")
	s := newServer(tb, "http")
	s.command = []string{testenv.Program(tb, "node"), "front.cjs", installed, strconv.Itoa(s.port)}
	s.write("front.cjs", front)
	s.Start()
	return s
}
