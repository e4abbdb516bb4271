// Bench runs the pipeline beside the bare JetStream that it is built on, with
// syncing on, and prints each pair of figures with their ratio.
package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"runtime/pprof"
	"slices"
	"time"

	"github.com/alecthomas/kong"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/forecast/starter"
	"github.com/wardcast/wardcast/ingest"
	"github.com/wardcast/wardcast/internal/client"
)

type bench struct {
	Events     string        `arg:"" help:"Events in order of time, to replay."`
	Model      string        `required:"" placeholder:"FILE" help:"A model from wardcast train, or starter."`
	ClickHouse string        `name:"clickhouse" placeholder:"DSN" help:"Also replay into this ClickHouse database."`
	Candidate  string        `placeholder:"FILE" help:"Also replay with this model as a candidate."`
	Only       []string      `enum:"replay,singles,latency,stays,monitored,processes" default:"replay,singles,latency,stays,monitored" help:"The parts to run."`
	Stays      int           `default:"100000" help:"Open stays to compare with 1,000."`
	Beds       int           `default:"1" help:"Monitored beds."`
	Days       int           `default:"91" help:"Days for which they have been monitored."`
	Watch      time.Duration `default:"5m" help:"For how long their pages are timed. The default takes in a checkpoint."`
	Wardcast   string        `default:"wardcast" placeholder:"FILE" help:"The program that the part processes runs."`
	Profile    string        `placeholder:"FILE" help:"Write a CPU profile."`

	model *forecast.Model
}

func main() {
	slog.SetLogLoggerLevel(slog.LevelWarn)
	var b bench
	command := kong.Parse(&b)
	command.FatalIfErrorf(b.run(context.Background()))
}

func (b *bench) run(ctx context.Context) (err error) {
	if err := os.Setenv(client.TokenVariable, token); err != nil {
		return err
	}
	if b.model, err = starter.Open(b.Model); err != nil {
		return err
	}
	if b.Profile != "" {
		file, err := os.Create(b.Profile)
		if err != nil {
			return err
		}
		defer file.Close()
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	parts := map[string]func(context.Context) error{"replay": b.replay, "singles": b.singles, "latency": b.latency, "stays": b.stays, "monitored": b.monitored, "processes": b.processes}
	for _, name := range b.Only {
		if err := parts[name](ctx); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// messages returns at most limit of the file's events as JSON Lines, so many to a message, and their number.
func (b *bench) messages(ctx context.Context, each, limit int) (messages [][]byte, events int, err error) {
	var batch ingest.Batch
	if err := new(ingest.Reader).ReadFiles(ctx, []string{b.Events}, &batch); err != nil {
		return nil, 0, err
	}
	events = min(limit, len(batch.Events))
	for part := range slices.Chunk(batch.Events[:events], each) {
		messages = append(messages, jsonLines(part...))
	}
	return messages, events, nil
}

func jsonLines(events ...clinical.Event) (lines []byte) {
	for i := range events {
		lines = ingest.AppendJSON(lines, &events[i])
	}
	return lines
}

// report prints a figure beside the one that it is measured against.
func report(what string, figure float64, unit, against string, reference float64) {
	fmt.Printf("%-44s %9.0f %-9s %5.2f × %s (%.0f)\n", what, figure, unit, figure/reference, against, reference)
}
