package structure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/wardcast/wardcast/dbn"
	"github.com/wardcast/wardcast/dbn/fit"
	"github.com/wardcast/wardcast/dbn/infer"
)

// A Candidate is the structure that one restart reached.
type Candidate struct {
	Graph dbn.Graph
	Score float64
	Prediction
}

// A Prediction says how well a structure predicts a target in held-out rows.
// Only the parameters are held out: for a structure learned from the same
// rows, the figures can rank structures, but overstate the accuracy.
type Prediction struct {
	Accuracy float64 // the share of rows whose likeliest state is right
	LogLoss  float64 // the mean of minus the log of the true state's chance
}

// Rank climbs once from the required arcs, and then from o.Restarts random
// graphs. It returns the distinct peaks by how well they predict o.Target:
// by accuracy, then log loss, then score.
func Rank(ctx context.Context, t *dbn.Table, o Options) ([]Candidate, error) {
	if err := o.check(t); err != nil {
		return nil, err
	}
	if _, err := findTarget(t, o.Target); err != nil {
		return nil, err
	}
	if o.Method != HillClimbing {
		return nil, fmt.Errorf("%w: only hill climbing has restarts to rank by a target", dbn.ErrData)
	}
	var s *search // on the data as the last round of EM completed it
	_, err := fit.ChooseGraph(ctx, t, func(ctx context.Context, cases *fit.Cases, last dbn.Graph) (dbn.Graph, error) {
		rules, err := newRules(cases, o)
		if err != nil {
			return nil, err
		}
		s = &search{rules: rules, scorer: newScorer(cases, rules, o)}
		return s.hillClimb(ctx, last, Options{Tabu: o.Tabu})
	}, o.Fit)
	if err != nil {
		return nil, err
	}
	var candidates []Candidate
	rng, seen := rand.New(rand.NewPCG(o.Fit.Seed, 6)), map[uint64]bool{}
	for restart := 0; ; restart++ {
		if !seen[s.hash] {
			seen[s.hash] = true
			c := Candidate{Graph: s.graph().Clone(), Score: total(s.families)}
			c.Prediction, err = CrossValidate(ctx, t, c.Graph, o)
			if err != nil {
				return nil, err
			}
			candidates = append(candidates, c)
		}
		if restart == o.Restarts {
			break
		}
		if err := s.randomStart(ctx, rng); err != nil {
			return nil, err
		}
		s.climb(ctx, o.Tabu)
	}
	slices.SortStableFunc(candidates, func(a, b Candidate) int {
		return cmp.Or(cmp.Compare(b.Accuracy, a.Accuracy), cmp.Compare(a.LogLoss, b.LogLoss), cmp.Compare(b.Score, a.Score))
	})
	return candidates, ctx.Err()
}

// randomStart moves to the required arcs and about as many random ones as there are nodes.
func (s *search) randomStart(ctx context.Context, rng *rand.Rand) error {
	if err := s.begin(ctx, nil); err != nil {
		return err
	}
	for range s.n {
		if m := (move{parent: rng.IntN(s.n), child: rng.IntN(s.n)}); s.families[m.child].gains[m.parent] > never && s.legal(m) {
			s.apply(m)
		}
	}
	return nil
}

func findTarget(t *dbn.Table, name string) (int, error) {
	target, err := t.Find(name)
	if err == nil && !t.Columns[target].Discrete() {
		err = fmt.Errorf("%w: the target %s must be discrete", dbn.ErrData, name)
	}
	return target, err
}

