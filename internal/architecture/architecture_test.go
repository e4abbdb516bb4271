// Package architecture holds the code to what docs/architecture.md says.
package architecture

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/wardcast/wardcast/internal/testenv"
)

const module = "github.com/wardcast/wardcast/"

// floors returns the floor of each top-level folder, from the page's table.
func floors(t *testing.T) map[string]int {
	page, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", "architecture.md"))
	if err != nil {
		t.Fatal(err)
	}
	floors := map[string]int{}
	for _, row := range regexp.MustCompile("(?m)^\\| (\\d) \\| `([a-z]+)` \\|").FindAllStringSubmatch(string(page), -1) {
		floors[row[2]], _ = strconv.Atoi(row[1])
	}
	return floors
}

func folderOf(importPath string) (folder string, ours bool) {
	path, ours := strings.CutPrefix(importPath, module)
	folder, _, _ = strings.Cut(path, "/")
	return folder, ours
}

// TestImportsLeadOnlyToLowerFloors keeps the top-level folders free of circles.
func TestImportsLeadOnlyToLowerFloors(t *testing.T) {
	floors := floors(t)
	listing, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(listing)) {
		paths := strings.Fields(line)
		from, _ := folderOf(paths[0])
		if _, listed := floors[from]; !listed {
			t.Errorf("the folder %s is not on the page", from)
		}
		for _, path := range paths[1:] {
			if to, ours := folderOf(path); ours && to != from && floors[to] >= floors[from] {
				t.Errorf("%s, on floor %d, imports %s, on floor %d", paths[0], floors[from], path, floors[to])
			}
		}
	}
}
