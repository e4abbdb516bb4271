package ingest_test

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/ingest"
	"github.com/wardcast/wardcast/internal/testenv"
)

func readShared(t *testing.T, reader *ingest.Reader, names ...string) map[string]bool {
	for i, name := range names {
		names[i] = testenv.Shared(t, name)
	}
	found := map[string]bool{}
	must(t, reader.ReadFiles(t.Context(), names, events(func(e clinical.Event) {
		e.Time = e.Time.UTC()
		found[string(ingest.AppendJSON(nil, &e))] = true
	})))
	return found
}

func TestExportsMatchTheCohorts(t *testing.T) {
	for _, c := range []struct {
		mapping, export, cohort string
		extra                   int
	}{
		{"tongji.yaml", "tongji.xlsx", "tongji", 0},
		// The cohort keeps one of two specimens taken in one minute (33 results), and lacks one order for oral vancomycin (6 days).
		{"mimic-iv.yaml", "mimic-iv", "mimic", 39},
	} {
		t.Run(c.cohort, func(t *testing.T) {
			got := readShared(t, readerAt(t, "../examples/"+c.mapping), "data/exports/"+c.export)
			for event := range readShared(t, new(ingest.Reader), "data/cohorts/"+c.cohort+"-train.csv.gz", "data/cohorts/"+c.cohort+"-test.csv.gz") {
				if !got[event] {
					t.Fatalf("the export lacks %s", event)
				}
				delete(got, event)
			}
			if len(got) != c.extra {
				t.Errorf("the export has %d more events, want %d", len(got), c.extra)
			}
		})
	}
}

// archive returns the files of data in a tar archive, by name.
func archive(t *testing.T, name string) map[string][]byte {
	files := map[string][]byte{}
	entries := tar.NewReader(bytes.NewReader(unpacked(t, name)))
	for {
		entry, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		must(t, err)
		if base := path.Base(entry.Name); entry.Typeflag == tar.TypeReg && base != "LICENSE.txt" && base != "package.json" {
			files[entry.Name], err = io.ReadAll(entries)
			must(t, err)
		}
	}
}

func TestUCLHSequences(t *testing.T) {
	files := archive(t, "data/hl7/uclh-emap.tar.gz")
	for folder, want := range map[string]string{
		"Location/CancelAdmit/":     "13:00=ED 14:00=ED 15:00=alive",
		"Location/CancelDischarge/": "11:00=ED 12:00=ED 13:00=alive",
		"Location/CancelTransfer/":  "11:00=ED 12:00=ED 13:00=ED 14:00=alive",
		"Location/DuplicateSimple/": "11:00=ED 12:00=ED 13:00=ED 14:00=alive",
		"Location/Moves/":           "11:00=ED 12:00=ED 13:00=ED 14:00=ED 15:00=ED 16:00=EAU 17:00=alive",
		"DoubleA01WithA13/":         "10:00=T11E",
	} {
		var got ingest.Batch
		reader := readerAt(t, "../examples/hl7-feeds.yaml")
		for _, name := range slices.Sorted(maps.Keys(files)) {
			if strings.Contains(name, folder) {
				must(t, reader.ReadBytes(files[name], name, ingest.Detect, &got))
			}
		}
		expect(t, charts(got.Events), "40800000 123412341234 "+want)
	}
}

// TestPublicSamples keeps the counts in docs/feeds.md true.
func TestPublicSamples(t *testing.T) {
	docs, err := os.ReadFile("../docs/feeds.md")
	must(t, err)
	for _, name := range []string{"hl7/google-simhospital", "hl7/ipf-pcd01", "hl7/microsoft", "hl7/uclh-emap", "fhir/hl7-r4-examples", "fhir/mimic-iv"} {
		passed, causes := 0, map[clinical.Cause]int{}
		reader := ingest.Reader{Mapping: ingest.Mapping{Zone: "Europe/London", TestData: true}, Passed: func(string) { passed++ }}
		var got ingest.Batch
		if name == "fhir/mimic-iv" {
			must(t, reader.ReadFiles(t.Context(), []string{testenv.Shared(t, "data/"+name)}, &got))
		} else {
			files := archive(t, "data/"+name+".tar.gz")
			for _, file := range slices.Sorted(maps.Keys(files)) {
				must(t, reader.ReadBytes(files[file], file, ingest.Detect, &got))
			}
		}
		for _, r := range got.Rejections {
			causes[r.Cause]++
		}
		row := fmt.Sprintf("| %d | %d | %d | %d | %d |", len(got.Events), passed, causes[clinical.Unmapped], causes[clinical.Implausible], causes[clinical.Unreadable])
		if !strings.Contains(strings.ReplaceAll(string(docs), ",", ""), row) {
			t.Errorf("the docs lack the row %s for %s", row, name)
		}
	}
}
