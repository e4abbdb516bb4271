package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"golang.org/x/term"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/alerts/console"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/internal/client"
	"github.com/wardcast/wardcast/service/config"
)

type alertCommands struct {
	Alerts struct {
		Watch   alertsWatchCommand   `cmd:"" help:"Print the unresolved alerts, and then each change."`
		List    alertsListCommand    `cmd:"" help:"List alerts, newest first."`
		Ack     alertsAckCommand     `cmd:"" help:"Take ownership of alerts."`
		Snooze  alertsSnoozeCommand  `cmd:"" help:"Take alerts, and be paged again later if they still stand."`
		Resolve alertsResolveCommand `cmd:"" help:"Close alerts."`
		Undo    alertsUndoCommand    `cmd:"" help:"Take back the last answer to alerts, so that they escalate again."`
		Review  alertsReviewCommand  `cmd:"" help:"Record what a review found and did."`
		Raise   alertsRaiseCommand   `cmd:"" help:"Raise an alert about a stay on concern alone."`
		Test    alertsTestCommand    `cmd:"" help:"Send a test page, and report each channel that it reaches."`
	} `cmd:"" help:"Watch and answer a running service's alerts."`
	Report   reportCommand   `cmd:"" help:"Report by ward and week on observations, alerts, answers and outcomes."`
	Rehearse rehearseCommand `cmd:"" help:"Replay history through the alert rules: pages, sensitivity, precision and lead time."`
	Config   struct {
		Check  configCheckCommand  `cmd:"" help:"Check a configuration as serve would, and show who is paged."`
		Reload configReloadCommand `cmd:"" help:"Have a running service read its configuration again, unless that is wrong."`
	} `cmd:"" help:"Check a configuration file, or put it in force."`
}

type consoleFlags struct {
	client.Client
	JSON bool `help:"Print JSON Lines."`
}

func (f consoleFlags) console() console.Console {
	return console.Console{Service: f.Client, Out: os.Stdout, JSON: f.JSON, Bell: !f.JSON && term.IsTerminal(int(os.Stdout.Fd()))}
}

type alertsWatchCommand struct {
	consoleFlags
	Ward string `help:"Only this ward."`
}

func (c *alertsWatchCommand) Run(ctx context.Context) error { return c.console().Watch(ctx, c.Ward) }

type alertsListCommand struct {
	consoleFlags
	Ward     string `help:"Only this ward."`
	Stay     string `help:"Only this stay."`
	Rule     string `help:"Only this rule, such as news2."`
	State    string `help:"Only open, acknowledged or resolved."`
	Priority string `help:"Only low, medium or high."`
	Limit    int    `help:"The most to print." default:"50"`
}

func (c *alertsListCommand) Run(ctx context.Context) error {
	filter := map[string]string{"ward": c.Ward, "stay": c.Stay, "rule": c.Rule, "state": c.State, "priority": c.Priority}
	more, err := c.console().List(ctx, filter, c.Limit)
	if more {
		fmt.Fprintln(os.Stderr, "There are more; raise --limit to see them.")
	}
	return err
}

type actionFlags struct {
	consoleFlags
	IDs      []string `arg:"" name:"id" help:"The alerts."`
	Reason   string   `help:"Why, for the alert's history. A snooze needs one."`
	Revision int      `help:"The revision that you saw. If the alert has changed since, nothing is done."`
}

func (f actionFlags) act(ctx context.Context, action alerts.Action, snooze clinical.Span) error {
	if f.Revision != 0 && len(f.IDs) > 1 {
		return errors.New("--revision belongs to one alert, so name only that")
	}
	var failures []error
	for _, id := range f.IDs {
		action.Alert, action.Reason, action.Revision = id, f.Reason, f.Revision
		failures = append(failures, f.console().Act(ctx, action, snooze.Duration()))
	}
	return errors.Join(failures...)
}

type alertsAckCommand struct{ actionFlags }

func (c *alertsAckCommand) Run(ctx context.Context) error {
	return c.act(ctx, alerts.Action{Kind: alerts.Ack}, 0)
}

type alertsResolveCommand struct{ actionFlags }

func (c *alertsResolveCommand) Run(ctx context.Context) error {
	return c.act(ctx, alerts.Action{Kind: alerts.Resolve}, 0)
}

type alertsUndoCommand struct{ actionFlags }

func (c *alertsUndoCommand) Run(ctx context.Context) error {
	return c.act(ctx, alerts.Action{Kind: alerts.Undo}, 0)
}

type alertsSnoozeCommand struct {
	actionFlags
	For clinical.Span `help:"How long, up to 12h." default:"1h"`
}

func (c *alertsSnoozeCommand) Run(ctx context.Context) error {
	return c.act(ctx, alerts.Action{Kind: alerts.Snooze}, c.For)
}

type alertsReviewCommand struct {
	actionFlags
	Found string   `required:"" help:"deteriorating, unwell, expected, recovered or wrong_reading."`
	Did   []string `required:"" help:"Some of observe, tests, treatment, senior, outreach, higher_care and goals; or nothing."`
}

func (c *alertsReviewCommand) Run(ctx context.Context) error {
	return c.act(ctx, alerts.Action{Kind: alerts.Record, Review: &alerts.BedsideReview{Found: c.Found, Did: c.Did}}, 0)
}

type alertsRaiseCommand struct {
	consoleFlags
	Stay     string          `arg:"" help:"The stay."`
	Reason   string          `required:"" help:"What worries you."`
	Priority alerts.Priority `help:"low, medium or high." enum:"low,medium,high" default:"medium"`
}

func (c *alertsRaiseCommand) Run(ctx context.Context) error {
	return c.console().Raise(ctx, c.Stay, c.Priority, c.Reason)
}

type alertsTestCommand struct {
	client.Client
	Ward     string          `help:"The ward whose routes to try; by default the hospital's."`
	Priority alerts.Priority `help:"low, medium or high." enum:"low,medium,high" default:"high"`
	Step     int             `help:"Try the routes of this many escalations."`
	Wait     clinical.Span   `help:"How long to wait for slow channels." default:"12s"`
}

func (c *alertsTestCommand) Run(ctx context.Context) error {
	to := alerts.Audience{Ward: c.Ward, Priority: c.Priority, Step: c.Step}
	return console.Console{Service: c.Client, Out: os.Stdout}.Test(ctx, to, c.Wait.Duration())
}

type configCheckCommand struct {
	File   string `arg:"" optional:"" help:"The configuration."`
	Config string `placeholder:"FILE" help:"The same, as serve takes it."`
}

func (c *configCheckCommand) Run() error {
	path := cmp.Or(c.File, c.Config)
	if path == "" {
		return errors.New("name the configuration file to check")
	}
	settings, err := config.Check(path)
	if err != nil {
		return err
	}
	fmt.Printf("%s is valid.\n", path)
	return errors.Join(settings.WriteRules(os.Stdout), settings.WriteRoutes(os.Stdout))
}