// CrossValidate predicts o.Target in each row from the row's other values,
// with parameters fitted to the other rows. Tables are smoothed by
// o.Fit.Prior, or if that is zero by 1.
//
// With o.Folds zero it leaves out one row at a time, which for a discrete table
// without gaps costs no more than one fit. Other tables then take five folds.
func CrossValidate(ctx context.Context, t *dbn.Table, g dbn.Graph, o Options) (Prediction, error) {
	target, err := findTarget(t, o.Target)
	if err = cmp.Or(err, t.Check()); err != nil {
		return Prediction{}, err
	}
	if _, err := g.Check(t.Variables(), false); err != nil {
		return Prediction{}, err
	}
	if o.Folds < 0 || o.Folds == 1 || t.Len() < 2 || !(o.Fit.Prior >= 0) {
		return Prediction{}, fmt.Errorf("%w: cross-validation needs two rows, two folds and a prior that is not negative", dbn.ErrData)
	}
	o.Fit.Prior = cmp.Or(o.Fit.Prior, 1)
	var sum marks
	if o.Folds == 0 && t.Complete() && !slices.ContainsFunc(t.Columns, func(c dbn.Column) bool { return !c.Discrete() }) {
		err = sum.leaveOneOut(t, g, target, o.Fit.Prior)
	} else {
		err = sum.folds(ctx, t, g, target, o)
	}
	if err == nil && sum.rows == 0 {
		err = fmt.Errorf("%w: the target %s has no values", dbn.ErrData, o.Target)
	}
	if err != nil {
		return Prediction{}, err
	}
	return Prediction{sum.right / sum.rows, sum.loss / sum.rows}, nil
}

type marks struct{ rows, right, loss float64 }

func (s *marks) add(chances []float64, truth int) {
	s.rows++
	s.loss -= math.Log(max(chances[truth], 1e-12))
	if floats.MaxIdx(chances) == truth {
		s.right++
	}
}

// leaveOneOut takes each row out of the counts of the target's family and of
// its children's, which are all that bear on it.
func (s *marks) leaveOneOut(t *dbn.Table, g dbn.Graph, target int, prior float64) error {
	vars, row := t.Variables(), make([]float64, len(g))
	states := len(vars[target].States)
	odds := make([]float64, t.Len()*states)
	for _, node := range append(g.Children()[target], target) {
		f, size := dbn.NewFamily(vars, g[node]), len(vars[node].States)
		if f.Configs*size > dbn.MaxCells {
			return fmt.Errorf("%w: the parents of %s give it over %d cells", dbn.ErrTooLarge, vars[node].Name, dbn.MaxCells)
		}
		cells, totals := make([]float64, f.Configs*size), make([]float64, f.Configs)
		count := func(by float64) {
			config := f.Config(row)
			cells[config*size+int(row[node])] += by
			totals[config] += by
		}
		for r := range t.Len() {
			t.Row(r, row)
			count(1)
		}
		for r := range t.Len() {
			truth := t.Row(r, row)[target]
			count(-1)
			for state := range states {
				row[target] = float64(state)
				config := f.Config(row)
				odds[r*states+state] += math.Log((cells[config*size+int(row[node])] + prior) / (totals[config] + prior*float64(size)))
			}
			row[target] = truth
			count(1)
		}
	}
	for r, truth := range t.Columns[target].Codes {
		chances := odds[r*states:][:states]
		dbn.Softmax(chances)
		s.add(chances, int(truth))
	}
	return nil
}

func (s *marks) folds(ctx context.Context, t *dbn.Table, g dbn.Graph, target int, o Options) error {
	rows, folds := rand.New(rand.NewPCG(o.Fit.Seed, 7)).Perm(t.Len()), min(cmp.Or(o.Folds, 5), t.Len())
	row := make([]float64, len(g))
	for fold := range folds {
		from, to := fold*len(rows)/folds, (fold+1)*len(rows)/folds
		net, err := fit.Network(ctx, t.Select(slices.Concat(rows[:from], rows[to:])), g, o.Fit)
		if err != nil {
			return err
		}
		engine, err := infer.Compile(net, infer.Options{Samples: 2000, Seed: o.Fit.Seed, Approximate: true})
		if err != nil {
			return err
		}
		query, states := engine.Query(), len(t.Columns[target].States)
		for _, r := range rows[from:to] {
			truth := t.Row(r, row)[target]
			row[target] = math.NaN()
			if math.IsNaN(truth) {
				continue
			}
			switch err := query.Run(row); {
			case errors.Is(err, dbn.ErrImpossible): // no answer counts as a wrong one
				s.rows, s.loss = s.rows+1, s.loss+math.Log(float64(states))
			case err != nil:
				return err
			default:
				s.add(query.Marginals[target].Chances, int(truth))
			}
		}
	}
	return nil
}
