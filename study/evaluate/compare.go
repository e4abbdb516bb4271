package evaluate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/forecast/train"
	"github.com/wardcast/wardcast/internal/metrics"
	"github.com/wardcast/wardcast/internal/parallel"
	"github.com/wardcast/wardcast/internal/tabular"
)

const (
	weeks          = 4 // that the paper compares
	mostPredictors = 5
)

// Comparison sets four kinds of model side by side, on the same forecasts.
type Comparison struct {
	Version   int             `json:"version"`
	Folds     int             `json:"folds,omitempty"` // zero for held-out stays
	Landmarks []clinical.Span `json:"landmarks"`
	Results   []Result        `json:"results"`
	// Networks are the ordinary network of each week, and last the dynamic one.
	Networks []Network `json:"networks"`
}

// Result is how one kind of model did in one week, or in all.
type Result struct {
	Group string      `json:"group"`
	Stage train.Stage `json:"stage"`
	Death *Event      `json:"death,omitempty"`
	Stay  *Stay       `json:"stay,omitempty"`
	// DrugF1 is the mean over the drugs.
	DrugF1 *metrics.Estimate `json:"drug_f1,omitempty"`
}

// Network is what a network learned from all the training stays.
type Network struct {
	Name       string              `json:"name"`
	Predictors map[string][]string `json:"predictors"` // of "death" and of "stay", strongest first
	Clusters   [][]string          `json:"clusters"`   // of two or more variables, largest first
	Modularity float64             `json:"modularity"`
}

var contenders = []struct {
	stage train.Stage
	title string
}{
	{train.Static, "a network for each week"}, {train.Network, "dynamic network"},
	{train.Learner, "learner alone"}, {train.Hybrid, "hybrid"},
}

// fitting is one model to train and, unless held is empty, to forecast with.
type fitting struct {
	split
	stage train.Stage
	week  int // for the static stage

	cases   []*instance
	network *Network
}

// Compare makes the hybrid network paper's comparison over the first four weeks.
// It trains on charts and scores on held or, if that is nil, cross-validates.
// A week that some fold cannot learn is left out for every model.
func Compare(ctx context.Context, charts, held []*clinical.Chart, training train.Options, o Options) (*Comparison, error) {
	if err := o.settle(); err != nil {
		return nil, err
	}
	c := &Comparison{Version: 1, Landmarks: slices.DeleteFunc(o.Landmarks, func(s clinical.Span) bool { return weekOf(s) >= weeks })}
	fittings := plan(split{charts, held})
	described := weeks + 1 // the first fittings, which are of networks on all the charts
	if held == nil {
		splits, err := crossSplits(charts, o)
		if err != nil {
			return nil, err
		}
		c.Folds, fittings = len(splits), fittings[:described]
		for _, s := range splits {
			fittings = append(fittings, plan(s)...)
		}
	}
	unlearned := map[int]bool{}
	for i, f := range fittings {
		o.Progress(fmt.Sprintf("model %d of %d", i+1, len(fittings)), float64(i)/float64(len(fittings)))
		err := f.run(ctx, training, c.Landmarks)
		switch {
		case f.stage == train.Static && errors.Is(err, train.ErrNoStays):
			unlearned[f.week] = true
		case err != nil:
			return nil, err
		case i < described:
			c.Networks = append(c.Networks, *f.network)
		}
	}
	cases := map[train.Stage][]*instance{}
	for _, f := range fittings {
		cases[f.stage] = append(cases[f.stage], filter(f.cases, func(c *instance) bool { return !unlearned[c.week] })...)
	}
	if len(cases[train.Hybrid]) == 0 {
		return nil, ErrNoCases
	}
	c.score(cases, scorer{o.Draws, o.Seed, []kind{death, deteriorate24h}})
	return c, ctx.Err()
}

func weekOf(landmark clinical.Span) int { return int((landmark.Duration() - 1) / clinical.Week) }

// plan lists a fitting for each week's ordinary network, and then one for each other contender.
func plan(s split) []*fitting {
	var fittings []*fitting
	for week := range weeks {
		fittings = append(fittings, &fitting{split: s, stage: train.Static, week: week})
	}
	for _, c := range contenders[1:] {
		fittings = append(fittings, &fitting{split: s, stage: c.stage})
	}
	return fittings
}

