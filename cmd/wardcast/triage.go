package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/internal/tabular"
	"github.com/wardcast/wardcast/triage"
	"github.com/wardcast/wardcast/triage/isw"
	"github.com/wardcast/wardcast/triage/mcdm"
	"github.com/wardcast/wardcast/triage/table"
)

type triageCommands struct {
	Table  tableCommand `cmd:"" help:"Print a row for each stay: what was known early in it, and how it ended."`
	Rank   rankCommand  `cmd:"" help:"Rank a table's columns as predictors, and find the smallest panel that predicts well."`
	Triage struct {
		Fit      triageFitCommand      `cmd:"" help:"Fit a triage model to a table."`
		Predict  triagePredictCommand  `cmd:"" help:"Assess one patient from some findings, or each row of a table."`
		Evaluate triageEvaluateCommand `cmd:"" help:"Score a method by cross-validation or on a second table, or a model on a table."`
		Symptoms triageSymptomsCommand `cmd:"" help:"Print a table with a column for each symptom that its free text mentions."`
	} `cmd:"" help:"Assess patients at admission, from whatever is known."`
}

type tableCommand struct {
	inputs
	At    clinical.Span `default:"24h" help:"How long after admission; nothing later is an input."`
	First bool          `help:"Take each variable's first value (the mean of the first two, if within a day), not its latest."`
	Open  bool          `help:"Leave out the stays that had ended by then."`
}

func (c *tableCommand) Run(ctx context.Context) error {
	cohort, err := c.cohort(ctx)
	if err != nil {
		return err
	}
	t := table.FromCharts(cohort.Charts(), table.Snapshot{At: c.At.Duration(), First: c.First, Open: c.Open})
	if t.Len() == 0 {
		return errors.New("there is no stay to put in the table")
	}
	return t.Write(os.Stdout)
}

// tables holds the flag of every command that reads tables of cases.
type tables struct {
	Missing []string `placeholder:"TEXT" help:"Further texts that stand for a missing value, as an empty cell and NA do."`
}

// open reads a table; "-" is standard input, and no path gives nil.
func (f tables) open(path string) (t *table.Table, err error) {
	src := os.Stdin
	switch path {
	case "":
		return nil, nil
	case "-":
		path = "standard input"
	default:
		if src, err = os.Open(path); err != nil {
			return nil, err
		}
		defer src.Close()
	}
	if t, err = table.Read(src, path, f.Missing...); err == nil {
		t.Report(os.Stderr)
	}
	return t, err
}

// fitting holds what every command that learns from a table is told.
type fitting struct {
	tables
	Table    string   `arg:"" help:"Past cases: the output of table, or any CSV or xlsx; - for standard input."`
	Positive string   `placeholder:"VALUE" help:"The target's class of interest, if that is not plain."`
	Features []string `placeholder:"COLUMN" help:"Use only these inputs."`
	Seed     uint64   `help:"The same seed and table give the same result."`
}

func (l fitting) both(test string) (t, second *table.Table, err error) {
	if t, err = l.open(l.Table); err == nil {
		second, err = l.open(test)
	}
	return t, second, err
}

type rankCommand struct {
	fitting
	Target    string  `required:"" placeholder:"COLUMN" help:"The outcome, of two classes."`
	Method    string  `default:"mcdm" enum:"mcdm,isw,svm,entropy,forest" help:"mcdm; or ISW-LM's weights: svm, entropy, forest, or isw for their mean."`
	Format    string  `default:"csv" enum:"csv,text,json,panel" help:"csv for the ranking; text or json for the whole study; panel for the list that train --panel takes."`
	Prefix    bool    `help:"Take the panel from the top of the ranking, as the MCDM paper does, and not stepwise."`
	Most      int     `default:"12" help:"The most inputs in the panel."`
	By        string  `default:"auc" enum:"auc,accuracy" help:"What a panel is judged by: auc or accuracy."`
	Tolerance float64 `default:"0.01" help:"How far a smaller panel may fall short of the best."`
	Splits    int     `default:"100" help:"How often the whole choice is repeated on four fifths of the rows."`
	Test      string  `placeholder:"TABLE" help:"A second table, on which to score the panel."`
}

func (c *rankCommand) Run(ctx context.Context) error {
	t, test, err := c.both(c.Test)
	if err != nil {
		return err
	}
	o := mcdm.Options{
		Target: c.Target, Positive: c.Positive, Inputs: c.Features,
		Prefix: c.Prefix, Most: c.Most, ByAccuracy: c.By == "accuracy", Tolerance: c.Tolerance, Splits: c.Splits, Seed: c.Seed,
	}
	if c.Method != "mcdm" {
		o.Order = isw.Weighting(strings.Replace(c.Method, "isw", string(isw.All), 1)).Weigh
	}
	study, err := mcdm.Run(ctx, t, test, o)
	if err != nil {
		return err
	}
	switch c.Format {
	case "csv":
		fmt.Fprintln(os.Stderr, study.Summary())
		return study.WriteCSV(os.Stdout)
	case "panel":
		_, err := fmt.Println(strings.Join(study.Measurements(), ","))
		return err
	}
	return printReport(study, c.Format == "json")
}

