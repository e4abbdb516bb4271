// Command starter rebuilds the model that comes with wardcast. The same cohorts give the same file.
package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/alecthomas/kong"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/forecast/train"
	"github.com/wardcast/wardcast/ingest"
	"github.com/wardcast/wardcast/study/predict"
	"github.com/wardcast/wardcast/study/rehearse"
)

// cohorts are those whose licences allow a model of them to be passed on.
var cohorts = []struct{ file, name, makers, licence string }{
	{"physionet", "the PhysioNet Challenge 2012", "Silva et al.", "ODC-By"},
	{"eicu", "the eICU demo 2.0.1", "Pollard, Johnson et al., with hourly values from YAIB (van de Water et al.)", "ODbL"},
	{"mimic", "the MIMIC-IV demo 2.2", "Johnson et al.", "ODbL"},
	{"tongji", "Tongji Hospital's COVID-19 cohort", "Yan et al., Nat Mach Intell 2020; copyright 2020 Huazhong Artificial Intelligence Lab (HAIL)", "MIT"},
	{"sepsis-a", "the PhysioNet Challenge 2019, hospital A", "Reyna et al.", "CC BY 4.0"},
	{"sepsis-b", "the PhysioNet Challenge 2019, hospital B", "Reyna et al.", "CC BY 4.0"},
}

const (
	note      = "Most of its stays were in intensive care, and all that taught it sepsis were. Its figures are of those stays."
	unchecked = "it is not yet checked on this hospital's patients"
)

type build struct {
	Cohorts string `arg:"" type:"existingdir" help:"The folder of the cohorts' NAME-train.csv.gz files."`
	Out     string `default:"forecast/starter/model.json.gz" help:"Where to write the model."`
	Quick   bool   `help:"Search little, on a sample: for a first look."`
}

func main() {
	var b build
	command := kong.Parse(&b)
	command.FatalIfErrorf(b.run(context.Background()))
}

func (b *build) run(ctx context.Context) error {
	var charts [][]*clinical.Chart
	var sources []forecast.Source
	for _, c := range cohorts {
		own, err := read(ctx, filepath.Join(b.Cohorts, c.file+"-train.csv.gz"))
		if err != nil {
			return err
		}
		charts, sources = append(charts, own), append(sources, forecast.Source{Name: c.name, Makers: c.makers, Licence: c.licence, Stays: len(own)})
	}
	progress := func(step string, _ float64) { fmt.Fprintln(os.Stderr, step) }
	pooled, err := train.Pool(ctx, charts, train.Options{Quick: b.Quick, Thresholds: rehearse.Thresholds, Progress: progress})
	if err != nil {
		return err
	}
	card := pooled.Card
	card.Starter, card.Sources, card.Note = true, sources, note
	card.Validation.Passed, card.Validation.Reason = false, unchecked
	for i := range card.Outcomes {
		card.Outcomes[i].Passed, card.Outcomes[i].Reason = false, unchecked
	}
	model, err := forecast.New(card, pooled.Parts())
	if err != nil {
		return err
	}
	if err := write(b.Out, model); err != nil {
		return err
	}
	return predict.Card(os.Stdout, model)
}

type sink struct {
	cohort clinical.Cohort
	ingest.Report
}

func (s *sink) Event(e clinical.Event) { s.cohort.Add(e) }

func read(ctx context.Context, path string) ([]*clinical.Chart, error) {
	s := sink{Report: ingest.Report{Out: os.Stderr}}
	if err := new(ingest.Reader).ReadFiles(ctx, []string{path}, &s); err != nil {
		return nil, err
	}
	s.Summarize()
	return s.cohort.Charts(), s.Err()
}

func write(path string, model *forecast.Model) error {
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestCompression) // fails only for an unknown level
	if err := model.Save(w); err != nil {
		return err
	}
	if err := w.Close(); err != nil {
		return err
	}
	return os.WriteFile(path, packed.Bytes(), 0o644)
}
