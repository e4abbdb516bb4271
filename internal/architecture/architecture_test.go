// Package architecture holds the imports to what docs/architecture.md says.
package architecture

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wardcast/wardcast/internal/testenv"
)

const module = "github.com/wardcast/wardcast/"

// documented returns each folder of the page's table, with its last cell.
func documented(t *testing.T) map[string]string {
	page, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", "architecture.md"))
	if err != nil {
		t.Fatal(err)
	}
	folders := map[string]string{}
	for _, row := range regexp.MustCompile("(?m)^\\| `([a-z/]+)` \\|[^|]*\\|([^|]*)\\|$").FindAllStringSubmatch(string(page), -1) {
		folders[row[1]] = strings.TrimSpace(row[2])
	}
	return folders
}

func TestImportsMatchThePage(t *testing.T) {
	folders := documented(t)
	folderOf := func(path string) (innermost string) {
		for folder := range folders {
			if strings.HasPrefix(path+"/", module+folder+"/") && len(folder) > len(innermost) {
				innermost = folder
			}
		}
		return innermost
	}
	listing, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, module+"...").Output()
	if err != nil {
		t.Fatal(err)
	}
	used := map[string][]string{}
	for line := range strings.Lines(string(listing)) {
		paths := strings.Fields(line)
		from := folderOf(paths[0])
		if from == "" && !strings.HasPrefix(paths[0], module+"internal/") {
			t.Errorf("%s is not on the page", paths[0])
		}
		for _, path := range paths[1:] {
			used[from] = append(used[from], folderOf(path))
		}
	}
	for folder, cell := range folders {
		allowed := reachable(folders, folder)
		for other := range folders {
			switch uses := slices.Contains(used[folder], other); {
			case uses && cell != "all" && !allowed[other]:
				t.Errorf("%s depends on %s, which the page does not allow", folder, other)
			case !uses && strings.Contains(cell, "`"+other+"`"):
				t.Errorf("%s does not use %s, though the page says so", folder, other)
			}
		}
	}
}

// reachable returns a folder and all that it may import, directly or not.
func reachable(folders map[string]string, from string) map[string]bool {
	found := map[string]bool{from: true}
	for folder := range folders {
		if strings.Contains(folders[from], "`"+folder+"`") {
			maps.Copy(found, reachable(folders, folder))
		}
	}
	return found
}
