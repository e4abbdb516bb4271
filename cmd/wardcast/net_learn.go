package main

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/wardcast/wardcast/dbn"
	"github.com/wardcast/wardcast/dbn/fit"
	"github.com/wardcast/wardcast/dbn/netfile"
	"github.com/wardcast/wardcast/dbn/structure"
	"github.com/wardcast/wardcast/study/nettable"
)

// netData is the table that a network is learned from, and how its parameters are fitted.
type netData struct {
	Data string `arg:"" help:"A table with a column for each variable; an empty cell is a gap."`
	netRows
	Discrete   []string          `placeholder:"COLUMN" help:"Columns of numbers that are categories."`
	Continuous []string          `placeholder:"COLUMN" help:"Columns of few distinct numbers that are measurements."`
	Bins       map[string]string `placeholder:"COLUMN=BINS" help:"Cut a column into equal counts (crp=4) or at limits (age=40..60..80); * is every continuous column."`
	Impute     bool              `help:"Fill the gaps by chained equations (MICE), in place of EM."`
	Prior      float64           `default:"1" help:"Imaginary count in each cell of a table; 0 is maximum likelihood."`
	Iterations int               `placeholder:"N" help:"Most rounds of EM."`
	Seed       uint64            `default:"1" help:"Seed of all that is random."`
	Out        string            `placeholder:"FILE" help:"Save the fitted network as .bif, .xdsl, .json or .dot."`
}

// Validate is kong's hook. It refuses a bad name for the result before the work starts.
func (d *netData) Validate() (err error) {
	if d.Out != "" {
		_, err = netfile.FormatOf(d.Out)
	}
	return err
}

func (d *netData) reader() nettable.Reader {
	r := d.netRows.reader()
	cut := slices.DeleteFunc(slices.Sorted(maps.Keys(d.Bins)), func(name string) bool { return name == "*" })
	r.Discrete, r.Continuous = d.Discrete, slices.Concat(d.Continuous, cut)
	return r
}

// prepare imputes and cuts the table, if that is asked for.
func (d *netData) prepare(ctx context.Context, t *dbn.Table) (_ *dbn.Table, err error) {
	if d.Impute {
		if t, err = fit.Impute(ctx, t, fit.ImputeOptions{Seed: d.Seed}); err != nil {
			return nil, err
		}
	}
	return t, nettable.Cut(t, d.Bins)
}

func (d *netData) fitOptions() fit.Options {
	return fit.Options{Prior: d.Prior, Iterations: d.Iterations, Seed: d.Seed}
}

type netLearnCommand struct {
	netData
	Method     structure.Method `default:"hill-climbing" help:"One of hill-climbing, k2, chow-liu, pc."`
	Score      structure.Score  `default:"bic" help:"One of bic, aic, bdeu, k2."`
	SampleSize float64          `default:"1" help:"BDeu's equivalent sample size."`
	Alpha      float64          `default:"0.01" help:"Level of PC's tests."`
	Tabu       int              `placeholder:"N" help:"Steps to take beyond a peak, never back to a recent graph."`
	Restarts   int              `placeholder:"N" help:"Times to disturb the best graph and climb again."`
	Target     string           `placeholder:"COLUMN" help:"Keep the restart that best predicts this column in held-out rows."`
	Folds      int              `placeholder:"N" help:"Folds for --target, in place of leaving out one row at a time."`
	Require    string           `placeholder:"FILE" help:"A table of arcs (from,to) that must be present."`
	Forbid     string           `placeholder:"FILE" help:"A table of arcs that must be absent."`
	Tier       []string         `sep:"none" placeholder:"A,B" help:"Columns of one tier; repeat it. No arc leads to an earlier tier."`
	MaxParents int              `placeholder:"N" help:"Most parents of a node."`
	Bootstrap  int              `placeholder:"N" help:"Print each arc's strength and direction over this many resamples."`
	Sequence   string           `placeholder:"COLUMN" help:"Learn a dynamic network: rows with the same value here are the steps of one sequence."`
}

