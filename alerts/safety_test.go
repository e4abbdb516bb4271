package alerts

import (
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"
)

// TestSafetyPageNamesRealTests keeps a hazard from losing its test unnoticed.
func TestSafetyPageNamesRealTests(t *testing.T) {
	project := os.DirFS("..")
	var tests strings.Builder
	err := fs.WalkDir(project, ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, "_test.go") {
			return err
		}
		source, err := fs.ReadFile(project, path)
		tests.Write(source)
		return err
	})
	page, _ := fs.ReadFile(project, "docs/safety.md")
	names := regexp.MustCompile("`(Test\\w+)`").FindAllSubmatch(page, -1)
	if err != nil || len(names) == 0 {
		t.Fatalf("found %d names: %v", len(names), err)
	}
	for _, name := range names {
		if !strings.Contains(tests.String(), "func "+string(name[1])+"(") {
			t.Errorf("docs/safety.md names %s, which no longer exists", name[1])
		}
	}
}
