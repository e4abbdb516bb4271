package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/dbn/netfile"
	"github.com/wardcast/wardcast/dbn/structure"
	"github.com/wardcast/wardcast/forecast/starter"
	"github.com/wardcast/wardcast/forecast/train"
	"github.com/wardcast/wardcast/ingest"
	"github.com/wardcast/wardcast/study"
	"github.com/wardcast/wardcast/study/nettable"
	"github.com/wardcast/wardcast/study/predict"
)

type trainCommand struct {
	inputs
	Out           string         `short:"o" required:"" placeholder:"FILE" help:"Where to write the model."`
	From          string         `placeholder:"MODEL" help:"Adapt this model, or starter, to the stays. Its slice and its network stand."`
	Slice         *clinical.Span `placeholder:"7d" help:"The width of a slice, from 1h to 7d."`
	Seed          uint64         `help:"The same seed and events give the same model."`
	Panel         []string       `placeholder:"CODE" help:"Read only these variables, such as age,ldh,crp."`
	Stage         train.Stage    `default:"hybrid" enum:"hybrid,network,learner" help:"hybrid; or the network alone, or the learner alone."`
	Quick         bool           `help:"Search little, on a sample: for a first look."`
	Deterioration []string       `placeholder:"OUTCOME" help:"Outcomes that count as deterioration too, such as cardiac_arrest."`
	Budget        float64        `default:"3" help:"The pages per 100 patient-days that the default alert threshold allows."`
	Grades        []float64      `placeholder:"0.02,0.1,0.3" help:"The risks of deterioration in 7 days at which severity 2, 3 and 4 begin."`

	Method  structure.Method `group:"Network" default:"hill-climbing" help:"How to learn the arcs: hill-climbing, k2, chow-liu or pc."`
	Score   structure.Score  `group:"Network" default:"bic" help:"What the search maximises: bic, aic, bdeu or k2."`
	Require string           `group:"Network" placeholder:"FILE" help:"A table of arcs (from,to,lag) that must be present."`
	Forbid  string           `group:"Network" placeholder:"FILE" help:"A table of arcs that must be absent."`
	Network string           `group:"Network" placeholder:"FILE" help:"Also write the network alone, as .dot or .json."`
}

func (c *trainCommand) Run(ctx context.Context) error {
	options, err := c.options()
	if err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Dir(c.Out)); err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	c.summary = new(ingest.Summary)
	cohort, err := c.cohort(ctx)
	if err != nil {
		return err
	}
	model, err := study.Train(ctx, cohort.Charts(), options)
	if err != nil {
		return err
	}
	if err := writeWhole(c.Out, model.Save); err != nil {
		return err
	}
	if c.Network != "" {
		if err := netfile.SaveTemplate(c.Network, model.Network()); err != nil {
			return err
		}
	}
	return predict.Card(os.Stdout, model)
}

func (c *trainCommand) options() (o train.Options, err error) {
	o = train.Options{
		Seed: c.Seed, Stage: c.Stage, Variables: c.Panel, Quick: c.Quick, Budget: c.Budget, Deterioration: c.Deterioration,
		Method: c.Method, Score: c.Score, Progress: meter.Share,
	}
	if c.Slice != nil {
		if o.Slice, err = clinical.NewSlicing(c.Slice.Duration()); err != nil {
			return o, err
		}
	}
	if c.From != "" {
		if o.From, err = starter.Open(c.From); err != nil {
			return o, fmt.Errorf("--from: %w", err)
		}
	}
	copy(o.Grades[:], c.Grades)
	if c.Grades != nil && len(c.Grades) != len(o.Grades) {
		return o, fmt.Errorf("--grades takes three chances, not %d", len(c.Grades))
	}
	if o.Required, err = nettable.ReadArcs(c.Require); err != nil {
		return o, err
	}
	if o.Forbidden, err = nettable.ReadArcs(c.Forbid); err != nil {
		return o, err
	}
	reader, err := c.reader()
	if err != nil {
		return o, err
	}
	o.Respell(reader.Catalogue)
	return o, nil
}
