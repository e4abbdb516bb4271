package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/clinical/simulate"
	"github.com/wardcast/wardcast/ingest"
)

type simulateCommands struct {
	Simulate simulateCommand `cmd:"" help:"Write the events of a simulated hospital."`
}

type simulateCommand struct {
	Out   string    `short:"o" placeholder:"FILE" type:"path" help:"Where to write: JSON Lines if it ends in .jsonl or .ndjson, and otherwise CSV. Standard output by default."`
	Beds  int       `default:"120" help:"The hospital's size, from 5 to 200000."`
	Days  int       `default:"60" help:"How many days to simulate, up to 3650."`
	Start time.Time `format:"2006-01-02" placeholder:"DATE" help:"The first day, such as 2026-01-05. By default the last day is yesterday, in UTC."`
	Seed  uint64    `default:"1" help:"The same seed and start give the same events."`
	Full  bool      `help:"Begin with most beds taken, rather than none."`
}

func (c *simulateCommand) Run(ctx context.Context) (err error) {
	if c.Days < 1 || c.Days > 3650 {
		return fmt.Errorf("--days must be from 1 to 3650, not %d", c.Days)
	}
	start := cmp.Or(c.Start, time.Now().UTC().Truncate(clinical.Day).AddDate(0, 0, -c.Days))
	hospital, err := simulate.New(simulate.Options{Seed: c.Seed, Beds: c.Beds, Start: start, Full: c.Full})
	if err != nil {
		return err
	}

	out := os.Stdout
	if c.Out != "" {
		if out, err = os.Create(c.Out); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, out.Close()) }()
	}
	writer := ingest.NewWriter(out, ingest.FormatOfPath(c.Out))
	for event := range hospital.Until(start.AddDate(0, 0, c.Days)) {
		if ctx.Err() != nil {
			break
		}
		writer.Event(event)
	}
	return errors.Join(writer.Flush(), ctx.Err())
}
