package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/forecast/starter"
	"github.com/wardcast/wardcast/study/predict"
)

type forecastCommands struct {
	Train   trainCommand   `cmd:"" help:"Learn a model from past stays."`
	Predict predictCommand `cmd:"" help:"Forecast each open stay."`
	Explain explainCommand `cmd:"" help:"Say what a stay's risk rests on, what changed, and which test would tell most."`
	WhatIf  whatIfCommand  `cmd:"" help:"Forecast a stay with supposed observations or drugs: an association, not a treatment effect."`
}

// asking holds the flags of every command that asks a model about the stays in files.
type asking struct {
	inputs
	Model string         `required:"" placeholder:"FILE" help:"A model from train, or starter."`
	At    *clinical.Span `placeholder:"SPAN" help:"How long after its admission to take a stay, such as 48h or 2d. By default, at its last event."`
}

func (a *asking) load(ctx context.Context) (*forecast.Model, []*clinical.Chart, error) {
	model, err := starter.Open(a.Model)
	if err != nil {
		return nil, nil, err
	}
	cohort, err := a.cohort(ctx)
	if err != nil {
		return nil, nil, err
	}
	return model, cohort.Charts(), nil
}

type predictCommand struct {
	asking
	Every *clinical.Span `placeholder:"SPAN" help:"Print a row for each stay at each such step after its admission, such as 1h, up to its last event."`
	JSON  bool           `help:"Print JSON Lines, with the chances of each place for 28 days and the next four slices of indicators and drugs."`
}

func (c *predictCommand) Run(ctx context.Context) error {
	switch {
	case c.Every != nil && c.At != nil:
		return errors.New("give --at or --every, not both")
	case c.Every != nil && c.Every.Duration() < time.Minute:
		return errors.New("--every takes a step of a minute or more")
	}
	model, charts, err := c.load(ctx)
	if err != nil {
		return err
	}
	questions := predict.Questions(charts, c.At)
	if c.Every != nil {
		questions = predict.Steps(charts, c.Every.Duration())
	} else if len(questions) == 0 && len(charts) > 0 && c.At == nil {
		fmt.Fprintf(os.Stderr, "All %d stays have ended. To forecast them as they once stood, add --at 48h.\n", len(charts))
	}
	if rates := model.Card.BaseRates; len(rates) > 0 {
		fmt.Fprintf(os.Stderr, "Base rates, for want of outcomes to learn from: %s.\n", strings.Join(rates, ", "))
	}
	if c.JSON {
		return predict.JSONLines(ctx, os.Stdout, model, questions)
	}
	return predict.Table(ctx, os.Stdout, model, questions)
}

// askingOne adds the flags of a command about one stay.
type askingOne struct {
	asking
	Stay string `placeholder:"ID" help:"The stay, if the files hold more than one."`
	JSON bool   `help:"Print JSON."`
}

func (a *askingOne) track(ctx context.Context) (*forecast.Tracker, predict.Question, error) {
	model, charts, err := a.load(ctx)
	if err != nil {
		return nil, predict.Question{}, err
	}
	question, err := predict.QuestionOf(charts, a.Stay, a.At)
	return model.Track(question.Chart), question, err
}

func (*askingOne) printJSON(answer any) error {
	return json.MarshalEncode(jsontext.NewEncoder(os.Stdout, jsontext.WithIndent("  ")), answer, json.Deterministic(true))
}

type explainCommand struct{ askingOne }

func (c *explainCommand) Run(ctx context.Context) error {
	tracker, question, err := c.track(ctx)
	if err != nil {
		return err
	}
	if c.JSON {
		return c.printJSON(tracker.Explain(question.At))
	}
	return predict.Explanation(os.Stdout, question.Chart.Stay, tracker.Explain(question.At), c.units)
}

type whatIfCommand struct {
	askingOne
	Set  []string `sep:"none" placeholder:"CODE=VALUE" help:"An observation to suppose, such as spo2=88 or 'creatinine=200 umol/L'. May be repeated."`
	Give []string `placeholder:"DRUG" help:"Drugs to suppose given."`
}

func (c *whatIfCommand) Run(ctx context.Context) error {
	if len(c.Set)+len(c.Give) == 0 {
		return errors.New("suppose something with --set CODE=VALUE or --give DRUG")
	}
	tracker, question, err := c.track(ctx)
	if err != nil {
		return err
	}
	reader, err := c.reader()
	if err != nil {
		return err
	}
	events, err := question.Suppose(reader.Catalogue, c.Set, c.Give)
	if err != nil {
		return err
	}
	both, err := tracker.WhatIf(question.At, events)
	if err != nil {
		return err
	}
	if c.JSON {
		return c.printJSON(both)
	}
	return predict.WhatIf(os.Stdout, both)
}