// fittingTriage holds the flags that say which model to fit.
type fittingTriage struct {
	fitting
	Target  string        `placeholder:"COLUMN" help:"The outcome. The default is died for madrid, and grade for crabns."`
	Text    string        `group:"isw" placeholder:"COLUMN" help:"Read symptoms from this column of free text."`
	Weights isw.Weighting `group:"isw" default:"all" enum:"all,svm,entropy,forest" help:"The weight function: svm, entropy, forest, or all for their mean."`
	Balance bool          `group:"isw" help:"Call a case positive when its chance is above the usual one, not a half. That misses fewer, with more false alarms."`
	K2      bool          `group:"crabns" name:"k2" help:"Keep only the arcs of the paper's graph that the K2 algorithm chooses."`
}

func (f fittingTriage) options(method triage.Method) triage.Options {
	return triage.Options{
		Method: method, Target: f.Target, Positive: f.Positive, Inputs: f.Features, Seed: f.Seed,
		Text: f.Text, Weighting: f.Weights, Balance: f.Balance, K2: f.K2,
	}
}

type triageFitCommand struct {
	fittingTriage
	Method triage.Method `required:"" enum:"madrid,crabns,isw" help:"madrid for prognosis, crabns for a grade of severity, or isw for screening."`
	Out    string        `short:"o" required:"" placeholder:"FILE" help:"Where to write the model."`
}

func (c *triageFitCommand) Run(ctx context.Context) error {
	t, err := c.open(c.Table)
	if err != nil {
		return err
	}
	model, err := triage.Fit(ctx, t, c.options(c.Method))
	if err != nil {
		return err
	}
	if err := writeWhole(c.Out, model.Save); err != nil {
		return err
	}
	return tabular.Write(os.Stdout, model.Describe()...)
}

type triagePredictCommand struct {
	tables
	Table string            `arg:"" optional:"" help:"A table of patients; - for standard input."`
	Model string            `required:"" placeholder:"FILE" help:"A model from triage fit."`
	Set   map[string]string `mapsep:"none" placeholder:"FIELD=VALUE" help:"One patient's finding, such as age=82. May be repeated."`
	JSON  bool              `help:"Print one patient's assessment as JSON."`
}

func (c *triagePredictCommand) Run() error {
	if c.Table != "" && (c.Set != nil || c.JSON) {
		return errors.New("--set and --json are for one patient, without a table")
	}
	model, err := triage.Open(c.Model)
	if err != nil {
		return err
	}
	t, err := c.open(c.Table)
	if err != nil {
		return err
	} else if t != nil {
		return model.WritePredictions(os.Stdout, t)
	}
	assessment, err := model.Predict(c.Set)
	if err != nil {
		return err
	}
	return printReport(assessment, c.JSON)
}

type triageEvaluateCommand struct {
	fittingTriage
	Method triage.Method `xor:"what" required:"" placeholder:"NAME" help:"The method to fit and score: madrid, crabns or isw."`
	Model  string        `xor:"what,test" required:"" placeholder:"FILE" help:"Or a fitted model, to score on a table that it has not seen."`
	Test   string        `xor:"test" placeholder:"TABLE" help:"Score on this second table, in place of cross-validation."`
	Folds  int           `default:"5" help:"The folds of cross-validation."`
	JSON   bool          `help:"Print JSON."`
}

func (c *triageEvaluateCommand) Run(ctx context.Context) error {
	report, err := c.evaluate(ctx)
	if err != nil {
		return err
	}
	return printReport(report, c.JSON)
}

func (c *triageEvaluateCommand) evaluate(ctx context.Context) (*triage.Report, error) {
	t, test, err := c.both(c.Test)
	switch {
	case err != nil:
		return nil, err
	case test != nil:
		return triage.HeldOut(ctx, t, test, c.options(c.Method))
	case c.Model == "":
		return triage.CrossValidate(ctx, t, c.options(c.Method), c.Folds)
	}
	model, err := triage.Open(c.Model)
	if err != nil {
		return nil, err
	}
	return model.Evaluate(t)
}

type triageSymptomsCommand struct {
	tables
	Table string `arg:"" help:"Any CSV or xlsx; - for standard input."`
	Text  string `required:"" placeholder:"COLUMN" help:"The column of free text."`
}

func (c *triageSymptomsCommand) Run() error {
	t, err := c.open(c.Table)
	if err == nil {
		t, err = isw.WithSymptoms(t, c.Text)
	}
	if err != nil {
		return err
	}
	return t.Write(os.Stdout)
}