func (f *fitting) run(ctx context.Context, o train.Options, landmarks []clinical.Span) error {
	o.Stage, o.Week, o.Slice, o.Progress = f.stage, f.week, clinical.Weekly, nil
	o.Unvalidated, o.Uncorrected = true, true
	model, err := train.Fit(ctx, f.fit, o)
	if err != nil {
		return err
	}
	f.network = describe(model)
	if f.stage == train.Static {
		f.network.Name = weekName(f.week)
		landmarks = slices.DeleteFunc(slices.Clone(landmarks), func(s clinical.Span) bool { return weekOf(s) != f.week })
	}
	f.cases, err = collect(ctx, f.held, landmarks, subjectOf(model), wholeForecast)
	return err
}

func describe(model *forecast.Model) *Network {
	n := &Network{Name: "Dynamic", Predictors: map[string][]string{}, Clusters: [][]string{}}
	for target, ranked := range model.Card.Predictors {
		n.Predictors[target] = ranked[:min(mostPredictors, len(ranked))]
	}
	template := model.Network()
	if template == nil {
		return n
	}
	slice := template.Next()
	clusters, modularity := slice.Graph().Clusters()
	n.Modularity = modularity
	for _, nodes := range clusters {
		var names []string
		for _, node := range nodes {
			names = append(names, slice.Nodes()[node].Name)
		}
		if len(names) > 1 {
			n.Clusters = append(n.Clusters, names)
		}
	}
	return n
}

func (c *Comparison) score(cases map[train.Stage][]*instance, s scorer) {
	byStage := parallel.Map(len(contenders), func(i int) (results []Result) {
		stage := contenders[i].stage
		for _, p := range append(byWeek(cases[stage]), part{"all", "All", cases[stage]}) {
			r := Result{Group: p.name, Stage: stage, Death: s.event(p.cases, death), Stay: s.stay(p.cases)}
			if drugs := s.drugs(p.cases); drugs != nil {
				r.DrugF1 = &drugs[0].F1
			}
			results = append(results, r)
		}
		return results
	})
	for group := range byStage[0] {
		for _, results := range byStage {
			c.Results = append(c.Results, results[group])
		}
	}
}

// WriteText prints the comparison's tables.
func (c *Comparison) WriteText(w io.Writer) error {
	results := tabular.Table{
		Title:  "Death before the stay ends, and days until it ends, on held-out stays",
		Note:   fmt.Sprintf("Forecasts at %s after admission. In brackets: 95%% intervals, from resampling patients.", spans(c.Landmarks)),
		Header: []string{"", "Model", "Forecasts", "AUROC", "Brier", "Accuracy", "F1", "Stay MAE", ""},
	}
	if c.Folds > 0 {
		results.Title = fmt.Sprintf("Death before the stay ends, and days until it ends, in %d-fold cross-validation by patient", c.Folds)
	}
	for i, r := range c.Results {
		var drugs tabular.Cell
		if r.DrugF1 != nil {
			drugs, results.Header[len(results.Header)-1] = tabular.Figure(*r.DrugF1, 2), "Drug F1"
		}
		if d := r.Death; d != nil {
			results.Add(r.Group, contenders[i%len(contenders)].title, d.Forecasts, d.AUROC, d.Brier,
				tabular.Figure(d.Accuracy, 2), tabular.Figure(d.F1, 2), tabular.Figure(r.Stay.MAE, 2), drugs)
		}
	}
	predictors := tabular.Table{Title: "Predictors, strongest first", Header: []string{"Network", "Of death", "Of the stay"}}
	clusters := tabular.Table{Title: "Clusters, by modularity", Header: []string{"Network", "Modularity", "Variables"}}
	for _, n := range c.Networks {
		predictors.Add(n.Name, orNone(n.Predictors["death"]), orNone(n.Predictors["stay"]))
		name, modularity := n.Name, fmt.Sprintf("%.2f", n.Modularity)
		for _, cluster := range n.Clusters {
			clusters.Add(name, modularity, cluster)
			name, modularity = "", ""
		}
	}
	return tabular.Write(w, results, predictors, clusters)
}

func orNone(names []string) []string {
	if len(names) == 0 {
		return []string{"none found"}
	}
	return names
}
