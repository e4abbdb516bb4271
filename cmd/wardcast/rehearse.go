package main

import (
	"context"
	"encoding/json"
	"os"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast/starter"
	"github.com/wardcast/wardcast/service/config"
	"github.com/wardcast/wardcast/study/rehearse"
)

type rehearseCommand struct {
	inputs
	Model   string        `placeholder:"FILE" help:"A model, or starter, to rehearse beside NEWS2."`
	Budget  float64       `placeholder:"PAGES" help:"Find the model's threshold for this many pages per 100 patient-days, and rehearse with it."`
	Horizon clinical.Span `default:"24h" help:"How long before a deterioration a page counts as warning of it."`
	At      clinical.Span `default:"48h" help:"How long after admission to compare whom the model and NEWS2 flag."`
	JSON    bool          `help:"Print JSON."`
}

func (c *rehearseCommand) Run(ctx context.Context) error {
	settings, err := config.LoadOffline(c.Config)
	if err != nil {
		return err
	}
	options := rehearse.Options{Rules: settings.Rules, Horizon: c.Horizon.Duration(), At: c.At.Duration(), Budget: c.Budget, Progress: meter.Share}
	if c.Model != "" {
		if options.Model, err = starter.Open(c.Model); err != nil {
			return err
		}
	}
	cohort, err := c.cohort(ctx)
	if err != nil {
		return err
	}
	report, err := rehearse.Run(ctx, cohort.Charts(), options)
	if err != nil {
		return err
	}
	if c.JSON {
		return json.NewEncoder(os.Stdout).Encode(report)
	}
	return report.WriteText(os.Stdout)
}
