package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/dbn"
	"github.com/wardcast/wardcast/dbn/infer"
	"github.com/wardcast/wardcast/dbn/netfile"
	"github.com/wardcast/wardcast/ingest"
	"github.com/wardcast/wardcast/study/nettable"
)

type netCommands struct {
	Net struct {
		Learn  netLearnCommand  `cmd:"" help:"Learn a network's structure from a table, and print its arcs."`
		Fit    netFitCommand    `cmd:"" help:"Fit the parameters of a given structure to a table."`
		Query  netQueryCommand  `cmd:"" help:"Print every marginal for each row of evidence."`
		Sample netSampleCommand `cmd:"" help:"Print random rows from a network."`
		Show   netShowCommand   `cmd:"" help:"Describe, draw or convert a network."`
	} `cmd:"" help:"Learn and query Bayesian networks."`
}

// netFile is the argument of a command that reads a network.
type netFile struct {
	Network string `arg:"" help:"A network as BIF, XDSL or JSON."`
	Slices  int    `placeholder:"N" help:"Unroll a dynamic network into this many slices."`
}

func (f netFile) load() (*dbn.Network, error) {
	if f.Slices == 0 {
		net, err := netfile.Load(f.Network)
		if errors.Is(err, dbn.ErrDynamic) {
			err = fmt.Errorf("%w: unroll it with --slices", err)
		}
		return net, err
	}
	template, err := netfile.LoadTemplate(f.Network)
	if err != nil {
		return nil, err
	}
	return template.Unroll(f.Slices)
}

// netRows are the flags of a command that reads a table. It does its work on
// the rows that can be used, and then fails if any could not.
type netRows struct {
	Ignore  []string `placeholder:"COLUMN" help:"Columns to leave out."`
	Missing []string `placeholder:"TEXT" help:"Further spellings of a gap, such as NA among words."`

	AllRejects bool `help:"List every row that cannot be used, not only the first few."`

	report ingest.Report
}

func (r *netRows) reader() nettable.Reader {
	r.report.Out, r.report.All = os.Stderr, r.AllRejects
	return nettable.Reader{
		Ignore: r.Ignore, Missing: r.Missing,
		Note: func(note string) { fmt.Fprintln(os.Stderr, "note:", note) },
		Skip: r.report.Unreadable,
	}
}

// AfterRun is kong's hook.
func (r *netRows) AfterRun() error {
	r.report.Summarize()
	if n := r.report.Count(clinical.Unreadable); n > 0 {
		return fmt.Errorf("rows that could not be used: %d", n)
	}
	return nil
}

type netQueryCommand struct {
	netFile
	Cases string `arg:"" help:"A table with a row for each case; an empty cell is unobserved."`
	netRows
	Target      []string `placeholder:"NODE" help:"Print only these variables."`
	Likelihood  bool     `help:"Add the log likelihood of each row's evidence."`
	Approximate bool     `help:"Sample a discrete network that is too large for exact inference."`
	Samples     int      `default:"20000" help:"Samples for each row that has no exact answer."`
	Seed        uint64   `default:"1" help:"Seed of the samples."`
}

func (c *netQueryCommand) Run(ctx context.Context) error {
	net, err := c.load()
	if err != nil {
		return err
	}
	engine, err := infer.Compile(net, infer.Options{Samples: c.Samples, Seed: c.Seed, Approximate: c.Approximate})
	if errors.Is(err, dbn.ErrTooLarge) && net.Discrete() && !c.Approximate {
		return fmt.Errorf("%s: %w; --approximate samples it", c.Network, err)
	} else if err != nil {
		return err
	}
	query := nettable.Query{Reader: c.reader(), Engine: engine, Targets: c.Target, Likelihood: c.Likelihood}
	return query.Answer(ctx, c.Cases, os.Stdout)
}

type netSampleCommand struct {
	netFile
	Rows int     `short:"n" default:"1000" help:"How many rows."`
	Gaps float64 `placeholder:"SHARE" help:"Leave this share of the cells empty."`
	Seed uint64  `default:"1" help:"Seed of the draws."`
}

func (c *netSampleCommand) Run(ctx context.Context) error {
	if c.Rows < 0 || !(c.Gaps >= 0 && c.Gaps <= 1) {
		return errors.New("--rows cannot be negative, and --gaps must be between 0 and 1")
	}
	net, err := c.load()
	if err != nil {
		return err
	}
	return nettable.Sample(ctx, os.Stdout, net, c.Rows, c.Gaps, c.Seed)
}

type netShowCommand struct {
	netFile
	Format string   `enum:"text,arcs,dot,bif,xdsl,json" default:"text" help:"One of ${enum}."`
	Node   string   `help:"Describe this node: its neighbours, its Markov blanket and what it is independent of."`
	Given  []string `placeholder:"NODE" help:"With --node, the nodes that are known."`
}

func (c *netShowCommand) Run() error {
	if c.Node == "" && c.Given != nil {
		return errors.New("--given needs --node")
	}
	net, err := c.load()
	switch {
	case errors.Is(err, dbn.ErrDynamic) && c.Node == "" && (c.Format == "text" || c.Format == "arcs" || c.Format == "dot"):
		template, err := netfile.LoadTemplate(c.Network)
		if err != nil {
			return err
		}
		return c.outline(template.Next(), true)
	case err != nil:
		return err
	case c.Node != "":
		return nettable.DescribeNode(os.Stdout, net, c.Node, c.Given)
	case c.Format == "text" || c.Format == "arcs":
		return c.outline(&net.Slice, false)
	}
	return netfile.Write(os.Stdout, net, netfile.Format(c.Format))
}

func (c *netShowCommand) outline(s *dbn.Slice, dynamic bool) error {
	switch c.Format {
	case "arcs":
		return nettable.WriteArcs(os.Stdout, s.Arcs(), dynamic)
	case "dot":
		return netfile.WriteDOT(os.Stdout, s)
	}
	return nettable.Describe(os.Stdout, s)
}
