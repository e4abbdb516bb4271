package main

import (
	"context"
	"os"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/ingest"
	"github.com/wardcast/wardcast/service"
	"github.com/wardcast/wardcast/service/config"
)

// inputs are the arguments and flags of every command that reads events. A
// command that embeds it does its work on what could be read, and then fails if
// anything could not.
type inputs struct {
	Files      []string `arg:"" name:"file" help:"Events as CSV, JSON Lines or Parquet, tables, HL7 v2 or FHIR; plain or gzipped; a folder of them; or - for standard input."`
	Mapping    string   `placeholder:"FILE" help:"YAML that explains the files' columns, codes and units."`
	Config     string   `placeholder:"FILE" help:"The service's configuration, for its variables, mappings and units."`
	Zone       string   `placeholder:"NAME" help:"Zone of times that have no offset, such as Europe/London."`
	AllRejects bool     `help:"List everything that is rejected or set aside, not only the first few."`

	opened *ingest.Reader
	report ingest.Report
	units  clinical.Units // the configuration's, once the reader is open
	// summary, if set, is told of every event, and printed once all are read.
	summary *ingest.Summary
}

// reader returns the Reader that the flags describe. Its Catalogue is never nil.
func (in *inputs) reader() (*ingest.Reader, error) {
	if in.opened != nil {
		return in.opened, nil
	}
	feeds := ingest.Config{Mapping: ingest.Mapping{Zone: in.Zone}}
	if in.Mapping != "" {
		mapping, err := ingest.LoadConfig(in.Mapping)
		if err != nil {
			return nil, err
		}
		feeds = feeds.Over(mapping)
	}
	if in.Config != "" {
		site, err := config.LoadOffline(in.Config)
		if err != nil {
			return nil, err
		}
		feeds, in.units = feeds.Over(site.Feeds), site.Rules.Units
	}
	reader, err := feeds.Reader()
	if err != nil {
		return nil, err
	}
	in.report = ingest.Report{Out: os.Stderr, All: in.AllRejects}
	in.opened, reader.Passed = reader, in.report.Pass
	return reader, nil
}

// each hands every event to take, in the order of the files, and reports the rest on standard error.
func (in *inputs) each(ctx context.Context, take func(clinical.Event)) error {
	reader, err := in.reader()
	if err != nil {
		return err
	}
	defer in.report.Summarize()
	if in.summary != nil {
		defer in.summary.Write(os.Stderr, reader.Catalogue)
	}
	return reader.ReadFiles(ctx, in.Files, &reporting{take, in.summary, &in.report})
}

// cohort gathers the events into each patient's charts.
func (in *inputs) cohort(ctx context.Context) (*clinical.Cohort, error) {
	go service.PaceCollector(ctx)
	var backlog clinical.Backlog
	read := 0
	err := in.each(ctx, func(e clinical.Event) {
		backlog.Add(e)
		read++
		if read%10_000 == 0 {
			meter.Millions("reading", read, "events")
		}
	})
	if err != nil {
		return nil, err
	}
	in.summary = nil // it has been printed, and holds every move
	cohort, err := backlog.Cohort(ctx, func(done float64) { meter.Share("making charts", done) })
	if err != nil {
		return nil, err
	}
	in.report.Unadmitted(cohort)
	return cohort, nil
}

// AfterRun is kong's hook.
func (in *inputs) AfterRun() error { return in.report.Err() }

type reporting struct {
	take    func(clinical.Event)
	summary *ingest.Summary // may be nil
	*ingest.Report
}

func (r *reporting) Event(e clinical.Event) {
	if r.summary != nil {
		r.summary.Add(&e)
	}
	r.take(e)
}
