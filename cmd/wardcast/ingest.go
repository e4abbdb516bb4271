package main

import (
	"context"
	"errors"
	"os"

	"github.com/wardcast/wardcast/ingest"
)

type ingestCommands struct {
	Convert convertCommand `cmd:"" help:"Print any supported input as event CSV, in catalogue names and units."`
}

type convertCommand struct {
	inputs
	JSON bool `help:"Print JSON Lines."`
}

func (c *convertCommand) Run(ctx context.Context) error {
	format := ingest.Table
	if c.JSON {
		format = ingest.JSONLines
	}
	out := ingest.NewWriter(os.Stdout, format)
	err := c.each(ctx, out.Event)
	return errors.Join(err, out.Flush())
}
