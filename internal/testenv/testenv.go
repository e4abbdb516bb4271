// Package testenv finds what some tests need from outside the checkout. A test
// that lacks it is skipped with the reason, except in CI, where it fails.
package testenv

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Slow skips a test under -short, which is how CI runs the race detector. Shared and ChDB call it.
func Slow(tb testing.TB) {
	tb.Helper()
	if testing.Short() {
		tb.Skip("left out by -short")
	}
}

// Shared returns the path of a file or folder under ../shared, such as
// "data/cohorts/tongji-train.csv.gz".
func Shared(tb testing.TB, name string) string {
	tb.Helper()
	Slow(tb)
	path := filepath.Join(Root(), "..", "shared", name)
	if _, err := os.Stat(path); err != nil {
		lacks(tb, err)
	}
	return path
}

// Program returns the path of an installed program.
func Program(tb testing.TB, name string) string {
	tb.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		lacks(tb, err)
	}
	return path
}

// ChDB returns the path of the library that holds the current ClickHouse engine. The
// variable WARDCAST_CHDB is the absolute path of the folder where the npm package chdb was installed.
func ChDB(tb testing.TB) string {
	tb.Helper()
	Slow(tb)
	found, _ := filepath.Glob(filepath.Join(os.Getenv("WARDCAST_CHDB"), "node_modules", "@chdb", "*", "libchdb.so"))
	if len(found) == 0 {
		lacks(tb, errors.New("run `npm install --prefix DIR chdb@3.4.0`, and set WARDCAST_CHDB to DIR"))
	}
	return found[0]
}

// NodePackage returns the folder of an npm package that was installed beside chdb.
func NodePackage(tb testing.TB, name string) string {
	tb.Helper()
	Slow(tb)
	path := filepath.Join(os.Getenv("WARDCAST_CHDB"), "node_modules", name)
	if _, err := os.Stat(path); err != nil {
		lacks(tb, err)
	}
	return path
}

// Root returns the top folder of the checkout.
func Root() string { return root }

// root is found at once, as a test may change its working folder.
var root = func() string {
	dir, _ := os.Getwd()
	for dir != filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
		dir = filepath.Dir(dir)
	}
	return dir
}()

func lacks(tb testing.TB, err error) {
	tb.Helper()
	if os.Getenv("CI") != "" {
		tb.Fatalf("CI must provide this: %v", err)
	}
	tb.Skipf("not available here: %v", err)
}
