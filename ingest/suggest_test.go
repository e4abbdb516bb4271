package ingest_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/wardcast/wardcast/internal/sheet"
)

// TestDrafts drafts a mapping for each invented export in testdata/exports. There, the file "edits" holds pairs of lines,
// a part of the draft and what a person makes of it; "draft" holds patterns that it must match; and "events" all that is then read.
func TestDrafts(t *testing.T) {
	paths, _ := filepath.Glob("testdata/exports/*.txtar")
	if len(paths) == 0 {
		t.Fatal("there are no exports")
	}
	for _, path := range paths {
		for _, format := range []string{".csv", ".parquet"} {
			t.Run(filepath.Base(path)+format, func(t *testing.T) {
				archive, err := txtar.ParseFile(path)
				must(t, err)
				dir, notes := t.TempDir(), map[string][]string{}
				for _, file := range archive.Files {
					switch stem, isTable := strings.CutSuffix(file.Name, ".csv"); {
					case !isTable:
						notes[file.Name] = strings.Split(strings.TrimSpace(string(file.Data)), "\n")
					case format == ".csv":
						write(t, dir, file.Name, string(file.Data))
					default:
						writeParquet(t, filepath.Join(dir, stem+format), string(file.Data))
					}
				}
				draft, err := readerFor(t, "").Suggest(t.Context(), []string{dir}, false)
				must(t, err)
				expectLines(t, draft, notes["draft"]...)
				var got log
				if err := readerFor(t, strings.NewReplacer(notes["edits"]...).Replace(draft)).ReadFiles(t.Context(), []string{dir}, &got); err != nil {
					t.Error(err)
				}
				expect(t, slices.Sorted(slices.Values(got.lines)), notes["events"]...)
			})
		}
	}
}

// writeParquet saves CSV as Parquet, whose columns come in the order of their names.
func writeParquet(t *testing.T, path, text string) {
	rows, err := sheet.NewReader(strings.NewReader(text), path)
	must(t, err)
	group := parquet.Group{}
	for _, name := range rows.Header() {
		group[name] = parquet.Optional(parquet.String())
	}
	file, err := os.Create(path)
	must(t, err)
	defer file.Close()
	out := parquet.NewGenericWriter[map[string]any](file, parquet.NewSchema("table", group))
	for cells, _, err := rows.Next(); err == nil; cells, _, err = rows.Next() {
		row := map[string]any{}
		for i, name := range rows.Header() {
			if cells[i] != "" {
				row[name] = cells[i]
			}
		}
		_, err := out.Write([]map[string]any{row})
		must(t, err)
	}
	must(t, out.Close())
}
