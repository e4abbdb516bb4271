package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/ingest"
	"github.com/wardcast/wardcast/internal/testenv"
)

// TestFromARawExportToAModel follows docs/exports.md with the MIMIC-IV demo, and compares its events with independently converted ones.
func TestFromARawExportToAModel(t *testing.T) {
	export, dir := testenv.Shared(t, "data/exports/mimic-iv"), t.TempDir()
	run := func(saveAs string, args ...string) (stdout, stderr string) {
		var out, progress strings.Builder
		command := exec.Command("wardcast", args...)
		command.Dir, command.Stdout, command.Stderr = dir, &out, &progress
		if err := command.Run(); err != nil {
			t.Fatalf("%s: %v\n%s", args, err, &progress)
		}
		save(t, filepath.Join(dir, saveAs), out.String())
		return out.String(), progress.String()
	}
	draft, _ := run("draft.yaml", "convert", "--suggest", export)
	if n := strings.Count(draft, "\n"); n > 140 {
		t.Errorf("the draft has %d lines", n)
	}
	twoEdits := strings.NewReplacer(`zone: "" # TODO`, "zone: UTC #", `(CCU)": ward # TODO`, `(CCU)": icu #`)
	save(t, filepath.Join(dir, "mapping.yaml"), twoEdits.Replace(draft))

	run("events.csv", "convert", "--mapping", "mapping.yaml", export)
	_, progress := run("card.txt", "train", "--quick", "--panel", "age,creatinine,lactate", "--mapping", "mapping.yaml", "--out", "model.json", export)
	if !regexp.MustCompile(`(?s)Stays +275,.*alive 260, died 15.*creatinine +2323 +100%`).MatchString(progress) {
		t.Errorf("training gives no summary of what it read:\n%s", progress)
	}
	if forecasts, _ := run("forecasts.csv", "predict", "--model", "model.json", "--at", "48h", "events.csv"); strings.Count(forecasts, "\n") < 200 {
		t.Errorf("too few forecasts:\n%s", forecasts)
	}

	got := readFacts(t, filepath.Join(dir, "events.csv"))
	lacking, codes := map[string]int{}, map[string]bool{}
	for fact, e := range readFacts(t, testenv.Shared(t, "data/cohorts/mimic-train.csv.gz"), testenv.Shared(t, "data/cohorts/mimic-test.csv.gz")) {
		if _, ok := got[fact]; !ok {
			lacking[string(e.Kind)+" "+e.Code]++
		}
		codes[e.Code] = true
		delete(got, fact)
	}
	extra := map[string]int{}
	for _, e := range got {
		extra[fmt.Sprint(e.Kind, " of a variable that the cohort has: ", codes[e.Code])]++
	}
	if diff := cmp.Diff(map[string]int{
		"observation of a variable that the cohort has: false": 1826,
		"observation of a variable that the cohort has: true":  955, // under other codes, or from a second specimen
		"drug of a variable that the cohort has: true":         6,
	}, extra); diff != "" {
		t.Errorf("the events that the cohort lacks, -want +got:\n%s", diff)
	}
	// The cohort takes the gases of venous blood for arterial ones.
	if diff := cmp.Diff(map[string]int{"observation ph": 189, "observation pao2": 138, "observation paco2": 138}, lacking); diff != "" {
		t.Errorf("the events that only the cohort has, -want +got:\n%s", diff)
	}
}

func save(t *testing.T, path, text string) {
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

// readFacts returns events by all that they say but the names of their wards, and without the cohort's prefix to ids.
func readFacts(t *testing.T, paths ...string) map[string]clinical.Event {
	var read ingest.Batch
	if err := new(ingest.Reader).ReadFiles(t.Context(), paths, &read); err != nil {
		t.Fatal(err)
	}
	facts := map[string]clinical.Event{}
	for _, e := range read.Events {
		facts[fmt.Sprint(e.Time.Unix(), strings.TrimPrefix(e.Patient, "m"), "/", strings.TrimPrefix(e.Stay, "m"), e.Kind, e.Code, e.Value, e.Level)] = e
	}
	return facts
}
