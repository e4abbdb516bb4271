package main

import (
	"context"
	"errors"
	"io"
	"net/url"
	"os"
	"strconv"

	"golang.org/x/term"

	"github.com/wardcast/wardcast/internal/client"
)

type exportCommand struct {
	client.Client
	Format     string   `enum:"csv,jsonl,parquet" default:"csv" help:"One of ${enum}."`
	Since      string   `placeholder:"DATE" help:"Only stays that lasted until this date or time. Each comes from its admission."`
	Until      string   `placeholder:"DATE" help:"Only what happened before this date or time."`
	Ward       []string `sep:"none" placeholder:"NAME" help:"Only stays that were on this ward. Repeat it for more."`
	ReplaceIDs bool     `name:"replace-ids" help:"Replace the ids of patients and stays, and leave out names and beds."`
	NoNames    bool     `help:"Leave out names."`
}

func (c *exportCommand) Run(ctx context.Context) error {
	var out io.Writer = os.Stdout
	if !term.IsTerminal(int(os.Stdout.Fd())) { // there, progress would break into the rows
		out = meter.Writer("exporting", out)
	} else if c.Format == "parquet" {
		return errors.New("a terminal cannot show Parquet: add > events.parquet")
	}
	query := url.Values{
		"format": {c.Format}, "since": {c.Since}, "until": {c.Until}, "ward": c.Ward,
		"replace_ids": {strconv.FormatBool(c.ReplaceIDs)}, "no_names": {strconv.FormatBool(c.NoNames)},
	}
	return c.Get(ctx, "/export?"+query.Encode(), out)
}
