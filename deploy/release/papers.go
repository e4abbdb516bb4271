package main

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/google/licensecheck"
)

// gatherPapers reads the manual, and writes the list of dependencies and their licences' texts.
func (r *release) gatherPapers() error {
	for _, name := range []string{"README.md", "CHANGELOG.md", "SECURITY.md", "LICENSE", "deploy/prometheus-rules.yml", "deploy/grafana-dashboard.json"} {
		data, err := os.ReadFile(filepath.Join(root, name))
		if err != nil {
			return err
		}
		r.papers = append(r.papers, file{name: name, mode: 0o644, data: data})
	}
	for _, folder := range []string{"docs", "examples"} {
		files, err := readFolder(filepath.Join(root, folder), folder)
		if err != nil {
			return err
		}
		r.papers = append(r.papers, files...)
	}
	list, notices, err := r.licences()
	if err != nil {
		return err
	}
	r.papers = append(r.papers, file{name: listName, mode: 0o644, data: list}, file{name: noticesName, mode: 0o644, data: notices})
	return errors.Join(r.createWith(listName, list), r.createWith(noticesName, notices))
}

const listName, noticesName = "dependencies.csv", "THIRD-PARTY-NOTICES.txt"

const preface = `wardcast includes the Go standard library and the modules below, under these terms.
Its starter model was learned from public cohorts, whose makers and licences are in docs/learning.md.
`

var licenceName = regexp.MustCompile(`(?i)^(.*-)?(licen[cs]e|copying|notice|patents)([-_.][\w-]*)*$`)

// licences describes every module that is linked into any of the programs. One whose licence is not recognised is an error.
func (r *release) licences() (list, notices []byte, err error) {
	modules, err := r.modules()
	if err != nil {
		return nil, nil, err
	}
	rows, texts := [][]string{{"module", "version", "licences"}}, bytes.NewBufferString(preface)
	for _, m := range modules {
		entries, err := os.ReadDir(m.folder)
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", m.path, err)
		}
		found := map[string]bool{}
		for _, entry := range entries {
			if entry.IsDir() || !licenceName.MatchString(entry.Name()) || filepath.Ext(entry.Name()) == ".go" {
				continue
			}
			text, err := os.ReadFile(filepath.Join(m.folder, entry.Name()))
			if err != nil {
				return nil, nil, err
			}
			fmt.Fprintf(texts, "\n======== %s %s: %s\n\n%s\n", m.path, m.version, entry.Name(), bytes.TrimSpace(text))
			for _, match := range licensecheck.Scan(text).Match {
				found[match.ID] = true
			}
		}
		if len(found) == 0 {
			return nil, nil, fmt.Errorf("no licence is recognised in %s", m.folder)
		}
		rows = append(rows, []string{m.path, m.version, strings.Join(slices.Sorted(maps.Keys(found)), " ")})
	}
	var table bytes.Buffer
	err = csv.NewWriter(&table).WriteAll(rows)
	return table.Bytes(), texts.Bytes(), err
}

type module struct{ path, version, folder string }

func (r *release) modules() ([]module, error) {
	goroot, err := output(nil, "go", "env", "GOROOT")
	if err != nil {
		return nil, err
	}
	linked := map[string]bool{}
	for _, p := range r.programs {
		for _, dep := range p.info.Deps {
			linked[dep.Path] = true
		}
	}
	listing, err := output(nil, "go", append([]string{"list", "-m", "-f", "{{.Path}}\t{{.Version}}\t{{.Dir}}"}, slices.Sorted(maps.Keys(linked))...)...)
	if err != nil {
		return nil, err
	}
	modules := []module{{"std", r.programs[0].info.GoVersion, goroot}}
	for line := range strings.SplitSeq(listing, "\n") {
		fields := append(strings.Split(line, "\t"), "")
		modules = append(modules, module{fields[0], fields[1], fields[2]})
	}
	return modules, nil
}
