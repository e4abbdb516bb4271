package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/forecast/starter"
	"github.com/wardcast/wardcast/forecast/train"
	"github.com/wardcast/wardcast/study/evaluate"
)

type evaluateCommands struct {
	Evaluate evaluateCommand `cmd:"" help:"Report how well forecasts come true: a model's on other stays, or by cross-validation."`
	Compare  compareCommand  `cmd:"" help:"Compare a network for each week, the dynamic network, the learner alone and the hybrid."`
}

// scoring holds the flags of both commands.
type scoring struct {
	inputs
	At    []clinical.Span `placeholder:"SPAN" help:"When after admission to forecast each stay. By default 1d,2d,4d,7d and then twice a week to 28d."`
	JSON  bool            `help:"Print JSON."`
	Draws int             `default:"400" help:"How often the bootstrap resamples the patients."`
	Seed  uint64          `help:"The same seed and events give the same figures."`

	Folds         int      `group:"Training" placeholder:"5" help:"The folds of cross-validation."`
	Panel         []string `group:"Training" placeholder:"CODE" help:"Read only these variables, such as age,ldh,crp."`
	Deterioration []string `group:"Training" placeholder:"OUTCOME" help:"Outcomes that count as deterioration too."`
	Quick         bool     `group:"Training" help:"Search little, on a sample: for a first look."`
}

func (s *scoring) options() (o evaluate.Options, training train.Options, err error) {
	o = evaluate.Options{Landmarks: s.At, Draws: s.Draws, Folds: s.Folds, Seed: s.Seed, Progress: meter.Share}
	training = train.Options{Seed: s.Seed, Quick: s.Quick, Variables: s.Panel, Deterioration: s.Deterioration}
	reader, err := s.reader()
	if err == nil {
		training.Respell(reader.Catalogue)
	}
	return o, training, err
}

// printReport prints a report as text or as JSON.
func printReport(report interface{ WriteText(io.Writer) error }, asJSON bool) error {
	if !asJSON {
		return report.WriteText(os.Stdout)
	}
	out := json.NewEncoder(os.Stdout)
	out.SetIndent("", "  ")
	return out.Encode(report)
}

// writeWhole writes a file only once all its content is ready.
func writeWhole(path string, write func(io.Writer) error) error {
	var content bytes.Buffer
	if err := write(&content); err != nil {
		return err
	}
	return os.WriteFile(path, content.Bytes(), 0o644)
}

type evaluateCommand struct {
	scoring
	Model string        `placeholder:"FILE" help:"A model, or starter, to score on stays that it has not seen. Without one, models are trained and cross-validated."`
	HTML  string        `placeholder:"FILE" help:"Also write the report, with its charts, as one web page."`
	Slice clinical.Span `group:"Training" placeholder:"7d" help:"The width of a slice."`
	Stage train.Stage   `group:"Training" default:"hybrid" enum:"hybrid,network,learner" help:"hybrid; or the network alone, or the learner alone."`
}

func (c *evaluateCommand) Run(ctx context.Context) error {
	if _, err := os.Stat(filepath.Dir(c.HTML)); err != nil {
		return fmt.Errorf("--html: %w", err)
	}
	report, err := c.evaluate(ctx)
	if err != nil {
		return err
	}
	report.Units = c.units
	if c.HTML != "" { // first, since a pager that is closed ends the program
		err = writeWhole(c.HTML, report.WriteHTML)
	}
	return errors.Join(err, printReport(report, c.JSON))
}

func (c *evaluateCommand) evaluate(ctx context.Context) (*evaluate.Report, error) {
	options, training, err := c.options()
	if err != nil {
		return nil, err
	}
	var model *forecast.Model
	switch {
	case c.Model == "" && c.Slice != 0:
		training.Slice, err = clinical.NewSlicing(c.Slice.Duration())
	case c.Model == "":
	case c.Folds != 0 || c.Panel != nil || c.Deterioration != nil || c.Quick || c.Slice != 0 || c.Stage != train.Hybrid:
		err = errors.New("--model is scored as it is; leave it out to cross-validate with --folds, --panel, --deterioration, --quick, --slice or --stage")
	default:
		model, err = starter.Open(c.Model)
	}
	if err != nil {
		return nil, err
	}
	cohort, err := c.cohort(ctx)
	if err != nil {
		return nil, err
	}
	training.Stage = c.Stage
	if model == nil {
		return evaluate.CrossValidate(ctx, cohort.Charts(), training, options)
	}
	return evaluate.HeldOut(ctx, model, cohort.Charts(), options)
}

type compareCommand struct {
	scoring
	Test []string `placeholder:"FILE" help:"Score on these stays, in place of cross-validation."`
}

func (c *compareCommand) Run(ctx context.Context) error {
	options, training, err := c.options()
	if err != nil {
		return err
	}
	cohort, err := c.cohort(ctx)
	if err != nil {
		return err
	}
	var held []*clinical.Chart
	c.Files = c.Test
	if c.Test != nil {
		test, err := c.cohort(ctx)
		if err != nil {
			return err
		}
		held = test.Charts()
		if len(held) == 0 {
			return errors.New("--test holds no stay")
		}
	}
	comparison, err := evaluate.Compare(ctx, cohort.Charts(), held, training, options)
	if err != nil {
		return err
	}
	return printReport(comparison, c.JSON)
}
