package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/wardcast/wardcast/dashboards/api"
	"github.com/wardcast/wardcast/forecast/starter"
	"github.com/wardcast/wardcast/internal/client"
	"github.com/wardcast/wardcast/monitor"
	"github.com/wardcast/wardcast/study/compare"
)

type modelCommands struct {
	Compare   modelCompareCommand   `cmd:"" default:"withargs" help:"Set the candidate beside the model in force and NEWS2, and say whether to promote it. This is the default."`
	Show      modelShowCommand      `cmd:"" help:"Print the card of the model in force, as JSON."`
	Drift     modelDriftCommand     `cmd:"" help:"Print how live inputs and alerts compare with training, as JSON."`
	Scorecard modelScorecardCommand `cmd:"" help:"Print how live forecasts compare with outcomes, as JSON."`
	Try       modelTryCommand       `cmd:"" help:"Run a model silently beside the one in force, as the candidate."`
	Adapt     modelAdaptCommand     `cmd:"" help:"Have the service adapt a new candidate from its store now."`
	Dismiss   modelDismissCommand   `cmd:"" help:"Stop the candidate."`
	Promote   modelPromoteCommand   `cmd:"" help:"Let a model page, once it has passed the gate on this hospital's outcomes."`
	Load      modelLoadCommand      `cmd:"" help:"Put a model in force. Stays and alerts carry on."`
	Unload    modelUnloadCommand    `cmd:"" help:"Run without a model, and so without forecasts."`
	Rollback  modelRollbackCommand  `cmd:"" help:"Return to the model before, in the role that it had. It goes back one step only."`
}

type modelCompareCommand struct {
	client.Client
	JSON bool `help:"Print JSON."`
}

func (c *modelCompareCommand) Run(ctx context.Context) error {
	if c.JSON {
		return printAnswer(ctx, c.Client, "/model/standing")
	}
	var s compare.Standing
	if err := c.Get(ctx, "/model/standing", &s); err != nil {
		return err
	}
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	if s.Behind {
		fmt.Fprintln(out, "The store is behind, so the evidence lacks some of what was sent. Look again when it has caught up.")
	}
	if s.InForce == nil {
		fmt.Fprintln(out, "No model is in force.")
	} else {
		fmt.Fprintf(out, "Model %s is in force, as %s.\n", s.InForce.Name(), s.InForce.Role)
	}
	if s.Candidate == nil {
		fmt.Fprintln(out, "There is no candidate.")
	}
	for _, advice := range s.Advice {
		fmt.Fprintln(out, advice)
	}
	if s.Proposed != "" {
		fmt.Fprintln(out, "To let it page: wardcast model promote", s.Proposed)
	}
	if !s.NextLook.IsZero() {
		fmt.Fprintf(out, "The next look is at %s.\n", s.NextLook.Format(time.RFC3339))
	}
	for _, table := range s.Tables() {
		fmt.Fprintf(out, "\n%s: %s; with 95%% intervals\n\t%s\tHeld to\n", table.Title, table.Scope(), strings.Join(table.Heads, "\t"))
		for _, row := range table.Rows() {
			fmt.Fprint(out, row.Name)
			for _, figure := range row.Figures {
				fmt.Fprint(out, "\t", strings.TrimSuffix(figure.Text+"; "+figure.Count, "; "))
			}
			fmt.Fprintf(out, "\t%s\n", row.Limit)
		}
	}
	fmt.Fprintln(out)
	for _, step := range s.Journal {
		fmt.Fprintf(out, "Day %d\t%s\t%s\t%s\t%s\n", step.Day, step.Time.Format(time.DateOnly), step.What, step.Model, step.Detail)
	}
	return out.Flush()
}

type modelTryCommand struct {
	client.Client
	File string `arg:"" help:"A model from wardcast train, or starter."`
}

