package upgrade

import (
	"archive/zip"
	"bytes"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/wardcast/wardcast/internal/testenv"
)

var program = flag.String("program", "", "the absolute path of a wardcast binary to run, in place of one built from this checkout")

func TestMain(m *testing.M) {
	flag.Parse()
	if *program == "" {
		dir := must(os.MkdirTemp("", "wardcast-upgrade-"))
		defer os.RemoveAll(dir)
		*program = filepath.Join(dir, "wardcast")
		if output, err := exec.Command("go", "build", "-o", *program, "github.com/wardcast/wardcast/cmd/wardcast").CombinedOutput(); err != nil {
			panic(fmt.Sprintf("building the program: %v\n%s", err, output))
		}
	}
	m.Run()
}

// dependOnSource lists every folder of the checkout. The go command then reuses
// no cached result after a change to the program, which this package does not import.
func dependOnSource(t *testing.T) {
	check(t, filepath.WalkDir(testenv.Root(), func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == ".git" && entry.IsDir() {
			return filepath.SkipDir
		}
		return err
	}))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("never came about:", what)
		}
	}
}

// command prepares to run the program in a folder, with no settings from the caller's environment.
func command(dir string, env []string, line string) *exec.Cmd {
	cmd := exec.Command(*program, strings.Fields(line)...)
	cmd.Dir, cmd.Env = dir, append([]string{"TMPDIR=" + os.TempDir()}, env...)
	return cmd
}

// run returns the standard output of a command that must succeed.
func run(t *testing.T, dir, line string, env ...string) []byte {
	t.Helper()
	var complaints bytes.Buffer
	cmd := command(dir, env, line)
	cmd.Stderr = &complaints
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("wardcast %s: %v\n%s", line, err, &complaints)
	}
	return output
}

func write(t *testing.T, dir, name string, data []byte) {
	t.Helper()
	check(t, os.WriteFile(filepath.Join(dir, name), data, 0o600))
}

func read(dir, name string) []byte { return must(os.ReadFile(filepath.Join(dir, name))) }

// unpack returns a new folder with the contents of an archive in testdata.
func unpack(t *testing.T, name string) string {
	t.Helper()
	dependOnSource(t)
	archive, dir := must(zip.OpenReader(filepath.Join("testdata", name+".zip"))), t.TempDir()
	defer archive.Close()
	check(t, os.CopyFS(dir, archive))
	return dir
}

// pack writes a folder to testdata.
func pack(t *testing.T, name, dir string) {
	t.Helper()
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	check(t, archive.AddFS(os.DirFS(dir)))
	check(t, archive.Close())
	if packed.Len() > 300_000 {
		t.Fatalf("%s takes %d bytes, which is too much for the repository", name, packed.Len())
	}
	write(t, "testdata", name+".zip", packed.Bytes())
}
