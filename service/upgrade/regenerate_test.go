package upgrade

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/wardcast/wardcast/store/storetest"
)

var releaseSource = flag.String("regenerate", "", "the source folder of the release that -program names; writes testdata anew")

func TestRegenerate(t *testing.T) {
	if *releaseSource == "" {
		t.Skip("see the package's comment")
	}
	models := regenerateFiles(t)
	save := func(name, dir string, r record) {
		write(t, dir, "record.json", must(json.Marshal(r)))
		pack(t, name, dir)
	}

	dir, backup := t.TempDir(), t.TempDir()
	s, r := play(t, dir, models, "")
	run(t, dir, "backup --data data "+filepath.Join(backup, "backup.zip"))
	write(t, backup, "wardcast.yaml", []byte(configuration))
	save("backup", backup, r)
	s.stop(syscall.SIGTERM)
	save("terminated", dir, r)

	dir = t.TempDir()
	s, r = play(t, dir, models, "")
	s.stop(os.Kill)
	save("killed", dir, r)

	dir, dsn := t.TempDir(), storetest.ClickHouse(t).DSN("default")
	s, r = play(t, dir, models, "--clickhouse "+dsn)
	s.stop(syscall.SIGTERM)
	write(t, dir, "tables.gob", saveTables(t, dsn))
	save("clickhouse", dir, r)
}

// regenerateFiles writes the archive of models and configuration, and returns its folder.
func regenerateFiles(t *testing.T) string {
	dir, scratch := t.TempDir(), t.TempDir()
	history, table := filepath.Join(scratch, "history.csv"), filepath.Join(scratch, "table.csv")
	run(t, dir, "simulate --beds 40 --days 60 --start 2020-01-01 --out "+history)
	for _, stage := range []string{"hybrid", "network", "learner"} {
		run(t, dir, "train --quick --panel age,spo2,resp_rate,heart_rate,crp --stage "+stage+" --out "+stage+".json "+history)
	}
	write(t, scratch, "table.csv", run(t, dir, "table --at 48h "+history))
	run(t, dir, "triage fit --method madrid --out madrid.json "+table)
	run(t, dir, "triage fit --method crabns --out crabns.json "+table)
	run(t, dir, "triage fit --method isw --target died --out isw.json "+table)

	run(t, dir, "simulate --beds 12 --days 4 --start 2020-03-01 --seed 2 --full --out events.csv")
	write(t, dir, "cases.csv", run(t, dir, "table events.csv"))
	check(t, os.Mkdir(filepath.Join(dir, "hosp"), 0o700))
	for name, text := range mappedInputs {
		write(t, dir, name, []byte(text))
	}
	check(t, os.CopyFS(filepath.Join(dir, "examples"), os.DirFS(filepath.Join(*releaseSource, "examples"))))
	check(t, os.Mkdir(filepath.Join(dir, "deploy"), 0o700))
	for _, name := range []string{"deploy/wardcast.yml", "deploy/grafana-dashboard.json"} {
		write(t, dir, name, read(*releaseSource, name))
	}
	write(t, dir, "facts.json", must(json.Marshal(surveyFiles(t, dir))))
	pack(t, "files", dir)
	return dir
}