func (c *netLearnCommand) Run(ctx context.Context) error {
	if c.Bootstrap != 0 && (c.Out != "" || c.Sequence != "") {
		return errors.New("--bootstrap goes with neither --out nor --sequence")
	}
	reader := c.reader()
	reader.Sequence = c.Sequence
	table, err := reader.Read(ctx, c.Data)
	if err == nil {
		table, err = c.prepare(ctx, table)
	}
	if err != nil {
		return err
	}
	if c.Method == structure.HillClimbing || c.Method == structure.PC { // so that ties do not depend on the order of the file's columns
		slices.SortFunc(table.Columns, func(a, b dbn.Column) int { return strings.Compare(a.Name, b.Name) })
	}
	options, err := c.options(table)
	switch {
	case err != nil:
		return err
	case c.Sequence != "":
		return c.learnDynamic(ctx, table, options)
	case c.Bootstrap == 0:
		return c.learnStatic(ctx, table, options)
	}
	confidences, err := structure.Bootstrap(ctx, table, c.Bootstrap, options)
	if err != nil {
		return err
	}
	return nettable.WriteConfidences(os.Stdout, confidences)
}

func (c *netLearnCommand) options(t *dbn.Table) (o structure.Options, err error) {
	o = structure.Options{
		Method: c.Method, Score: c.Score, SampleSize: c.SampleSize, Alpha: c.Alpha, Tabu: c.Tabu, Restarts: c.Restarts,
		Target: nettable.Spelled(t, c.Target)[0], Folds: c.Folds, MaxParents: c.MaxParents, Fit: c.fitOptions(),
	}
	for _, tier := range c.Tier {
		o.Tiers = append(o.Tiers, nettable.Spelled(t, strings.Split(tier, ",")...))
	}
	if o.Required, err = nettable.ReadArcs(c.Require); err == nil {
		o.Forbidden, err = nettable.ReadArcs(c.Forbid)
	}
	nettable.Respell(t, o.Required)
	nettable.Respell(t, o.Forbidden)
	return o, err
}

func (c *netLearnCommand) learnStatic(ctx context.Context, t *dbn.Table, o structure.Options) error {
	g, err := structure.Learn(ctx, t, o)
	if err != nil {
		return err
	}
	if err := nettable.WriteArcs(os.Stdout, g.Arcs(t.Variables()), false); err != nil || c.Out == "" {
		return err
	}
	net, err := fit.Network(ctx, t, g, o.Fit)
	if err != nil {
		return err
	}
	return netfile.Save(c.Out, net)
}

func (c *netLearnCommand) learnDynamic(ctx context.Context, t *dbn.Table, o structure.Options) error {
	template, err := structure.Dynamic(ctx, t, o)
	if err != nil {
		return err
	}
	if err := nettable.WriteArcs(os.Stdout, template.Arcs(), true); err != nil || c.Out == "" {
		return err
	}
	return netfile.SaveTemplate(c.Out, template)
}

type netFitCommand struct {
	Structure string `arg:"" help:"A network, whose variables and arcs are kept, or a table of arcs (from,to)."`
	netData
	Hidden map[string]int `placeholder:"NODE=STATES" help:"A node of the arcs that has no column, with its number of states; 0 if continuous."`
}

func (c *netFitCommand) Run(ctx context.Context) error {
	design, err := nettable.LoadDesign(c.Structure)
	if err != nil {
		return err
	}
	design.Hidden = c.Hidden
	table, g, err := design.Read(ctx, c.reader(), c.Data)
	if err == nil {
		table, err = c.prepare(ctx, table)
	}
	if err != nil {
		return err
	}
	net, err := fit.Network(ctx, table, g, c.fitOptions())
	switch {
	case err != nil:
		return err
	case c.Out != "":
		return netfile.Save(c.Out, net)
	case net.Discrete():
		return netfile.Write(os.Stdout, net, netfile.BIF)
	}
	return netfile.Write(os.Stdout, net, netfile.JSON)
}
