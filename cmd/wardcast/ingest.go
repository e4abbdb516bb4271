package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/wardcast/wardcast/ingest"
	"github.com/wardcast/wardcast/ingest/send"
	"github.com/wardcast/wardcast/internal/client"
)

type ingestCommands struct {
	Convert convertCommand `cmd:"" help:"Print any supported input as event CSV, in catalogue names and units."`
	Send    sendCommand    `cmd:"" help:"Send files to a running service, and wait until all is processed."`
	Export  exportCommand  `cmd:"" help:"Print a running service's stored events in force, for train or for analysis."`
	Rejects rejectCommands `cmd:"" help:"List what a running service has set aside, or have it read that again."`
}

type convertCommand struct {
	inputs
	JSON    bool `xor:"output" help:"Print JSON Lines."`
	Suggest bool `xor:"output" help:"Print a draft of a mapping for the files."`

	AllCodes bool `help:"With --suggest, list every code, not only those it can place and the commonest of the rest."`
}

func (c *convertCommand) Run(ctx context.Context) error {
	reader, err := c.reader()
	if err != nil {
		return err
	}
	if c.Suggest {
		draft, err := reader.Suggest(ctx, c.Files, c.AllCodes)
		fmt.Print(draft)
		return err
	}
	format := ingest.Table
	if c.JSON {
		format = ingest.JSONLines
	}
	c.summary = new(ingest.Summary)
	out := ingest.NewWriter(os.Stdout, format)
	return errors.Join(c.each(ctx, out.Event), out.Flush())
}

type sendCommand struct {
	client.Client
	inputs
	Source string `placeholder:"NAME" help:"The sender whose mapping the service applies. Default: the file's name."`
}

func (c *sendCommand) Run(ctx context.Context) error {
	reader, err := c.reader()
	if err != nil {
		return err
	}
	reader.MarkUnusable = true
	sender := send.Sender{Client: c.Client, Reader: reader, Report: &c.report, Source: c.Source, Local: c.Mapping+c.Zone+c.Config != ""}
	err = sender.Files(ctx, c.Files)
	c.report.Summarize()
	fmt.Println("accepted", sender.Accepted, "events")
	return err
}
