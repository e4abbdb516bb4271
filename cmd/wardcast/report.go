package main

import (
	"context"
	"net/url"
	"os"
	"strings"

	"github.com/wardcast/wardcast/internal/client"
	"github.com/wardcast/wardcast/internal/segment"
	"github.com/wardcast/wardcast/study/report"
)

type reportCommand struct {
	client.Client
	From           string   `placeholder:"DATE" help:"The first day, in the hospital's zone. By default the report covers eight weeks."`
	Through        string   `placeholder:"DATE" help:"The last day. Today by default."`
	CompareFrom    string   `placeholder:"DATE" help:"The first day of a period to compare with, such as a silent trial."`
	CompareThrough string   `placeholder:"DATE" help:"Its last day."`
	Ward           []string `sep:"none" placeholder:"NAME" help:"Only this ward. Repeat it for more."`
	Priority       string   `enum:"low,medium,high" default:"low" help:"Leave out alerts below this: ${enum}."`
	Format         string   `enum:"text,csv,json,unalerted" default:"text" help:"One of ${enum}. The last is CSV of the deteriorations that had no alert before them."`
}

func (c *reportCommand) Run(ctx context.Context) error {
	query := url.Values{
		"from": {c.From}, "through": {c.Through}, "compare_from": {c.CompareFrom}, "compare_through": {c.CompareThrough},
		"ward": c.Ward, "priority": {c.Priority}, "wait": {"true"},
	}
	if c.Format != "text" {
		query.Set("format", c.Format)
		return c.Get(ctx, "/report?"+query.Encode(), os.Stdout)
	}
	var r report.Report
	if err := c.Get(ctx, "/report?"+query.Encode(), &r); err != nil {
		return err
	}
	return r.WriteText(os.Stdout, func(stay string) string { return strings.TrimRight(c.To, "/") + "/stays/" + segment.Escape(stay) })
}
