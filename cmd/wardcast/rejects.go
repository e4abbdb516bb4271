package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/internal/client"
	"github.com/wardcast/wardcast/internal/sheet"
)

type rejectCommands struct {
	List     rejectListCommand     `cmd:"" default:"withargs" help:"Print rejected input as CSV, newest first."`
	Unmapped rejectUnmappedCommand `cmd:"" help:"Print each code that no mapping explains, and how often it came."`
	Replay   rejectReplayCommand   `cmd:"" help:"Have the service read rejected input again, under its present mappings."`
}

type rejectFilter struct {
	client.Client
	ID     string `help:"Only this rejection."`
	Source string `help:"Only from this file or sender."`
	Cause  string `enum:",unreadable,implausible,unmapped" default:"" help:"Only unreadable, implausible or unmapped input."`
	Code   string `help:"Only with this code."`
}

func (f rejectFilter) query() map[string]string {
	return map[string]string{"id": f.ID, "source": f.Source, "cause": f.Cause, "code": f.Code}
}

type rejectListCommand struct {
	rejectFilter
	Limit int  `default:"1000" help:"The most rows to print; 0 for all."`
	Raw   bool `help:"Add a column with the input itself."`
}

func (c *rejectListCommand) Run(ctx context.Context) error {
	out := sheet.NewWriter(os.Stdout)
	write := func(cells ...string) {
		if !c.Raw {
			cells = cells[:len(cells)-1]
		}
		_ = out.Write(cells) // Flush reports it
	}
	write("id", "time", "source", "line", "cause", "code", "reason", "raw")
	query := c.query()
	query["limit"] = "1000"
	for printed := 0; ; {
		var page struct {
			Rejections []clinical.Rejection
			Next       string
		}
		if err := c.Get(ctx, client.Path(query, "rejections"), &page); err != nil {
			return err
		}
		for _, r := range page.Rejections {
			printed++
			if c.Limit > 0 && printed > c.Limit {
				fmt.Fprintln(os.Stderr, "there are more: --limit 0 prints them all")
				return out.Flush()
			}
			write(r.ID, r.Time.Format(time.RFC3339), r.Source, strconv.Itoa(r.Line), string(r.Cause), r.Code, r.Reason, r.Raw)
		}
		query["cursor"] = page.Next
		if page.Next == "" {
			return out.Flush()
		}
	}
}

type rejectUnmappedCommand struct{ client.Client }

func (c *rejectUnmappedCommand) Run(ctx context.Context) error {
	var answer struct {
		Unmapped []struct {
			Source, Code, Last string
			Count              int
		}
	}
	if err := c.Get(ctx, client.Path(nil, "unmapped"), &answer); err != nil {
		return err
	}
	out := sheet.NewWriter(os.Stdout)
	err := out.Write([]string{"source", "code", "count", "last"})
	for _, u := range answer.Unmapped {
		err = out.Write([]string{u.Source, u.Code, strconv.Itoa(u.Count), u.Last})
	}
	return errors.Join(err, out.Flush())
}

type rejectReplayCommand struct{ rejectFilter }

func (c *rejectReplayCommand) Run(ctx context.Context) error {
	var done struct{ Replayed, Cleared, Accepted int }
	if err := c.Post(ctx, client.Path(c.query(), "rejections", "replay"), nil, &done); err != nil {
		return err
	}
	fmt.Printf("replayed %d, cleared %d, accepted %d events\n", done.Replayed, done.Cleared, done.Accepted)
	return nil
}
