package mcdm

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/wardcast/wardcast/internal/metrics"
	"github.com/wardcast/wardcast/internal/parallel"
	"github.com/wardcast/wardcast/triage/table"
)

// Limits on a study.
const (
	MaxSplits = 10_000
	MaxInputs = 1000
)

// Options says what to rank, and how to choose the panel.
type Options struct {
	Target, Positive string   // see [table.Table.Target]
	Inputs           []string // see [table.Table.Inputs]
	// Order, if set, replaces TOPSIS: it gives each input's weight, from the cases that count.
	Order func(s *table.Sample, counts []float64) []float64
	// Prefix takes the panel from the top of the ranking, as the paper does. Otherwise
	// naive Bayes may pass over an input that adds little, wherever it ranks.
	Prefix     bool
	Most       int     // inputs in the panel; 12 if zero
	ByAccuracy bool    // judge panels by accuracy, as the paper does, and not by AUC
	Tolerance  float64 // how far the panel may fall short of the best one
	Splits     int     // 100 if zero
	Seed       uint64
}

func (o Options) way() int {
	if o.Prefix {
		return prefix
	}
	return stepwise
}

// Study is a ranking of inputs, the panel that it leads to, and how both fare.
type Study struct {
	Target   table.Target `json:"target"`
	Rows     int          `json:"rows"`
	Features []Feature    `json:"features"` // best first
	Panel    []string     `json:"panel"`
	// Correlations has a row and a column for each of Features, if they are at most 100.
	Correlations [][]Correlation `json:"correlations,omitempty"`

	Way     string   `json:"way"` // the name of the result that Panel was chosen by
	Splits  int      `json:"splits"`
	Results []Result `json:"results"` // on the held-out fifth of the splits
	Subsets []Subset `json:"subsets"` // the panels that the splits chose, commonest first
	// HeldOut is how Panel fares on a second table, if one was given.
	HeldOut *Result `json:"held_out,omitempty"`
}

// Feature is one input's standing.
type Feature struct {
	Name  string  `json:"feature"`
	Score float64 `json:"score"` // when it was placed
	Correlation
	Rate float64 `json:"selection_rate"` // the share of the splits whose panel held it
}

// Subset is a panel, and the share of the splits that chose it.
type Subset struct {
	Features []string `json:"features"`
	Rate     float64  `json:"selection_rate"`
}

// Result scores one way of choosing a panel. Over splits, each figure is a mean,
// and its interval holds 95% of the splits.
type Result struct {
	Name     string              `json:"name"`
	Size     metrics.Estimate    `json:"size"`
	Accuracy metrics.Estimate    `json:"accuracy"`
	TPR      metrics.Estimate    `json:"tpr"`
	FPR      metrics.Estimate    `json:"fpr"`
	F1       metrics.Estimate    `json:"f1"`
	AUC      metrics.Estimate    `json:"auc"`
	ROC      []metrics.Operating `json:"roc"` // over splits, of the first
}

func (r *Result) figures() []*metrics.Estimate {
	return []*metrics.Estimate{&r.Size, &r.Accuracy, &r.TPR, &r.FPR, &r.F1, &r.AUC}
}

func figuresOf(size int, b metrics.Binary) []float64 {
	calls := b.At(0)
	return []float64{float64(size), calls.Accuracy(), calls.Sensitivity(), 1 - calls.Specificity(), calls.F1(), b.AUROC()}
}

// Run ranks the inputs of t. test may be nil.
func Run(ctx context.Context, t, test *table.Table, o Options) (*Study, error) {
	o.Most, o.Splits = cmp.Or(o.Most, 12), cmp.Or(o.Splits, 100)
	if o.Most < 1 || o.Splits < 1 || o.Splits > MaxSplits || !(o.Tolerance >= 0) {
		return nil, fmt.Errorf("the panel needs at least 1 input, the splits must be 1 to %d, and the tolerance may not be negative", MaxSplits)
	}
	target, s, err := t.Problem(o.Target, o.Positive, o.Inputs)
	if err != nil {
		return nil, err
	}
	if len(s.Fields) > MaxInputs {
		return nil, t.Errorf("it has %d inputs; the most is %d", len(s.Fields), MaxInputs)
	}
	c := prepare(s)
	study := &Study{Target: target, Rows: int(floats.Sum(s.Count)), Splits: o.Splits, Way: panelNames[o.way()]}
	all := c.train(s.Count)
	order, significant := all.rank(o, len(s.Fields))
	if significant == 0 {
		t.Notef("no input is significantly correlated with %q", target.Column)
	}
	panel := all.panels(order, significant, o)[o.way()]
	rates, err := study.split(ctx, c, t.Patients(), o)
	if err != nil {
		return nil, err
	}
	for _, r := range order {
		study.Features = append(study.Features, Feature{s.Fields[r.input].Name, r.score, all.relevance[r.input], rates[r.input]})
	}
	study.Panel, study.Correlations = c.names(panel), all.matrix(order)
	if test != nil {
		study.HeldOut, err = heldOut(s, test, target, panel, o)
	}
	return study, err
}

func (t *training) rank(o Options, limit int) (order []ranked, significant int) {
	if o.Order == nil {
		return topsis(t.relevance, t.between, limit)
	}
	for input, weight := range o.Order(t.Sample, t.counts) {
		order = append(order, ranked{input, weight})
	}
	slices.SortStableFunc(order, func(a, b ranked) int { return cmp.Compare(b.score, a.score) })
	return order, len(order)
}

func (t *training) matrix(order []ranked) [][]Correlation {
	if len(order) > 100 {
		return nil
	}
	return parallel.Map(len(order), func(i int) []Correlation {
		c, row := newCorrelator(t.counts), make([]Correlation, len(order))
		for j := range row {
			row[j] = c.spearman(t.inputs[order[i].input], t.inputs[order[j].input])
		}
		return row
	})
}

func (c *cases) names(panel []ranked) []string {
	var names []string
	for _, r := range panel {
		names = append(names, c.Fields[r.input].Name)
	}
	return names
}