func (c *modelTryCommand) Run(ctx context.Context) error {
	file, err := starter.ReadFile(c.File)
	if err != nil {
		return err
	}
	if err := c.Do(ctx, http.MethodPut, "/model/candidate", "application/octet-stream", file, nil); err != nil {
		return err
	}
	fmt.Println("It runs silently as the candidate. See wardcast model.")
	return nil
}

type modelAdaptCommand struct{ client.Client }

func (c *modelAdaptCommand) Run(ctx context.Context) error {
	if err := c.Post(ctx, "/model/adapt", nil, nil); err != nil {
		return err
	}
	fmt.Println("The service is adapting a candidate, which may take some minutes. See wardcast model.")
	return nil
}

type modelDismissCommand struct{ client.Client }

func (c *modelDismissCommand) Run(ctx context.Context) error {
	return c.Do(ctx, http.MethodDelete, "/model/candidate", "", nil, nil)
}

type modelPromoteCommand struct {
	client.Client
	ID    string `arg:"" optional:"" help:"The model, as wardcast model names it. The default is the one that is proposed."`
	Early bool   `help:"Do not wait for the evidence on a candidate that passed its own validation."`
}

func (c *modelPromoteCommand) Run(ctx context.Context) error {
	if c.ID == "" {
		var s compare.Standing
		if err := c.Get(ctx, "/model/standing", &s); err != nil {
			return err
		}
		c.ID = s.Proposed
		if c.Early && s.Candidate != nil {
			c.ID = s.Candidate.ID
		}
		if c.ID == "" {
			return errors.New(strings.Join(append([]string{"no model is proposed."}, s.Advice...), " "))
		}
	}
	var model api.Model
	if err := c.Post(ctx, "/model/promote", api.Promotion{Model: c.ID, Early: c.Early}, &model); err != nil {
		return err
	}
	fmt.Printf("Model %s is in force, and may page. To undo that: wardcast model rollback\n", model.ID)
	return nil
}

type modelShowCommand struct{ client.Client }

func (c *modelShowCommand) Run(ctx context.Context) error {
	return printAnswer(ctx, c.Client, "/model")
}

type modelDriftCommand struct{ client.Client }

func (c *modelDriftCommand) Run(ctx context.Context) error {
	return printAnswer(ctx, c.Client, "/model/drift")
}

type modelScorecardCommand struct{ client.Client }

func (c *modelScorecardCommand) Run(ctx context.Context) error {
	return printAnswer(ctx, c.Client, "/model/scorecard")
}

type modelLoadCommand struct {
	client.Client
	File string `arg:"" help:"A model from wardcast train."`
}

func (c *modelLoadCommand) Run(ctx context.Context) error {
	file, err := starter.ReadFile(c.File)
	if err != nil {
		return err
	}
	return changeModel(ctx, c.Client, http.MethodPut, "/model", file)
}

type modelUnloadCommand struct{ client.Client }

func (c *modelUnloadCommand) Run(ctx context.Context) error {
	return c.Do(ctx, http.MethodDelete, "/model", "", nil, nil)
}

type modelRollbackCommand struct{ client.Client }

func (c *modelRollbackCommand) Run(ctx context.Context) error {
	return changeModel(ctx, c.Client, http.MethodPost, "/model/rollback", nil)
}

func changeModel(ctx context.Context, service client.Client, method, path string, file []byte) error {
	var model api.Model
	if err := service.Do(ctx, method, path, "application/octet-stream", file, &model); err != nil {
		return err
	}
	fmt.Printf("Model %s is in force.\n", model.ID)
	switch model.Role {
	case monitor.Paging:
		fmt.Println("Its alerts may page from now on.")
	case monitor.Unchecked:
		fmt.Println("It is not yet checked on this hospital's patients, so it pages nobody until it is promoted.")
	default:
		fmt.Printf("It runs in shadow, so its alerts page nobody: %s\n", cmp.Or(model.Card.Validation.Reason, "see wardcast model drift"))
	}
	return nil
}
